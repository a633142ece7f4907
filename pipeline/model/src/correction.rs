//! What a superseding record says about the one before it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Digest, Timestamp, files::RelativePath, vocabulary};

vocabulary! {
    /// How far a correction goes.
    Scope {
        Wording = "wording": "only prose changed; every figure and file is the same",
        Regrade = "regrade": "the rows were derived again from the same evidence",
        Withdrawn = "withdrawn": "the publisher no longer stands by the release",
    }
}

/// The part of a record that makes it a correction.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Correction {
    pub scope: Scope,
    /// The record before this one, its signature, and the proofs that they had, by hash.
    pub supersedes: BTreeMap<RelativePath, Digest>,
    pub what_was_wrong: String,
    /// Passages of the record before this one, word for word.
    pub quotes: Vec<String>,
    pub what_is_right: String,
    pub sources: Vec<CitedSource>,
    /// Every row that a regrade changed.
    pub changed_rows: Vec<ChangedRow>,
}

/// A primary source that was fetched and kept.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CitedSource {
    pub url: String,
    pub fetched_at: Timestamp,
    pub path: RelativePath,
    pub sha256: Digest,
    /// Passages that stand in the fetched bytes.
    pub quotes: Vec<String>,
}

/// A row that differs after a regrade.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedRow {
    pub rank: u32,
    pub endpoint: String,
    pub fields: Vec<String>,
}
