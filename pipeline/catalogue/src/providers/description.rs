//! Everything that the rest of the program knows about one catalogue.

use census_model::{Method, evidence::Walk, frame::SourceFormat, json::Json};

use super::{
    lookup::ReadBack,
    pager::{BadUrl, Pager},
    registry,
};
use crate::{
    Service,
    row::{ReadRow, UnusableRow, Version, leave_placeholders_unfilled},
    service::Pace,
};

type OpenPager = fn(&Walk, &Method) -> Result<Box<dyn Pager>, BadUrl>;

/// One catalogue. Its `name` and its `format` are stored in releases, so neither may ever change.
pub struct Description {
    /// As in `--source NAME`. It is also the name of its source in a frame.
    pub name: &'static str,
    /// What a source of its `format` is, for the schemas.
    pub about: &'static str,
    pub format: SourceFormat,
    /// The format of a user's file that has the same rows, if there is one.
    pub file_format: Option<SourceFormat>,
    pub contents: Contents,
    pub terms: Terms,
    /// Where its pages are.
    pub service: Service,
    /// Where a catalogue that is a git repository has its archives.
    pub archive_service: Option<Service>,
    /// Where a catalogue that runs what it lists has those servers.
    pub hosting_service: Option<Service>,
    pub page_pace: Pace,
    pub(crate) pager: OpenPager,
    pub(crate) read_row: ReadRow,
    pub read_back: ReadBack,
}

impl Description {
    /// The server in one of its rows, with this catalogue as the entry's source. No secret is filled in.
    pub fn read(&self, row: Json<'_>) -> Result<Version, UnusableRow> {
        let mut version = (self.read_row)(row)?;
        registry::leave_secrets_unfilled(self.format, row, &mut version.entry);
        version.entry.remotes.iter_mut().for_each(leave_placeholders_unfilled);
        version.entry.source = self.name.to_owned();
        Ok(version)
    }

    pub(crate) fn services(&self) -> impl Iterator<Item = Service> + use<> {
        [Some(self.service), self.archive_service, self.hosting_service].into_iter().flatten()
    }
}

/// On what conditions a catalogue is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Terms {
    /// It is part of `--source all`, and `read-back` asks it.
    Open,
    /// Only when it is named, since its owner may need a key or set conditions for publishing its data.
    WhenNamed,
    /// The same, and each page with its data must link to `home`, and each entry to its name under `listings`.
    Credit { title: &'static str, home: &'static str, listings: &'static str },
}

/// What a catalogue's entries are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    /// MCP servers, with any URLs that their owners list.
    Servers,
    /// MCP servers that the catalogue itself runs. It derives their URLs, and a request may wake one that sleeps.
    HostedServers,
    /// A2A agents. They have URLs, and speak no MCP there.
    Agents,
    /// Repositories, with their stars and state. They have no URLs, and are joined to other sources' entries.
    Repositories,
}

impl Contents {
    /// Whether an entry's URL, where it has one, is an MCP endpoint.
    pub const fn has_mcp_endpoints(self) -> bool {
        matches!(self, Self::Servers | Self::HostedServers)
    }
}
