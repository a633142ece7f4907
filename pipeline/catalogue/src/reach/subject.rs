//! The names under which providers know an entry's packages, images and repository.
//!
//! A name that no provider could know is no subject, so every subject is safe in a URL.

use census_model::{
    frame::{Entry, Package},
    reach::Signal,
};

use crate::repository::github_name;

/// npm's limit, which is also more than the others need.
const LONGEST_NAME: usize = 214;

/// What there is to look up about an entry.
pub fn of(entry: &Entry, signal: Signal) -> Vec<String> {
    if signal != Signal::GithubStars {
        return entry.packages.iter().filter_map(|package| of_package(package, signal)).collect();
    }
    // Stars that a source has told need no look-up.
    if entry.repository_state.as_ref().is_some_and(|state| state.stars.is_some()) {
        return Vec::new();
    }
    match entry.repository.as_deref().and_then(github_name) {
        Some(name) if name.len() <= LONGEST_NAME => vec![name],
        _ => Vec::new(),
    }
}

/// The name under which the provider of `signal` knows the package, if it can know it.
pub fn of_package(package: &Package, signal: Signal) -> Option<String> {
    let registry = package.registry_type.as_deref()?.to_ascii_lowercase();
    let listed = package.identifier.as_deref()?;
    let name = match (signal, registry.as_str()) {
        (Signal::Npm | Signal::PackageExists, "npm") => npm_name(listed)?,
        (Signal::Pypi | Signal::PackageExists, "pypi") => pypi_name(listed)?,
        (Signal::DockerHub, "oci" | "docker") => hub_image(listed)?,
        _ => return None,
    };
    if name.len() > LONGEST_NAME {
        return None;
    }
    Some(if signal == Signal::PackageExists { format!("{registry}:{name}") } else { name })
}

/// The same for every version and spelling of one package.
pub(crate) fn package_key(package: &Package) -> Option<String> {
    if let Some(name) = of_package(package, Signal::PackageExists) {
        return Some(name);
    }
    if let Some(image) = of_package(package, Signal::DockerHub) {
        return Some(format!("image:{image}"));
    }
    Some(format!("{}:{}", package.registry_type.as_ref()?, package.identifier.as_ref()?))
}

/// Case counts, since some old packages differ in nothing else.
fn npm_name(listed: &str) -> Option<String> {
    let is_part = |part: &str| !part.is_empty() && !part.starts_with('.') && part.chars().all(is_name_character);
    let is_valid = match listed.strip_prefix('@') {
        Some(scoped) => scoped.split_once('/').is_some_and(|(scope, name)| is_part(scope) && is_part(name)),
        None => is_part(listed) && !listed.starts_with('_'),
    };
    if is_valid { Some(listed.to_owned()) } else { None }
}

/// In the normal form of PEP 503.
fn pypi_name(listed: &str) -> Option<String> {
    if !is_plain(listed) {
        return None;
    }
    let words: Vec<_> = listed.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    Some(words.join("-").to_ascii_lowercase())
}

/// `namespace/repository`. Images on other hosts have no public counter.
fn hub_image(listed: &str) -> Option<String> {
    let reference = listed.split('@').next()?.to_ascii_lowercase();
    let path = match reference.split_once('/') {
        Some((host, path)) if is_docker_hub(host) => path,
        // As for Docker itself, a first segment that looks like a host is one.
        Some((host, _)) if host.contains(['.', ':']) || host == "localhost" => return None,
        _ => &reference,
    };
    let (namespace, tagged) = path.split_once('/').unwrap_or(("library", path));
    let name = tagged.split(':').next()?;
    if is_plain(namespace) && is_plain(name) { Some(format!("{namespace}/{name}")) } else { None }
}

fn is_docker_hub(host: &str) -> bool {
    host.rsplit('.').take(2).eq(["io", "docker"])
}

fn is_plain(name: &str) -> bool {
    let is_alphanumeric = |c: char| c.is_ascii_alphanumeric();
    name.starts_with(is_alphanumeric) && name.ends_with(is_alphanumeric) && name.chars().all(is_name_character)
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.".contains(c)
}
