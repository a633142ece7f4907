//! The frame: what the catalogues list.

mod source_format;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::source_format::{BadFormatWord, FileFormat, FormatWord, SourceFormat};
use crate::{Digest, KindData, KindName, ReadState, Tagged, Timestamp, files::Manifest, schema_tag};

schema_tag!(FrameSchema = "mcp-census.frame/1");

/// One server in one source, at its latest version.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub source: String,
    pub name: String,
    pub version: Option<String>,
    /// As the catalogue words it: `active`, `deprecated` or `deleted` in the official registry.
    pub status: Option<String>,
    pub repository: Option<String>,
    pub remotes: Vec<Remote>,
    pub packages: Vec<Package>,
    /// Smithery's count of uses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub use_count: Option<u64>,
    /// Joined by the repository's URL. Absent if no source tells of that repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository_state: Option<Box<RepositoryState>>,
    /// What the kind of census keeps of the catalogue's row, beyond the fields above.
    #[serde(rename = "particulars", default, skip_serializing_if = "Option::is_none")]
    pub details: Option<KindData>,
}

const DELETED: &str = "deleted";

impl Entry {
    pub fn details_as<T: Tagged>(&self) -> Option<T> {
        self.details.as_ref()?.get()
    }

    pub fn is_deleted(&self) -> bool {
        self.status.as_deref() == Some(DELETED)
    }
}

/// What a source says of a repository. Null is unknown.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RepositoryState {
    /// The source that says so.
    pub source: String,
    pub exists: Option<bool>,
    pub stars: Option<u64>,
    /// An SPDX id, as GitHub detects it.
    pub licence: Option<String>,
    pub archived: Option<bool>,
    pub pushed_at: Option<Timestamp>,
}

/// A URL at which an entry says that it can be reached.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remote {
    /// As listed, with secrets masked.
    pub url: String,
    /// The endpoint that the URL names once variables have their defaults; null if it names none.
    pub endpoint: Option<String>,
    pub had_query: bool,
    /// As listed, such as `streamable-http` or `sse`.
    pub transport: Option<String>,
    pub headers: Vec<DeclaredHeader>,
}

/// A header that a listing asks clients to send. Its value is never kept.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeclaredHeader {
    pub name: String,
    pub required: Option<bool>,
    pub secret: Option<bool>,
}

/// A package from which an entry says that it can be installed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Package {
    pub registry_type: Option<String>,
    pub identifier: Option<String>,
    pub version: Option<String>,
}

/// One endpoint, with every listing that names it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FramedEndpoint {
    pub endpoint: String,
    /// Null while the URL has an unfilled template.
    pub host: Option<String>,
    pub operator: Option<String>,
    /// Whether any listing has a query, which the probe does not send.
    pub had_query: bool,
    pub listings: Vec<Listing>,
    /// What the kind of census must know of it in order to probe it. Absent where the URL is enough.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<KindData>,
}

impl FramedEndpoint {
    pub fn subject_as<T: Tagged>(&self) -> Option<T> {
        self.subject.as_ref()?.get()
    }

    /// Whether every listing of it is.
    pub fn is_deleted(&self) -> bool {
        self.listings.iter().all(|listing| listing.status.as_deref() == Some(DELETED))
    }
}

/// One entry's mention of an endpoint.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Listing {
    pub source: String,
    pub name: String,
    pub transport: Option<String>,
    pub status: Option<String>,
}

/// A line or row of a source that could not be used.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rejected {
    pub source: String,
    /// Where in the source, such as `line 7` or `row 12`.
    pub place: String,
    /// The start of the text, with URLs masked. From method 2 on, it is empty for a line of the publisher's own file.
    pub text: String,
    pub reason: String,
}

/// What was read from one source.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SourceFigures {
    pub name: String,
    pub format: SourceFormat,
    /// The catalogue's base URL; null for a file.
    pub url: Option<String>,
    pub read_state: ReadState,
    /// Why the read is not `EXHAUSTED`.
    pub shortfall: Option<String>,
    /// Valid pages read; null for a file.
    pub pages: Option<u64>,
    /// Rows or lines read, every version of a server included.
    pub rows: u64,
    pub rejected: u64,
    pub servers: u64,
    /// `servers` if the read is `EXHAUSTED`, and otherwise null.
    pub total: Option<u64>,
    /// Distinct URLs as listed. Null after a resumed walk, across which masked values cannot be compared.
    pub listed_urls: Option<u64>,
    /// Those of `listed_urls` that have a template anywhere.
    pub templated_urls: Option<u64>,
    pub endpoints: u64,
    /// Ranges that the address guard was told to pass while reading.
    pub allowed_networks: Vec<String>,
}

/// What was read from all sources.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FrameFigures {
    /// `EXHAUSTED` only if every source is.
    pub read_state: ReadState,
    pub sources: Vec<SourceFigures>,
    pub entries: u64,
    pub endpoints: u64,
    pub hosts: u64,
    pub operators: u64,
    /// `endpoints` if every source is `EXHAUSTED`, and otherwise null.
    pub total_endpoints: Option<u64>,
    pub suffix_list: String,
    /// The pairs of sources that share anything. Absent for a single source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overlap: Option<Vec<Overlap>>,
    /// Absent if no entry has a `repository_state`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repositories: Option<RepositoryFigures>,
    /// Other reads of the same catalogues. Nothing of theirs is in the figures above.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub second_reads: Vec<SecondRead>,
}

impl FrameFigures {
    /// The names of the catalogues that were not read to a clean end.
    pub fn short_walks(&self) -> impl Iterator<Item = &str> {
        let catalogues = self.sources.iter().filter(|source| source.url.is_some());
        catalogues.filter(|source| source.read_state != ReadState::Exhausted).map(|source| source.name.as_str())
    }

    /// The count at each step from rows to operators. A table of repositories lists no servers, and is left out.
    pub fn steps(&self) -> [(u64, &'static str); 5] {
        let listing = self.sources.iter().filter(|source| source.format != SourceFormat::RepositoryTable);
        let rows = listing.fold(0_u64, |rows, source| rows.saturating_add(source.rows));
        [
            (rows, "row"),
            (self.entries, "server"),
            (self.endpoints, "endpoint"),
            (self.hosts, "host"),
            (self.operators, "operator"),
        ]
    }
}

/// How many distinct things two sources both name.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Overlap {
    pub sources: [String; 2],
    pub endpoints: u64,
    pub repositories: u64,
    pub packages: u64,
    /// Smithery lists no URLs, so its servers are matched by the name in a Smithery-hosted URL.
    pub smithery_names: u64,
}

/// How far the join by repository URL reached, in entries.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RepositoryFigures {
    /// Entries that name a repository.
    pub named: u64,
    /// Those of `named` whose repository some source tells of.
    pub joined: u64,
    /// Those of `joined` whose repository does not exist.
    pub absent: u64,
    /// Those of `joined` whose repository is archived.
    pub archived: u64,
}

/// A file with another read of one of the sources, compared with it by server name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SecondRead {
    pub name: String,
    /// The source that it reads again.
    pub of: String,
    /// The hash of the file.
    pub sha256: Digest,
    pub read_state: ReadState,
    pub in_both: u64,
    /// Those of `in_both` for which each read gives a version, and not the same.
    pub other_version: u64,
    pub only_in_frame: u64,
    pub only_in_second_read: u64,
}

/// A server as a second read has it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SecondReadEntry {
    /// The name of the second read.
    pub read: String,
    pub name: String,
    pub version: Option<String>,
}

/// `frame/summary.json`
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FrameSummary {
    pub schema: FrameSchema,
    pub kind: KindName,
    pub method_version: u32,
    pub frame: FrameFigures,
    pub files: Manifest,
}
