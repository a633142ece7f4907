//! One kind's servers, as its newest release has them, with what the releases before say of each.

use std::{cmp::Reverse, collections::BTreeMap};

use census_kinds::{AnyKind, Outcome, Ranking};
use census_model::{files, text::counted};
use census_release::verified::{ChangedLists, Keep, Progress, Series, Trust, VerifiedRelease};
use census_trend::{
    Trend, TrendBuilder,
    life::{Lives, LivesBuilder},
};

use super::{
    failures::EarlierFailures,
    figures,
    frame::FrameIndex,
    history::{self, Histories},
    lives,
    opted_out::OptedOut,
    release::cite,
    remote, rows,
    server::DescribedServer,
};
use crate::{
    Error,
    api::{Count, Population, Server},
    content::Directory,
    score::Band,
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
    opted_out: &OptedOut,
) -> files::Result<(Population, Directory)> {
    let frame = FrameIndex::of(newest)?;
    let outcomes: Vec<Outcome> = newest.rows()?.collect::<files::Result<_>>()?;
    let mut histories = Histories::of(older, newest)?;
    let (mut described, movers) = match &view {
        View::Trend(trend) => {
            let failures = EarlierFailures::of(older, newest)?;
            remote::servers(newest, &frame, &outcomes, trend, &failures, opted_out)
        }
        View::Lives(lives) => {
            let mut servers = rows::servers(newest.records(), &frame, &outcomes);
            lives::add(lives, &histories, &outcomes, &mut servers);
            (servers, Vec::new())
        }
        View::None => (rows::servers(newest.records(), &frame, &outcomes), Vec::new()),
    };
    let is_left_out = |endpoint: &str| opted_out.covers_server(endpoint, &frame);
    let left_out = described.extract_if(.., |server| is_left_out(&server.endpoint)).count() as u64;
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
        let is_dead = summary.standing.word == Band::Dead.as_str();
        (summary.standing.tone, is_dead, summary.standing.word.clone(), Reverse(summary.score))
    });

    let changes = history::changes(older.last(), newest, &servers, movers);
    let population = summarize(older, newest, &servers, &view, left_out);
    let mut directory = Directory { servers, changes, trend: None, lives: None };
    match view {
        View::Trend(trend) => directory.trend.insert(trend).leave_out(is_left_out),
        View::Lives(lives) => directory.lives.insert(lives).leave_out(is_left_out),
        View::None => {}
    }
    Ok((population, directory))
}

fn summarize(
    older: &[VerifiedRelease],
    newest: &VerifiedRelease,
    servers: &[Server],
    view: &View,
    opted_out: u64,
) -> Population {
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
        opted_out,
        charts: figures::charts(record),
        trends: Vec::new(),
        notes: Vec::new(),
    };
    if opted_out > 0 {
        let servers = counted(opted_out, "server");
        population.caveats.push(format!("The directory leaves out {servers} that opted out. Signed figures do not."));
    }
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
            for release in older.iter().chain([newest]) {
                population.notes.extend(release.note_on_method());
                population.notes.extend(release.note_on_predecessor());
            }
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
