//! Joins the entries of all sources into the lines of a frame, and counts them.
//!
//! `frame` does this with sources that it has just read, and `verify` with the published entries and with the evidence.

pub mod lines;
mod overlap;
mod repositories;
mod rules;
mod second_read;

use std::collections::HashSet;

use census_model::{
    ReadState,
    frame::{Entry, FrameFigures, FramedEndpoint, Rejected, SecondRead, SecondReadEntry, SourceFigures, SourceFormat},
};
pub use rules::{FrameRules, Framing, OwnRank, OwnSignals};

use crate::{Source, recheck};

/// The rows of a frame, each list in its published order.
pub struct Frame {
    pub figures: FrameFigures,
    pub entries: Vec<Entry>,
    pub endpoints: Vec<FramedEndpoint>,
    pub rejected: Vec<Rejected>,
    pub second_reads: Vec<SecondReadEntry>,
}

impl Frame {
    pub fn join(rules: FrameRules, mut sources: Vec<Source>) -> Self {
        sources.sort_by(|a, b| a.figures.name.cmp(&b.figures.name));
        let second_reads: Vec<_> = sources.extract_if(.., |source| source.second_read_of.is_some()).collect();
        let overlap = overlap::between(&sources);
        repositories::join(&mut sources);

        let mut entries = Vec::new();
        let mut rejected = Vec::new();
        let mut source_figures = Vec::new();
        for source in sources {
            // The first source is often the largest by far, and is not copied.
            if entries.is_empty() {
                entries = source.entries;
            } else {
                entries.extend(source.entries);
            }
            rejected.extend(source.rejected);
            source_figures.push(source.figures);
        }

        let endpoints = match &source_figures[..] {
            [only] if only.format == SourceFormat::Recheck => recheck::lines(&entries, rules.method),
            _ => rules.kind.lines(&entries, &source_figures, rules.method),
        };
        let read_state = read_state(&source_figures);
        let figures = FrameFigures {
            read_state,
            sources: source_figures,
            entries: entries.len() as u64,
            endpoints: endpoints.len() as u64,
            hosts: count_distinct(endpoints.iter().filter_map(|framed| framed.host.as_ref())),
            operators: count_distinct(endpoints.iter().filter_map(|framed| framed.operator.as_ref())),
            total_endpoints: if read_state == ReadState::Exhausted { Some(endpoints.len() as u64) } else { None },
            suffix_list: rules.method.suffix_list.name().to_owned(),
            overlap,
            repositories: repositories::count(&entries),
            second_reads: Vec::new(),
        };
        let mut frame = Self { figures, endpoints, entries, rejected, second_reads: Vec::new() };
        for (stated, rows) in second_reads.into_iter().filter_map(second_read::rows) {
            frame.cite(&stated, rows);
        }
        frame
    }

    /// Sets a second read beside the source that it reads again. Only its counts are not taken from `stated`.
    pub fn cite(&mut self, stated: &SecondRead, rows: Vec<SecondReadEntry>) {
        self.figures.second_reads.push(second_read::compare(stated, &rows, &self.entries));
        self.second_reads.extend(rows);
    }
}

fn read_state(sources: &[SourceFigures]) -> ReadState {
    let all_are = |state| sources.iter().all(|source| source.read_state == state);
    if all_are(ReadState::Failed) {
        ReadState::Failed
    } else if all_are(ReadState::Exhausted) {
        ReadState::Exhausted
    } else {
        ReadState::Partial
    }
}

pub(crate) fn count_distinct<'a>(names: impl Iterator<Item = &'a String>) -> u64 {
    names.collect::<HashSet<_>>().len() as u64
}
