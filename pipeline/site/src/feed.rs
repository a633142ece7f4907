//! The Atom feeds: one of releases, corrections and what happened to servers, and one for each server that has room.

use std::cmp::Reverse;

use census_chart::xml_text;
use census_model::{Timestamp, files};
use census_release::verified::VerifiedRecords;
use maud::html;

use crate::{
    api::{Event, Happening, Release, Server},
    content::Site,
    output::Output,
    pages,
};

const MAX_ENTRIES: usize = 1000;
const MAX_TEXT_CHARS: usize = 2000;

struct Entry {
    /// A hash, and for a server also its key.
    id: String,
    updated: Timestamp,
    title: String,
    summary: String,
    /// From the root of the site.
    link: String,
}

struct Feed {
    id: String,
    title: String,
    link: String,
    entries: Vec<Entry>,
}

pub(crate) fn own_path(key: &str) -> String {
    format!("feeds/{key}.atom")
}

pub(crate) fn write(site: &Site, output: &Output) -> files::Result<()> {
    let mut entries = Vec::new();
    for (release, records) in site.index.releases.iter().zip(&site.records) {
        entries.extend(of_release(release, records));
    }
    for event in site.directories.iter().flat_map(|directory| &directory.changes.events) {
        entries.push(of_event(site, event));
    }
    let feed = Feed {
        id: site.index.releases[0].did.clone(),
        title: "MCP census".to_owned(),
        link: "index.html".to_owned(),
        entries,
    };
    output.write("changes.atom", feed.render(site, ""))?;
    for server in site.servers() {
        if let Some(path) = &server.feed {
            output.write(path, of_server(site, server).render(site, "../"))?;
        }
    }
    Ok(())
}

impl Feed {
    fn render(mut self, site: &Site, root: &str) -> String {
        let newest = &site.index.releases[0];
        let author = site.method.kinds[0].wording.publisher.as_ref().unwrap_or(&newest.did);
        let lab_mark = if site.index.lab_data { "Lab data: " } else { "" };
        let text = |text: &str| xml_text(text, MAX_TEXT_CHARS);
        self.entries.sort_by_key(|entry| Reverse(entry.updated.seconds()));
        self.entries.truncate(MAX_ENTRIES);
        let feed = html! {
            feed xmlns="http://www.w3.org/2005/Atom" {
                id { (text(&self.id)) }
                title { (lab_mark) (text(&self.title)) }
                updated { (self.entries.first().map_or(newest.finished, |entry| entry.updated).to_the_second()) }
                author { name { (text(author)) } }
                link href={ (root) (self.link) } {}
                @for entry in &self.entries {
                    entry {
                        id { "urn:sha256:" (entry.id) }
                        updated { (entry.updated.to_the_second()) }
                        title type="text" { (lab_mark) (text(&entry.title)) }
                        summary type="text" { (text(&entry.summary)) }
                        link href={ (root) (entry.link) } {}
                    }
                }
            }
        };
        format!("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n{}\n", feed.into_string())
    }
}

fn of_server(site: &Site, server: &Server) -> Feed {
    let summary = &server.summary;
    let link = pages::server_link(&summary.key, summary.has_page);
    let entries = server.events.iter().map(|event| Entry { link: link.clone(), ..of_event(site, event) }).collect();
    Feed {
        id: format!("{}#{}", site.index.releases[0].did, summary.key),
        title: format!("{} in the MCP census", summary.name),
        link,
        entries,
    }
}

/// Its corrections, newest first and each at its own date, and then the release itself.
fn of_release(release: &Release, records: &VerifiedRecords) -> Vec<Entry> {
    let release_id = &release.cite.release;
    let mut entries = Vec::new();
    for (link, signed_at) in records.links().iter().zip(records.signed_at()).rev() {
        let Some(correction) = &link.record.correction else { continue };
        let is_withdrawal = release.is_withdrawn && link.sha256 == release.cite.record_sha256;
        entries.push(Entry {
            id: link.sha256.to_string(),
            updated: signed_at.unwrap_or(release.finished),
            title: if is_withdrawal {
                format!("{release_id} is withdrawn")
            } else {
                format!("{release_id} is corrected ({})", correction.scope)
            },
            summary: format!("{} {}", correction.what_was_wrong, correction.what_is_right),
            link: "corrections.html".to_owned(),
        });
    }
    if !release.is_withdrawn {
        entries.push(Entry {
            id: first_hash(records),
            updated: release.finished,
            title: format!("Release {release_id}"),
            summary: release.headline.clone(),
            link: format!("downloads.html#{release_id}"),
        });
    }
    entries
}

/// Ids go by the first record, so that a correction does not make old entries look new.
fn first_hash(records: &VerifiedRecords) -> String {
    records.links()[0].sha256.to_string()
}

fn of_event(site: &Site, event: &Event) -> Entry {
    let subject = match event.happened {
        Happening::Broke | Happening::Recovered | Happening::ChangedState => "",
        Happening::BrokeCallers | Happening::ChangedTools => ":tools",
        Happening::Came | Happening::Went | Happening::Moved => ":listing",
    };
    Entry {
        id: format!("{}:{}{subject}", first_hash(site.records_of(&event.release)), event.key),
        updated: site.release(&event.release).finished,
        title: format!("{}: {}", event.name, event.happened.meaning()),
        summary: format!("{}, in release {}. {}", event.endpoint, event.release, event.detail),
        link: if event.is_listed { pages::server_link(&event.key, event.has_page) } else { "changes.html".to_owned() },
    }
}
