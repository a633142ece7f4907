//! The record: the one file that is signed, and that pins all others.

use std::collections::BTreeMap;

use census_kinds::{AnyKind, ForeignWord, Rules, UnknownMethod};
use census_model::{
    Digest,
    correction::Correction,
    estimate::Estimates,
    figures::Measurements,
    files::{FileEntry, InvalidPath, Manifest, RelativePath},
    frame::FrameFigures,
    layout,
    plan::PlanFigures,
    record::{OwnEntries, RecordVersion, ReleaseId, Wording},
    schema_tag,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{recheck::Rechecked, tree::Tree};

schema_tag!(RecordSchema = "mcp-census.record/1", "mcp-census.record/2");

/// `record.json`, or a correction of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    pub schema: RecordSchema,
    pub id: ReleaseId,
    pub record_version: RecordVersion,
    pub kind: AnyKind,
    /// The method under which the rows were derived. That of the first record also gathered the evidence.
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
    /// Only for a probability sample of a whole frame that was probed to its end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimates: Option<Estimates>,
    pub own_entries: OwnEntries,
    pub published_files: Manifest,
    /// Evidence that is not in the release, pinned so that it can be disclosed later, and the tables that follow from it.
    pub withheld_files: Manifest,
    /// By name, what each table that is derived from the evidence holds. Absent if the release has none.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tables: BTreeMap<String, TableContent>,
    /// Absent in format 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tree: Option<Tree>,
    /// Only if it is a recheck of a sample of another release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rechecks: Option<Rechecked>,
    /// The folder, ending in a slash, that holds `probe/` and `data/` after a regrade; otherwise empty.
    pub rows_under: String,
    pub correction: Option<Correction>,
}

/// What a table holds, whichever encoder wrote its file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TableContent {
    pub rows: u64,
    pub content_sha256: Digest,
}

impl Record {
    /// Where this record keeps a file of `probe/` or `data/`.
    pub fn row_file(&self, name: &str) -> Result<RelativePath, InvalidPath> {
        format!("{}{name}", self.rows_under).parse()
    }

    pub fn publishes_evidence(&self) -> bool {
        self.published_files.contains_key(layout::INVOCATIONS)
    }

    /// The packs that it publishes.
    pub fn packs(&self) -> impl Iterator<Item = (&RelativePath, &FileEntry)> {
        self.published_files.iter().filter(|(name, _)| name.as_str().starts_with(layout::PACKS))
    }

    pub fn rules(&self) -> Result<Rules, UnknownMethod> {
        Rules::of(self.kind, self.method_version)
    }

    /// Puts its states and reasons in the order of reports, and refuses any that its kind lacks.
    pub(crate) fn put_in_order(&mut self) -> Result<(), ForeignWord> {
        self.kind.order_measurements(&mut self.measured)?;
        if let Some(estimates) = &mut self.estimates {
            self.kind.order_states(&mut estimates.states)?;
        }
        self.kind.order_states(&mut self.own_entries.states)
    }
}
