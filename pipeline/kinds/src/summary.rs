//! Adds rows up to the figures of a record.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    hash::Hash,
};

use census_model::{
    Digest, Kind, ReadState,
    figures::{
        Anomaly, AnomalyRule, Conditions, Measurements, Negotiation, Percentiles, ProbeFigures, ProtocolFigures,
        RuleFigures, Spread, ToolFigures, Window,
    },
    plan::Cohort,
    row::{Era, ListStatus, Outcome, Quirk, Reason, Row, RuleId, Skip, State, Transport},
    sibling::{SiblingRow, counted_fields},
};

use super::Invocations;

const ANOMALY_LEAST_ENDPOINTS: u64 = 10;
const ANOMALIES_PER_RULE: usize = 10;

/// Running counts. Rows must come in rank order, since the best-ranked endpoint represents its host.
#[derive(Default)]
pub struct Tally {
    kind: Kind,
    current: Counts,
    control: Option<Counts>,
}

impl Tally {
    pub fn of(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    pub fn add(&mut self, outcome: &Outcome) {
        if Cohort::is_current(outcome.cohort()) {
            self.current.add(outcome);
        }
        if Cohort::is_control(outcome.cohort()) {
            self.control.get_or_insert_default().add(outcome);
        }
    }

    pub fn finish(self, conditions: Conditions) -> Measurements {
        let control = self.control.map(|control| control.finish(self.kind, conditions.clone()).into());
        Measurements { control, ..self.current.finish(self.kind, conditions) }
    }
}

/// The counts of one cohort.
#[derive(Default)]
struct Counts {
    window: Option<Window>,
    states: BTreeMap<State, u64>,
    reasons: BTreeMap<Reason, u64>,
    skips: BTreeMap<Skip, u64>,
    failed_without_query: u64,
    list_statuses: BTreeMap<ListStatus, u64>,
    eras: BTreeMap<Era, u64>,
    transports: BTreeMap<Transport, u64>,
    quirks: BTreeMap<Quirk, u64>,
    versions: BTreeMap<(Vec<String>, Option<String>), u64>,
    name_sets: HashMap<Digest, u64>,
    operators: HashMap<String, u64>,
    tools: Samples,
    tokens: Samples,
    conformance: Option<BTreeMap<String, RuleFigures>>,
    findings: BTreeMap<String, BTreeMap<String, u64>>,
    has_incomplete_row: bool,
}

impl Counts {
    fn add(&mut self, outcome: &Outcome) {
        match outcome {
            Outcome::Measured(row) => self.add_row(row),
            Outcome::Sibling(row) => self.add_sibling(row),
            Outcome::NotAttempted(row) => count(&mut self.skips, [row.reason]),
        }
    }

    fn add_rules(&mut self, rules: Option<&[RuleId]>, count: fn(&mut RuleFigures) -> &mut u64) {
        let Some(rules) = rules else { return };
        let figures = self.conformance.get_or_insert_default();
        rules.iter().for_each(|rule| *count(figures.entry(rule.to_string()).or_default()) += 1);
    }

    fn add_verdict(&mut self, state: State, reason: Option<Reason>, own: Window) {
        let window = self.window.get_or_insert(own);
        *window = Window { started: window.started.min(own.started), finished: window.finished.max(own.finished) };
        count(&mut self.states, [state]);
        count(&mut self.reasons, reason);
    }

    /// A sibling's host need not be the server's own, so its tools are counted per endpoint alone.
    fn add_sibling(&mut self, row: &SiblingRow) {
        self.add_verdict(row.state, row.reason, Window { started: row.started, finished: row.finished });
        self.has_incomplete_row |= !row.complete;
        let fields = serde_json::to_value(row).unwrap_or_default();
        for name in counted_fields(row.detail.kind()) {
            let values = fields[name].as_array().map_or(std::slice::from_ref(&fields[name]), Vec::as_slice);
            let words = values.iter().filter(|value| !value.is_null());
            let words = words.map(|value| value.as_str().map_or_else(|| value.to_string(), String::from));
            count(self.findings.entry(name.to_owned()).or_default(), words);
        }
        let Some(served) = row.detail.served() else { return };
        count(&mut self.list_statuses, served.tools_list_status);
        count(&mut self.eras, served.era.filter(|_| served.tools_list_status.is_some()));
        if let Some(names) = served.tool_names_sha256.filter(|_| served.tools_complete) {
            *self.name_sets.entry(names).or_default() += 1;
            self.tools.per_endpoint.extend(served.n_tools);
            self.tokens.per_endpoint.extend(served.tool_tokens);
        }
    }

    fn add_row(&mut self, row: &Row) {
        self.add_rules(row.rules_passed.as_deref(), |figures| &mut figures.passed);
        self.add_rules(row.rules_failed.as_deref(), |figures| &mut figures.failed);
        self.add_rules(row.rules_not_checked.as_deref(), |figures| &mut figures.not_checked);
        self.add_verdict(row.state, row.reason, Window { started: row.started, finished: row.finished });
        *self.operators.entry(row.operator.clone()).or_default() += 1;
        if row.state != State::Responded {
            self.failed_without_query += u64::from(row.had_query);
            return;
        }
        count(&mut self.list_statuses, row.tools_list_status);
        count(&mut self.eras, row.era);
        count(&mut self.transports, row.transport);
        count(&mut self.quirks, row.quirks.iter().copied());
        count(&mut self.versions, [(row.protocol_versions_offered.clone(), row.protocol_version.clone())]);
        if let Some(names) = row.tool_names_sha256.filter(|_| row.tools_complete) {
            *self.name_sets.entry(names).or_default() += 1;
            self.tools.add(row, row.n_tools);
            self.tokens.add(row, row.tool_tokens);
        }
    }

    fn finish(mut self, kind: Kind, conditions: Conditions) -> Measurements {
        let (attempted, skipped): (u64, u64) = (self.states.values().sum(), self.skips.values().sum());
        let complete_lists = self.name_sets.values().sum();
        let unresolved = self.reasons.get(&Reason::Dns).map(|&endpoints| Anomaly {
            rule: AnomalyRule::UnresolvedNames,
            subject: None,
            endpoints,
            of: attempted,
        });
        let anomalies = heaviest(AnomalyRule::IdenticalToolSets, &self.name_sets, 1)
            .chain(heaviest(AnomalyRule::OperatorWeight, &self.operators, 5))
            .chain(unresolved)
            .collect();
        for state in State::of(kind) {
            self.states.entry(state).or_default();
        }
        let versions = self.versions.into_iter();
        Measurements {
            probe: ProbeFigures {
                read_state: match (attempted, skipped) {
                    (0, _) => ReadState::Failed,
                    (_, 0) if !self.has_incomplete_row => ReadState::Exhausted,
                    _ => ReadState::Partial,
                },
                window: self.window,
                planned: attempted + skipped,
                attempted,
                states: self.states,
                reasons: self.reasons,
                not_attempted: self.skips,
                failed_without_query: self.failed_without_query,
                conditions,
            },
            tools: ToolFigures {
                list_statuses: self.list_statuses,
                complete_lists,
                distinct_name_sets: self.name_sets.len() as u64,
                tools: self.tools.spread(),
                tokens: self.tokens.spread(),
                tokenizer: census_toolset::TOKENIZER.to_owned(),
            },
            protocol: ProtocolFigures {
                eras: self.eras,
                transports: self.transports,
                versions: versions
                    .map(|((offered, negotiated), endpoints)| Negotiation { offered, negotiated, endpoints })
                    .collect(),
                quirks: self.quirks,
            },
            anomalies,
            conformance: self.conformance,
            findings: self.findings,
            control: None,
        }
    }
}

impl Invocations {
    /// The settings that were in force, as a record states them.
    pub fn conditions(&self) -> Conditions {
        fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
            items.collect::<BTreeSet<_>>().into_iter().collect()
        }
        let all = self.all();
        Conditions {
            invocations: all.len() as u64,
            limits: distinct(all.iter().map(|invocation| invocation.limits)),
            fixed_limits: self.method.limits.stated(),
            user_agents: distinct(all.iter().map(|invocation| invocation.user_agent.clone())),
            allowed_networks: distinct(
                all.iter().flat_map(|invocation| &invocation.allowed_networks).map(ToString::to_string),
            ),
            extra_roots: distinct(all.iter().flat_map(|invocation| invocation.extra_roots.clone())),
            redone: distinct(all.iter().flat_map(|invocation| invocation.redo.clone())),
            sandboxes: distinct(all.iter().filter_map(|invocation| invocation.sandbox.as_deref().cloned())),
            services: distinct(all.iter().flat_map(|it| &it.services).map(|(name, url)| format!("{name}={url}"))),
        }
    }
}

fn count<K: Ord>(counts: &mut BTreeMap<K, u64>, keys: impl IntoIterator<Item = K>) {
    keys.into_iter().for_each(|key| *counts.entry(key).or_default() += 1);
}

/// The subjects that hold at least `percent` of all the endpoints in `weights`, heaviest first.
fn heaviest<K: Ord + Hash + ToString>(
    rule: AnomalyRule,
    weights: &HashMap<K, u64>,
    percent: u64,
) -> impl Iterator<Item = Anomaly> {
    let of: u64 = weights.values().sum();
    let mut heavy: Vec<_> =
        weights.iter().filter(|(_, n)| **n >= ANOMALY_LEAST_ENDPOINTS && **n * 100 >= of * percent).collect();
    heavy.sort_by_key(|(subject, endpoints)| (Reverse(**endpoints), *subject));
    let found = heavy.into_iter().take(ANOMALIES_PER_RULE);
    found.map(move |(subject, &endpoints)| Anomaly { rule, subject: Some(subject.to_string()), endpoints, of })
}

#[derive(Default)]
struct Samples {
    per_endpoint: Vec<u32>,
    per_host: Vec<u32>,
    per_operator: Vec<u32>,
    hosts: HashSet<String>,
    operators: HashSet<String>,
}

impl Samples {
    fn add(&mut self, row: &Row, value: Option<u32>) {
        let Some(value) = value else { return };
        self.per_endpoint.push(value);
        self.per_host.extend(self.hosts.insert(row.host.clone()).then_some(value));
        self.per_operator.extend(self.operators.insert(row.operator.clone()).then_some(value));
    }

    fn spread(self) -> Spread {
        let [per_endpoint, per_host, per_operator] =
            [self.per_endpoint, self.per_host, self.per_operator].map(percentiles);
        Spread { per_endpoint, per_host, per_operator }
    }
}

fn percentiles(mut values: Vec<u32>) -> Option<Percentiles> {
    values.sort_unstable();
    let min = (*values.first()?).into();
    let at = |percent: usize| values[(values.len() * percent).div_ceil(100) - 1].into();
    Some(Percentiles {
        n: values.len() as u64,
        min,
        p25: at(25),
        median: at(50),
        p75: at(75),
        p90: at(90),
        max: at(100),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        let found = percentiles(vec![50, 15, 40, 20, 35]).unwrap();
        assert_eq!(found, Percentiles { n: 5, min: 15, p25: 20, median: 35, p75: 40, p90: 50, max: 50 });
        assert_eq!(percentiles(vec![1, 2]).unwrap().median, 1);
        assert_eq!(percentiles(Vec::new()), None);
    }

    #[test]
    fn an_anomaly_needs_both_a_count_and_a_share() {
        let weights = HashMap::from([("large", 200), ("under 5%", 11), ("few", 9), ("at 5%", 12), ("rest", 8)]);
        let found: Vec<_> =
            heaviest(AnomalyRule::OperatorWeight, &weights, 5).map(|a| (a.subject.unwrap(), a.of)).collect();
        assert_eq!(found, [("large".to_owned(), 240), ("at 5%".to_owned(), 240)]);
    }
}
