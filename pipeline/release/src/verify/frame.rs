//! The frame's figures: counted again from its rows in step 4, and derived again from its evidence in step 6.

use std::{collections::BTreeMap, path::Path};

use census_catalogue::{Frame, Source};
use census_model::{
    METHOD_VERSION,
    files::{FileError, all_rows, read_rows},
    frame::{Entry, FramedEndpoint, Rejected, SecondReadEntry},
    layout,
    record::Record,
};

use super::{expect_rows, expect_same, figures::FROM_ROWS, replay::FROM_EVIDENCE};
use crate::derive::Archive;

pub(super) fn check_rows(root: &Path, record: &Record, file: &Path) -> Result<(), FileError> {
    let mut rows: BTreeMap<&str, (Vec<Entry>, Vec<Rejected>)> =
        record.frame.sources.iter().map(|source| (source.name.as_str(), Default::default())).collect();
    let stray = |name: &str| {
        FileError::invalid(
            &root.join(name),
            "a row is out of order, comes twice, or has a source that the record lacks",
        )
    };
    for entry in read_rows::<Entry>(&root.join(layout::ENTRIES))? {
        let entry = entry?;
        let of_source = rows
            .get_mut(entry.source.as_str())
            .filter(|(entries, _)| entries.last().is_none_or(|last| last.name < entry.name));
        of_source.ok_or_else(|| stray(layout::ENTRIES))?.0.push(entry);
    }
    for rejected in read_rows::<Rejected>(&root.join(layout::REJECTED))? {
        let rejected = rejected?;
        rows.get_mut(rejected.source.as_str()).ok_or_else(|| stray(layout::REJECTED))?.1.push(rejected);
    }
    let sources = record.frame.sources.iter().filter_map(|stated| {
        let (entries, rejected) = rows.remove(stated.name.as_str())?;
        Some(Source::counted(stated.clone(), entries, rejected))
    });
    let mut frame = Frame::of_kind(record.kind, sources.collect());
    let endpoints = root.join(layout::ENDPOINTS);
    if record.method_version != METHOD_VERSION {
        // Another method may have had another suffix list, so its operators are taken as they are.
        let mut joined = std::mem::take(&mut frame.endpoints);
        for (framed, stated) in joined.iter_mut().zip(read_rows::<FramedEndpoint>(&endpoints)?) {
            framed.operator = stated?.operator;
        }
        frame.recount_with(joined, &record.frame.suffix_list);
    }
    expect_rows(&endpoints, &frame.endpoints, "the entries give")?;
    if !record.frame.second_reads.is_empty() {
        let mut rows: Vec<SecondReadEntry> = all_rows(&root.join(layout::SECOND_READS))?;
        for stated in &record.frame.second_reads {
            frame.cite(stated, rows.extract_if(.., |row| row.read == stated.name).collect());
        }
        rows.is_empty().then_some(()).ok_or_else(|| stray(layout::SECOND_READS))?;
    }
    expect_same(file, "/frame", &record.frame, &frame.figures.limited_to(&record.frame), FROM_ROWS)
}

pub(super) fn check_evidence(archive: Archive<'_>, file: &Path) -> Result<(), FileError> {
    let sources =
        archive.files(layout::FRAME_EVIDENCE).iter().map(|path| Source::replay(path)).collect::<Result<_, _>>()?;
    let frame = Frame::of_kind(archive.record.kind, sources);
    let stated = &archive.record.frame;
    expect_rows(&archive.root.join(layout::ENTRIES), &frame.entries, FROM_EVIDENCE)?;
    expect_rows(&archive.root.join(layout::REJECTED), &frame.rejected, FROM_EVIDENCE)?;
    if !stated.second_reads.is_empty() {
        expect_rows(&archive.root.join(layout::SECOND_READS), &frame.second_reads, FROM_EVIDENCE)?;
    }
    expect_same(file, "/frame", stated, &frame.figures.limited_to(stated), FROM_EVIDENCE)
}
