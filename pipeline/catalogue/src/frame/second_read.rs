//! Compares a source with another read of the same catalogue.

use std::collections::HashMap;

use census_model::frame::{Entry, SecondRead, SecondReadEntry};

use crate::Source;

/// The read with nothing counted yet, and its rows.
pub(super) fn rows(read: Source) -> Option<(SecondRead, Vec<SecondReadEntry>)> {
    let (of, sha256) = read.second_read_of?;
    let name = read.figures.name;
    let read_state = read.figures.read_state;
    let row = |entry: Entry| SecondReadEntry { read: name.clone(), name: entry.name, version: entry.version };
    let rows = read.entries.into_iter().map(row).collect();
    let (in_both, other_version, only_in_frame, only_in_second_read) = Default::default();
    Some((
        SecondRead { name, of, sha256, read_state, in_both, other_version, only_in_frame, only_in_second_read },
        rows,
    ))
}

pub(super) fn compare(stated: &SecondRead, rows: &[SecondReadEntry], entries: &[Entry]) -> SecondRead {
    let theirs: HashMap<_, _> = rows.iter().map(|row| (&row.name, &row.version)).collect();
    let ours = || entries.iter().filter(|entry| entry.source == stated.of);
    let versions = || ours().filter_map(|entry| Some((&entry.version, *theirs.get(&entry.name)?)));
    let in_both = versions().count() as u64;
    SecondRead {
        in_both,
        other_version: versions().filter(|(one, other)| one.is_some() && other.is_some() && one != other).count()
            as u64,
        only_in_frame: ours().count() as u64 - in_both,
        only_in_second_read: (theirs.len() as u64).saturating_sub(in_both),
        ..stated.clone()
    }
}
