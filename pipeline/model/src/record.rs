//! The parts of a record that the stages and the kinds supply. The record itself is in the `release` crate.

use std::{collections::BTreeMap, fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    figures::{AnomalyRule, ByWord},
    files::RelativePath,
};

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
    #[schemars(with = "BTreeMap<String, u64>")]
    pub states: ByWord<u64>,
}

/// The name of a release, which is also its folder on a data hub.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ReleaseId(String);

#[derive(Debug, Clone, Copy, thiserror::Error)]
#[error("an id has up to 80 letters, digits, dots, dashes and underscores")]
pub struct BadReleaseId;

impl FromStr for ReleaseId {
    type Err = BadReleaseId;

    fn from_str(id: &str) -> Result<Self, BadReleaseId> {
        if id.len() > 80 || id.contains('/') || id.parse::<RelativePath>().is_err() {
            return Err(BadReleaseId);
        }
        Ok(Self(id.to_owned()))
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

#[derive(Debug, Clone, Copy, thiserror::Error)]
#[error("a record version is written like 1.0.2")]
pub struct BadRecordVersion;

impl FromStr for RecordVersion {
    type Err = BadRecordVersion;

    fn from_str(text: &str) -> Result<Self, BadRecordVersion> {
        let number = text.strip_prefix("1.0.").ok_or(BadRecordVersion)?;
        let version = Self(number.parse().map_err(|_| BadRecordVersion)?);
        // `1.0.02` and `1.0.+2` parse too, and would give one version two names.
        if version.to_string() != text {
            return Err(BadRecordVersion);
        }
        Ok(version)
    }
}

impl fmt::Display for RecordVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.0.{}", self.0)
    }
}

crate::stored_as_string!(RecordVersion, "pattern": "^1\\.0\\.(0|[1-9][0-9]*)$");
