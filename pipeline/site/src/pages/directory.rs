//! The lists: all servers of a kind, and the dead. They are whole without JavaScript, which adds search to the first.

use census_kinds::AnyKind;
use census_model::text::{counted, thousands};
use maud::{Markup, html};

use super::{layout::Page, parts};
use crate::api::{Population, Server, Site, list_path};

const ROWS: usize = 200;
/// A vast census gets longer lists, and not more files.
const MOST_LIST_PAGES: usize = 250;

fn page_name(index: usize) -> String {
    if index == 0 { "index.html".to_owned() } else { format!("page-{}.html", index + 1) }
}

/// Each page's name, its rows, and the links to its neighbours.
fn paged<T>(rows: &[T]) -> Vec<(String, &[T], Markup)> {
    let mut chunks: Vec<_> = rows.chunks(ROWS.max(rows.len().div_ceil(MOST_LIST_PAGES))).collect();
    chunks.resize(chunks.len().max(1), &[]);
    let links = |index: usize| {
        html! {
            @if chunks.len() > 1 {
                nav.pages aria-label="Pages" {
                    @if index > 0 { a href=(page_name(index - 1)) rel="prev" { "Previous" } }
                    span { "Page " (index + 1) " of " (chunks.len()) }
                    @if index + 1 < chunks.len() { a href=(page_name(index + 1)) rel="next" { "Next" } }
                }
            }
        }
    };
    chunks.iter().enumerate().map(|(index, rows)| (page_name(index), *rows, links(index))).collect()
}

pub(super) fn lists(site: &Site) -> impl Iterator<Item = Page> {
    site.populations().flat_map(move |(population, directory)| {
        paged(&directory.servers).into_iter().map(move |(name, servers, links)| Page {
            path: format!("{}/{name}", population.kind),
            title: population.kind.title.to_owned(),
            section: "Directory",
            body: list(site, population, servers, &links),
        })
    })
}

fn list(site: &Site, population: &Population, servers: &[Server], links: &Markup) -> Markup {
    let rows = html! {
        @for server in servers.iter().map(|server| &server.summary) {
            tr {
                (parts::named("../", server))
                td { (parts::standing(server)) }
                td.n { (parts::count(server.score.map(i64::unsigned_abs))) }
                td.n { (parts::count(server.n_tools)) }
                td.n { (parts::count(server.tool_tokens)) }
            }
        }
    };
    html! {
        nav.tabs aria-label="Kinds of census" {
            @for other in &site.index.populations {
                a href={
                    "../" (other.kind) "/index.html"
                } aria-current=[(other.kind == population.kind).then_some("true")] { (other.kind.title) }
            }
        }
        h1 { (population.kind.title) }
        p.source {
            (thousands(population.servers)) " listed, as measured on " (population.cite.date) " in "
            (parts::record("../", &population.cite)) ". "
            @if population.pages < population.servers {
                (thousands(population.pages)) " have a page; the " a href="../api.html" { "API" } " has all. "
            }
            a href="../method.html" { "What the standings mean" } "."
        }
        (parts::caveats(population))
        form.filters hidden role="search" data-list={ "../" (list_path(population.kind)) } {
            label.wide { "Search" input type="search" name="q" placeholder="Name or address" autocomplete="off"; }
            label {
                "Standing"
                select name="standing" {
                    option value="" { "All" }
                    @for count in &population.standings {
                        option value=(count.standing.word) {
                            (count.standing.label) " (" (thousands(count.servers)) ")"
                        }
                    }
                }
            }
            label {
                "Sort by"
                select name="sort" {
                    option value="" { "Best first" }
                    option value="name" { "Name" }
                    option value="tools" { "Most tools" }
                    option value="cheapest" { "Fewest tokens" }
                    option value="dearest" { "Most tokens" }
                }
            }
        }
        noscript { p.aside { "Searching needs JavaScript. Without it, these pages list every server, best first." } }
        p #found role="status" {}
        div.directory { (parts::table("Servers", "Server|Standing|Score:|Tools:|Tokens:", rows)) }
        button #more hidden type="button" { "Show more" }
        (links)
    }
}

pub(super) fn dead(site: &Site) -> Vec<Page> {
    let is_dead = |server: &&Server| server.summary.standing.word == "dead";
    let dead: Vec<_> = site.directories.iter().flat_map(|directory| &directory.servers).filter(is_dead).collect();
    let of_kind = |kind: AnyKind| dead.iter().filter(|server| server.kind == kind).count() as u64;
    let page = |(name, servers, links): (String, &[&Server], Markup)| {
        let body = html! {
            h1 { "The dead" }
            p.lead {
                "A remote server is dead if it gave no handshake, and a package after three failed cycles in a row. "
                "What could not be measured is never here. Each page says how to dispute it."
            }
            @if dead.is_empty() { p { "None is dead." } }
            @for group in servers.chunk_by(|one, other| one.kind == other.kind) {
                h2 { (group[0].kind.title) }
                p.source {
                    (counted(of_kind(group[0].kind), "dead server")) " in " (parts::record("../", &group[0].cite)) "."
                }
                (parts::table(group[0].kind.title, "Server|Cause", html! {
                    @for server in group {
                        tr {
                            (parts::named("../", &server.summary))
                            td {
                                @if server.summary.self_described_hostile { (parts::standing(&server.summary)) " " }
                                (parts::sentence(&server.why))
                            }
                        }
                    }
                }))
            }
            (links)
        };
        Page { path: format!("dead/{name}"), title: "The dead".to_owned(), section: "Dead", body }
    };
    paged(&dead).into_iter().map(page).collect()
}
