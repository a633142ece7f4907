//! Reads the rows of a release: what was measured and what was not attempted, as one sequence in rank order.
//!
//! Publishing, correcting, verifying and `show` all read rows here.

use std::{
    collections::BTreeSet,
    iter::Peekable,
    path::{Path, PathBuf},
};

use census_kinds::{AnyKind, Outcome};
use census_model::{
    files::{self, FileError, read_rows},
    layout,
    row::NotAttempted,
};
use serde::Serialize;
use serde_json::Value;

use crate::Record;

type RowFile = Box<dyn Iterator<Item = files::Result<Outcome>>>;

/// Merges the two files of rows. The result is in rank order if each file is.
pub(crate) struct Outcomes {
    measured: Peekable<RowFile>,
    not_attempted: Peekable<RowFile>,
}

impl Outcomes {
    /// The rows of one record of the release at `root`.
    pub fn of(root: &Path, record: &Record) -> files::Result<Self> {
        let results = row_file(root, record, layout::RESULTS)?;
        let not_attempted = row_file(root, record, layout::NOT_ATTEMPTED)?;
        Self::open(record.kind, &results, &not_attempted)
    }

    pub fn open(kind: AnyKind, results: &Path, not_attempted: &Path) -> files::Result<Self> {
        let measured: RowFile = Box::new(kind.read_rows(results)?.map(|row| row.map(Outcome::Measured)));
        let not_attempted: RowFile =
            Box::new(read_rows::<NotAttempted>(not_attempted)?.map(|row| row.map(Outcome::NotAttempted)));
        Ok(Self { measured: measured.peekable(), not_attempted: not_attempted.peekable() })
    }
}

impl Iterator for Outcomes {
    type Item = files::Result<Outcome>;

    fn next(&mut self) -> Option<Self::Item> {
        if next_rank(&mut self.measured) <= next_rank(&mut self.not_attempted) {
            self.measured.next()
        } else {
            self.not_attempted.next()
        }
    }
}

/// An error comes before every row, and the end of a file after every row.
fn next_rank(file: &mut Peekable<RowFile>) -> u64 {
    match file.peek() {
        Some(Err(_)) => 0,
        Some(Ok(outcome)) => outcome.rank().into(),
        None => u64::MAX,
    }
}

/// Where a record keeps a file of `probe/` or `data/`. A regrade moves them to a folder of its own.
pub(crate) fn row_file(root: &Path, record: &Record, name: &str) -> files::Result<PathBuf> {
    match record.row_file(name) {
        Ok(path) => Ok(path.under(root)),
        Err(why) => Err(FileError::invalid(&record_file(root, record), why)),
    }
}

/// The file that holds the record itself.
pub(crate) fn record_file(root: &Path, record: &Record) -> PathBuf {
    record.record_version.record_path().under(root)
}

/// A row, a record or a part of one as a JSON value, to compare it field by field.
pub(crate) fn to_json(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("the formats have only string keys")
}

/// The sorted names of the fields in which two rows differ. A field that one row lacks counts as null.
pub(crate) fn changed_fields(before: &Outcome, after: &Outcome) -> Vec<String> {
    let before = to_json(before);
    let after = to_json(after);
    let mut changed = BTreeSet::new();
    for row in [&before, &after] {
        let Some(fields) = row.as_object() else { continue };
        changed.extend(fields.keys().filter(|name| before[name] != after[name]).cloned());
    }
    changed.into_iter().collect()
}
