//! The evidence behind a frame: one file of events for each source.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Exchange, Format};
use crate::{Digest, frame::SourceFormat};

/// A line of a file under `evidence/frame/`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum FrameEvent {
    Format(Format),
    Walk(Walk),
    Page(Box<Page>),
    File(FileRead),
    Item(Item),
    /// The next page could not even be asked for.
    Unasked {
        cause: String,
    },
}

/// A walk over a catalogue's pages begins, or goes on after a stop.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Walk {
    pub source: String,
    pub base_url: String,
    pub user_agent: String,
    pub allowed_networks: Vec<String>,
    /// Absent for the MCP registry's API.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format: Option<SourceFormat>,
    /// Where a catalogue that is a git repository has its archives.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub archive_url: Option<String>,
}

impl Walk {
    /// That of a walk which states none.
    pub const DEFAULT_FORMAT: SourceFormat = SourceFormat::pages("registry_api");

    pub fn format(&self) -> SourceFormat {
        self.format.unwrap_or(Self::DEFAULT_FORMAT)
    }

    /// Whether both are walks over the same pages.
    pub fn goes_on_with(&self, earlier: &Self) -> bool {
        (&self.base_url, self.format, &self.archive_url) == (&earlier.base_url, earlier.format, &earlier.archive_url)
    }
}

/// One request for a page, whether or not it worked. Listed URLs in the body are masked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Page {
    pub exchange: Exchange,
    /// The hash of the body before masking.
    pub original_sha256: Digest,
}

/// A file that the publisher brought. Its items follow.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileRead {
    pub source: String,
    pub format: SourceFormat,
    /// The hash of the file as it was brought.
    pub original_sha256: Digest,
    pub bytes: u64,
    /// The file is a page that names a next one, or it stops being JSON before its end.
    pub is_cut_short: bool,
    /// Set if the file is no source, but a second read of this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub second_read_of: Option<String>,
}

/// One line, table cell, registry row or configured server of a file, masked.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Item {
    /// Where in the file, such as `line 7`.
    pub place: String,
    /// The name and the transport that a table or a config gives beside the URL.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transport: Option<String>,
    /// The names of the headers that a config sets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<String>,
    /// A URL, or a row as JSON. Null for a configured server that has no URL, and for a line that could not be used.
    pub text: Option<String>,
    /// The package that a configured server's command starts, as a row in JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// Why the line could not be used. Nothing else of it is kept but its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unusable: Option<String>,
}
