//! The requests that look subjects up. A replay builds each URL again, to see that an answer is about its subjects.

use census_model::reach::Signal;
use url::Url;

use crate::{Service, providers::github, service};

const NPM_BATCH_NAMES: usize = 128;
/// Front ends commonly refuse a request line of 8 kB.
const NPM_BATCH_BYTES: usize = 6000;

/// Who is asked. No two signals share a provider, so each can keep its own pace.
pub fn service(signal: Signal) -> Service {
    match signal {
        Signal::Npm => service::NPM_DOWNLOADS,
        Signal::Pypi => service::PYPI_STATS,
        Signal::DockerHub => service::DOCKER_HUB,
        Signal::GithubStars => github::API,
        Signal::PackageExists => service::DEPS_DEV,
    }
}

/// The subjects of each request. Only npm takes several, and one scoped name would fail its whole batch.
pub fn batches<'a>(signal: Signal, subjects: impl IntoIterator<Item = &'a String>) -> Vec<Vec<String>> {
    let (shared, alone): (Vec<_>, Vec<_>) = subjects.into_iter().partition(|name| can_share(signal, name));
    let mut batches = Vec::<Vec<String>>::new();
    let mut bytes = 0;
    for name in shared {
        let with_comma = name.len() + 1;
        bytes += with_comma;
        match batches.last_mut() {
            Some(batch) if batch.len() < NPM_BATCH_NAMES && bytes <= NPM_BATCH_BYTES => batch.push(name.clone()),
            _ => {
                batches.push(vec![name.clone()]);
                bytes = with_comma;
            }
        }
    }
    batches.extend(alone.into_iter().map(|name| vec![name.clone()]));
    batches
}

fn can_share(signal: Signal, name: &str) -> bool {
    signal == Signal::Npm && !name.starts_with('@')
}

/// `None` if the subjects are no batch, or the base is no URL.
pub fn url(signal: Signal, base_url: &str, subjects: &[String]) -> Option<Url> {
    let path = match (signal, subjects) {
        (Signal::Npm, [name]) => format!("downloads/point/last-week/{name}"),
        (Signal::Npm, [_, _, ..]) if subjects.iter().all(|name| can_share(signal, name)) => {
            format!("downloads/point/last-week/{}", subjects.join(","))
        }
        (Signal::Pypi, [name]) => format!("api/packages/{name}/recent"),
        (Signal::DockerHub, [image]) => {
            let (namespace, name) = image.split_once('/')?;
            format!("v2/namespaces/{namespace}/repositories/{name}")
        }
        (Signal::GithubStars, [name]) => format!("repos/{name}"),
        (Signal::PackageExists, [package]) => {
            let (system, name) = package.split_once(':')?;
            format!("v3/systems/{system}/packages/{}", name.replace('@', "%40").replace('/', "%2F"))
        }
        _ => return None,
    };
    Url::parse(&format!("{base_url}/{path}")).ok()
}
