//! The card's section on the tables, and the configs by which a loader opens them.

use census_model::text::thousands;

use crate::{
    Record,
    documents::{
        markdown::{
            DatasetConfig,
            Heading::{Number, Text},
            code, table,
        },
        tables::{PublishedTable, published_tables},
    },
};

pub(super) fn configs(record: &Record) -> Vec<DatasetConfig> {
    // A loader refuses a table with no rows.
    let tables = published_tables(record).into_iter().filter(|published| published.rows > 0);
    let config = |published: PublishedTable<'_>| DatasetConfig {
        name: published.table.config_name().to_owned(),
        parquet: published.path.to_string(),
    };
    tables.map(config).collect()
}

pub(super) fn tables(record: &Record) -> String {
    let tables = published_tables(record);
    let rows = tables
        .iter()
        .map(|published| [code(&published.path), published.table.unit().to_owned(), thousands(published.rows)]);
    let mut body = table([Text("table"), Text("one row for each"), Number("rows")], rows);
    body += match (record.tables.is_empty(), record.withheld_files.is_empty()) {
        (false, true) => "All but the first two hold other people's text, and are not under the data licence.",
        (true, true) => {
            "`mcp-census export . --out DIR` derives further tables from the evidence, such as the listings."
        }
        (_, false) => "The tables of other people's text are withheld with the evidence.",
    };
    body += " Null means unknown.\n\n";
    body.extend(tables.iter().map(columns));
    body
}

fn columns(published: &PublishedTable<'_>) -> String {
    let rows = published
        .columns
        .iter()
        .map(|column| [code(column.name), column.holds.name().to_owned(), column.about.to_owned()]);
    let columns = table([Text("column"), Text("type"), Text("meaning")], rows);
    format!("### {}\n\n{columns}", published.table.name())
}
