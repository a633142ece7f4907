//! Croissant 1.0 metadata for the Parquet tables.

use census_model::files::pretty_json;
use census_tables::{ColumnType, Table};
use serde_json::{Value, json};

use super::citation::{author, citation, date, url};
use crate::Link;

pub(super) fn croissant(link: &Link) -> Vec<u8> {
    let record = &link.record;
    let tables = Table::of(record.kind).into_iter().filter_map(|table| {
        let (path, entry) = record.published_files.get_key_value(&record.row_file(table.files().0).ok()?)?;
        let file = json!({"@type": "cr:FileObject", "@id": path, "name": path, "contentUrl": path,
                          "encodingFormat": "application/x-parquet", "contentSize": format!("{} B", entry.bytes),
                          "sha256": entry.sha256});
        let has_rows = record.published_files.get(&record.row_file(table.files().1).ok()?)?.rows != Some(0);
        let rules = record.measured.cohorts().any(|cohort| cohort.conformance.is_some());
        let columns =
            table.columns_with(census_tables::Extras { cohort: has_rows && record.plan.rule.has_cohorts(), rules });
        let fields: Vec<_> = columns.into_iter().map(|column| field(table, path.as_str(), column)).collect();
        Some((file, json!({"@type": "cr:RecordSet", "@id": table.name(), "name": table.name(), "field": fields})))
    });
    let (distribution, record_sets): (Vec<_>, Vec<_>) = tables.unzip();
    let mut dataset = json!({
        "@context": context(),
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": record.id,
        "description": record.wording.what_this_is,
        "creator": {"@type": "sc:Organization", "name": author(record)},
        "license": "https://creativecommons.org/licenses/by/4.0/",
        "version": record.record_version,
        "datePublished": date(record),
        "citeAs": citation(link),
        "distribution": distribution,
        "recordSet": record_sets,
    });
    if let Some(url) = url(record) {
        dataset["url"] = url.into();
    }
    pretty_json(&dataset)
}

fn field(table: Table, path: &str, (name, kind): (&str, ColumnType)) -> Value {
    let data_type = match kind {
        ColumnType::Text | ColumnType::TextList => "sc:Text",
        ColumnType::Integer => "sc:Integer",
        ColumnType::Flag => "sc:Boolean",
        ColumnType::Time => "sc:DateTime",
    };
    let mut field = json!({"@type": "cr:Field", "@id": format!("{}/{name}", table.name()), "name": name, "dataType": data_type,
                           "source": {"fileObject": {"@id": path}, "extract": {"column": name}}});
    if kind == ColumnType::TextList {
        field["repeated"] = true.into();
    }
    field
}

/// The whole context of Croissant 1.0: validators warn of one that has only the terms in use.
fn context() -> Value {
    const TERMS: &str = "citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes \
        isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace samplingRate \
        separator source subField transform";
    let mut context = json!({
        "@language": "en", "@vocab": "https://schema.org/", "sc": "https://schema.org/",
        "cr": "http://mlcommons.org/croissant/", "rai": "http://mlcommons.org/croissant/RAI/",
        "dct": "http://purl.org/dc/terms/", "conformsTo": "dct:conformsTo",
        "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
        "data": {"@id": "cr:data", "@type": "@json"}, "examples": {"@id": "cr:examples", "@type": "@json"},
    });
    for term in TERMS.split_whitespace() {
        context[term] = format!("cr:{term}").into();
    }
    context
}
