//! `croissant.json`: Croissant 1.0 metadata, by which dataset tools find the Parquet tables and their columns.

use census_model::{
    columns::{Column, ColumnType},
    files::pretty_json,
};
use census_tables::Table;
use serde_json::{Value, json};

use super::{
    Doi,
    citation::{author, citation, date, url},
};
use crate::{Link, Record};

/// The terms that Croissant's context maps to `cr:` and the same name.
const TERMS: &[&str] = &[
    "citeAs",
    "column",
    "equivalentProperty",
    "extract",
    "field",
    "fileObject",
    "fileProperty",
    "fileSet",
    "format",
    "includes",
    "isLiveDataset",
    "jsonPath",
    "key",
    "md5",
    "parentField",
    "path",
    "recordSet",
    "references",
    "regex",
    "repeated",
    "replace",
    "samplingRate",
    "separator",
    "source",
    "subField",
    "transform",
];

pub(super) fn croissant(link: &Link, doi: Option<&Doi>) -> Vec<u8> {
    let record = &link.record;
    let mut distribution = Vec::new();
    let mut record_sets = Vec::new();
    for table in Table::of(record.kind) {
        if let Some(described) = describe_table(record, table) {
            distribution.push(described.file_object);
            record_sets.push(described.record_set);
        }
    }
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
        "citeAs": citation(link, doi),
        "distribution": distribution,
        "recordSet": record_sets,
    });
    if let Some(url) = url(record) {
        dataset["url"] = url.into();
    }
    pretty_json(&dataset)
}

struct DescribedTable {
    file_object: Value,
    record_set: Value,
}

/// `None` if the record does not list the table's files.
fn describe_table(record: &Record, table: Table) -> Option<DescribedTable> {
    let path = record.row_file(table.parquet_file()).ok()?;
    let parquet_entry = record.published_files.get(&path)?;
    let rows_entry = record.published_files.get(&record.row_file(table.rows_file()).ok()?)?;
    // A table gets its optional columns from its rows, so an empty one has none.
    let has_rows = rows_entry.rows != Some(0);
    let columns =
        table.columns().into_iter().filter(|column| !column.is_optional || (has_rows && has_optional(record, column)));
    let fields: Vec<_> = columns.map(|column| field(table, path.as_str(), column.name, column.holds)).collect();
    Some(DescribedTable {
        file_object: json!({
            "@type": "cr:FileObject",
            "@id": path,
            "name": path,
            "contentUrl": path,
            "encodingFormat": "application/x-parquet",
            "contentSize": format!("{} B", parquet_entry.bytes),
            "sha256": parquet_entry.sha256,
        }),
        record_set: json!({"@type": "cr:RecordSet", "@id": table.name(), "name": table.name(), "field": fields}),
    })
}

/// The optional columns are the cohort, those that a later method added, and those of the conformance rules.
fn has_optional(record: &Record, column: &Column) -> bool {
    match column.name {
        "cohort" => record.plan.rule.has_cohorts(),
        "verified_forms" | "uncovered_fields" => {
            record.rules().is_ok_and(|rules| rules.method.verifies_cards_in_sdk_forms)
        }
        "started_with" => record.rules().is_ok_and(|rules| rules.method.starts_packages_as_listed),
        _ => record.measured.cohorts().any(|cohort| cohort.conformance.is_some()),
    }
}

fn field(table: Table, path: &str, name: &str, column_type: ColumnType) -> Value {
    let data_type = match column_type {
        ColumnType::Text | ColumnType::TextList => "sc:Text",
        ColumnType::Integer => "sc:Integer",
        ColumnType::Flag => "sc:Boolean",
        ColumnType::Time => "sc:DateTime",
    };
    let mut field = json!({
        "@type": "cr:Field",
        "@id": format!("{}/{name}", table.name()),
        "name": name,
        "dataType": data_type,
        "source": {"fileObject": {"@id": path}, "extract": {"column": name}},
    });
    if column_type == ColumnType::TextList {
        field["repeated"] = true.into();
    }
    field
}

/// The whole context of Croissant 1.0: validators warn of one that has only the terms in use.
fn context() -> Value {
    let mut context = json!({
        "@language": "en",
        "@vocab": "https://schema.org/",
        "sc": "https://schema.org/",
        "cr": "http://mlcommons.org/croissant/",
        "rai": "http://mlcommons.org/croissant/RAI/",
        "dct": "http://purl.org/dc/terms/",
        "conformsTo": "dct:conformsTo",
        "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
        "data": {"@id": "cr:data", "@type": "@json"},
        "examples": {"@id": "cr:examples", "@type": "@json"},
    });
    for term in TERMS {
        context[term] = format!("cr:{term}").into();
    }
    context
}
