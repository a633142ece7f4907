//! What a frame lists, reduced to what turnover needs.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
};

use census_model::{
    ReadState,
    files::{self, read_rows},
    frame::{Entry, FrameFigures, SourceFormat},
    layout,
};

/// The servers of a frame, by source.
pub struct Listings {
    pub(crate) sources: Vec<Source>,
}

pub(crate) struct Source {
    pub name: String,
    pub format: SourceFormat,
    pub is_file: bool,
    /// Only a whole read shows that a server is absent.
    pub is_whole: bool,
    pub servers: BTreeMap<String, Server>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Active,
    Deprecated,
    Deleted,
}

pub(crate) struct Server {
    pub version: Option<String>,
    pub status: Status,
    /// Sorted.
    pub endpoints: Vec<String>,
}

impl Listings {
    /// From the frame in a run folder or a release.
    pub fn read(root: &Path, figures: &FrameFigures) -> files::Result<Self> {
        let listing = figures.sources.iter().filter(|source| source.format != SourceFormat::RepositoryTable);
        let sources = listing.map(|source| Source {
            name: source.name.clone(),
            format: source.format,
            is_file: source.url.is_none(),
            is_whole: source.read_state == ReadState::Exhausted,
            servers: BTreeMap::new(),
        });
        let mut sources: Vec<_> = sources.collect();
        for entry in read_rows::<Entry>(&root.join(layout::ENTRIES))? {
            let Entry { source, name, version, status, remotes, .. } = entry?;
            let mut endpoints: Vec<_> = remotes.into_iter().filter_map(|remote| remote.endpoint).collect();
            endpoints.sort_unstable();
            endpoints.dedup();
            let status = match status.as_deref() {
                Some("deleted") => Status::Deleted,
                Some("deprecated") => Status::Deprecated,
                _ => Status::Active,
            };
            if let Some(source) = sources.iter_mut().find(|known| known.name == source) {
                source.servers.insert(name, Server { version, status, endpoints });
            }
        }
        Ok(Self { sources })
    }

    /// The names under which each endpoint is listed, sorted.
    pub(crate) fn names(&self) -> HashMap<&str, Vec<String>> {
        let mut names: HashMap<&str, Vec<String>> = HashMap::new();
        for (name, server) in self.sources.iter().flat_map(|source| &source.servers) {
            for endpoint in &server.endpoints {
                names.entry(endpoint).or_default().push(name.clone());
            }
        }
        for of_endpoint in names.values_mut() {
            of_endpoint.sort_unstable();
            of_endpoint.dedup();
        }
        names
    }

    /// Each source with its later read. A dump's name often carries its date, so a file also pairs with the one
    /// source of its sort that has no namesake.
    pub(crate) fn pairs<'a>(&'a self, later: &'a Self) -> Vec<[&'a Source; 2]> {
        let namesake = |source: &Source, among: &'a Self| among.sources.iter().find(|other| other.name == source.name);
        let only_stray = |source: &Source, side: &'a Self, other_side: &'a Self| {
            let mut strays =
                side.sources.iter().filter(|it| it.sort() == source.sort() && namesake(it, other_side).is_none());
            strays.next().filter(|_| strays.next().is_none())
        };
        let partner = |before: &'a Source| {
            namesake(before, later).or_else(|| {
                only_stray(before, self, later)?;
                only_stray(before, later, self).filter(|after| before.is_file || after.is_file)
            })
        };
        self.sources.iter().filter_map(|before| Some([before, partner(before)?])).collect()
    }
}

impl Source {
    fn sort(&self) -> SourceFormat {
        match self.format {
            SourceFormat::RegistryDump => SourceFormat::RegistryApi,
            SourceFormat::DockerArchive => SourceFormat::DockerRepository,
            other => other,
        }
    }

    /// The server, unless it is absent or marked deleted.
    pub fn listed(&self, name: &str) -> Option<&Server> {
        self.servers.get(name).filter(|server| server.status != Status::Deleted)
    }

    pub fn all_listed(&self) -> impl Iterator<Item = (&String, &Server)> {
        self.servers.iter().filter(|(_, server)| server.status != Status::Deleted)
    }

    /// Whether the read shows how the server stands, if only that it is absent.
    pub fn tells_of(&self, name: &str) -> bool {
        self.is_whole || self.servers.contains_key(name)
    }
}
