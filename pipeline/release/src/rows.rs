//! Reads the rows of a release: what was measured and what was not attempted, as one sequence in rank order.
//!
//! Publishing, correcting, verifying and `show` all read rows here.

use std::{
    collections::BTreeSet,
    iter::Peekable,
    path::{Path, PathBuf},
};

use census_model::{
    Kind,
    files::{self, FileError, read_rows},
    layout,
    record::Record,
    row::{NotAttempted, Outcome, Row},
    sibling::SiblingRow,
};
use serde::{Deserialize as _, Serialize};
use serde_json::Value;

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

    pub fn open(kind: Kind, results: &Path, not_attempted: &Path) -> files::Result<Self> {
        let measured = measured_rows(kind, results)?;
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

fn measured_rows(kind: Kind, results: &Path) -> files::Result<RowFile> {
    if kind == Kind::Remote {
        return Ok(Box::new(read_rows::<Box<Row>>(results)?.map(|row| row.map(Outcome::Measured))));
    }
    let path = results.to_owned();
    Ok(Box::new(read_rows(results)?.map(move |row| sibling_row(kind, &row?, &path))))
}

/// Fails on a member that the row's format lacks, since nothing would check it.
fn sibling_row(kind: Kind, stated: &Value, path: &Path) -> files::Result<Outcome> {
    let row = SiblingRow::deserialize(stated).map_err(|why| FileError::invalid(path, why))?;
    if row.detail.kind() != kind || to_json(&row) != *stated {
        return Err(FileError::invalid(path, format!("rank {} is not exactly a row of the kind {kind}", row.rank)));
    }
    Ok(Outcome::Sibling(row.into()))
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
