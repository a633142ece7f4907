//! How to cite a release.

use census_model::{record::Record, text::one_line};

use super::markup::yaml;
use crate::{Link, series};

pub(super) fn author(record: &Record) -> &str {
    record.wording.publisher.as_deref().filter(|name| !name.trim().is_empty()).unwrap_or(&record.did)
}

/// The day on which the probe ended. A record holds no later time.
pub(super) fn date(record: &Record) -> String {
    record.measured.probe.window.map(|window| window.finished.date()).unwrap_or_default()
}

pub(super) fn url(record: &Record) -> Option<String> {
    record
        .home
        .as_ref()
        .map(|home| format!("{home}{}{}", series::folder(&record.id), record.record_version.record_path()))
}

/// One line that names the exact record.
pub fn citation(Link { record, sha256, .. }: &Link) -> String {
    let year = date(record);
    let place = url(record).map(|url| format!(" {url}")).unwrap_or_default();
    let author = author(record);
    let year = year.get(..4).unwrap_or_default();
    let title = &record.wording.title;
    one_line(
        &format!(
            "{author} ({year}). {title} [Data set]. Release {}, record {}, SHA-256 {sha256}.{place}",
            record.id, record.record_version
        ),
        2000,
    )
}

pub(super) fn cff(Link { record, sha256, .. }: &Link) -> String {
    let fields = [
        ("cff-version", Some("1.2.0".to_owned())),
        ("message", Some("If you use this dataset, cite it with the hash of its record.".to_owned())),
        ("type", Some("dataset".to_owned())),
        ("title", Some(record.wording.title.clone())),
        ("abstract", Some(record.wording.what_this_is.clone())),
        ("version", Some(record.record_version.to_string())),
        ("date-released", Some(date(record))),
        ("license", Some(record.licence.clone())),
        ("url", url(record)),
    ];
    let fields: String =
        fields.into_iter().filter_map(|(key, value)| Some(format!("{key}: {}\n", yaml(&value?)))).collect();
    let identifier = |value: String, about: &str| {
        format!("  - type: other\n    value: {}\n    description: {about}\n", yaml(&value))
    };
    let identifiers = identifier(record.id.to_string(), "The id of the release")
        + &identifier(format!("sha256:{sha256}"), "The hash of the signed record");
    format!("{fields}authors:\n  - name: {}\nidentifiers:\n{identifiers}", yaml(author(record)))
}
