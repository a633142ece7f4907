//! The Atom feed: each release, each correction, and what changed state in the newest cycle.

use census_chart::xml_text;
use census_model::Timestamp;
use census_release::verified::VerifiedRecords;
use maud::{Markup, html};

use crate::{
    api::{Changed, Release},
    content::Site,
    pages,
    words::in_plain_words,
};

const MAX_CHANGES: usize = 200;
const MAX_TEXT_CHARS: usize = 2000;

struct Entry {
    /// A hash, and for a server also its key.
    id: String,
    title: String,
    summary: String,
    link: String,
}

pub(crate) fn atom(site: &Site) -> String {
    let newest = &site.index.releases[0];
    let author = site.method.kinds[0].wording.publisher.as_ref().unwrap_or(&newest.did);
    let lab_mark = if site.index.lab_data { "Lab data: " } else { "" };
    let feed = html! {
        feed xmlns="http://www.w3.org/2005/Atom" {
            id { (xml_text(&newest.did, MAX_TEXT_CHARS)) }
            title { (lab_mark) "MCP census" }
            updated { (newest.finished.to_the_second()) }
            author { name { (xml_text(author, MAX_TEXT_CHARS)) } }
            link href="index.html" {}
            @for (release, records) in site.index.releases.iter().zip(&site.records) {
                @for entry in entries(site, release, records) {
                    (render(&entry, lab_mark, release.finished))
                }
            }
        }
    };
    format!("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n{}\n", feed.into_string())
}

fn render(entry: &Entry, lab_mark: &str, updated: Timestamp) -> Markup {
    let title = format!("{lab_mark}{}", entry.title);
    html! {
        entry {
            id { "urn:sha256:" (entry.id) }
            updated { (updated.to_the_second()) }
            title type="text" { (xml_text(&title, MAX_TEXT_CHARS)) }
            summary type="text" { (xml_text(&entry.summary, MAX_TEXT_CHARS)) }
            link href=(entry.link) {}
        }
    }
}

/// The release's corrections, newest first; the release itself; and its changes, if it is the newest of its kind.
fn entries(site: &Site, release: &Release, records: &VerifiedRecords) -> Vec<Entry> {
    let release_id = &release.cite.release;
    let mut entries = Vec::new();
    for link in records.links().iter().rev() {
        let Some(correction) = &link.record.correction else { continue };
        entries.push(Entry {
            id: link.sha256.to_string(),
            title: format!("{release_id} is corrected ({})", correction.scope),
            summary: correction.what_was_wrong.clone(),
            link: "corrections.html".to_owned(),
        });
    }
    // Ids go by the first record, so that a correction does not make old entries look new.
    let first_hash = records.links()[0].sha256.to_string();
    if !release.is_withdrawn {
        entries.push(Entry {
            id: first_hash.clone(),
            title: format!("Release {release_id}"),
            summary: release.headline.clone(),
            link: "downloads.html".to_owned(),
        });
    }
    for (population, directory) in site.populations() {
        if population.cite.release == *release_id {
            let changes = directory.changes.changed.iter().take(MAX_CHANGES);
            entries.extend(changes.map(|changed| change_entry(changed, release, &first_hash)));
        }
    }
    entries
}

fn change_entry(changed: &Changed, release: &Release, first_hash: &str) -> Entry {
    let server = &changed.server;
    let old_state = in_plain_words(&changed.was);
    let new_state = in_plain_words(server.state.as_deref().unwrap_or_default());
    let release_id = &release.cite.release;
    Entry {
        id: format!("{first_hash}:{}", server.key),
        title: format!("{}: {new_state}", server.name),
        summary: format!("{} went from {old_state} to {new_state} in release {release_id}.", server.endpoint),
        link: if server.has_page { pages::server_path(server) } else { "changes.html".to_owned() },
    }
}
