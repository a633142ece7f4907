//! Derives one source's entries from its evidence, live or in replay.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet, btree_map},
    path::Path,
};

use census_model::{
    Digest, Kind, ReadState,
    endpoint::{has_template, identify},
    evidence::{FileRead, FrameEvent, Item, Walk},
    files::{FileError, Lines, MAX_EVENT_BYTES},
    frame::{DeclaredHeader, Entry, Rejected, Remote, RepositoryState, SourceFigures, SourceFormat},
    json::Json,
};

use crate::{
    PageWalk, particulars,
    providers::row_reader,
    repository,
    row::{ReadRow, Version, remote},
};

/// What one source came to. Entries are sorted by name.
pub struct Source {
    pub figures: SourceFigures,
    pub entries: Vec<Entry>,
    pub rejected: Vec<Rejected>,
    /// What a table of repositories says, by [`repository::key`].
    pub(crate) repositories: HashMap<String, RepositoryState>,
    /// The source that this file reads again, and the file's hash.
    pub(crate) second_read_of: Option<(String, Digest)>,
}

impl Source {
    /// Derives a source from its evidence file.
    pub fn replay(path: &Path) -> Result<Self, FileError> {
        Self::replay_as(path, None)
    }

    /// With the particulars that another kind of census would have kept.
    pub fn replay_as(path: &Path, kind: Option<Kind>) -> Result<Self, FileError> {
        let mut lines = Lines::open(path, MAX_EVENT_BYTES)?;
        let mut reader = SourceReader::default();
        while let Some(event) = lines.next_row()? {
            reader.take(&event).map_err(|why| lines.fault(why))?;
            reader.kind = kind.unwrap_or(reader.kind);
        }
        reader.finish().map_err(|why| lines.fault(why))
    }

    /// Counts what rows can show. How the read went, which only evidence can show, is taken from `stated`.
    pub fn counted(stated: SourceFigures, entries: Vec<Entry>, rejected: Vec<Rejected>) -> Self {
        let remotes = || entries.iter().flat_map(|entry| &entry.remotes);
        let urls: HashSet<_> = remotes().map(|remote| remote.url.as_str()).collect();
        let servers = entries.len() as u64;
        let figures = SourceFigures {
            rejected: rejected.len() as u64,
            servers,
            total: (stated.read_state == ReadState::Exhausted).then_some(servers),
            listed_urls: stated.listed_urls.map(|_| urls.len() as u64),
            templated_urls: stated.listed_urls.map(|_| urls.iter().filter(|url| has_template(url)).count() as u64),
            endpoints: remotes().filter_map(|remote| remote.endpoint.as_ref()).collect::<HashSet<_>>().len() as u64,
            ..stated
        };
        Self { figures, entries, rejected, repositories: HashMap::new(), second_read_of: None }
    }
}

enum Origin {
    File(FileRead),
    Pages { start: Walk, walk: Box<PageWalk>, sittings: u32, allowed_networks: BTreeSet<String> },
}

/// Takes a source's events in order.
#[derive(Default)]
pub struct SourceReader {
    kind: Kind,
    origin: Option<Origin>,
    rows: u64,
    servers: BTreeMap<String, Version>,
    repositories: HashMap<String, RepositoryState>,
    rejected: Vec<Rejected>,
}

impl SourceReader {
    /// Fails if the event cannot follow those before it.
    pub fn take(&mut self, event: &FrameEvent) -> Result<(), String> {
        match (event, &mut self.origin) {
            (FrameEvent::Format(format), None) => self.kind = format.kind,
            (FrameEvent::File(file), None) => self.origin = Some(Origin::File(file.clone())),
            (FrameEvent::Item(item), Some(Origin::File(file))) => {
                let text = item.text.as_deref().unwrap_or_default();
                let format = file.format;
                match row_reader(format) {
                    Some(read) => self.add_row(&item.place, text, format, read),
                    None if format == SourceFormat::RepositoryTable => self.add_repository(item),
                    None => self.add_url(item),
                }
            }
            (FrameEvent::Walk(start), None) => {
                let walk = PageWalk::of(start)?.into();
                let allowed_networks = start.allowed_networks.iter().cloned().collect();
                self.origin = Some(Origin::Pages { start: start.clone(), walk, sittings: 1, allowed_networks });
            }
            (FrameEvent::Walk(again), Some(Origin::Pages { start, sittings, allowed_networks, .. }))
                if again.goes_on_with(start) =>
            {
                *sittings += 1;
                allowed_networks.extend(again.allowed_networks.iter().cloned());
            }
            (FrameEvent::Page(page), Some(Origin::Pages { start, walk, .. })) => {
                let body = page.exchange.received.body.text();
                let format = start.format();
                let read = row_reader(format).ok_or("it has no rows")?;
                for row in walk.take(&page.exchange, &body)? {
                    self.add_row(&format!("row {}", self.rows + 1), row.text(), format, read);
                }
            }
            (FrameEvent::Unasked { cause }, Some(Origin::Pages { walk, .. })) => walk.could_not_ask(cause)?,
            _ => return Err("this event does not belong here".to_owned()),
        }
        Ok(())
    }

    /// The state of the walk, if this source has pages.
    pub fn walk(&self) -> Option<&PageWalk> {
        match &self.origin {
            Some(Origin::Pages { walk, .. }) => Some(walk),
            _ => None,
        }
    }

    fn reject(&mut self, place: &str, text: &str, reason: &str) {
        let place = place.to_owned();
        let text = text.chars().take(200).collect();
        let reason = reason.to_owned();
        self.rejected.push(Rejected { source: String::new(), place, text, reason });
    }

    fn add_row(&mut self, place: &str, row: &str, format: SourceFormat, read: ReadRow) {
        self.rows += 1;
        let version = match Json::parse(row).map_err(|_| "it is not JSON").and_then(|row| Ok((read(row)?, row))) {
            Ok((mut version, row)) => {
                version.entry.particulars =
                    particulars::read(self.kind, format, row).map(Box::new).or(version.entry.particulars);
                version
            }
            Err(reason) => return self.reject(place, row, reason),
        };
        match self.servers.entry(version.entry.name.clone()) {
            btree_map::Entry::Occupied(known) if known.get().recency > version.recency => {}
            slot => _ = slot.insert_entry(version),
        }
    }

    fn add_repository(&mut self, item: &Item) {
        self.rows += 1;
        let url = item.name.as_deref().unwrap_or_default();
        match (repository::key(url), serde_json::from_str(item.text.as_deref().unwrap_or_default())) {
            (Some(key), Ok(state)) => _ = self.repositories.entry(key).or_insert(state),
            (None, _) => self.reject(&item.place, url, "it names no repository"),
            (_, Err(_)) => {
                self.reject(&item.place, item.text.as_deref().unwrap_or_default(), "a cell is not of its column's kind")
            }
        }
    }

    fn add_url(&mut self, item: &Item) {
        self.rows += 1;
        let headers =
            item.headers.iter().map(|name| DeclaredHeader { name: name.clone(), required: None, secret: None });
        let remote = item.text.as_ref().map(|url| remote(url, item.transport.clone(), headers.collect()));
        if let Some(unusable) = remote.as_ref().filter(|remote| remote.endpoint.is_none()) {
            return self.reject(&item.place, &unusable.url, fault_of(unusable));
        }
        let name = item.name.clone().or_else(|| remote.as_ref()?.endpoint.clone()).unwrap_or_default();
        let fresh = || Entry { name: name.clone(), ..Entry::default() }.into();
        let known = self.servers.entry(name.clone()).or_insert_with(fresh);
        known.entry.remotes.reserve_exact(usize::from(known.entry.remotes.is_empty()));
        known.entry.remotes.extend(remote);
    }

    pub fn finish(mut self) -> Result<Source, String> {
        let stated = self.how_it_went()?;
        let versions = std::mem::take(&mut self.servers).into_values();
        let entries: Vec<_> = versions.map(|version| Entry { source: stated.name.clone(), ..version.entry }).collect();
        for entry in &entries {
            for unusable in entry.remotes.iter().filter(|remote| remote.endpoint.is_none()) {
                self.reject(&format!("a remote of {}", entry.name), &unusable.url, fault_of(unusable));
            }
        }
        self.rejected.iter_mut().for_each(|rejected| rejected.source.clone_from(&stated.name));
        let second_read_of = match self.origin {
            Some(Origin::File(file)) => file.second_read_of.map(|of| (of, file.original_sha256)),
            _ => None,
        };
        Ok(Source {
            repositories: self.repositories,
            second_read_of,
            ..Source::counted(stated, entries, self.rejected)
        })
    }

    fn how_it_went(&self) -> Result<SourceFigures, String> {
        let figures = |name: &String, format, (read_state, shortfall)| SourceFigures {
            name: name.clone(),
            format,
            url: None,
            read_state,
            shortfall,
            pages: None,
            rows: self.rows,
            rejected: 0,
            servers: 0,
            total: None,
            listed_urls: Some(0),
            templated_urls: None,
            endpoints: 0,
            allowed_networks: Vec::new(),
        };
        Ok(match self.origin.as_ref().ok_or("the evidence names no source")? {
            Origin::File(file) if file.is_cut_short => {
                let why = match file.format {
                    SourceFormat::NpmSearch => "npm gave as many as it will for one search",
                    _ => "the file names a next page, or has a line that is not JSON",
                };
                figures(&file.source, file.format, (ReadState::Partial, Some(why.to_owned())))
            }
            Origin::File(file) => figures(&file.source, file.format, (ReadState::Exhausted, None)),
            Origin::Pages { start, walk, sittings, allowed_networks } => SourceFigures {
                url: Some(start.base_url.clone()),
                pages: Some(walk.pages()),
                listed_urls: (*sittings == 1).then_some(0),
                allowed_networks: allowed_networks.iter().cloned().collect(),
                ..figures(&start.source, start.format(), walk.read_state())
            },
        })
    }
}

fn fault_of(unusable: &Remote) -> &'static str {
    identify(&unusable.url).err().unwrap_or("its variables' defaults do not make a URL")
}
