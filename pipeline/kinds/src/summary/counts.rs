//! The counts of one cohort.

use std::collections::{BTreeMap, HashMap};

use census_model::{
    Digest, ReadState, Term,
    columns::Cell,
    figures::{
        Anomaly, AnomalyRule, ByWord, Conditions, Measurements, Negotiation, ProbeFigures, ProtocolFigures,
        RuleFigures, ToolFigures, Window,
    },
    row::{Era, ListStatus, Quirk, Reason, Skip, Transport},
};

use super::{anomalies::heaviest, spread::Samples};
use crate::{AnyRow, Outcome, Rules, Served};

/// Every row adds to the private counts. A kind adds to the others, in [`Kind::count`](crate::Kind::count).
#[derive(Default)]
pub struct Counts {
    window: Option<Window>,
    states: BTreeMap<Term, u64>,
    reasons: BTreeMap<Term, u64>,
    skips: BTreeMap<Skip, u64>,
    findings: BTreeMap<String, BTreeMap<String, u64>>,
    has_incomplete_row: bool,

    pub(crate) failed_without_query: u64,
    pub(crate) list_statuses: BTreeMap<ListStatus, u64>,
    pub(crate) eras: BTreeMap<Era, u64>,
    pub(crate) transports: BTreeMap<Transport, u64>,
    pub(crate) quirks: BTreeMap<Quirk, u64>,
    /// By the versions that were offered, and the one that was agreed.
    pub(crate) versions: BTreeMap<(Vec<String>, Option<String>), u64>,
    /// Whole tool lists, by the hash of their names.
    pub(crate) name_sets: HashMap<Digest, u64>,
    pub(crate) operators: HashMap<String, u64>,
    pub(crate) tools: Samples,
    pub(crate) tokens: Samples,
    pub(crate) conformance: Option<BTreeMap<String, RuleFigures>>,
}

/// Counts each key once.
pub(crate) fn count<K: Ord>(counts: &mut BTreeMap<K, u64>, keys: impl IntoIterator<Item = K>) {
    for key in keys {
        *counts.entry(key).or_default() += 1;
    }
}

impl Counts {
    pub(super) fn add(&mut self, outcome: &Outcome, counted_columns: &[(&str, usize)]) {
        match outcome {
            Outcome::NotAttempted(row) => count(&mut self.skips, [row.reason]),
            Outcome::Measured(row) => {
                self.add_status(row);
                self.add_findings(row, counted_columns);
                row.count(self);
            }
        }
    }

    fn add_status(&mut self, row: &AnyRow) {
        let status = row.status();
        let window = self.window.get_or_insert(status.window);
        window.started = window.started.min(status.window.started);
        window.finished = window.finished.max(status.window.finished);
        count(&mut self.states, [status.state]);
        count(&mut self.reasons, status.reason);
        self.has_incomplete_row |= !status.is_complete;
    }

    fn add_findings(&mut self, row: &AnyRow, counted_columns: &[(&str, usize)]) {
        if counted_columns.is_empty() {
            return;
        }
        let cells = row.cells();
        for (name, position) in counted_columns {
            let cell = &cells[*position];
            if *cell != Cell::Absent {
                count(self.findings.entry(name.to_string()).or_default(), cell.texts());
            }
        }
    }

    /// For a kind whose host need not be the server's own, so that its tools are counted per endpoint alone.
    pub(crate) fn add_served(&mut self, served: &Served) {
        let Some(list_status) = served.tools_list_status else { return };
        count(&mut self.list_statuses, [list_status]);
        count(&mut self.eras, served.era);
        if served.tools_complete
            && let Some(names) = served.tool_names_sha256
        {
            *self.name_sets.entry(names).or_default() += 1;
            self.tools.add_for_endpoint(served.n_tools);
            self.tokens.add_for_endpoint(served.tool_tokens);
        }
    }

    pub(super) fn finish(mut self, rules: Rules, conditions: Conditions) -> Measurements {
        let attempted: u64 = self.states.values().sum();
        let skipped: u64 = self.skips.values().sum();
        let read_state = match (attempted, skipped) {
            (0, _) => ReadState::Failed,
            (_, 0) if !self.has_incomplete_row => ReadState::Exhausted,
            _ => ReadState::Partial,
        };
        let anomalies = self.anomalies(attempted);
        for state in rules.states() {
            self.states.entry(state).or_default();
        }
        let negotiation = |((offered, negotiated), endpoints)| Negotiation { offered, negotiated, endpoints };
        Measurements {
            probe: ProbeFigures {
                read_state,
                window: self.window,
                planned: attempted + skipped,
                attempted,
                states: by_word(self.states),
                reasons: by_word(self.reasons),
                not_attempted: self.skips,
                failed_without_query: self.failed_without_query,
                conditions,
            },
            tools: ToolFigures {
                list_statuses: self.list_statuses,
                complete_lists: self.name_sets.values().sum(),
                distinct_name_sets: self.name_sets.len() as u64,
                tools: self.tools.spread(),
                tokens: self.tokens.spread(),
                tokenizer: rules.method.tokenizer.name().to_owned(),
            },
            protocol: ProtocolFigures {
                eras: self.eras,
                transports: self.transports,
                versions: self.versions.into_iter().map(negotiation).collect(),
                quirks: self.quirks,
            },
            anomalies,
            conformance: self.conformance,
            findings: self.findings,
            control: None,
        }
    }

    fn anomalies(&self, attempted: u64) -> Vec<Anomaly> {
        let mut anomalies = heaviest(AnomalyRule::IdenticalToolSets, &self.name_sets, 1);
        anomalies.extend(heaviest(AnomalyRule::OperatorWeight, &self.operators, 5));
        if let Some((_, &endpoints)) = self.reasons.iter().find(|(reason, _)| reason.is(Reason::Dns)) {
            anomalies.push(Anomaly { rule: AnomalyRule::UnresolvedNames, subject: None, endpoints, of: attempted });
        }
        anomalies
    }
}

fn by_word(counts: BTreeMap<Term, u64>) -> ByWord<u64> {
    counts.into_iter().map(|(term, count)| (term.word.to_owned(), count)).collect()
}
