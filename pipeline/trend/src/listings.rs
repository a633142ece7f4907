//! What a frame lists, reduced to what turnover needs; and which sources of two frames are reads of the same catalogue.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
};

use census_catalogue::Catalogue;
use census_model::{
    ReadState,
    files::{self, read_rows},
    frame::{Entry, FrameFigures, SourceFigures, SourceFormat},
    layout,
};
use census_release::verified::VerifiedRelease;
use serde::{Deserialize, Serialize};

/// The servers of a frame, by source.
#[derive(Serialize, Deserialize)]
pub struct Listings {
    pub(crate) sources: Vec<Source>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Source {
    pub name: String,
    pub format: SourceFormat,
    pub is_file: bool,
    /// Only a whole read shows that a server is absent.
    pub is_whole: bool,
    /// By name.
    pub servers: BTreeMap<String, Server>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Status {
    Active,
    Deprecated,
    Deleted,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Server {
    pub version: Option<String>,
    pub status: Status,
    /// Sorted.
    pub endpoints: Vec<String>,
}

/// Two reads of one catalogue.
#[derive(Clone, Copy)]
pub(crate) struct SourcePair<'a> {
    pub before: &'a Source,
    pub after: &'a Source,
}

/// A server that both reads list.
pub(crate) struct ServerPair<'a> {
    pub name: &'a str,
    pub before: &'a Server,
    pub after: &'a Server,
}

impl Listings {
    pub(crate) fn of(release: &VerifiedRelease) -> files::Result<Self> {
        Self::of_entries(&release.record().frame, release.entries()?)
    }

    /// From the frame in a run folder.
    pub fn read(run: &Path, figures: &FrameFigures) -> files::Result<Self> {
        Self::of_entries(figures, read_rows(&run.join(layout::ENTRIES))?)
    }

    fn of_entries(figures: &FrameFigures, entries: impl Iterator<Item = files::Result<Entry>>) -> files::Result<Self> {
        // A table of repositories lists no servers.
        let catalogues = figures.sources.iter().filter(|source| source.format != SourceFormat::RepositoryTable);
        let mut sources: Vec<_> = catalogues.map(Source::empty).collect();
        for entry in entries {
            let entry = entry?;
            if let Some(source) = sources.iter_mut().find(|source| source.name == entry.source) {
                source.add(entry);
            }
        }
        Ok(Self { sources })
    }

    /// The names under which each endpoint is listed, sorted.
    pub(crate) fn names(&self) -> HashMap<&str, Vec<String>> {
        let mut by_endpoint: HashMap<&str, Vec<String>> = HashMap::new();
        for (name, server) in self.sources.iter().flat_map(|source| &source.servers) {
            for endpoint in &server.endpoints {
                by_endpoint.entry(endpoint).or_default().push(name.clone());
            }
        }
        for names in by_endpoint.values_mut() {
            names.sort_unstable();
            names.dedup();
        }
        by_endpoint
    }

    /// Each source that the later frame read again, with that read.
    pub(crate) fn pairs<'a>(&'a self, later: &'a Self) -> Vec<SourcePair<'a>> {
        let mut pairs = Vec::new();
        for before in &self.sources {
            if let Some(after) = later.source(&before.name).or_else(|| self.renamed(before, later)) {
                pairs.push(SourcePair { before, after });
            }
        }
        pairs
    }

    fn source(&self, name: &str) -> Option<&Source> {
        self.sources.iter().find(|source| source.name == name)
    }

    /// A dump's name often carries its date. So a file also pairs across names, if each frame has just one source of
    /// that catalogue whose name the other lacks.
    fn renamed<'a>(&self, before: &Source, later: &'a Self) -> Option<&'a Source> {
        let ours = self.unmatched(before.catalogue(), later);
        let theirs = later.unmatched(before.catalogue(), self);
        match (&ours[..], &theirs[..]) {
            ([_], [after]) if before.is_file || after.is_file => Some(after),
            _ => None,
        }
    }

    /// The sources of this catalogue whose names are not in `other`.
    fn unmatched(&self, catalogue: SourceFormat, other: &Self) -> Vec<&Source> {
        let of_catalogue = self.sources.iter().filter(|source| source.catalogue() == catalogue);
        of_catalogue.filter(|source| other.source(&source.name).is_none()).collect()
    }
}

impl Source {
    fn empty(figures: &SourceFigures) -> Self {
        Self {
            name: figures.name.clone(),
            format: figures.format,
            is_file: figures.url.is_none(),
            is_whole: figures.read_state == ReadState::Exhausted,
            servers: BTreeMap::new(),
        }
    }

    fn add(&mut self, entry: Entry) {
        let mut endpoints: Vec<_> = entry.remotes.into_iter().filter_map(|remote| remote.endpoint).collect();
        endpoints.sort_unstable();
        endpoints.dedup();
        let status = Status::of(entry.status.as_deref());
        self.servers.insert(entry.name, Server { version: entry.version, status, endpoints });
    }

    /// A dump and an API are reads of the same catalogue, which is named here by the format of its API.
    pub fn catalogue(&self) -> SourceFormat {
        Catalogue::of_format(self.format).map_or(self.format, Catalogue::format)
    }

    /// The server, unless it is absent or marked deleted.
    pub fn listed(&self, name: &str) -> Option<&Server> {
        self.servers.get(name).filter(|server| server.status != Status::Deleted)
    }

    pub fn all_listed(&self) -> impl Iterator<Item = (&String, &Server)> {
        self.servers.iter().filter(|(_, server)| server.status != Status::Deleted)
    }

    /// Whether the read shows what became of the server, if only that it is absent.
    pub fn accounts_for(&self, name: &str) -> bool {
        self.is_whole || self.servers.contains_key(name)
    }
}

impl Status {
    fn of(word: Option<&str>) -> Self {
        match word {
            Some("deleted") => Self::Deleted,
            Some("deprecated") => Self::Deprecated,
            _ => Self::Active,
        }
    }
}

impl Server {
    pub fn endpoints_not_in<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a String> {
        self.endpoints.iter().filter(|endpoint| other.endpoints.binary_search(endpoint).is_err())
    }
}

impl<'a> SourcePair<'a> {
    pub fn servers_in_both(self) -> impl Iterator<Item = ServerPair<'a>> {
        self.before.all_listed().filter_map(|(name, before)| {
            let after = self.after.listed(name)?;
            Some(ServerPair { name, before, after })
        })
    }
}

impl ServerPair<'_> {
    /// The old and the new version, if both are stated and they differ.
    pub fn version_change(&self) -> Option<[&String; 2]> {
        let old = self.before.version.as_ref()?;
        let new = self.after.version.as_ref()?;
        if old == new { None } else { Some([old, new]) }
    }

    pub fn was_deprecated(&self) -> bool {
        self.before.status == Status::Active && self.after.status == Status::Deprecated
    }

    /// It left one URL, and took up another.
    pub fn has_moved(&self) -> bool {
        let left_one = self.before.endpoints_not_in(self.after).next().is_some();
        let took_another = self.after.endpoints_not_in(self.before).next().is_some();
        left_one && took_another
    }
}
