//! The frame: what the catalogues list.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Kind, ReadState, files::Manifest, schema_tag, vocabulary};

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
    /// The start of the text, with URLs masked.
    pub text: String,
    pub reason: String,
}

vocabulary! {
    /// The form in which a source came.
    SourceFormat {
        RegistryApi = "registry_api": "pages of the MCP registry's list API",
        RegistryDump = "registry_dump": "a file of MCP registry rows",
        UrlList = "url_list": "a file with a URL on each line",
        Table = "table": "a CSV or TSV file with a URL column",
        ClientConfig = "client_config": "an MCP client's configuration file",
    }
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
}

/// `frame/summary.json`
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FrameSummary {
    pub schema: FrameSchema,
    pub kind: Kind,
    pub method_version: u32,
    pub frame: FrameFigures,
    pub files: Manifest,
}
