//! Pieces that several pages use. `root` is the way from a page to the top of the site.

use census_model::text::{counted, thousands};
use maud::{Markup, html};

use super::server_link;
use crate::{
    api::{Chart, Cite, Population, Release, Standing, Summary},
    content::Site,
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
            a href={ (root) (server_link(&server.key, server.has_page)) } { bdi { (server.name) } }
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

/// A link to a release, which always says if that has been corrected.
pub(super) fn record(root: &str, cite: &Cite) -> Markup {
    html! {
        a href={ (root) "downloads.html#" (cite.release) } title={ "SHA-256 " (cite.record_sha256) } { (cite.release) }
        @if let Some(date) = &cite.corrected {
            " (" a href={ (root) "corrections.html" } { "corrected on " (date) } ")"
        }
    }
}

/// The full URL of a file of the site. Only a script can know where the site is.
pub(super) fn own_url(path: &str) -> Markup {
    html! { span data-path=(path) { "THIS-SITE/" (path) } }
}

/// Text to be pasted elsewhere. A script adds the button.
pub(super) fn copyable(text: Markup) -> Markup {
    html! { div.copyable { pre { code { (text) } } } }
}

/// With a URL, also where its publisher has named no home.
pub(super) fn citation(release: &Release) -> Markup {
    html! { (release.citation) @if release.citation.ends_with('.') { " " (own_url(&release.cite.record)) } }
}

pub(super) fn contact(site: &Site) -> Markup {
    let Some(contact) = site.contact() else { return html! { "the publisher has given no address" } };
    let is_one_word = !contact.contains(char::is_whitespace);
    html! {
        @if is_one_word && (contact.starts_with("https://") || contact.starts_with("mailto:")) {
            a href=(contact) { bdi { (contact.trim_start_matches("mailto:")) } }
        } @else if is_one_word && contact.contains('@') {
            a href={ "mailto:" (contact) } { bdi { (contact) } }
        } @else { bdi { (contact) } }
    }
}

pub(super) fn rechecks(release: &Release) -> Markup {
    html! {
        @for recheck in &release.rechecks {
            p {
                "Rechecked by " bdi { (recheck.publisher.as_deref().unwrap_or("a stranger")) }
                @if let Some(started) = recheck.started { " on " (started.date()) } ": "
                a href={ (recheck.folder()) "record.json" } {
                    (thousands(recheck.agree)) " of " (counted(recheck.compared, "endpoint")) " agree"
                }
                small { "Signed by " code { (recheck.did) } }
            }
        }
    }
}

/// Text in which an edit stands as `[-old-]{+new+}`.
pub(super) fn edit(text: &str) -> Markup {
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some(start) = [rest.find("[-"), rest.find("{+")].into_iter().flatten().min() {
        let is_removal = rest[start..].starts_with('[');
        let Some((words, after)) = rest[start + 2..].split_once(if is_removal { "-]" } else { "+}" }) else { break };
        pieces.push(html! { (&rest[..start]) @if is_removal { del { (words) } } @else { ins { (words) } } });
        rest = after;
    }
    html! { bdi { @for piece in pieces { (piece) } (rest) } }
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

/// As one word for a shell, whatever it holds.
pub(super) fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}
