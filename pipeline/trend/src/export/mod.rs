//! `export`: each table of several releases as one file, and two more on what changed between them.
//!
//! Every table is derived again from rows and evidence, so a release that was signed without some still gives them all.

mod changes;
mod table_files;
mod transitions;

use std::{
    cell::RefCell,
    collections::HashMap,
    path::{Path, PathBuf},
};

use census_kinds::{AnyKind, Outcome, remote::Remote, shared_digests};
use census_model::{
    columns::{Cell, Column, Columns as _},
    files,
    record::ReleaseId,
    row::SharedDigests,
    schema_tag,
};
use census_release::verified::{Keep, Progress, Series, Trust, VerifiedRelease, View};
use census_tables::{Format, Table, rows, with_release};
use changes::{Changes, ExportedChange, Said};
use schemars::JsonSchema;
use serde::Serialize;
use table_files::TableFiles;
use transitions::{Transition, Transitions};

use crate::Error;

const TRANSITIONS: &str = "transitions";
const CHANGES: &str = "changes";

schema_tag!(ExportSchema = "mcp-census.export/1");

/// What was written.
#[derive(Serialize, JsonSchema)]
pub struct Export {
    pub schema: ExportSchema,
    /// Oldest first.
    pub releases: Vec<ReleaseId>,
    /// Those whose evidence is not at hand. They have rows only in `results` and `not_attempted`.
    pub without_evidence: Vec<ReleaseId>,
    pub tables: Vec<ExportedTable>,
}

#[derive(Serialize, JsonSchema)]
pub struct ExportedTable {
    pub file: String,
    pub rows: u64,
}

/// The tables that compare releases: each one's name, what it has a row for, and its columns.
pub fn comparing_tables() -> [(&'static str, &'static str, Vec<Column>); 2] {
    [
        (TRANSITIONS, "endpoint whose state, auth or era changed", Transition::columns()),
        (CHANGES, "change that `diff` finds in a remote server, instructions included", ExportedChange::columns()),
    ]
}

/// Verifies the releases, which must be of one kind. No file appears in `folder` unless all of them verify.
pub fn export(
    folders: &[PathBuf],
    trust: &Trust,
    out: &Path,
    format: Format,
    progress: Progress<'_>,
) -> Result<Export, Error> {
    crate::check_holds_no_release(out)?;
    let series = Series::open(folders, trust)?;
    let kind = series.kind();
    let has_transitions = folders.len() > 1;
    let has_changes = has_transitions && kind == AnyKind::of(&Remote);

    let mut files = TableFiles::begin(out, format)?;
    for table in Table::all(kind) {
        files.add_table(table.name(), table.columns())?;
    }
    if has_transitions {
        files.add_table(TRANSITIONS, Transition::columns())?;
    }
    if has_changes {
        files.add_table(CHANGES, ExportedChange::columns())?;
    }

    let exporter = Exporter {
        files,
        transitions: has_transitions.then(Transitions::default),
        changes: has_changes.then(Changes::default),
        releases: Vec::new(),
        without_evidence: Vec::new(),
    };
    let Exporter { files, releases, without_evidence, .. } = series.follow(exporter, trust, progress)?.view;
    let tables = files.finish(&[TRANSITIONS, CHANGES])?;
    Ok(Export { schema: ExportSchema::V1, releases, without_evidence, tables })
}

struct Exporter {
    files: TableFiles,
    transitions: Option<Transitions>,
    changes: Option<Changes>,
    releases: Vec<ReleaseId>,
    without_evidence: Vec<ReleaseId>,
}

impl View for Exporter {
    fn keep(&self) -> Keep {
        Keep { changed: self.changes.as_ref().map(|_| Changes::LISTS), ..Keep::default() }
    }

    fn add(&mut self, release: &VerifiedRelease) -> files::Result<()> {
        let found = write_from_evidence(release, &mut self.files)?;
        write_from_rows(release, &found.digests, &mut self.files)?;
        if let Some(transitions) = &mut self.transitions {
            transitions.add(release, |row| self.files.push(TRANSITIONS, row.cells()))?;
        }
        if let Some(changes) = &mut self.changes {
            changes.add(release, found.said, |row| self.files.push(CHANGES, row.cells()))?;
        }
        self.releases.push(release.record().id.clone());
        if !release.was_replayed() {
            self.without_evidence.push(release.record().id.clone());
        }
        Ok(())
    }
}

/// What the other tables need of the evidence.
#[derive(Default)]
struct Found {
    /// By rank, for a release whose method left them out of its rows.
    digests: HashMap<u32, SharedDigests>,
    /// By endpoint.
    said: HashMap<String, Said>,
}

fn write_from_evidence(release: &VerifiedRelease, files: &mut TableFiles) -> files::Result<Found> {
    let id = release.record().id.to_string();
    let method = release.signed_under();
    let mut add = |table: Table, cells: Vec<Cell<'_>>| files.push(table.name(), with_release(&id, cells));
    for source in release.sources() {
        rows::of_source(&source?, &mut add)?;
    }

    let state = RefCell::new((add, Found::default(), Ok(())));
    release.each_finding(&|planned, finding| {
        let (add, found, written) = &mut *state.borrow_mut();
        if written.is_ok() {
            *written = rows::of_finding(planned, finding, method, add);
        }
        if !method.states_shared_digests {
            found.digests.insert(planned.rank, shared_digests(finding));
        }
        if let Some(said) = Said::of(finding) {
            found.said.insert(planned.endpoint.clone(), said);
        }
    })?;
    let (_, found, written) = state.into_inner();
    written.map(|()| found)
}

fn write_from_rows(
    release: &VerifiedRelease,
    digests: &HashMap<u32, SharedDigests>,
    files: &mut TableFiles,
) -> files::Result<()> {
    let record = release.record();
    let id = record.id.to_string();
    let first_digest = record.kind.columns().iter().position(|column| column.name == "shared_digest");
    for outcome in release.rows()? {
        match outcome? {
            Outcome::NotAttempted(row) => files.push(Table::NotAttempted.name(), with_release(&id, row.cells()))?,
            Outcome::Measured(row) => {
                let mut cells = row.cells();
                if let (Some(first), Some(digests)) = (first_digest, digests.get(&row.head().rank)) {
                    let derived = digests.cells();
                    cells.splice(first..first + derived.len(), derived);
                }
                files.push(Table::Results(record.kind).name(), with_release(&id, cells))?;
            }
        }
    }
    Ok(())
}
