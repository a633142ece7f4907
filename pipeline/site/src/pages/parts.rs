//! Pieces that several pages use. `root` is the way from a page to the top of the site.

use census_model::text::thousands;
use maud::{Markup, html};

use super::server_path;
use crate::{
    api::{Chart, Cite, Population, Standing, Summary},
    words::{capitalized, in_plain_words},
};

/// The style sheet puts a sign before each tone, so that none is told by colour alone.
pub(super) fn pill(standing: &Standing) -> Markup {
    html! { span class={ "pill " (standing.tone) } { (standing.label) } }
}

pub(super) fn standing(server: &Summary) -> Markup {
    html! {
        (pill(&server.standing)) @if server.self_described_hostile { " " span.pill.hostile { "Calls itself hostile" } }
    }
}

/// The cell that heads a server's row.
pub(super) fn named(root: &str, server: &Summary) -> Markup {
    html! {
        th.named scope="row" {
            @if server.has_page {
                a href={ (root) (server_path(server)) } { bdi { (server.name) } }
            } @else { bdi { (server.name) } }
            @if !server.endpoint.ends_with(&server.name) { small { bdi { (server.endpoint) } } }
        }
    }
}

pub(super) fn state(state: Option<&str>) -> String {
    state.map_or("Not attempted".to_owned(), in_plain_words)
}

pub(super) fn count(value: Option<impl Into<u64>>) -> String {
    value.map_or("–".to_owned(), |value| thousands(value.into()))
}

/// A link to the signed record.
pub(super) fn record(root: &str, cite: &Cite) -> Markup {
    html! { a href={ (root) (cite.record) } title={ "SHA-256 " (cite.record_sha256) } { (cite.release) } }
}

/// `text` with a capital and a full stop.
pub(super) fn sentence(text: &str) -> String {
    capitalized(format!("{}.", text.trim_end_matches('.')))
}

/// The value of `aria-current`, which only the link to the current page has.
pub(super) fn aria_current(is_current: bool) -> Option<&'static str> {
    if is_current { Some("true") } else { None }
}

/// A column's heading. Numbers are aligned to the right.
pub(super) enum Heading {
    Text(&'static str),
    Number(&'static str),
}

/// It scrolls by itself where it is too wide.
pub(super) fn table(label: &str, headings: &[Heading], rows: Markup) -> Markup {
    html! {
        div.scroll tabindex="0" role="group" aria-label=(label) {
            table {
                thead {
                    tr {
                        @for heading in headings {
                            @let (Heading::Text(name) | Heading::Number(name)) = heading;
                            th.n[matches!(heading, Heading::Number(_))] scope="col" { (name) }
                        }
                    }
                }
                tbody { (rows) }
            }
        }
    }
}

pub(super) fn chart(chart: &Chart) -> Markup {
    html! {
        figure {
            figcaption { (chart.title) }
            dl.bars {
                @for bar in &chart.bars {
                    div {
                        dt { bdi { (bar.label) } }
                        dd {
                            svg.muted[bar.is_muted] aria-hidden="true" viewBox="0 0 1000 1" preserveAspectRatio="none" {
                                rect width=((u128::from(bar.value) * 1000).div_ceil(chart.full.into())) height="1" {}
                            }
                            span { (bar.note) }
                        }
                    }
                }
            }
        }
    }
}

pub(super) fn caveats(population: &Population) -> Markup {
    html! { @for caveat in &population.caveats { p.caveat { (caveat) } } }
}

pub(super) fn bullets(lines: &[String]) -> Markup {
    html! { ul { @for line in lines { li { (line) } } } }
}
