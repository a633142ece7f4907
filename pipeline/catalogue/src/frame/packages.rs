//! The lines of the frame of packages: one for each listed version.

use census_model::{
    frame::{Entry, FramedEndpoint, Package, SourceFigures, SourceFormat},
    reach::Signal,
    sibling::{Declared, ListedPackage, Particulars, Subject, token},
    text::one_line,
};

use super::subjects::placeless;
use crate::{reach::subject::of_package, repository::github_name};

/// Those of the user's own lists come first, so that their arguments count, and so do those over stdio.
pub(super) fn lines<'a>(
    entries: &'a [Entry],
    sources: &[SourceFigures],
) -> impl Iterator<Item = FramedEndpoint> + use<'a> {
    let is_own =
        |entry: &&Entry| sources.iter().any(|it| it.name == entry.source && it.format == SourceFormat::PackageList);
    let (own, others): (Vec<_>, Vec<_>) = entries.iter().partition(is_own);
    let all = own.into_iter().map(|entry| (entry, true)).chain(others.into_iter().map(|entry| (entry, false)));
    all.flat_map(|(entry, is_own)| {
        let Some(Particulars::Packages { description, declared }) = entry.particulars.as_deref() else {
            return Vec::new();
        };
        let mut packages: Vec<_> = entry.packages.iter().zip(declared).collect();
        packages.sort_by_key(|(_, declared)| declared.has_other_transport);
        packages.into_iter().map(|(it, declared)| line(entry, it, description.clone(), declared, is_own)).collect()
    })
}

fn line(
    entry: &Entry,
    package: &Package,
    description: Option<String>,
    declared: &Declared,
    is_own: bool,
) -> FramedEndpoint {
    let registry_type = one_line(&package.registry_type.as_deref().unwrap_or("unknown").to_lowercase(), 40);
    let version =
        package.version.as_deref().filter(|version| *version != "latest").map(|it| it.trim_start_matches('v'));
    // An installer takes other names and versions for options, files, aliases and URLs.
    let is_version = |version: &str| {
        version.starts_with(|c: char| c.is_ascii_digit()) && token(version).is_some() && !version.contains(".t")
    };
    let name = [Signal::Npm, Signal::Pypi].into_iter().find_map(|signal| of_package(package, signal));
    let name =
        name.filter(|name| !name.starts_with('-') && !declared.has_other_index && version.is_none_or(is_version));
    let shown = name.clone().unwrap_or_else(|| one_line(package.identifier.as_deref().unwrap_or_default(), 300));
    let at_version = version.map(|version| format!("@{}", one_line(version, 100))).unwrap_or_default();
    let listed = ListedPackage {
        is_pinned: is_own && version.is_some(),
        version: version.filter(|_| name.is_some()).map(String::from),
        name,
        description,
        github: entry.repository.as_deref().and_then(github_name),
        repository_state: entry.repository_state.clone(),
        declared: declared.clone(),
        registry_type: registry_type.clone(),
    };
    // A download's URL may hold a secret.
    let shown = shown.split('?').next().unwrap_or_default();
    placeless(entry, format!("{registry_type}:{shown}{at_version}"), Subject::Package(listed))
}
