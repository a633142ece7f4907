//! The lists: all servers of a kind, and the dead. They are whole without JavaScript, which adds search to the first.

use census_model::text::{counted, thousands};
use maud::{Markup, html};

use super::{
    layout::Page,
    parts::{
        self,
        Heading::{Number, Text},
    },
};
use crate::{
    api::{Population, Server},
    content::Site,
};

const ROWS_PER_PAGE: usize = 200;
/// A vast census gets longer lists, and not more files.
const MAX_LIST_PAGES: usize = 250;

fn page_name(index: usize) -> String {
    if index == 0 { "index.html".to_owned() } else { format!("page-{}.html", index + 1) }
}

/// One page's part of a long list.
struct ListPage<'a, T> {
    file_name: String,
    rows: &'a [T],
    /// The links to the pages before and after it.
    navigation: Markup,
}

/// An empty list still has one page.
fn paginate<T>(rows: &[T]) -> Vec<ListPage<'_, T>> {
    let page_size = ROWS_PER_PAGE.max(rows.len().div_ceil(MAX_LIST_PAGES));
    let chunks = if rows.is_empty() { vec![rows] } else { rows.chunks(page_size).collect() };
    let count = chunks.len();
    let mut pages = Vec::new();
    for (index, rows) in chunks.into_iter().enumerate() {
        pages.push(ListPage { file_name: page_name(index), rows, navigation: navigation(index, count) });
    }
    pages
}

fn navigation(index: usize, count: usize) -> Markup {
    html! {
        @if count > 1 {
            nav.pages aria-label="Pages" {
                @if index > 0 { a href=(page_name(index - 1)) rel="prev" { "Previous" } }
                span { "Page " (index + 1) " of " (count) }
                @if index + 1 < count { a href=(page_name(index + 1)) rel="next" { "Next" } }
            }
        }
    }
}

/// The pages of one kind's list. Each is made when it is asked for, since together they can be large.
pub(super) fn lists(site: &Site, population: &Population, servers: &[Server]) -> impl Iterator<Item = Page> {
    paginate(servers).into_iter().map(move |page| Page {
        path: format!("{}/{}", population.kind, page.file_name),
        title: population.kind.title.to_owned(),
        section: "Directory",
        body: list(site, population, page.rows, &page.navigation),
    })
}

fn list(site: &Site, population: &Population, servers: &[Server], navigation: &Markup) -> Markup {
    let headings = [Text("Server"), Text("Standing"), Number("Score"), Number("Tools"), Number("Tokens")];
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
                @let current = parts::aria_current(other.kind == population.kind);
                a href={ "../" (other.kind) "/index.html" } aria-current=[current] { (other.kind.title) }
            }
        }
        h1 { (population.kind.title) }
        p.source {
            (thousands(population.servers)) " listed, as measured on " (population.cite.date) " in "
            (parts::record("../", &population.cite)) ". "
            a href="../method.html" { "What the standings mean" } "."
        }
        (parts::caveats(population))
        (filters(population))
        noscript { p.aside { "Searching needs JavaScript. Without it, these pages list every server, best first." } }
        p #found role="status" {}
        div.directory { (parts::table("Servers", &headings, rows)) }
        button #more hidden type="button" { "Show more" }
        (navigation)
    }
}

/// Hidden until the script that makes it work has loaded.
fn filters(population: &Population) -> Markup {
    html! {
        form.filters hidden role="search" data-kind=(population.kind) {
            label.wide {
                "Search all censuses"
                input type="search" name="q" placeholder="Name, address or task" autocomplete="off";
            }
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
    }
}

pub(super) fn dead(site: &Site) -> Vec<Page> {
    let dead: Vec<_> = site.servers().filter(|server| server.summary.standing.word == "dead").collect();
    let mut pages = Vec::new();
    for page in paginate(&dead) {
        let body = html! {
            h1 { "The dead" }
            p.lead {
                "A remote server or a package is dead after it has failed in three releases in a row. "
                "What could not be measured is never here. Each page says how to dispute it."
            }
            @if dead.is_empty() { p { "None is dead." } }
            @for servers in page.rows.chunk_by(|one, other| one.kind == other.kind) {
                (dead_of_one_kind(servers, &dead))
            }
            (page.navigation)
        };
        let path = format!("dead/{}", page.file_name);
        pages.push(Page { path, title: "The dead".to_owned(), section: "Dead", body });
    }
    pages
}

/// `servers` are those on this page, and the count is over `all_dead`.
fn dead_of_one_kind(servers: &[&Server], all_dead: &[&Server]) -> Markup {
    let Server { kind, cite, .. } = servers[0];
    let count = all_dead.iter().filter(|server| server.kind == *kind).count();
    html! {
        h2 { (kind.title) }
        p.source { (counted(count as u64, "dead server")) " in " (parts::record("../", cite)) "." }
        (parts::table(kind.title, &[Text("Server"), Text("Cause")], html! {
            @for server in servers {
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
}
