//! The Atom feed: each release, each correction, and what changed state in the newest cycle.

use census_model::{Timestamp, text::one_line};
use maud::{Markup, html};

use crate::{api::Site, gather::in_plain_words, pages};

const MOST_CHANGES: usize = 200;

/// XML has no way at all to write the last two characters of the basic plane.
fn text(raw: &str) -> String {
    one_line(raw, 2000).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn entry(id: &str, at: Timestamp, title: &str, summary: &str, link: &str) -> Markup {
    html! {
        entry {
            id { "urn:sha256:" (id) }
            updated { (at.to_the_second()) }
            title type="text" { (text(title)) }
            summary type="text" { (text(summary)) }
            link href=(link) {}
        }
    }
}

pub(crate) fn atom(site: &Site) -> String {
    let releases = &site.index.releases;
    let mark = if site.index.lab_data { "Lab data: " } else { "" };
    let feed = html! {
        feed xmlns="http://www.w3.org/2005/Atom" {
            id { (text(&releases[0].did)) }
            title { (mark) "MCP census" }
            updated { (releases[0].finished.to_the_second()) }
            author { name { (text(site.method.kinds[0].wording.publisher.as_ref().unwrap_or(&releases[0].did))) } }
            link href="index.html" {}
            @for (release, chain) in releases.iter().zip(&site.records) {
                // By the first record, so that a correction does not make old entries new.
                @let (id, hash) = (&release.cite.release, chain.links()[0].sha256);
                @for (corrected, link) in release.corrections.iter().zip(&chain.links()[1..]).rev() {
                    @let title = format!("{mark}{id} is corrected ({})", corrected.correction.scope);
                    (entry(&link.sha256.to_string(), release.finished, &title, &corrected.correction.what_was_wrong, "corrections.html"))
                }
                @if !release.is_withdrawn {
                    (entry(&hash.to_string(), release.finished, &format!("{mark}Release {id}"), &release.headline, "downloads.html"))
                }
                @for (_, directory) in site.populations().filter(|(population, _)| population.cite.release == *id) {
                    @for changed in directory.changes.changed.iter().take(MOST_CHANGES) {
                        @let server = &changed.server;
                        @let was = in_plain_words(&changed.was);
                        @let now = server.state.as_deref().map(in_plain_words).unwrap_or_default();
                        @let link = if server.has_page { pages::server_path(server) } else { "changes.html".to_owned() };
                        @let summary = format!("{} went from {was} to {now} in release {id}.", server.endpoint);
                        (entry(&format!("{hash}:{}", server.key), release.finished, &format!("{mark}{}: {now}", server.name), &summary, &link))
                    }
                }
            }
        }
    };
    format!("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n{}\n", feed.into_string())
}
