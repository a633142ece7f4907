//! Says which server is meant, and what it may be called in each catalogue.
//!
//! Catalogues share no identifier, so the subject learns endpoints and repositories from each listing that is found,
//! and the later catalogues are asked by those too.

use std::collections::BTreeMap;

use census_catalogue::{Catalogue, repository::github_name};
use census_model::{
    Method,
    endpoint::{host_of, identify},
};
use url::{Host, Url};

use super::Listed;

const GITHUB_NAMESPACE: &str = "io.github.";
const LONGEST_NAME: usize = 200;

#[derive(Debug, thiserror::Error)]
#[error("that is no name; give a name such as io.github.ann/demo, or a URL with its https://")]
pub struct InvalidName;

#[derive(Debug, Default)]
pub struct Subject {
    name: Option<String>,
    /// Where the user says that it is served.
    pub url: Option<Url>,
    /// Names that the user gave for single catalogues.
    names_in: BTreeMap<Catalogue, String>,
    /// What the user and the catalogues read so far have named.
    endpoints: Vec<String>,
    /// As `owner/name`, from listings alone.
    pub repositories: Vec<String>,
}

impl Subject {
    pub fn new(name: Option<&str>, url: Option<Url>, names_in: &[(Catalogue, String)]) -> Result<Self, InvalidName> {
        let mut subject = Self { name: name.map(checked_name).transpose()?, url, ..Self::default() };
        for (catalogue, name) in names_in {
            subject.names_in.insert(*catalogue, checked_name(name)?);
        }
        if let Some(endpoint) = subject.endpoint() {
            subject.endpoints.push(endpoint);
        }
        Ok(subject)
    }

    /// The name in the URL of a repository's or a Space's page, which is no endpoint.
    pub fn name_of_page(url: &str) -> Option<String> {
        let Some(rest) = url.strip_prefix("https://huggingface.co/spaces/") else { return github_name(url) };
        let owner_and_name: Vec<_> = rest.split(['/', '?', '#']).take(2).collect();
        Some(owner_and_name.join("/"))
    }

    /// The name, or else the URL without its query.
    pub fn shown(&self) -> String {
        self.name.clone().or(self.endpoint()).unwrap_or_default()
    }

    /// The endpoint of the URL that the user gave.
    pub fn endpoint(&self) -> Option<String> {
        Some(identify(self.url.as_ref()?.as_str()).ok()?.endpoint)
    }

    /// The hosts of all endpoints that are known so far.
    pub fn hosts(&self) -> Vec<String> {
        self.endpoints.iter().filter_map(|endpoint| identify(endpoint).ok()?.host).collect()
    }

    pub fn is_named_in(&self, catalogue: Catalogue) -> bool {
        self.names_in.contains_key(&catalogue)
    }

    /// As the user gave it.
    pub fn name_in(&self, catalogue: Catalogue) -> Option<&str> {
        self.names_in.get(&catalogue).or(self.name.as_ref()).map(String::as_str)
    }

    /// For a catalogue whose names are `owner/name`, the likeliest first.
    pub fn candidates(&self, catalogue: Catalogue) -> Vec<String> {
        if let Some(name) = self.names_in.get(&catalogue) {
            return vec![name.clone()];
        }
        let read_back = &catalogue.description().read_back;
        let mut guesses: Vec<_> =
            self.endpoints.iter().filter_map(|endpoint| (read_back.name_in_endpoint)(endpoint)).collect();
        if let Some(name) = &self.name {
            let name = name.strip_prefix(GITHUB_NAMESPACE).unwrap_or(name);
            if is_owner_and_name(name) || (read_back.has_bare_names && !name.contains('/')) {
                guesses.push(name.to_owned());
            }
        }
        guesses.extend(self.repositories.iter().cloned());
        let mut distinct: Vec<String> = Vec::new();
        for guess in guesses {
            if !distinct.iter().any(|known| known.eq_ignore_ascii_case(&guess)) {
                distinct.push(guess);
            }
        }
        distinct
    }

    /// What the registry's search, which reads only names, is likely to find the URL's listing by.
    pub fn registry_search(&self) -> Option<String> {
        let url = self.url.as_ref()?;
        if !matches!(url.host(), Some(Host::Domain(_))) {
            return None;
        }
        let host = host_of(url)?;
        let domain = Method::LATEST.suffix_list.operator_of(&host);
        let (label, _) = domain.split_once('.')?;
        if label.len() > 3 {
            return Some(label.to_owned());
        }
        // A short label would match too much, so the whole domain is used, reversed as in a namespace.
        Some(domain.rsplit('.').collect::<Vec<_>>().join("."))
    }

    /// Whether `name`, as a user types it, may stand for this name of the registry.
    pub fn stands_for(name: &str, registered: &str) -> bool {
        let forms = [Some(registered), registered.strip_prefix(GITHUB_NAMESPACE), registered.split('/').nth(1)];
        forms.into_iter().flatten().any(|form| form.eq_ignore_ascii_case(name))
    }

    /// Whether a record is of this server, in a catalogue whose names say nothing of their owner.
    pub fn is(&self, catalogue: Catalogue, listed: &Listed) -> bool {
        if let Some(name) = self.names_in.get(&catalogue) {
            return is_called(listed, name);
        }
        self.name.as_deref().is_some_and(|name| is_called(listed, name))
            || self.endpoints.iter().any(|endpoint| listed.names(endpoint))
            // A repository may hold many servers, so it counts only together with a like name.
            || (self.shares_repository(listed) && self.has_name_like(listed))
    }

    fn shares_repository(&self, listed: &Listed) -> bool {
        let Some(repository) = listed.entry.repository.as_deref().and_then(github_name) else { return false };
        self.candidates(Catalogue::Github).iter().any(|ours| ours.eq_ignore_ascii_case(&repository))
    }

    /// Whether the last part of our name, or with no name that of a repository, holds the record's name.
    fn has_name_like(&self, listed: &Listed) -> bool {
        let listed_name = listed.entry.name.to_lowercase();
        let is_like =
            |name: &String| name.rsplit('/').next().is_some_and(|last| last.to_lowercase().contains(&listed_name));
        match &self.name {
            Some(name) => is_like(name),
            None => self.repositories.iter().any(is_like),
        }
    }

    /// Takes the endpoints and the repository of a record of this server.
    pub fn learn(&mut self, listed: &Listed) {
        for endpoint in listed.entry.remotes.iter().filter_map(|remote| remote.endpoint.as_ref()) {
            // A template may have no host, and many servers may share it.
            if identify(endpoint).is_ok_and(|identity| identity.host.is_some()) {
                self.endpoints.push(endpoint.clone());
            }
        }
        if let Some(repository) = listed.entry.repository.as_deref().and_then(github_name)
            && !self.repositories.contains(&repository)
        {
            self.repositories.push(repository);
        }
    }
}

/// A name goes into the path of a request, so it must not be able to leave its place there.
fn checked_name(name: &str) -> Result<String, InvalidName> {
    let name = name.trim().trim_matches('/');
    let has_empty_or_dot_segment = name.split('/').any(|segment| segment.trim_matches('.').is_empty());
    let has_url_syntax = name.contains(|c: char| c.is_control() || c == '?' || c == '#');
    if has_empty_or_dot_segment || has_url_syntax || name.len() > LONGEST_NAME {
        return Err(InvalidName);
    }
    Ok(name.to_owned())
}

/// An owner has no dot, which tells it from a namespace of the registry.
fn is_owner_and_name(name: &str) -> bool {
    name.split_once('/').is_some_and(|(owner, rest)| !owner.contains('.') && !rest.contains('/'))
}

fn is_called(listed: &Listed, name: &str) -> bool {
    listed.entry.name.eq_ignore_ascii_case(name)
        || listed.title.as_ref().is_some_and(|title| title.eq_ignore_ascii_case(name))
}
