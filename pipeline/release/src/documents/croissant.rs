//! `croissant.json`: Croissant 1.0 metadata, by which dataset tools find the Parquet tables and their columns.

use census_model::{
    columns::{Column, ColumnType},
    files::pretty_json,
    layout,
};

use serde_json::{Value, json};

use super::{
    Doi,
    citation::{author, citation, date, url},
    tables::{PublishedTable, published_tables},
};
use crate::Link;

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
    let tables = published_tables(record);
    let distribution: Vec<_> = tables.iter().map(file_object).collect();
    let record_sets: Vec<_> = tables.iter().map(record_set).collect();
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

fn file_object(published: &PublishedTable<'_>) -> Value {
    json!({
        "@type": "cr:FileObject",
        "@id": published.path,
        "name": published.path,
        "contentUrl": published.path,
        "encodingFormat": "application/x-parquet",
        "contentSize": format!("{} B", published.entry.bytes),
        "sha256": published.entry.sha256,
    })
}

fn record_set(published: &PublishedTable<'_>) -> Value {
    let name = published.table.config_name();
    let mut description = format!("One row for each {}.", published.table.unit());
    if layout::is_text_table(published.path.as_str()) {
        description += " It holds other people's text, and is not under the dataset's licence.";
    }
    let fields: Vec<_> = published.columns.iter().map(|column| field(name, published.path.as_str(), column)).collect();
    json!({"@type": "cr:RecordSet", "@id": name, "name": name, "description": description, "field": fields})
}

fn field(table: &str, path: &str, column: &Column) -> Value {
    let data_type = match column.holds {
        ColumnType::Text | ColumnType::TextList => "sc:Text",
        ColumnType::Integer => "sc:Integer",
        ColumnType::Flag => "sc:Boolean",
        ColumnType::Time => "sc:DateTime",
    };
    let mut field = json!({
        "@type": "cr:Field",
        "@id": format!("{table}/{}", column.name),
        "name": column.name,
        "description": column.about,
        "dataType": data_type,
        "source": {"fileObject": {"@id": path}, "extract": {"column": column.name}},
    });
    if column.holds == ColumnType::TextList {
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
