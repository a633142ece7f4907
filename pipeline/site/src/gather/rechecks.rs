//! The rechecks among the releases of a site. Each is checked against the release that it is of, and shown beside it.

use std::path::{Path, PathBuf};

use census_release::{
    Chain,
    verified::{Progress, Trust},
};
use census_trend::compare::check_recheck;

use crate::{
    Error,
    content::{ServedFile, Site},
    gather::release::is_served,
};

/// The censuses, and the rechecks. A folder that cannot be read goes with the censuses, whose checks say why.
pub(super) fn set_apart(folders: &[PathBuf]) -> (Vec<PathBuf>, Vec<PathBuf>) {
    folders
        .iter()
        .cloned()
        .partition(|folder| !Chain::open(folder).is_ok_and(|chain| chain.newest().record.rechecks.is_some()))
}

pub(super) fn add(site: &mut Site, folder: &Path, trust: &Trust, progress: Progress<'_>) -> Result<(), Error> {
    let chain = Chain::open(folder)?;
    let pinned = chain.newest().record.rechecks.as_ref().map(|of| of.record_sha256);
    let place = site.records.iter().position(|records| records.links().iter().any(|link| Some(link.sha256) == pinned));
    let place = place.ok_or_else(|| Error::LoneRecheck(folder.to_owned()))?;
    progress(folder);
    let recheck = check_recheck(site.records[place].folder(), folder, trust, &|_| ()).map_err(Error::Recheck)?;
    let listed = &mut site.index.releases[place].rechecks;
    if listed.contains(&recheck) {
        return Ok(());
    }
    for file in chain.files().into_iter().filter(|file| is_served(file.name.as_str(), census_release::Extent::Whole)) {
        site.served_files.push(ServedFile { path: format!("{}{}", recheck.folder(), file.name), file });
    }
    listed.push(recheck);
    listed.sort_by_key(|recheck| (recheck.started, recheck.record_sha256));
    Ok(())
}
