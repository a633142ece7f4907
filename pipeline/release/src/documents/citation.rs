//! How to cite a release: as one line, and as `CITATION.cff`. Both name the exact record by its hash.

use census_model::text::one_line;

use super::{Doi, markdown::yaml};
use crate::{Link, Record, series};

const MAX_CITATION_CHARS: usize = 2000;

/// The publisher's name, or else their DID.
pub fn author(record: &Record) -> &str {
    match &record.wording.publisher {
        Some(name) if !name.trim().is_empty() => name,
        _ => &record.did,
    }
}

/// The day on which the probe ended. A record holds no later time.
pub fn date(record: &Record) -> String {
    record.measured.probe.window.map(|window| window.finished.date()).unwrap_or_default()
}

/// Where the record is in its series, if it names a home.
pub(super) fn url(record: &Record) -> Option<String> {
    let home = record.home.as_ref()?;
    Some(format!("{home}{}{}", series::folder(&record.id), record.record_version.record_path()))
}

pub fn citation(link: &Link, doi: Option<&Doi>) -> String {
    let record = &link.record;
    let date = date(record);
    let year = date.get(..4).unwrap_or_default();
    let mut line = format!(
        "{} ({year}). {} [Data set]. Release {}, record {}, SHA-256 {}.",
        author(record),
        record.wording.title,
        record.id,
        record.record_version,
        link.sha256
    );
    if let Some(url) = doi.map(Doi::url).or_else(|| url(record)) {
        line += &format!(" {url}");
    }
    one_line(&line, MAX_CITATION_CHARS)
}

pub(super) fn cff(link: &Link, doi: Option<&Doi>) -> String {
    let record = &link.record;
    let field = |key: &str, value: &str| format!("{key}: {}\n", yaml(value));
    let identifier = |value: &str, description: &str| {
        format!("  - type: other\n    value: {}\n    description: {description}\n", yaml(value))
    };
    let mut cff = field("cff-version", "1.2.0");
    cff += &field("message", "If you use this dataset, cite it with the hash of its record.");
    cff += &field("type", "dataset");
    cff += &field("title", &record.wording.title);
    cff += &field("abstract", &record.wording.what_this_is);
    cff += &field("version", &record.record_version.to_string());
    cff += &field("date-released", &date(record));
    cff += &field("license", &record.licence);
    if let Some(doi) = doi {
        cff += &field("doi", &doi.to_string());
    }
    if let Some(url) = url(record) {
        cff += &field("url", &url);
    }
    cff += &format!("authors:\n  - name: {}\n", yaml(author(record)));
    cff += "identifiers:\n";
    cff += &identifier(&record.id.to_string(), "The id of the release");
    cff += &identifier(&format!("sha256:{}", link.sha256), "The hash of the signed record");
    cff
}
