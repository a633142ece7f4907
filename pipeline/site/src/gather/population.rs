//! One kind's servers, as its newest release has them, with what the releases before say of each.

use std::{cmp::Reverse, collections::BTreeMap};

use census_kinds::Outcome;
use census_model::{files, text::counted};
use census_release::verified::{Followed, VerifiedRelease};
use census_trend::{Trend, life::Lives};

use super::{
    events, figures, frame::FrameIndex, history, lives, opted_out::OptedOut, release::cite, remote, rows,
    server::DescribedServer, timelines, view::SeriesView,
};
use crate::{
    api::{Count, Population, Server},
    content::Directory,
    score::Band,
};

/// What is made from all releases of a kind, beyond each server's history.
enum View {
    Trend(Trend),
    Lives(Lives),
    None,
}

/// `followed` has given up its view, which is `series`.
pub(super) fn of(
    followed: &Followed<SeriesView>,
    series: SeriesView,
    opted_out: &OptedOut,
) -> files::Result<(Population, Directory)> {
    let newest = &followed.newest;
    let records = followed.records();
    let view = match (series.trend, series.lives) {
        (Some(trend), _) => View::Trend(trend.finish(&records)),
        (_, Some(lives)) => View::Lives(lives.finish()),
        (None, None) => View::None,
    };
    let frame = FrameIndex::of(newest)?;
    let outcomes: Vec<Outcome> = newest.rows()?.collect::<files::Result<_>>()?;
    let histories = series.histories.finish(newest);
    let (mut described, movers) = match &view {
        View::Trend(trend) => remote::servers(newest, &frame, &outcomes, trend, &series.failures, opted_out),
        View::Lives(lives) => {
            let mut servers = rows::servers(newest.records(), &frame, &outcomes);
            lives::add(lives, &histories, &series.uptimes, &outcomes, &mut servers);
            (servers, Vec::new())
        }
        View::None => (rows::servers(newest.records(), &frame, &outcomes), Vec::new()),
    };
    drop(outcomes);
    let is_left_out = |endpoint: &str| opted_out.covers_server(endpoint, &frame);
    let left_out = described.extract_if(.., |server| is_left_out(&server.endpoint)).count() as u64;
    // A package has its history from its verdict, which follows it across versions.
    let has_own_history = matches!(view, View::Lives(_));
    let complete = |DescribedServer { endpoint, mut server }| {
        server.tools = newest.tool_lists().and_then(|lists| lists.briefs(&endpoint)).cloned();
        if !has_own_history {
            server.history = histories.of(&endpoint).cloned().collect();
            server.uptime = series.uptimes.of(&endpoint);
        }
        server
    };
    let mut servers: Vec<_> = described.into_iter().map(complete).collect();
    // The sort is stable, so the order of the plan breaks ties.
    servers.sort_by_cached_key(|server| {
        let summary = &server.summary;
        let is_dead = summary.standing.word == Band::Dead.as_str();
        (summary.standing.tone, is_dead, summary.standing.word.clone(), Reverse(summary.score))
    });

    let changes = history::changes(followed.previous.as_ref(), newest, &servers, movers);
    let mut population = summarize(newest, &servers, &view, left_out);
    if matches!(view, View::None) {
        population.notes = series.notes_on_methods;
        population.notes.extend(records.iter().filter_map(|records| records.note_on_predecessor()));
    }
    let mut directory = Directory { servers, changes, trend: None, lives: None, row_paths: newest.row_paths()? };
    match view {
        View::Trend(trend) => directory.trend.insert(trend).leave_out(is_left_out),
        View::Lives(lives) => directory.lives.insert(lives).leave_out(is_left_out),
        View::None => {}
    }
    events::add(&mut directory, population.kind, &records);
    population.timelines = timelines::of(&records, &series.uptimes, directory.trend.as_ref());
    population.marks = timelines::marks(&records, directory.trend.as_ref());
    Ok((population, directory))
}

fn summarize(newest: &VerifiedRelease, servers: &[Server], view: &View, opted_out: u64) -> Population {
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
        timelines: Vec::new(),
        marks: Vec::new(),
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
