//! The servers of a remote census: its endpoints, and the entries that it could not ask. Each gets a band, or none.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use census_catalogue::{Service, repository::github_name};
use census_kinds::{
    AnyKind, Outcome, Tone,
    remote::{Endpoint, Remote},
};
use census_model::{
    Timestamp,
    frame::Entry,
    plan::{Cohort, Exclusion},
    row::State,
    text::one_line,
};
use census_protocol::conformance::RULES;
use census_release::verified::VerifiedRecords;
use census_trend::Trend;

use super::{frame::FrameIndex, release::cite};
use crate::{
    api::{Cite, Conformance, FailedRule, Mover, Server, Standing},
    score::{Band, Measure, Observations, RUBRIC, movers},
};

const MOVERS_EACH_WAY: usize = 20;

/// Each with its endpoint as the release has it.
type Servers = Vec<(String, Server)>;

#[derive(Debug, PartialEq)]
enum Placing {
    Measured(Band),
    /// It needs a login by its listing's word alone.
    Declared(&'static str),
    Unscored(&'static str),
}

const HAS_SECRET: Placing = Placing::Declared("its listing requires a secret header, which the census never sends");
const HAS_TEMPLATE: Placing =
    Placing::Declared("its URL has a template that only a user can fill, so it was not asked");

/// What was measured goes before what is declared. But a secret cannot matter to a server that failed before HTTP.
fn place(row: Option<&Endpoint>, declares_secret: bool) -> Placing {
    let Some(row) = row else { return if declares_secret { HAS_SECRET } else { Placing::Unscored("") } };
    let is_blocked = row.reason.is_some_and(|reason| RUBRIC.unscored_reasons.contains(&reason))
        || row.http_status.is_some_and(|status| RUBRIC.unscored_statuses.contains(&status));
    match row.state {
        State::Responded => Placing::Measured(Band::Alive),
        State::AuthRequired => Placing::Measured(Band::NeedsLogin),
        _ if declares_secret && row.http_status.is_some() => HAS_SECRET,
        state if is_blocked || RUBRIC.unscored_states.contains(&state) => {
            Placing::Unscored("that does not show it to be dead")
        }
        _ if row.had_query => Placing::Unscored("it was asked without the query that its listing has, and may need"),
        _ => Placing::Measured(Band::Dead),
    }
}

struct Scorer<'a> {
    framed: &'a FrameIndex,
    cite: Cite,
    at: Timestamp,
    servers: Servers,
    /// Those that stand in a registry and have stars, by index, with their stars and their score.
    famous: Vec<(usize, (i64, i64))>,
}

impl Scorer<'_> {
    fn server(&self, endpoint: &str, listers: &[&Entry]) -> Server {
        let entry = listers.first();
        let mut server =
            Server::new(AnyKind::of(&Remote), endpoint, entry.map(|entry| entry.name.as_str()), &self.cite);
        server.description = entry.and_then(|entry| self.framed.description(entry)).map(|text| one_line(text, 500));
        server.note("Listed", listers.iter().map(|entry| format!("as {} in {}", entry.name, entry.source)));
        server.add_aliases(listers);
        server
    }

    fn add(
        &mut self,
        endpoint: &str,
        mut server: Server,
        entry: Option<&Entry>,
        placing: &Placing,
        mut observed: Observations,
    ) {
        observed.extend(entry.into_iter().flat_map(|entry| self.framed.observations(entry, self.at)));
        server.note("Repository", entry.and_then(|entry| entry.repository.as_ref()));
        let (band, placed_by, remark) = match *placing {
            Placing::Measured(band) => (Some(band), band.meaning(), ""),
            Placing::Declared(why) => (Some(Band::NeedsLogin), why, why),
            Placing::Unscored(why) => (None, "", why),
        };
        server.why =
            [server.why.as_str(), remark].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ");
        if let Some(band) = band {
            let tone = [Tone::Good, Tone::Gated, Tone::Idle, Tone::Bad][band as usize];
            server.summary.standing = match placing {
                Placing::Declared(_) => Standing {
                    label: "Needs login, as declared".to_owned(),
                    ..Standing::new(tone, "needs_login_as_declared")
                },
                _ => Standing::new(tone, band.as_str()),
            };
            server.points = RUBRIC.points(band, placed_by, &observed);
            server.summary.score = Some(server.points.iter().map(|point| point.points).sum());
        }
        let stars = observed.get(&Measure::Stars).filter(|_| entry.is_some_and(|it| self.framed.is_in_registry(it)));
        self.famous
            .extend(stars.map(|stars| *stars as i64).zip(server.summary.score).map(|it| (self.servers.len(), it)));
        self.servers.push((endpoint.to_owned(), server));
    }

    fn add_endpoint(&mut self, endpoint: &str, outcome: Option<&Outcome>) {
        let listers = self.framed.entries_of(endpoint);
        let entry = listers.first().copied();
        let mut observed = Observations::new();
        let mut server = self.server(endpoint, &listers);
        outcome.into_iter().for_each(|outcome| server.explain(outcome));
        let row = outcome.and_then(Outcome::fields::<Remote>);
        if let Some(row) = row {
            let whole = |count: Option<u32>| count.filter(|_| row.tools_complete);
            (server.summary.n_tools, server.summary.tool_tokens) = (whole(row.n_tools), whole(row.tool_tokens));
            let counts = [
                (Measure::Tools, whole(row.n_tools)),
                (Measure::Tokens, whole(row.tool_tokens)),
                (Measure::HandshakeMs, row.handshake_ms),
            ];
            observed.extend(counts.into_iter().filter_map(|(measure, count)| Some((measure, count?.into()))));
            describe(row, &mut server);
        }
        let remotes = listers.iter().filter(|entry| !entry.is_deleted()).flat_map(|entry| &entry.remotes);
        let remotes = remotes.filter(|it| it.endpoint.as_deref() == Some(endpoint));
        let declares_secret =
            remotes.flat_map(|it| &it.headers).any(|it| it.required == Some(true) && it.secret == Some(true));
        let placing =
            if outcome.is_some() { place(row, declares_secret && !server.has_opted_out) } else { HAS_TEMPLATE };
        self.add(endpoint, server, entry, &placing, observed);
    }

    fn add_undrawn(&mut self, endpoint: &str, why: String) {
        let listers = self.framed.entries_of(endpoint);
        let server = Server { why, ..self.server(endpoint, &listers) };
        self.add(endpoint, server, listers.first().copied(), &Placing::Unscored(""), Observations::new());
    }

    /// Entries with no usable URL that have a package or stand in a registry, and repositories that only GitHub lists.
    fn add_unexecuted(&mut self) {
        let entries = self.framed.entries.values().filter(|entry| !entry.is_deleted());
        let (topical, listed): (Vec<_>, Vec<_>) = entries.partition(|entry| entry.source == Service::Github.name());
        let repository = |entry: &Entry| github_name(entry.repository.as_ref()?);
        let known: HashSet<_> = listed.iter().filter_map(|entry| repository(entry)).collect();
        let topical = topical.into_iter().filter(|entry| repository(entry).is_none_or(|name| !known.contains(&name)));
        let listed = listed.into_iter().filter(|entry| entry.remotes.iter().all(|remote| remote.endpoint.is_none()));
        let listed = listed.filter(|entry| !entry.packages.is_empty() || self.framed.is_in_registry(entry));
        let mut unexecuted: Vec<_> = listed.chain(topical).collect();
        unexecuted.sort_by_key(|entry| (&entry.name, &entry.source));
        for entry in unexecuted {
            let id = format!("{}: {}", entry.source, entry.name);
            let mut server = Server { why: Band::NotExecuted.meaning().to_owned(), ..self.server(&id, &[entry]) };
            let packages = entry.packages.iter().map(|it| {
                [&it.registry_type, &it.identifier, &it.version].map(|it| it.clone().unwrap_or_default()).join(" ")
            });
            server.note("Packages", packages);
            self.add(&id, server, Some(entry), &Placing::Measured(Band::NotExecuted), Observations::new());
        }
    }

    fn movers(&self) -> Vec<Mover> {
        let gaps = movers::gaps(&self.famous.iter().map(|(_, it)| *it).collect::<Vec<_>>());
        let mut all: Vec<_> = self.famous.iter().map(|(index, _)| &self.servers[*index].1.summary).zip(gaps).collect();
        all.sort_by_key(|(_, gap)| Reverse(gap.abs()));
        let rising = all.iter().filter(|(server, gap)| *gap >= RUBRIC.mover_gap && server.standing.tone != Tone::Bad);
        let falling = all.iter().filter(|(_, gap)| *gap <= -RUBRIC.mover_gap);
        rising
            .take(MOVERS_EACH_WAY)
            .chain(falling.take(MOVERS_EACH_WAY))
            .map(|(it, gap)| Mover { server: (*it).clone(), gap: *gap })
            .collect()
    }
}

fn describe(row: &Endpoint, server: &mut Server) {
    server.note("Asked", [row.started.to_the_second()]);
    server.note("HTTP status", row.http_status.map(|status| status.to_string()));
    server.note("Protocol version", &row.protocol_version);
    server.note("Transport", row.transport.map(|transport| transport.meaning()));
    server.note("Tool list", row.tools_list_status.map(|status| status.meaning()));
    server.note("Quirks", row.quirks.iter().map(|quirk| quirk.meaning()));
    let count = |rules: &Option<Vec<_>>| rules.as_ref().map_or(0, Vec::len);
    let failed =
        RULES.iter().copied().flatten().filter(|rule| row.rules_failed.iter().flatten().any(|id| id == rule.id));
    let failed: Vec<_> =
        failed.map(|it| FailedRule { id: it.id, level: it.level.as_str(), about: it.about, fix: it.fix }).collect();
    let passed = count(&row.rules_passed);
    let not_checked = count(&row.rules_not_checked);
    server.conformance = (passed + failed.len() > 0).then_some(Conformance { passed, not_checked, failed });
}

pub(super) fn servers(
    chain: &VerifiedRecords,
    framed: &FrameIndex,
    outcomes: &[Outcome],
    trend: &Trend,
) -> (Servers, Vec<Mover>) {
    let at = chain.newest().record.measured.probe.window.map_or(Timestamp::EPOCH, |window| window.started);
    let mut scorer = Scorer { framed, cite: cite(chain), at, servers: Vec::new(), famous: Vec::new() };
    for outcome in outcomes.iter().filter(|outcome| Cohort::is_current(outcome.cohort())) {
        scorer.add_endpoint(outcome.endpoint(), Some(outcome));
    }
    let templated = framed.excluded.iter().filter(|row| row.reason == Exclusion::UrlTemplate);
    templated.for_each(|row| scorer.add_endpoint(&row.endpoint, None));
    framed
        .undrawn(outcomes)
        .into_iter()
        .for_each(|super::frame::Undrawn { endpoint, why }| scorer.add_undrawn(endpoint, why));
    scorer.add_unexecuted();
    let movers = scorer.movers();
    let mut by_endpoint: HashMap<_, _> =
        scorer.servers.iter_mut().map(|(endpoint, server)| (&*endpoint, server)).collect();
    for (period, changed) in
        trend.periods.iter().rev().flat_map(|period| period.changed.iter().map(move |it| (period, it)))
    {
        by_endpoint
            .get_mut(&changed.endpoint)
            .into_iter()
            .for_each(|it| it.add_drift(&period.to, changed.changes.as_deref()));
    }
    (scorer.servers, movers)
}
