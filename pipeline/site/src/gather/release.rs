//! What the site says of one release, and which of its files it serves.

use census_model::{Timestamp, files};
use census_release::{
    Extent,
    pieces::pieces_of,
    series::folder,
    verified::{ReleaseFile, VerifiedRecords},
};

use crate::api::{Cite, Corrected, Download, Release};

/// A browser runs none of these, whatever is in them.
const SERVED_ENDINGS: [&str; 5] = [".json", ".gz", ".parquet", ".ots", ".txt"];

/// Of a kind's older releases the site has only the records, so that it does not grow without end.
const RELEASES_WITH_ROWS: usize = 12;

/// How much the site serves of a release that has `age` later ones of its kind.
pub(super) fn extent_at_age(age: usize) -> Extent {
    match age {
        0 => Extent::Whole,
        1..RELEASES_WITH_ROWS => Extent::Results,
        _ => Extent::Records,
    }
}

pub(super) struct ListedRelease {
    pub release: Release,
    pub records: VerifiedRecords,
    pub served_files: Vec<ReleaseFile>,
    /// Its card and the like, by name.
    pub documents: Vec<(String, Vec<u8>)>,
}

pub(super) fn cite(records: &VerifiedRecords) -> Cite {
    let newest = records.newest();
    let record = &newest.record;
    Cite {
        release: record.id.clone(),
        date: records.window().map(|window| window.started.date()).unwrap_or_default(),
        record: format!("{}{}", folder(&record.id), newest.path()),
        record_sha256: newest.sha256,
        corrected: records.signed_at()[1..].last().copied().flatten().map(Timestamp::date),
    }
}

pub(super) fn list(records: VerifiedRecords, extent: Extent) -> files::Result<ListedRelease> {
    let mut served_files = Vec::new();
    let mut downloads = Vec::new();
    let mut is_whole = true;
    for file in records.files() {
        if is_served(file.name.as_str(), extent) {
            let bytes = file.size()?;
            downloads.push(Download {
                path: file.name.to_string(),
                bytes,
                pieces: pieces_of(file.name.as_str(), bytes).collect(),
            });
            served_files.push(file);
        } else if file.is_pinned {
            is_whole = false;
        }
    }
    let documents = if extent == Extent::Records { Vec::new() } else { records.documents() };
    downloads.extend(documents.iter().map(|(name, bytes)| Download {
        path: name.clone(),
        bytes: bytes.len() as u64,
        pieces: Vec::new(),
    }));
    let record = &records.newest().record;
    let release = Release {
        cite: cite(&records),
        kind: record.kind,
        method_version: record.method_version,
        finished: records.window().map_or(Timestamp::EPOCH, |window| window.finished),
        headline: record.kind.headline(&record.measured),
        did: record.did.clone(),
        citation: records.citation(),
        is_withdrawn: records.is_withdrawn(),
        not_checked: records.not_checked().iter().map(ToString::to_string).collect(),
        corrections: corrections(&records),
        rechecks: Vec::new(),
        folder: folder(&record.id),
        is_whole,
        files: downloads,
    };
    Ok(ListedRelease { release, records, served_files, documents })
}

pub(super) fn is_served(name: &str, extent: Extent) -> bool {
    let is_harmless = SERVED_ENDINGS.iter().any(|ending| name.ends_with(ending));
    is_harmless && extent.has(name)
}

fn corrections(records: &VerifiedRecords) -> Vec<Corrected> {
    let mut corrections = Vec::new();
    for (link, &signed_at) in records.links().iter().zip(records.signed_at()) {
        if let Some(correction) = &link.record.correction {
            corrections.push(Corrected {
                record_version: link.record.record_version,
                correction: correction.clone(),
                signed_at,
            });
        }
    }
    corrections
}
