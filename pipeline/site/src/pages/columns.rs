//! The page that says what each column of each table means.

use census_tables::Table;
use maud::{Markup, html};

use super::{
    layout::Page,
    parts::{self, Heading::Text},
};
use crate::content::Site;

pub(super) fn columns(site: &Site) -> Page {
    let body = html! {
        h1 { "What each column means" }
        p.lead {
            "These are the tables under " code { "data/" } " in each " a href="downloads.html" { "release" }
            ". Null means unknown or not applicable, and never zero. An older release may lack some."
        }
        @for population in &site.index.populations {
            h2 id=(population.kind) { (population.kind.title) }
            @for table in Table::all(population.kind) {
                details {
                    summary { code { (table.name()) } ": one row for each " (table.unit()) }
                    (dictionary(table))
                }
            }
        }
    };
    Page { path: "columns.html".to_owned(), title: "What each column means".to_owned(), section: "Downloads", body }
}

fn dictionary(table: Table) -> Markup {
    parts::table(
        table.name(),
        &[Text("Column"), Text("Type"), Text("Meaning")],
        html! {
            @for column in table.columns() {
                tr {
                    td.whole { code { (column.name) } }
                    td { (column.holds.name()) }
                    td {
                        @for (index, piece) in column.about.split('`').enumerate() {
                            @if index % 2 == 1 { code { (piece) } } @else { (piece) }
                        }
                        @for term in &column.words { small { code { (term.word) } ": " (term.meaning) } }
                    }
                }
            }
        },
    )
}
