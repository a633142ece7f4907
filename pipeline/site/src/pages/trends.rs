//! The page of trends: lines over all releases, bars of the last period, and each release's signed result.

use maud::{Markup, html};

use super::{
    layout::Page,
    parts::{
        self,
        Heading::{Number, Text},
    },
    timeline,
};
use crate::{api::Population, content::Site};

pub(super) fn trends(site: &Site) -> Page {
    let body = html! {
        h1 { "Trends" }
        p.lead {
            "Each dot is one census. The lines only join them: what happened between two dots is not known. Signed \
             results under different methods cannot be compared, so the lines keep to one."
        }
        @for population in &site.index.populations {
            h2 { (population.kind.title) }
            @if population.timelines.is_empty() { p { "There is only one release so far." } }
            @if !population.marks.is_empty() {
                p { "The census itself changed at the dashed lines. A step there need not be a change in the world." }
                ol {
                    @for mark in &population.marks { li { (mark.at.date()) ": " bdi { (mark.what) } "." } }
                }
            }
            div.charts { @for lines in &population.timelines { (timeline::figure(lines, &population.marks)) } }
            div.charts { @for chart in &population.trends { (parts::chart(chart)) } }
            (signed_results(site, population))
            @if !population.notes.is_empty() {
                details { summary { "What limits these figures" } (parts::bullets(&population.notes)) }
            }
        }
    };
    Page { path: "trends.html".to_owned(), title: "Trends".to_owned(), section: "Trends", body }
}

fn signed_results(site: &Site, population: &Population) -> Markup {
    let headings = [Text("Date"), Text("Result, as signed"), Number("Method"), Text("Release")];
    let rows = html! {
        @for release in site.index.releases.iter().filter(|release| release.kind == population.kind) {
            tr {
                td.whole { (release.cite.date) }
                td {
                    @if release.is_withdrawn {
                        "Withdrawn on " (release.cite.corrected.as_deref().unwrap_or_default()) "."
                    } @else { (release.headline) }
                }
                td.n { (release.method_version) }
                td { (parts::record("", &release.cite)) }
            }
        }
    };
    html! { details { summary { "Each release, as it was signed" } (parts::table(population.kind.title, &headings, rows)) } }
}
