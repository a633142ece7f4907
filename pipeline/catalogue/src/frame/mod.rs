//! Joins the entries of all sources into endpoints.

mod overlap;
mod packages;
mod repositories;
mod second_read;
mod subjects;

use std::collections::{BTreeMap, HashSet};

use census_model::{
    Kind, ReadState,
    endpoint::{SUFFIX_LIST, identify, operator_of},
    frame::{Entry, FrameFigures, FramedEndpoint, Listing, Rejected, SecondRead, SecondReadEntry},
};

use crate::Source;

/// The rows of a frame, each list in its published order.
pub struct Frame {
    pub figures: FrameFigures,
    pub entries: Vec<Entry>,
    pub endpoints: Vec<FramedEndpoint>,
    pub rejected: Vec<Rejected>,
    pub second_reads: Vec<SecondReadEntry>,
}

impl Frame {
    /// For a remote census.
    pub fn of(sources: Vec<Source>) -> Self {
        Self::of_kind(Kind::Remote, sources)
    }

    pub fn of_kind(kind: Kind, mut sources: Vec<Source>) -> Self {
        sources.sort_by(|a, b| a.figures.name.cmp(&b.figures.name));
        let second_reads: Vec<_> = sources.extract_if(.., |source| source.second_read_of.is_some()).collect();
        let overlap = overlap::between(&sources);
        repositories::join(&mut sources);
        let mut entries = Vec::new();
        let mut rejected = Vec::new();
        let mut figures = Vec::new();
        for source in sources {
            if entries.is_empty() {
                entries = source.entries;
            } else {
                entries.extend(source.entries);
            }
            rejected.extend(source.rejected);
            figures.push(source.figures);
        }
        let all = |state| figures.iter().all(|source| source.read_state == state);
        let read_state = [ReadState::Failed, ReadState::Exhausted]
            .into_iter()
            .find(|state| all(*state))
            .unwrap_or(ReadState::Partial);
        let figures = FrameFigures {
            read_state,
            sources: figures,
            entries: entries.len() as u64,
            endpoints: 0,
            hosts: 0,
            operators: 0,
            total_endpoints: None,
            suffix_list: String::new(),
            overlap,
            repositories: repositories::count(&entries),
            second_reads: Vec::new(),
        };
        let mut frame = Self { figures, endpoints: Vec::new(), entries, rejected, second_reads: Vec::new() };
        frame.recount_with(subjects::join(kind, &frame.entries, &frame.figures.sources), SUFFIX_LIST);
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

    /// Takes these endpoints, whose operators follow `suffix_list`, in place of its own.
    pub fn recount_with(&mut self, endpoints: Vec<FramedEndpoint>, suffix_list: &str) {
        let distinct = |part: fn(&FramedEndpoint) -> Option<&String>| {
            endpoints.iter().filter_map(part).collect::<HashSet<_>>().len() as u64
        };
        let figures = &mut self.figures;
        figures.endpoints = endpoints.len() as u64;
        figures.hosts = distinct(|framed| framed.host.as_ref());
        figures.operators = distinct(|framed| framed.operator.as_ref());
        figures.total_endpoints = (figures.read_state == ReadState::Exhausted).then_some(figures.endpoints);
        figures.suffix_list = suffix_list.to_owned();
        self.endpoints = endpoints;
    }
}

fn join(entries: &[Entry]) -> Vec<FramedEndpoint> {
    let mut mentions: BTreeMap<&str, (bool, Vec<Listing>)> = BTreeMap::new();
    for entry in entries {
        for remote in &entry.remotes {
            let Some(endpoint) = &remote.endpoint else { continue };
            let (had_query, listings) = mentions.entry(endpoint).or_insert_with(|| (false, Vec::with_capacity(1)));
            *had_query |= remote.had_query;
            let source = entry.source.clone();
            let name = entry.name.clone();
            listings.push(Listing { source, name, transport: remote.transport.clone(), status: entry.status.clone() });
        }
    }
    let framed = mentions.into_iter().map(|(endpoint, (had_query, mut listings))| {
        listings.sort();
        listings.dedup();
        let host = identify(endpoint).ok().and_then(|identity| identity.host);
        let operator = host.as_deref().map(|host| operator_of(host).to_owned());
        FramedEndpoint { endpoint: endpoint.to_owned(), host, operator, had_query, listings, subject: None }
    });
    framed.collect()
}
