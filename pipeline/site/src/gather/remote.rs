//! The servers of a remote census, each with its score: the endpoints that it planned, and what it could not ask.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use census_catalogue::{Catalogue, providers::Contents, repository::github_name};
use census_kinds::{
    AnyKind, Outcome, Tone,
    remote::{Endpoint, Remote},
};
use census_model::{
    Method, Timestamp,
    frame::{Entry, Package},
    plan::{Cohort, Exclusion},
};
use census_protocol::conformance::rules;
use census_release::verified::VerifiedRelease;
use census_trend::Trend;

use super::{
    failures::EarlierFailures,
    frame::{FrameIndex, Undrawn},
    opted_out::OptedOut,
    placing::Placing,
    release::cite,
    server::DescribedServer,
};
use crate::{
    api::{Cite, Conformance, FailedRule, Mover, Server},
    score::{
        Band, Measure, Observations, RUBRIC,
        movers::{self, Ranked},
    },
};

const MOVERS_EACH_WAY: usize = 20;

pub(super) fn servers(
    release: &VerifiedRelease,
    frame: &FrameIndex,
    outcomes: &[Outcome],
    trend: &Trend,
    failures: &EarlierFailures,
    opted_out: &OptedOut,
) -> (Vec<DescribedServer>, Vec<Mover>) {
    let records = release.records();
    let method = release.signed_under();
    let census_time = records.window().map_or(Timestamp::EPOCH, |window| window.started);
    let mut scorer = Scorer {
        frame,
        failures,
        opted_out,
        cite: cite(records),
        method,
        census_time,
        servers: Vec::new(),
        starred: Vec::new(),
    };
    for outcome in outcomes {
        if Cohort::is_current(outcome.cohort()) {
            scorer.add_planned(outcome);
        }
    }
    for excluded in &frame.excluded {
        if excluded.reason == Exclusion::UrlTemplate {
            scorer.add_templated(&excluded.endpoint);
        }
    }
    for undrawn in frame.undrawn(outcomes) {
        scorer.add_undrawn(undrawn);
    }
    for entry in unexecuted_entries(frame) {
        scorer.add_unexecuted(entry);
    }
    let movers = scorer.movers();
    add_drift(&mut scorer.servers, trend);
    (scorer.servers, movers)
}

struct Scorer<'a> {
    frame: &'a FrameIndex,
    failures: &'a EarlierFailures,
    opted_out: &'a OptedOut,
    cite: Cite,
    /// That of the rows. Another may lack a rule that they name, or word it otherwise.
    method: &'static Method,
    census_time: Timestamp,
    servers: Vec<DescribedServer>,
    /// The candidates for movers: servers of a registry that have both stars and a score.
    starred: Vec<Starred>,
}

struct Starred {
    /// Into `Scorer::servers`.
    index: usize,
    ranked: Ranked,
}

/// A server that has yet to be scored.
struct Draft<'a> {
    endpoint: String,
    server: Server,
    /// Those that list it. Only the first earns points.
    entries: Vec<&'a Entry>,
    observed: Observations,
}

impl<'a> Scorer<'a> {
    fn draft(&self, endpoint: &str, entries: Vec<&'a Entry>) -> Draft<'a> {
        let mut server = Server::new(AnyKind::of(&Remote), endpoint, &entries, &self.cite);
        server.set_description(entries.first().and_then(|entry| self.frame.description(entry)));
        server.add_fact("Listed", entries.iter().map(|entry| format!("as {} in {}", entry.name, entry.source)));
        server.set_aliases(&entries);
        Draft { endpoint: endpoint.to_owned(), server, entries, observed: Observations::new() }
    }

    fn draft_of_endpoint(&self, endpoint: &str) -> Draft<'a> {
        self.draft(endpoint, self.frame.entries_of(endpoint))
    }

    fn add_planned(&mut self, outcome: &Outcome) {
        let mut draft = self.draft_of_endpoint(outcome.endpoint());
        draft.server.set_outcome(outcome);
        let row = outcome.fields::<Remote>();
        if let Some(row) = row {
            describe_row(row, self.method, &mut draft.server);
            draft.observed = observations(row);
        }
        let requires_secret = requires_secret(&draft.entries, outcome.endpoint());
        let mut placing = Placing::of(row, requires_secret);
        if placing.can_be_dead() && self.failures.is_one_from_dead(outcome.endpoint(), requires_secret) {
            placing = Placing::Measured(Band::Dead);
        }
        self.score(draft, &placing);
    }

    fn add_templated(&mut self, endpoint: &str) {
        let draft = self.draft_of_endpoint(endpoint);
        self.score(draft, &Placing::HAS_TEMPLATE);
    }

    fn add_undrawn(&mut self, undrawn: Undrawn<'_>) {
        let mut draft = self.draft_of_endpoint(undrawn.endpoint);
        draft.server.why = undrawn.why;
        self.score(draft, &Placing::Unscored(None));
    }

    fn add_unexecuted(&mut self, entry: &'a Entry) {
        let mut draft = self.draft(&format!("{}: {}", entry.source, entry.name), vec![entry]);
        draft.server.why = Band::NotExecuted.meaning().to_owned();
        draft.server.add_fact("Packages", entry.packages.iter().map(package_in_words));
        self.score(draft, &Placing::Measured(Band::NotExecuted));
    }

    fn score(&mut self, draft: Draft<'_>, placing: &Placing) {
        let Draft { endpoint, mut server, entries, mut observed } = draft;
        if let Some(entry) = entries.first() {
            observed.extend(self.frame.observations(entry, self.census_time));
            server.add_fact("Repository", &entry.repository);
        }
        if let Some(remark) = placing.remark() {
            server.add_remark(remark);
        }
        server.summary.standing = placing.standing();
        if let Some((band, placed_by)) = placing.band() {
            server.points = RUBRIC.points(band, placed_by, &observed);
            let score = server.points.iter().map(|point| point.points).sum();
            server.summary.score = Some(score);
            if let Some(&stars) = observed.get(&Measure::Stars)
                && entries.first().is_some_and(|entry| self.frame.is_in_registry(entry))
                && !self.opted_out.covers_server(&endpoint, self.frame)
            {
                self.starred.push(Starred { index: self.servers.len(), ranked: Ranked { stars: stars as i64, score } });
            }
        }
        server.facts.shrink_to_fit();
        self.servers.push(DescribedServer { endpoint, server });
    }

    /// The rising and then the falling, each with the widest gap first.
    fn movers(&self) -> Vec<Mover> {
        let ranked: Vec<_> = self.starred.iter().map(|starred| starred.ranked).collect();
        let mut by_gap: Vec<_> = self.starred.iter().zip(movers::gaps(&ranked)).collect();
        by_gap.sort_by_key(|(_, gap)| Reverse(gap.abs()));
        let mut rising = Vec::new();
        let mut falling = Vec::new();
        for (starred, gap) in by_gap {
            let summary = &self.servers[starred.index].server.summary;
            let has_failed = summary.standing.tone == Tone::Bad;
            if gap >= RUBRIC.mover_gap && !has_failed && rising.len() < MOVERS_EACH_WAY {
                rising.push(Mover { server: summary.clone(), gap });
            } else if gap <= -RUBRIC.mover_gap && falling.len() < MOVERS_EACH_WAY {
                falling.push(Mover { server: summary.clone(), gap });
            }
        }
        rising.extend(falling);
        rising
    }
}

/// Entries with no usable URL that have a package or are in a registry, and repositories that only GitHub lists.
fn unexecuted_entries(frame: &FrameIndex) -> Vec<&Entry> {
    let entries = frame.entries.values().filter(|entry| !entry.is_deleted());
    let (from_github, from_catalogues): (Vec<_>, Vec<_>) = entries
        .partition(|entry| Catalogue::named(&entry.source).map(Catalogue::contents) == Some(Contents::Repositories));
    let repository_of = |entry: &Entry| github_name(entry.repository.as_ref()?);
    let catalogued: HashSet<_> = from_catalogues.iter().filter_map(|entry| repository_of(entry)).collect();

    let mut unexecuted = Vec::new();
    for entry in from_catalogues {
        let has_url = entry.remotes.iter().any(|remote| remote.endpoint.is_some());
        if !has_url && (!entry.packages.is_empty() || frame.is_in_registry(entry)) {
            unexecuted.push(entry);
        }
    }
    for entry in from_github {
        if repository_of(entry).is_none_or(|name| !catalogued.contains(&name)) {
            unexecuted.push(entry);
        }
    }
    unexecuted.sort_by_key(|entry| (&entry.name, &entry.source));
    unexecuted
}

fn package_in_words(package: &Package) -> String {
    let parts = [&package.registry_type, &package.identifier, &package.version];
    parts.map(|part| part.as_deref().unwrap_or_default()).join(" ")
}

/// Whether a listing that is not deleted asks for a secret header at this endpoint.
fn requires_secret(entries: &[&Entry], endpoint: &str) -> bool {
    let remotes = entries.iter().filter(|entry| !entry.is_deleted()).flat_map(|entry| &entry.remotes);
    let here = remotes.filter(|remote| remote.endpoint.as_deref() == Some(endpoint));
    here.flat_map(|remote| &remote.headers).any(|header| header.required == Some(true) && header.secret == Some(true))
}

fn observations(row: &Endpoint) -> Observations {
    let mut counts = vec![(Measure::HandshakeMs, row.handshake_ms)];
    if row.tools_complete {
        counts.push((Measure::Tools, row.n_tools));
        counts.push((Measure::Tokens, row.tool_tokens));
    }
    counts.into_iter().filter_map(|(measure, count)| Some((measure, count?.into()))).collect()
}

fn describe_row(row: &Endpoint, method: &'static Method, server: &mut Server) {
    if row.tools_complete {
        server.summary.n_tools = row.n_tools;
        server.summary.tool_tokens = row.tool_tokens;
    }
    server.set_list_status(row.tools_complete, row.tools_list_status);
    server.add_fact("Asked", [row.started.to_the_second()]);
    server.add_fact("HTTP status", row.http_status.map(|status| status.to_string()));
    server.add_fact("Protocol version", &row.protocol_version);
    server.add_fact("Transport", row.transport.map(|transport| transport.meaning()));
    server.add_fact("Tool list", row.tools_list_status.map(|status| status.meaning()));
    server.add_fact("Quirks", row.quirks.iter().map(|quirk| quirk.meaning()));
    server.conformance = conformance(row, method);
}

/// `None` if no rule was passed or failed.
fn conformance(row: &Endpoint, method: &'static Method) -> Option<Conformance> {
    let failed_ids = row.rules_failed.as_deref().unwrap_or_default();
    let mut failed = Vec::new();
    for rule in rules(method) {
        if failed_ids.iter().any(|id| id == rule.id) {
            failed.push(FailedRule { id: rule.id, level: rule.level.as_str(), about: rule.about, fix: rule.fix });
        }
    }
    let passed = row.rules_passed.as_ref().map_or(0, Vec::len);
    let not_checked = row.rules_not_checked.as_ref().map_or(0, Vec::len);
    if passed == 0 && failed.is_empty() { None } else { Some(Conformance { passed, not_checked, failed }) }
}

/// Gives each server the changes to its tools, newest first.
fn add_drift(servers: &mut [DescribedServer], trend: &Trend) {
    let mut by_endpoint: HashMap<_, _> =
        servers.iter_mut().map(|described| (&described.endpoint, &mut described.server)).collect();
    for period in trend.periods.iter().rev() {
        for changed in &period.changed {
            let Some(server) = by_endpoint.get_mut(&changed.endpoint) else { continue };
            match &changed.changes {
                Some(changes) => server.add_drift(&period.to, changes),
                None => server.add_unexplained_drift(&period.to),
            }
        }
    }
}
