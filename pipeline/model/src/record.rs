//! The record: the one file that is signed, and that pins all others.

use std::{collections::BTreeMap, fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Digest, Kind,
    correction::Correction,
    estimate::Estimates,
    figures::{AnomalyRule, Measurements},
    files::{Manifest, RelativePath},
    frame::FrameFigures,
    plan::PlanFigures,
    row::State,
    schema_tag,
};

schema_tag!(RecordSchema = "mcp-census.record/1");

/// `record.json`, or a correction of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    pub schema: RecordSchema,
    pub id: ReleaseId,
    pub record_version: RecordVersion,
    pub kind: Kind,
    pub method_version: u32,
    /// The version of mcp-census that derived the rows, and that can derive them again.
    pub tool_version: String,
    /// The servers were the built-in lab's. Such a record says nothing about the real ecosystem.
    pub lab_data: bool,
    /// The DID that signs this record and its corrections.
    pub did: String,
    pub licence: String,
    /// Where the series lives; its signed index is at `index.json` under this URL.
    pub home: Option<String>,
    /// The hash of the record that came before this one in the series.
    pub previous: Option<Digest>,
    pub wording: Wording,
    pub frame: FrameFigures,
    pub plan: PlanFigures,
    #[serde(flatten)]
    pub measured: Measurements,
    /// Only for a probability sample that was probed to its end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimates: Option<Estimates>,
    pub own_entries: OwnEntries,
    pub published_files: Manifest,
    /// Evidence that is not in the release, pinned so that it can be disclosed later.
    pub withheld_files: Manifest,
    /// The folder, ending in a slash, that holds `probe/` and `data/` after a regrade; otherwise empty.
    pub rows_under: String,
    pub correction: Option<Correction>,
}

impl Record {
    /// Where this record keeps a file of `probe/` or `data/`.
    pub fn row_file(&self, name: &str) -> Result<RelativePath, String> {
        format!("{}{name}", self.rows_under).parse()
    }
}

/// All of a record's prose. A correction of wording may change this and nothing else.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Wording {
    pub title: String,
    pub publisher: Option<String>,
    pub contact: Option<String>,
    /// Where the probe ran from. Servers answer differently by network and country.
    pub vantage_point: Option<String>,
    pub what_this_is: String,
    pub sent: Vec<String>,
    pub never_sent: Vec<String>,
    pub anomalies_do_not_show: BTreeMap<AnomalyRule, String>,
    pub not_evidence_of: Vec<String>,
}

/// The publisher's own endpoints. They are probed and counted like all others.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OwnEntries {
    pub domains: Vec<String>,
    pub namespaces: Vec<String>,
    pub planned: u64,
    pub states: BTreeMap<State, u64>,
}

/// The name of a release, which is also its folder on a data hub.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ReleaseId(String);

impl FromStr for ReleaseId {
    type Err = &'static str;

    fn from_str(id: &str) -> Result<Self, Self::Err> {
        let is_plain = id.parse::<RelativePath>().is_ok() && !id.contains('/') && id.len() <= 80;
        is_plain.then(|| Self(id.to_owned())).ok_or("an id has up to 80 letters, digits, dots, dashes and underscores")
    }
}

impl fmt::Display for ReleaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

crate::stored_as_string!(ReleaseId, "pattern": "^[A-Za-z0-9_][A-Za-z0-9._-]{0,79}$");

/// `1.0.0` for the first record of a release, and `1.0.N` for its Nth correction.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordVersion(pub u16);

impl RecordVersion {
    pub fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    pub fn record_path(self) -> RelativePath {
        self.path_ending("json")
    }

    pub fn signature_path(self) -> RelativePath {
        self.path_ending("signed.json")
    }

    /// The file that states how the proofs stood when they were made.
    pub fn stamp_note_path(self) -> RelativePath {
        self.path_ending("ots.json")
    }

    fn path_ending(self, ending: &str) -> RelativePath {
        RelativePath::known(if self.0 == 0 { format!("record.{ending}") } else { format!("record.v{self}.{ending}") })
    }
}

impl FromStr for RecordVersion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let version = text.strip_prefix("1.0.").and_then(|number| number.parse().ok()).map(Self);
        version.filter(|version| version.to_string() == text).ok_or("a record version is written like 1.0.2")
    }
}

impl fmt::Display for RecordVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.0.{}", self.0)
    }
}

crate::stored_as_string!(RecordVersion, "pattern": "^1\\.0\\.(0|[1-9][0-9]*)$");
