//! One kind's servers, as its newest release has them, with what the releases before say of each.

use std::{cmp::Reverse, collections::BTreeMap};

use census_kinds::{AnyKind, Outcome, Ranking};
use census_model::files;
use census_release::verified::{ChangedLists, Keep, Progress, Series, Trust, VerifiedRelease};
use census_trend::{
    Trend, TrendBuilder,
    life::{Lives, LivesBuilder},
};

use super::{
    figures,
    frame::FrameIndex,
    history::{self, Histories},
    lives,
    release::cite,
    remote, rows,
    server::DescribedServer,
};
use crate::{
    Error,
    api::{Count, Population, Server},
    content::Directory,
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
    let mut histories = Histories::of(older, newest)?;
    let (described, movers) = match &view {
        View::Trend(trend) => remote::servers(newest, &frame, &outcomes, trend),
        View::Lives(lives) => {
            let mut servers = rows::servers(newest.records(), &frame, &outcomes);
            lives::add(lives, &histories, &outcomes, &mut servers);
            (servers, Vec::new())
        }
        View::None => (rows::servers(newest.records(), &frame, &outcomes), Vec::new()),
    };
    // A package has its history from its verdict, which follows it across versions.
    let has_own_history = matches!(view, View::Lives(_));
    let mut servers = Vec::with_capacity(described.len());
    for DescribedServer { endpoint, mut server } in described {
        server.tools = newest.tool_lists().and_then(|lists| lists.briefs(&endpoint)).cloned();
        if !has_own_history {
            server.history = histories.take(&endpoint);
        }
        servers.push(server);
    }
    // The sort is stable, so the order of the plan breaks ties.
    servers.sort_by_cached_key(|server| {
        let summary = &server.summary;
        (summary.standing.tone, summary.standing.word.clone(), Reverse(summary.score))
    });

    let changes = history::changes(older.last(), newest, &servers, movers);
    let population = summarize(older, newest, &servers, &view);
    let mut directory = Directory { servers, changes, trend: None, lives: None };
    match view {
        View::Trend(trend) => directory.trend = Some(trend),
        View::Lives(lives) => directory.lives = Some(lives),
        View::None => {}
    }
    Ok((population, directory))
}

fn summarize(older: &[VerifiedRelease], newest: &VerifiedRelease, servers: &[Server], view: &View) -> Population {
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
        View::Lives(lives) => {
            population.notes = lives.notes.clone();
            population.notes.push(lives::note(lives));
        }
        View::None => {
            population.notes = older.iter().chain([newest]).filter_map(VerifiedRelease::note_on_method).collect();
        }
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
