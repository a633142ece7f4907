//! A catalogue that the user has asked for: the name of its source, and the files that hold its pages.
//!
//! A walk writes to a journal in the run folder. When the frame is made, that journal is copied as its evidence.

use census_catalogue::{Catalogue, PageWalk};
use census_model::{
    Digest, Method,
    evidence::Walk,
    files::{At, FileEntry, Lines, MAX_EVENT_BYTES},
    layout,
    run::{Run, Staging},
};

use crate::{Error, service::Services};

/// Run folders name the official registry's journal so, and every other with [`JOURNAL_PREFIX`].
const REGISTRY_JOURNAL: &str = "mcp-registry.jsonl.gz";
const JOURNAL_PREFIX: &str = "catalogue-";

/// A catalogue to walk.
pub struct Listed {
    pub catalogue: Catalogue,
    /// For a further registry with the official one's API. It is a source of its own.
    pub other_url: Option<String>,
}

/// Whether `frame` would go on with a walk that stopped short.
pub fn has_unfinished_walk(run: &Run) -> bool {
    let Ok(journals) = run.path("journal").read_dir() else { return false };
    let mut names = journals.flatten().map(|journal| journal.file_name().to_string_lossy().into_owned());
    names.any(|name| name == REGISTRY_JOURNAL || (name.starts_with(JOURNAL_PREFIX) && name.ends_with(".gz")))
}

impl Listed {
    /// The name of its source.
    pub fn name(&self) -> String {
        let Some(url) = &self.other_url else { return self.catalogue.to_string() };
        let without_scheme = url.split_once("://").map_or(url.as_str(), |(_, rest)| rest);
        format!("registry:{without_scheme}")
    }

    /// The event with which its walk begins. Fails if its URL can have no pages.
    pub fn start(&self, services: &Services) -> Result<Walk, Error> {
        let description = self.catalogue.description();
        services.check_key(description.service)?;
        let start = Walk {
            source: self.name(),
            base_url: self.other_url.as_deref().unwrap_or(services.url(description.service)).to_owned(),
            user_agent: services.network.user_agent().to_owned(),
            allowed_networks: services.network.allowed_networks().iter().map(ToString::to_string).collect(),
            format: if description.format == Walk::DEFAULT_FORMAT { None } else { Some(description.format) },
            archive_url: description.archive_service.map(|service| services.url(service).to_owned()),
        };
        PageWalk::of(&start, Method::LATEST)
            .map_err(|why| Error::Input(format!("the URL of {}: {why}", self.catalogue)))?;
        Ok(start)
    }

    /// A URL is not safe in a file's name, so a further registry goes by a hash.
    fn file_name(&self) -> String {
        match &self.other_url {
            Some(_) => format!("registry-{}.jsonl.gz", &Digest::of(self.name()).to_string()[..12]),
            None => format!("{}.jsonl.gz", self.catalogue),
        }
    }

    /// The journal's path in the run folder.
    pub(super) fn journal(&self) -> String {
        let name = self.file_name();
        let prefix = if name == REGISTRY_JOURNAL { "" } else { JOURNAL_PREFIX };
        format!("journal/{prefix}{name}")
    }

    pub(super) fn keep_as_evidence(&self, run: &Run, staging: &mut Staging<'_>) -> Result<(), Error> {
        staging.add(&format!("{}{}", layout::FRAME_EVIDENCE, self.file_name()), |evidence| {
            std::fs::copy(run.path(&self.journal()), evidence).at(evidence)?;
            Lines::open(evidence, MAX_EVENT_BYTES)?.measure(FileEntry::of_stored(evidence)?)
        })?;
        Ok(())
    }

    pub(super) fn remove_journal(&self, run: &Run) -> Result<(), Error> {
        let path = run.path(&self.journal());
        Ok(std::fs::remove_file(&path).at(&path)?)
    }
}
