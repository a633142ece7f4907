//! What the site says of one release, and which of its files it serves.

use std::collections::BTreeSet;

use census_model::{
    Timestamp,
    files::{self, At as _},
    layout,
};
use census_release::{Chain, companion_files, documents::citation, series::folder, verify::Step};

use crate::api::{Cite, Corrected, Download, Release};

/// A browser runs none of these, whatever is in them.
const SERVED_ENDINGS: [&str; 5] = [".json", ".gz", ".parquet", ".ots", ".txt"];

pub(super) fn cite(chain: &Chain) -> Cite {
    let newest = chain.newest();
    let record = &chain.newest().record;
    Cite {
        release: record.id.clone(),
        date: record.measured.probe.window.map(|window| window.started.date()).unwrap_or_default(),
        record: format!("{}{}", folder(&record.id), newest.path()),
        record_sha256: newest.sha256,
    }
}

pub(super) fn describe(chain: &Chain, not_checked: Vec<Step>, is_newest: bool) -> files::Result<Release> {
    let record = &chain.newest().record;
    let pinned: BTreeSet<_> =
        chain.links.iter().flat_map(|link| link.pinned_files().cloned().chain([link.path()])).collect();
    let is_bulk = |name: &str| {
        name.starts_with("frame/") || (name.starts_with(layout::EVIDENCE) && !name.starts_with(layout::CITED_SOURCES))
    };
    let is_served =
        |name: &str| SERVED_ENDINGS.iter().any(|ending| name.ends_with(ending)) && (is_newest || !is_bulk(name));
    let companions = chain.links.iter().flat_map(|link| companion_files(link.record.record_version));
    let names: BTreeSet<_> =
        companions.filter(|name| name.under(&chain.root).is_file()).chain(pinned.iter().cloned()).collect();
    let files = names.iter().filter(|name| is_served(name.as_str())).map(|name| {
        let path = name.under(&chain.root);
        Ok(Download { path: name.to_string(), bytes: path.metadata().at(&path)?.len() })
    });
    let corrected = chain.links.iter().map(|link| &link.record).filter_map(|record| {
        Some(Corrected { record_version: record.record_version, correction: record.correction.clone()? })
    });
    Ok(Release {
        cite: cite(chain),
        kind: record.kind,
        finished: record.measured.probe.window.map_or(Timestamp::EPOCH, |window| window.finished),
        headline: census_kinds::headline(record.kind, &record.measured),
        did: record.did.clone(),
        citation: citation(chain.newest()),
        is_withdrawn: chain.is_withdrawn(),
        not_checked: not_checked.into_iter().map(|step| step.to_string()).collect(),
        corrections: corrected.collect(),
        folder: folder(&record.id),
        is_whole: pinned.iter().all(|name| is_served(name.as_str())),
        files: files.collect::<files::Result<_>>()?,
    })
}
