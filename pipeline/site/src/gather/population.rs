//! One kind's servers, as its newest release has them, with what the releases before say of each.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use census_kinds::{AnyKind, Outcome, Ranking};
use census_model::files;
use census_release::verified::{ChangedLists, Keep, Progress, Series, Trust, VerifiedRelease};
use census_trend::{
    Trend, TrendBuilder,
    life::{Lives, LivesBuilder},
};

use super::{figures, frame::FrameIndex, lives, release::cite, remote, rows, server::DescribedServer};
use crate::{
    Error,
    api::{ApiSchema, Changed, Changes, Cite, Count, Past, Population, Server},
    content::Directory,
    score::RUBRIC,
};

/// What is made from all releases of a kind, beyond each server's history.
pub(super) enum View {
    Trend(Trend),
    Lives(Lives),
    None,
}

enum ViewBuilder {
    Trend(TrendBuilder),
    Lives(LivesBuilder),
    None,
}

impl ViewBuilder {
    fn of(kind: AnyKind) -> Self {
        match kind.ranking {
            Ranking::Score => Self::Trend(TrendBuilder::default()),
            Ranking::Life => Self::Lives(LivesBuilder::default()),
            Ranking::State => Self::None,
        }
    }

    fn lists(&self) -> Option<ChangedLists> {
        match self {
            Self::Trend(_) => Some(TrendBuilder::LISTS),
            Self::Lives(_) => Some(LivesBuilder::LISTS),
            Self::None => None,
        }
    }

    fn add(&mut self, release: &VerifiedRelease) -> files::Result<()> {
        match self {
            Self::Trend(builder) => builder.add(release),
            Self::Lives(builder) => builder.add(release),
            Self::None => Ok(()),
        }
    }

    fn finish(self) -> View {
        match self {
            Self::Trend(builder) => View::Trend(builder.finish()),
            Self::Lives(builder) => View::Lives(builder.finish()),
            Self::None => View::None,
        }
    }
}

pub(super) struct VerifiedSeries {
    /// Oldest first, and without their tool lists.
    pub older: Vec<VerifiedRelease>,
    pub newest: VerifiedRelease,
    pub view: View,
}

impl VerifiedSeries {
    pub fn verify(series: Series, trust: &Trust, progress: Progress<'_>) -> Result<Self, Error> {
        let mut view = ViewBuilder::of(series.kind());
        let mut releases: Vec<VerifiedRelease> = Vec::new();
        for release in series.verify(trust, Keep { changed: view.lists(), briefs: true }, progress) {
            let release = release?;
            view.add(&release)?;
            if let Some(previous) = releases.last_mut() {
                previous.drop_tool_lists();
            }
            releases.push(release);
        }
        let newest = releases.pop().expect("a series is never empty");
        Ok(Self { older: releases, newest, view: view.finish() })
    }
}

pub(super) fn of(
    older: &[VerifiedRelease],
    newest: &VerifiedRelease,
    view: View,
) -> files::Result<(Population, Directory)> {
    let frame = FrameIndex::of(newest)?;
    let outcomes: Vec<Outcome> = newest.rows()?.collect::<files::Result<_>>()?;
    let (described, movers) = match &view {
        View::Trend(trend) => remote::servers(newest.records(), &frame, &outcomes, trend),
        View::Lives(lives) => {
            let cites: Vec<_> = older.iter().chain([newest]).map(|release| cite(release.records())).collect();
            let mut servers = rows::servers(newest.records(), &frame, &outcomes);
            lives::add(lives, &cites, &outcomes, &mut servers);
            (servers, Vec::new())
        }
        View::None => (rows::servers(newest.records(), &frame, &outcomes), Vec::new()),
    };
    let mut histories = match view {
        // A package has its history from its verdict, which follows it across versions.
        View::Lives(_) => Histories::default(),
        _ => Histories::of(older, newest, &outcomes)?,
    };
    let mut servers = Vec::with_capacity(described.len());
    for DescribedServer { endpoint, mut server } in described {
        server.tools = newest.tool_lists().and_then(|lists| lists.briefs(&endpoint)).cloned();
        if let Some(history) = histories.0.remove(&endpoint) {
            server.history = history;
        }
        servers.push(server);
    }
    // The sort is stable, so the order of the plan breaks ties.
    servers.sort_by_cached_key(|server| {
        let summary = &server.summary;
        (summary.standing.tone, summary.standing.word.clone(), Reverse(summary.score))
    });

    let from = older.last().map(|previous| cite(previous.records()));
    let changed = match &from {
        Some(from) => servers.iter().filter_map(|server| change_of_state(server, from)).collect(),
        None => Vec::new(),
    };
    let changes = Changes { schema: ApiSchema::V1, from, to: cite(newest.records()), changed, movers };
    let population = summarize(newest, &servers, &view);
    let mut directory = Directory { servers, changes, trend: None, lives: None };
    match view {
        View::Trend(trend) => directory.trend = Some(trend),
        View::Lives(lives) => directory.lives = Some(lives),
        View::None => {}
    }
    Ok((population, directory))
}

fn summarize(newest: &VerifiedRelease, servers: &[Server], view: &View) -> Population {
    let record = newest.record();
    let probe = &record.measured.probe;
    let mut population = Population {
        kind: record.kind,
        headline: record.kind.headline(&record.measured),
        cite: cite(newest.records()),
        frame_read_state: record.frame.read_state,
        probe_read_state: probe.read_state,
        planned: probe.planned,
        attempted: probe.attempted,
        caveats: figures::caveats(record),
        is_whole: record.plan.planned >= record.plan.candidates,
        standings: count_standings(servers),
        servers: servers.len() as u64,
        // Pages are allotted once every kind is known.
        pages: 0,
        charts: figures::charts(record),
        trends: Vec::new(),
        notes: Vec::new(),
    };
    match view {
        View::Trend(trend) => {
            population.trends = figures::trend_charts(trend);
            population.notes = trend.notes.clone();
        }
        View::Lives(lives) => population.notes.push(lives::note(lives)),
        View::None => {}
    }
    population
}

fn count_standings(servers: &[Server]) -> Vec<Count> {
    let mut counts = BTreeMap::new();
    for server in servers {
        *counts.entry(&server.summary.standing).or_default() += 1;
    }
    counts.into_iter().map(|(standing, servers)| Count { standing: standing.clone(), servers }).collect()
}

/// Each endpoint's rows, newest first.
#[derive(Default)]
struct Histories(HashMap<String, Vec<Past>>);

impl Histories {
    /// `newest_rows` have been read already.
    fn of(older: &[VerifiedRelease], newest: &VerifiedRelease, newest_rows: &[Outcome]) -> files::Result<Self> {
        let mut histories = Self::default();
        let newest_cite = cite(newest.records());
        for outcome in newest_rows {
            histories.add(&newest_cite, outcome);
        }
        for release in older.iter().rev() {
            let cite = cite(release.records());
            for outcome in release.rows()? {
                histories.add(&cite, &outcome?);
            }
        }
        Ok(histories)
    }

    fn add(&mut self, cite: &Cite, outcome: &Outcome) {
        let past = Past {
            cite: cite.clone(),
            state: outcome.state().map(|state| state.to_string()),
            reason: outcome.reason().map(|reason| reason.to_string()),
        };
        self.0.entry(outcome.endpoint().to_owned()).or_default().push(past);
    }
}

/// `None` unless the server was measured in both releases, was blocked in neither, and has another state.
fn change_of_state(server: &Server, previous: &Cite) -> Option<Changed> {
    let before = server.history.iter().find(|past| past.cite.release == previous.release)?;
    if was_blocked(before) || server.history.first().is_some_and(was_blocked) {
        return None;
    }
    let was = before.state.clone()?;
    if *server.summary.state.as_ref()? == was {
        return None;
    }
    Some(Changed { server: server.summary.clone(), was })
}

fn was_blocked(past: &Past) -> bool {
    RUBRIC.unscored_reasons.iter().any(|reason| past.reason.as_deref() == Some(reason.as_str()))
}
