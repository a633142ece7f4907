//! The front page: a search box, and each kind's headline figure with its citation.

use census_kinds::Ranking;
use census_model::{
    ReadState,
    text::{counted, thousands},
};
use census_release::Record;
use maud::{Markup, html};

use super::{layout::Page, parts};
use crate::{api::Population, content::Site};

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
                input type="search" name="q" aria-label="Name, address or task" placeholder="Name, address or task";
                button { "Search" }
            }
        }
        @for (index, population) in site.index.populations.iter().enumerate() {
            (section(site, population))
            @if index == 0 && has_others {
                p.aside { "Each census below has a population of its own. They are never added together." }
            }
        }
    };
    Page { path: "index.html".to_owned(), title: "Which MCP servers work?".to_owned(), section: "", body }
}

/// Only its headline has a share, so that no two seem to disagree.
fn section(site: &Site, population: &Population) -> Markup {
    let kind = population.kind;
    let id = &population.cite.release;
    let release = site.release(id);
    html! {
        section.card {
            h2 { a href={ (kind) "/index.html" } { (kind.title) } }
            p.headline { (population.headline) }
            p.source {
                "Measured on " (population.cite.date) ", in " (parts::record("", &population.cite)) ". "
                (coverage(&site.records_of(id).newest().record))
            }
            (parts::caveats(population))
            (parts::rechecks(release))
            p.buttons { a href={ "verify.html?release=" (id) } { "Check this figure in your browser" } }
            details { summary { "Cite it" } (parts::copyable(parts::citation(release))) }
            div.charts { @for chart in &population.charts { (parts::chart(chart)) } }
            @if kind.ranking != Ranking::State {
                h3 { "Browse all " (thousands(population.servers)) " that are listed, asked or not" }
                ul.tiles {
                    @for count in &population.standings {
                        li {
                            a href={ (kind) "/index.html?standing=" (count.standing.word) } {
                                strong { (thousands(count.servers)) }
                                (parts::pill(&count.standing))
                            }
                        }
                    }
                }
            }
        }
    }
}

/// What the census missed, in sentences.
fn coverage(record: &Record) -> String {
    let probe = &record.measured.probe;
    let mut text = match probe.planned - probe.attempted {
        0 => format!("All {} planned were attempted.", thousands(probe.planned)),
        missed => format!(
            "Of {} planned, {} could not or might not be asked, and count in no share.",
            thousands(probe.planned),
            thousands(missed)
        ),
    };
    if probe.planned == probe.attempted && probe.read_state != ReadState::Exhausted {
        text += " For some, a detail such as the end of a tool list could not be read.";
    }
    let unfinished = record.frame.sources.iter().filter(|source| source.read_state != ReadState::Exhausted).count();
    if unfinished > 0 {
        text += &format!(
            " Servers may be missing, since {} could not be read to the end.",
            counted(unfinished as u64, "catalogue")
        );
    }
    text
}
