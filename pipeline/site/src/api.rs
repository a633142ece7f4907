//! The JSON API, as static files under `api/v1/`. The pages and the MCP server know nothing else.
//!
//! Names, addresses, descriptions and quoted values are other people's text, cut short and with controls escaped.
//! The names and the doc comments of these types are published too, in `api/v1/schemas/`.

use std::{collections::BTreeMap, sync::Arc};

use census_chart::Bar;
use census_kinds::{AnyKind, Tone};
use census_model::{
    Digest, ReadState, Timestamp,
    correction::Correction,
    figures::ByWord,
    record::{RecordVersion, ReleaseId, Wording},
    schema_tag, vocabulary,
};
use census_release::{
    series::ListedRecheck,
    tree::RowPath,
    verified::{Gap, ToolBrief},
};
use census_trend::life::{self, Lives};
use schemars::{JsonSchema, Schema, schema_for};
use serde::{Deserialize, Serialize};

use crate::score::{self, Point};

schema_tag!(ApiSchema = "mcp-census.api/1");

pub(crate) const INDEX: &str = "api/v1/index.json";
pub(crate) const METHOD: &str = "api/v1/method.json";

pub(crate) fn list_path(kind: AnyKind) -> String {
    format!("api/v1/{kind}/list.json")
}

pub(crate) fn changes_path(kind: AnyKind) -> String {
    format!("api/v1/{kind}/changes.json")
}

pub(crate) fn trend_path(kind: AnyKind) -> String {
    format!("api/v1/{kind}/trend.json")
}

pub(crate) fn life_path(kind: AnyKind) -> String {
    format!("api/v1/{kind}/life.json")
}

pub(crate) fn schema_path(name: &str) -> String {
    format!("api/v1/schemas/{name}.json")
}

/// Servers share 256 files, by the start of their keys.
pub(crate) fn shard_of(key: &str) -> &str {
    key.get(..2).unwrap_or_default()
}

pub(crate) fn shard_path(key: &str) -> String {
    format!("api/v1/servers/{}.json", shard_of(key))
}

pub(crate) fn proofs_path(key: &str) -> String {
    format!("api/v1/proofs/{}.json", shard_of(key))
}

/// `api/v1/index.json`
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Index {
    pub schema: ApiSchema,
    pub lab_data: bool,
    /// One for each kind of census, as its newest release has it. They are never added together.
    pub populations: Vec<Population>,
    /// Newest first.
    pub releases: Vec<Release>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Population {
    pub kind: AnyKind,
    pub headline: String,
    pub cite: Cite,
    pub frame_read_state: ReadState,
    pub probe_read_state: ReadState,
    pub planned: u64,
    pub attempted: u64,
    /// What a reader must know before using these figures, such as that they are of a sample.
    pub caveats: Vec<String>,
    /// Whether the plan took every endpoint that it could have, so that a standing's share of all means something.
    pub is_whole: bool,
    /// Over all of its servers, with a page or without.
    pub standings: Vec<Count>,
    pub servers: u64,
    pub pages: u64,
    /// How many more have opted out. The signed figures count them, and the site says nothing else of them.
    #[serde(default)]
    pub opted_out: u64,
    pub charts: Vec<Chart>,
    /// Of the last period.
    pub trends: Vec<Chart>,
    /// Over all releases of this kind.
    #[serde(default)]
    pub timelines: Vec<Timeline>,
    /// Where the census itself changed, oldest first.
    #[serde(default)]
    pub marks: Vec<Mark>,
    /// What limits those, or the scores.
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Count {
    #[serde(flatten)]
    pub standing: Standing,
    pub servers: u64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Chart {
    pub title: String,
    /// The value that fills a bar: a million for shares, and otherwise the greatest value.
    pub full: u64,
    pub bars: Vec<Bar>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Timeline {
    pub title: String,
    /// What is counted, and among which servers.
    pub about: String,
    /// Each count is of what happened since the release before, so that they add up.
    pub is_of_periods: bool,
    pub lines: Vec<Line>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Line {
    pub label: String,
    /// Oldest first.
    pub readings: Vec<Reading>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Reading {
    pub release: ReleaseId,
    pub at: Timestamp,
    pub count: u64,
    /// Null unless it is a share.
    pub of: Option<u64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Mark {
    pub release: ReleaseId,
    pub at: Timestamp,
    pub what: String,
}

/// The signed record that a claim rests on.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Cite {
    pub release: ReleaseId,
    pub date: String,
    /// Its path from the root of the site.
    pub record: String,
    pub record_sha256: Digest,
    /// The date of its last correction, or of its withdrawal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub corrected: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Release {
    #[serde(flatten)]
    pub cite: Cite,
    pub kind: AnyKind,
    /// That of its record, under which its headline holds.
    #[serde(default)]
    pub method_version: u32,
    pub finished: Timestamp,
    pub headline: String,
    pub did: String,
    pub citation: String,
    pub is_withdrawn: bool,
    /// The steps that `verify` could not check when the site was built.
    pub not_checked: Vec<String>,
    pub corrections: Vec<Corrected>,
    /// Each was checked from the rechecker's own signed release, which the site has too.
    #[serde(default)]
    pub rechecks: Vec<ListedRecheck>,
    pub folder: String,
    /// Whether `files` has all that was published. Older releases come without their frame and evidence.
    pub is_whole: bool,
    pub files: Vec<Download>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Corrected {
    pub record_version: RecordVersion,
    pub correction: Correction,
    #[serde(default)]
    pub signed_at: Option<Timestamp>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Download {
    /// From the release's folder.
    pub path: String,
    pub bytes: u64,
    /// A file of over 20 MB is served only as these, which are to be joined in this order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pieces: Vec<String>,
}

/// A band for a remote server, a life state for a package, and otherwise the state of its row.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Standing {
    pub tone: Tone,
    #[serde(rename = "standing")]
    pub word: String,
    pub label: String,
}

/// `api/v1/KIND/list.json`
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct List {
    pub schema: ApiSchema,
    pub cite: Cite,
    /// Best first.
    pub servers: Vec<Summary>,
    /// Where a list is too long for one file, the files of this shape in which it goes on, from the root of the site.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub more: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    /// The first 20 digits of the SHA-256 of its kind, a newline and its endpoint. It names its page and its badge.
    pub key: String,
    pub name: String,
    /// What names it in a release: its URL or its package. For an entry that was not executed, its source and name.
    pub endpoint: String,
    /// Up to 20 other names under which it is listed, and its packages as `TYPE:NAME`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    #[serde(flatten)]
    pub standing: Standing,
    /// Null if it has no row.
    pub state: Option<String>,
    pub score: Option<i64>,
    pub n_tools: Option<u32>,
    pub tool_tokens: Option<u32>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub self_described_hostile: bool,
    pub has_page: bool,
}

/// `api/v1/servers/XX.json`
#[derive(Serialize, JsonSchema)]
pub struct Shard<'a> {
    pub schema: ApiSchema,
    /// By key.
    pub servers: BTreeMap<&'a str, &'a Server>,
}

/// `api/v1/proofs/XX.json`
#[derive(Serialize, JsonSchema)]
pub struct Proofs<'a> {
    pub schema: ApiSchema,
    /// By key, for each server that has a row in a release with a Merkle tree.
    pub servers: BTreeMap<&'a str, RowPath<'a>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Server {
    #[serde(flatten)]
    pub summary: Summary,
    pub kind: AnyKind,
    /// Why it stands so, in the census's own words.
    pub why: String,
    pub cite: Cite,
    pub description: Option<String>,
    /// They add up to its score.
    pub points: Vec<Point>,
    /// Its row and its listings, in words.
    pub facts: Vec<Fact>,
    /// Its pages at the catalogues that ask for a link.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub listing_urls: Vec<String>,
    /// The first 100. Null unless they were read whole and the evidence is published.
    pub tools: Option<Arc<[ToolBrief]>>,
    /// Newest first, as are the changes.
    pub history: Vec<Arc<Past>>,
    pub drift: Vec<Drift>,
    /// Null unless the census applied the rules.
    pub conformance: Option<Conformance>,
    /// What was found of a package or a Space, in sentences.
    pub story: Vec<String>,
    /// Why its tools are not known, if it answered.
    pub tools_unread: Option<String>,
    pub uptime: Uptime,
    /// Paths from the root of the site. Null where the limit on files left no room for one.
    pub badge: Option<String>,
    pub feed: Option<String>,
    /// Its place in the plan, if it has one.
    pub rank: Option<u32>,
    /// Newest first.
    #[serde(skip)]
    pub events: Vec<Event>,
}

/// Over the whole series. One release is one look, and says nothing of the time between.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Uptime {
    /// The releases that found it working, or asking for a login.
    pub up: u32,
    /// Those, and the ones that found it failing.
    pub judged: u32,
}

vocabulary! {
    /// What happened to a server, from the most urgent on.
    Happening {
        Broke = "broke": "Stopped working",
        BrokeCallers = "broke_callers": "Broke its callers",
        ChangedTools = "changed_tools": "Changed its tools",
        Went = "went": "No longer listed",
        Moved = "moved": "Moved",
        Recovered = "recovered": "Works again",
        ChangedState = "changed_state": "Changed state",
        Came = "came": "Newly listed",
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    /// The release that first saw it.
    pub release: ReleaseId,
    pub happened: Happening,
    pub key: String,
    pub name: String,
    pub endpoint: String,
    pub detail: String,
    /// Whether the directory still has the server.
    pub is_listed: bool,
    pub has_page: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Fact {
    pub name: String,
    pub values: Box<[Box<str>]>,
}

/// Its row in one release. All of a history is under one method, so that only the server can make a difference in it.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Past {
    #[serde(flatten)]
    pub cite: Cite,
    /// Null if it was not attempted, or is left out.
    pub state: Option<String>,
    pub reason: Option<String>,
    /// Null if this row shows it neither to work nor to fail.
    pub is_up: Option<bool>,
    /// Why it cannot be had under that method.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_out: Option<Gap>,
    /// Only if the record has another state or reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signed: Option<Box<SignedPast>>,
}

/// A row as its record has it.
#[derive(Clone, Serialize, JsonSchema)]
pub struct SignedPast {
    pub method_version: u32,
    pub state: Option<String>,
    pub reason: Option<String>,
}

/// One difference from the release before. The worst 50 of a release are given, and 100 in all.
#[derive(Serialize, JsonSchema)]
pub struct Drift {
    pub release: ReleaseId,
    /// These three are null without the evidence.
    pub tool: Option<String>,
    pub class: Option<String>,
    pub rule: Option<String>,
    pub detail: String,
    /// JSON text of a value that shows the break.
    pub witness: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Conformance {
    pub passed: usize,
    pub not_checked: usize,
    pub failed: Vec<FailedRule>,
}

#[derive(Serialize, JsonSchema)]
pub struct FailedRule {
    pub id: &'static str,
    pub level: &'static str,
    pub about: &'static str,
    pub fix: &'static str,
}

/// `api/v1/KIND/changes.json`
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Changes {
    pub schema: ApiSchema,
    /// Null if there is only one release.
    pub from: Option<Cite>,
    pub to: Cite,
    /// Those that were measured in both and blocked in neither, and whose state differs under one method.
    pub changed: Vec<Changed>,
    /// How many servers of both could not be compared, because the releases differ in method.
    #[serde(default)]
    pub left_out: BTreeMap<Gap, u64>,
    /// What a change of method did to the comparison, in sentences.
    #[serde(default)]
    pub notes: Vec<String>,
    /// Those whose ranks by stars and by score lie furthest apart, up to 20 each way.
    pub movers: Vec<Mover>,
    /// What came, went, moved or broke in the last 30 releases: the newest first, and the 200 most urgent of each.
    #[serde(default)]
    pub events: Vec<Event>,
    /// How many there were in all, by release.
    #[serde(default)]
    pub event_counts: BTreeMap<ReleaseId, BTreeMap<Happening, u64>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Changed {
    #[serde(flatten)]
    pub server: Summary,
    pub was: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Mover {
    #[serde(flatten)]
    pub server: Summary,
    /// Its rank by stars less its rank by score. Above zero, it is healthier than it is famous.
    pub gap: i64,
}

/// `api/v1/method.json`
#[derive(Serialize, JsonSchema)]
pub struct Method {
    pub schema: ApiSchema,
    pub kinds: Vec<KindMethod>,
    pub score_rubric: &'static score::Rubric,
    pub life_rubric: &'static life::Rubric,
}

#[derive(Serialize, JsonSchema)]
pub struct KindMethod {
    pub kind: AnyKind,
    pub cite: Cite,
    /// As that record has it.
    pub wording: Wording,
    #[schemars(with = "BTreeMap<String, String>")]
    pub states: ByWord<&'static str>,
}

/// The JSON Schema of each file, by name.
pub(crate) fn schemas() -> [(&'static str, Schema); 7] {
    [
        ("index", schema_for!(Index)),
        ("list", schema_for!(List)),
        ("servers", schema_for!(Shard<'_>)),
        ("proofs", schema_for!(Proofs<'_>)),
        ("changes", schema_for!(Changes)),
        ("method", schema_for!(Method)),
        ("life", schema_for!(Lives)),
    ]
}
