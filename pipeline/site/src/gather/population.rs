//! One kind's servers, as its newest release has them, with what the releases before say of each.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use census_model::{Kind, files, plan::Planned, row::Outcome};
use census_release::{Chain, verify::Step};
use census_toolset::Tool;
use census_trend::{Error, Trust, life::lives, trend_watched};

use super::{figures, frame::Framed, release::cite, remote, server::brief, sibling};
use crate::{
    api::{ApiSchema, Changed, Changes, Cite, Count, Directory, Past, Population, Server},
    score::RUBRIC,
};

const MOST_TOOLS: usize = 100;

/// Also gives, for each release, the steps that could not be checked. `chains` is oldest first, and not empty.
pub(super) fn of(
    kind: Kind,
    chains: &[Chain],
    trust: &Trust,
    progress: &dyn Fn(&Path),
) -> Result<(Population, Directory, Vec<Vec<Step>>), Error> {
    let (newest, paths): (_, Vec<PathBuf>) =
        (&chains[chains.len() - 1], chains.iter().map(|it| it.root.clone()).collect());
    let tools = Mutex::new(HashMap::new());
    let watcher = |planned: &Planned, list: Option<&[Tool]>| {
        let briefs = list.map(|list| list.iter().take(MOST_TOOLS).map(brief).collect::<Vec<_>>());
        tools.lock().unwrap_or_else(PoisonError::into_inner).insert(planned.endpoint.clone(), briefs);
    };
    let trend = (kind == Kind::Remote).then(|| trend_watched(&paths, trust, progress, &watcher)).transpose()?;
    let lives = (kind == Kind::Packages).then(|| lives(&paths, trust, progress, &watcher)).transpose()?;
    let verify = |chain: &Chain| {
        progress(&chain.root);
        trust.verify_rows(chain, std::ptr::eq(chain, newest).then_some(&watcher))
    };
    let not_checked = match (&trend, &lives) {
        (Some(trend), _) => trend.releases.iter().map(|release| release.not_checked.clone()).collect(),
        (_, Some(lives)) => lives.releases.iter().map(|release| release.not_checked.clone()).collect(),
        _ => chains.iter().map(verify).collect::<Result<_, _>>()?,
    };
    let framed = Framed::read(newest)?;
    let outcomes = newest.outcomes()?.collect::<files::Result<Vec<_>>>()?;
    let cites: Vec<_> = chains.iter().map(cite).collect();
    let (mut servers, movers) = match &trend {
        Some(trend) => remote::servers(newest, &framed, &outcomes, trend),
        None => (sibling::servers(newest, &framed, &outcomes, lives.as_ref().map(|it| (it, &cites[..]))), Vec::new()),
    };
    let mut tools = tools.into_inner().unwrap_or_else(PoisonError::into_inner);
    // A package has its history from its verdict, which follows it across versions.
    let mut histories = if lives.is_some() { HashMap::new() } else { histories(chains, &outcomes)? };
    for (endpoint, server) in &mut servers {
        server.tools = tools.remove(endpoint).flatten();
        server.history.extend(histories.remove(endpoint).into_iter().flatten());
    }
    let mut servers: Vec<_> = servers.into_iter().map(|(_, server)| server).collect();
    // The order of the plan breaks ties.
    servers.sort_by_cached_key(|it| {
        (it.summary.standing.tone, it.summary.standing.word.clone(), Reverse(it.summary.score))
    });
    let from = chains.len().checked_sub(2).map(|before| cite(&chains[before]));
    let changed = servers.iter().filter_map(|server| changed(server, from.as_ref()?)).collect();
    let record = &newest.newest().record;
    let mut standings = BTreeMap::<_, u64>::new();
    servers.iter().for_each(|server| *standings.entry(&server.summary.standing).or_default() += 1);
    let trends = trend.iter().flat_map(|trend| trend.bars()).filter(|(_, _, bars)| !bars.is_empty());
    let population = Population {
        kind,
        headline: census_kinds::headline(kind, &record.measured),
        cite: cite(newest),
        frame_read_state: record.frame.read_state,
        probe_read_state: record.measured.probe.read_state,
        planned: record.measured.probe.planned,
        attempted: record.measured.probe.attempted,
        caveats: figures::caveats(record),
        is_whole: record.plan.planned >= record.plan.candidates,
        standings: standings
            .into_iter()
            .map(|(standing, servers)| Count { standing: standing.clone(), servers })
            .collect(),
        servers: servers.len() as u64,
        pages: 0,
        charts: figures::charts(record),
        trends: trends.map(|(name, title, bars)| figures::chart(title.to_owned(), bars, name != "turnover")).collect(),
        notes: trend
            .iter()
            .flat_map(|trend| trend.notes.clone())
            .chain(lives.as_ref().map(sibling::life_note))
            .collect(),
    };
    let changes = Changes { schema: ApiSchema::V1, from, to: cite(newest), changed, movers };
    Ok((population, Directory { servers, changes, trend, lives }, not_checked))
}

/// `newest` has the outcomes of the last release, which are read already.
fn histories(chains: &[Chain], newest: &[Outcome]) -> files::Result<HashMap<String, Vec<Past>>> {
    let mut all = HashMap::<_, Vec<_>>::new();
    let mut add = |cite: &Cite, outcome: &Outcome| {
        let past = Past { cite: cite.clone(), state: outcome.state(), reason: outcome.reason().map(String::from) };
        all.entry(outcome.endpoint().to_owned()).or_default().push(past);
    };
    for (age, chain) in chains.iter().rev().enumerate() {
        let cite = cite(chain);
        match age {
            0 => newest.iter().for_each(|outcome| add(&cite, outcome)),
            _ => chain.outcomes()?.try_for_each(|outcome| outcome.map(|outcome| add(&cite, &outcome)))?,
        }
    }
    Ok(all)
}

fn changed(server: &Server, from: &Cite) -> Option<Changed> {
    let before = server.history.iter().find(|past| past.cite.release == from.release)?;
    let is_blocked = |past: &Past| RUBRIC.unscored_reasons.iter().any(|it| past.reason.as_deref() == Some(it.as_str()));
    let was = before.state.filter(|_| !is_blocked(before) && !server.history.first().is_some_and(is_blocked))?;
    (server.summary.state? != was).then(|| Changed { server: server.summary.clone(), was })
}
