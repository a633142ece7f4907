//! The descriptions that registries give their servers.
//!
//! A frame's entries leave them out, because they belong to their authors. They are only in the registry's own rows,
//! in `evidence/frame/`.

use std::{collections::HashMap, path::Path};

use census_catalogue::Catalogue;
use census_model::{
    evidence::FrameEvent,
    files::{self, Lines, MAX_EVENT_BYTES},
    frame::Entry,
    json::Json,
    layout,
};

use super::VerifiedRelease;

const MAX_DESCRIPTION_CHARS: usize = 500;

/// A source's servers by name.
type Servers = HashMap<String, Server>;

struct Server {
    /// A registry may have a row for every version of a server. The entry was made from this one.
    version: Option<String>,
    description: Option<String>,
}

/// By source.
#[derive(Default)]
pub struct Descriptions(HashMap<String, Servers>);

impl Descriptions {
    pub fn of(&self, entry: &Entry) -> Option<&str> {
        self.0.get(&entry.source)?.get(&entry.name)?.description.as_deref()
    }

    pub(super) fn read(release: &VerifiedRelease) -> files::Result<Self> {
        let record = release.record();
        let mut descriptions = Self::default();
        for source in &record.frame.sources {
            if Catalogue::of_format(source.format) == Some(Catalogue::McpRegistry) {
                descriptions.0.insert(source.name.clone(), Servers::new());
            }
        }
        let published = record.published_files.keys();
        let evidence: Vec<_> = published.filter(|name| name.as_str().starts_with(layout::FRAME_EVIDENCE)).collect();
        if descriptions.0.is_empty() || evidence.is_empty() {
            return Ok(descriptions);
        }
        for entry in release.entries()? {
            let entry = entry?;
            if let Some(servers) = descriptions.0.get_mut(&entry.source) {
                servers.insert(entry.name, Server { version: entry.version, description: None });
            }
        }
        for name in evidence {
            descriptions.read_source(&release.path(name.as_str()))?;
        }
        Ok(descriptions)
    }

    /// An evidence file names its source, and then has that source's pages or rows.
    fn read_source(&mut self, path: &Path) -> files::Result<()> {
        let mut lines = Lines::open(path, MAX_EVENT_BYTES)?;
        let source = loop {
            match lines.next_row()? {
                Some(FrameEvent::Walk(walk)) => break walk.source,
                Some(FrameEvent::File(file)) => break file.source,
                Some(_) => {}
                None => return Ok(()),
            }
        };
        let Some(servers) = self.0.get_mut(&source) else { return Ok(()) };
        while let Some(event) = lines.next_row()? {
            match event {
                FrameEvent::Page(page) => read_page(&page.exchange.received.body.text(), servers),
                FrameEvent::Item(item) => {
                    if let Ok(row) = Json::parse(item.text.as_deref().unwrap_or_default()) {
                        read_row(row, servers);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The evidence also has the requests that failed. They have no rows.
fn read_page(body: &str, servers: &mut Servers) {
    let Ok(page) = Json::parse(body) else { return };
    let Some(rows) = page.get("servers") else { return };
    for row in rows.items() {
        read_row(row, servers);
    }
}

/// A row has its server under `server`, or in older shapes is the server itself.
fn read_row(row: Json<'_>, servers: &mut Servers) {
    let listed = row.get("server").filter(|server| server.is_object()).unwrap_or(row);
    let Some(server) = text(listed.get("name")).and_then(|name| servers.get_mut(&name)) else { return };
    let version = listed.get("version").or_else(|| listed.get("version_detail")?.get("version"));
    if text(version) == server.version {
        let description = text(listed.get("description"));
        server.description = description.map(|text| text.chars().take(MAX_DESCRIPTION_CHARS).collect());
    }
}

/// An empty string counts as none, as it does in an entry.
fn text(value: Option<Json<'_>>) -> Option<String> {
    let text = value?.as_str()?;
    if text.is_empty() { None } else { Some(text.into_owned()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_has_the_description_of_the_version_in_its_entry() {
        let mut servers = Servers::new();
        for name in ["a/wrapped", "a/prototype", "a/blank"] {
            servers.insert(name.to_owned(), Server { version: Some("2".to_owned()), description: None });
        }
        let page = r#"{"servers": [
            {"server": {"name": "a/wrapped", "version": "2", "description": "latest"}},
            {"server": {"name": "a/wrapped", "version": "1", "description": "older"}},
            {"name": "a/prototype", "version_detail": {"version": "2"}, "description": "flat"},
            {"server": {"name": "a/blank", "version": "2", "description": ""}}]}"#;
        read_page(page, &mut servers);
        assert_eq!(servers["a/wrapped"].description.as_deref(), Some("latest"));
        assert_eq!(servers["a/prototype"].description.as_deref(), Some("flat"));
        assert_eq!(servers["a/blank"].description, None);
    }
}
