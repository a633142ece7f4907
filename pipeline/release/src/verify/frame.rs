//! The frame's part of two steps: step 4 counts its figures from its rows, and step 6 derives it from its evidence.

use std::{collections::BTreeMap, path::Path};

use census_catalogue::{Frame, Source};
use census_kinds::Rules;
use census_model::{
    files::{self, FileError, all_rows, read_rows},
    frame::{Entry, Rejected, SecondReadEntry},
    layout,
};

use super::compare::{FROM_EVIDENCE, FROM_ROWS, expect_rows, expect_same};
use crate::{Record, evidence::EvidenceFiles, rows::record_file};

pub(super) fn check_rows(root: &Path, record: &Record, gathered: Rules) -> files::Result<()> {
    let mut frame = Frame::join(gathered.for_frame(), read_sources(root, record)?);
    let endpoints = root.join(layout::ENDPOINTS);

    expect_rows(&endpoints, &frame.endpoints, "the entries give")?;
    if !record.frame.second_reads.is_empty() {
        add_second_reads(&root.join(layout::SECOND_READS), record, &mut frame)?;
    }
    expect_same(&record_file(root, record), "/frame", &record.frame, &frame.figures, FROM_ROWS)
}

#[derive(Default)]
struct SourceRows {
    entries: Vec<Entry>,
    rejected: Vec<Rejected>,
}

/// Each source that the record names, with its rows.
fn read_sources(root: &Path, record: &Record) -> files::Result<Vec<Source>> {
    let stated_sources = &record.frame.sources;
    for source in stated_sources {
        Source::check_format(source.format).map_err(|why| FileError::invalid(&record_file(root, record), why))?;
    }
    let mut by_source: BTreeMap<&str, SourceRows> =
        stated_sources.iter().map(|source| (source.name.as_str(), SourceRows::default())).collect();

    let entries_file = root.join(layout::ENTRIES);
    for entry in read_rows::<Entry>(&entries_file)? {
        let entry = entry?;
        let rows = by_source.get_mut(entry.source.as_str()).ok_or_else(|| stray_row(&entries_file))?;
        if rows.entries.last().is_some_and(|last| last.name >= entry.name) {
            return Err(stray_row(&entries_file));
        }
        rows.entries.push(entry);
    }
    let rejected_file = root.join(layout::REJECTED);
    for rejected in read_rows::<Rejected>(&rejected_file)? {
        let rejected = rejected?;
        let rows = by_source.get_mut(rejected.source.as_str()).ok_or_else(|| stray_row(&rejected_file))?;
        rows.rejected.push(rejected);
    }

    let mut sources = Vec::new();
    for stated in stated_sources {
        // A source that is named twice is counted once, so the figures will not match.
        if let Some(rows) = by_source.remove(stated.name.as_str()) {
            sources.push(Source::counted(stated.clone(), rows.entries, rows.rejected));
        }
    }
    Ok(sources)
}

fn add_second_reads(file: &Path, record: &Record, frame: &mut Frame) -> files::Result<()> {
    let mut rows: Vec<SecondReadEntry> = all_rows(file)?;
    for stated in &record.frame.second_reads {
        let own_rows = rows.extract_if(.., |row| row.read == stated.name).collect();
        frame.cite(stated, own_rows);
    }
    if rows.is_empty() { Ok(()) } else { Err(stray_row(file)) }
}

fn stray_row(file: &Path) -> FileError {
    FileError::invalid(file, "a row is out of order, comes twice, or has a source that the record lacks")
}

pub(super) fn check_evidence(evidence: EvidenceFiles<'_>, gathered: Rules) -> files::Result<()> {
    let EvidenceFiles { root, record, .. } = evidence;
    let frame = evidence.frame(gathered)?;
    expect_rows(&root.join(layout::ENTRIES), &frame.entries, FROM_EVIDENCE)?;
    expect_rows(&root.join(layout::REJECTED), &frame.rejected, FROM_EVIDENCE)?;
    if !record.frame.second_reads.is_empty() {
        expect_rows(&root.join(layout::SECOND_READS), &frame.second_reads, FROM_EVIDENCE)?;
    }
    expect_same(&record_file(root, record), "/frame", &record.frame, &frame.figures, FROM_EVIDENCE)
}
