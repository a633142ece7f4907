//! The frame of packages: one line for each listed version.

use census_catalogue::{
    Catalogue, Framing, OwnSignals, lines,
    packages::{self, Declared, PackageDetails},
    reach::subject::of_package,
    repository::github_name,
    user_files::WantedUrl,
};
use census_model::{
    KindData, Method, Tagged,
    frame::{Entry, FramedEndpoint, Package, RepositoryState, SourceFigures, SourceFormat},
    json::Json,
    plan::Planned,
    reach::Signal,
    text::one_line,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Packages;
use crate::row::token;

/// All that the probe must know of a package.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListedPackage {
    /// In lower case.
    pub registry_type: String,
    /// In its index's normal form. Null if the listed name or version is not one that the index could have.
    pub name: Option<String>,
    /// Null for the latest.
    pub version: Option<String>,
    pub is_pinned: bool,
    pub description: Option<String>,
    /// `owner/name`
    pub github: Option<String>,
    pub repository_state: Option<Box<RepositoryState>>,
    pub declared: Declared,
}

impl Tagged for ListedPackage {
    const TAG: &str = "package";
}

impl Framing for Packages {
    fn details(&self, format: SourceFormat, row: Json<'_>, method: &Method) -> Option<KindData> {
        if format != Catalogue::McpRegistry.format() && format != SourceFormat::RegistryDump {
            return None;
        }
        Some(KindData::new(&packages::of_registry_row(row, method)))
    }

    fn wanted_url(&self) -> WantedUrl {
        WantedUrl::Package
    }

    /// The user's own lists come first, so that their arguments count.
    fn lines(&self, entries: &[Entry], sources: &[SourceFigures], _: &Method) -> Vec<FramedEndpoint> {
        let is_own = |entry: &Entry| {
            sources.iter().any(|source| {
                source.name == entry.source
                    && matches!(source.format, SourceFormat::PackageList | SourceFormat::ClientConfig)
            })
        };
        let (own, others): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| is_own(entry));
        lines::merged(own.into_iter().chain(others).flat_map(|entry| lines_of(entry, is_own(entry))))
    }

    fn will_be_skipped(&self, planned: &Planned) -> bool {
        planned.subject_as::<ListedPackage>().is_some_and(|package| package.name.is_none())
    }

    /// A package has its own downloads, and not those of the others in its entry.
    fn own_signals(&self, framed: &FramedEndpoint) -> OwnSignals {
        let Some(package) = framed.subject_as::<ListedPackage>() else { return OwnSignals::default() };
        let stars = package.repository_state.and_then(|state| state.stars);
        let mut subjects = Vec::new();
        if let (Ok(signal @ (Signal::Npm | Signal::Pypi)), Some(name)) = (package.registry_type.parse(), package.name) {
            subjects.push((signal, name));
        }
        if let (None, Some(repository)) = (stars, package.github) {
            subjects.push((Signal::GithubStars, repository));
        }
        OwnSignals { stars, subjects }
    }
}

fn lines_of(entry: &Entry, is_own: bool) -> Vec<FramedEndpoint> {
    let Some(details) = entry.details_as::<PackageDetails>() else { return Vec::new() };
    let mut packages: Vec<_> = entry.packages.iter().zip(details.declared).collect();
    // Of one package that is listed for several transports, the listing for stdio counts.
    packages.sort_by_key(|(_, declared)| declared.has_other_transport);
    let line = |(package, declared)| line_of(entry, package, details.description.clone(), declared, is_own);
    packages.into_iter().map(line).collect()
}

fn line_of(
    entry: &Entry,
    package: &Package,
    description: Option<String>,
    declared: Declared,
    is_own: bool,
) -> FramedEndpoint {
    let registry_type = one_line(&package.registry_type.as_deref().unwrap_or("unknown").to_lowercase(), 40);
    let version = match package.version.as_deref() {
        None | Some("latest") => None,
        Some(version) => Some(version.trim_start_matches('v')),
    };
    let name = installable_name(package, version, &declared);

    let shown = match &name {
        Some(name) => name.clone(),
        None => one_line(package.identifier.as_deref().unwrap_or_default(), 300),
    };
    // A download's URL may hold a secret.
    let shown = shown.split('?').next().unwrap_or_default();
    let endpoint = match version {
        Some(version) => format!("{registry_type}:{shown}@{}", one_line(version, 100)),
        None => format!("{registry_type}:{shown}"),
    };

    let listed = ListedPackage {
        registry_type,
        version: name.as_ref().and(version).map(String::from),
        name,
        is_pinned: is_own && version.is_some(),
        description,
        github: entry.repository.as_deref().and_then(github_name),
        repository_state: entry.repository_state.clone(),
        declared,
    };
    lines::without_host(entry, endpoint, &listed)
}

/// `None` where an installer could take the name or the version for an option, a file, an alias or a URL.
fn installable_name(package: &Package, version: Option<&str>, declared: &Declared) -> Option<String> {
    let name = of_package(package, Signal::Npm).or_else(|| of_package(package, Signal::Pypi))?;
    if name.starts_with('-') || declared.has_other_index || !version.is_none_or(is_plain_version) {
        return None;
    }
    Some(name)
}

fn is_plain_version(version: &str) -> bool {
    let may_be_an_archive = version.contains(".t");
    version.starts_with(|first: char| first.is_ascii_digit()) && token(version).is_some() && !may_be_an_archive
}
