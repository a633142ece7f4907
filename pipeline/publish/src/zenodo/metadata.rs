//! What a deposit says of its release.

use census_model::Digest;
use census_release::{Link, Record, documents};
use maud::html;
use serde_json::{Value, json};

/// By this the versions of a series are found again. Each kind of each publisher is a series.
pub(super) fn series_keyword(record: &Record) -> String {
    format!("mcp-census-series-{}", Digest::of(format!("{} {}", record.did, record.kind)).short())
}

pub(super) fn version(record: &Record) -> String {
    format!("{}, record {}", record.id, record.record_version)
}

pub(super) fn of(link: &Link) -> Value {
    let record = &link.record;
    let mut paragraphs = vec![record.wording.what_this_is.clone(), record.kind.headline(&record.measured)];
    if let Some(correction) = &record.correction {
        paragraphs.push(format!("Correction ({}): {}", correction.scope, correction.what_was_wrong));
    }
    paragraphs.push(format!(
        "{} signed the record, whose SHA-256 is {}. VERIFY.md says how to check it.",
        record.did, link.sha256
    ));
    let description: String = paragraphs.iter().map(|text| html! { p { (text) } }.into_string()).collect();
    json!({
        "upload_type": "dataset",
        "title": record.wording.title,
        "description": description,
        "creators": [{"name": documents::author(record)}],
        "publication_date": documents::date(record),
        "access_right": "open",
        // A dataset would otherwise be CC0.
        "license": record.licence.to_lowercase(),
        "version": version(record),
        "keywords": ["Model Context Protocol", series_keyword(record)],
        "prereserve_doi": true,
    })
}
