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
    let uncounted = SecondRead {
        name,
        of,
        sha256,
        read_state,
        in_both: 0,
        other_version: 0,
        only_in_frame: 0,
        only_in_second_read: 0,
    };
    Some((uncounted, rows))
}

pub(super) fn compare(stated: &SecondRead, rows: &[SecondReadEntry], entries: &[Entry]) -> SecondRead {
    let theirs: HashMap<_, _> = rows.iter().map(|row| (&row.name, &row.version)).collect();
    let mut counted = SecondRead { in_both: 0, other_version: 0, only_in_frame: 0, ..stated.clone() };
    for entry in entries.iter().filter(|entry| entry.source == stated.of) {
        let Some(their_version) = theirs.get(&entry.name) else {
            counted.only_in_frame += 1;
            continue;
        };
        counted.in_both += 1;
        if entry.version.is_some() && their_version.is_some() && entry.version != **their_version {
            counted.other_version += 1;
        }
    }
    counted.only_in_second_read = (theirs.len() as u64).saturating_sub(counted.in_both);
    counted
}
