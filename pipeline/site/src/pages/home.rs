//! The front page: a search box, and each kind's headline figures.

use census_kinds::Ranking;
use census_model::{
    ReadState,
    text::{percent, thousands},
};
use maud::{Markup, html};

use super::{layout::Page, parts};
use crate::{api::Population, content::Site};

const MAX_TILES: usize = 6;

pub(super) fn home(site: &Site) -> Page {
    let first = &site.index.populations[0];
    let has_others = site.index.populations.len() > 1;
    let body = html! {
        section.hero {
            h1 { "Which MCP servers work?" }
            p.lead {
                "A dated census of public Model Context Protocol servers. Every figure leads back to a signed record."
            }
            form.search action={ (first.kind) "/index.html" } role="search" {
                input type="search" name="q" aria-label="Name or address of a server" placeholder="Name or address";
                button { "Look it up" }
            }
        }
        @for (index, population) in site.index.populations.iter().enumerate() {
            (section(population))
            @if index == 0 && has_others {
                p.aside { "Each census below has a population of its own. They are never added together." }
            }
        }
    };
    Page { path: "index.html".to_owned(), title: "Which MCP servers work?".to_owned(), section: "", body }
}

fn section(population: &Population) -> Markup {
    let kind = population.kind;
    let listed = population.servers;
    let read_state = |state: ReadState| html! { strong { (state) } " (" (state.meaning()) ")" };
    html! {
        section.card {
            h2 { a href={ (kind) "/index.html" } { (kind.title) } }
            p.headline { (population.headline) }
            (parts::caveats(population))
            @if kind.ranking != Ranking::State {
                ul.tiles {
                    @for count in population.standings.iter().take(MAX_TILES) {
                        li {
                            a href={ (kind) "/index.html?standing=" (count.standing.word) } {
                                strong { (thousands(count.servers)) }
                                (parts::pill(&count.standing))
                                small {
                                    @if population.is_whole { (percent(count.servers, listed)) }
                                    " of " (thousands(listed)) " listed"
                                }
                            }
                        }
                    }
                }
            }
            div.charts { @for chart in &population.charts { (parts::chart(chart)) } }
            p.source {
                "Measured on " (population.cite.date) ". " (thousands(population.attempted)) " of "
                (thousands(population.planned))
                " planned were attempted. The catalogues were " (read_state(population.frame_read_state))
                " and the probe was "
                (read_state(population.probe_read_state)) ". Signed record: " (parts::record("", &population.cite)) "."
            }
        }
    }
}
