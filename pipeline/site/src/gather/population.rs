//! One kind's servers, as its newest release has them, with what the releases before say of each.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use census_contract::{Tool, diff::Change};
use census_model::{
    Digest, Kind,
    figures::Measurements,
    files,
    plan::Planned,
    record::ReleaseId,
    row::{Outcome, Skip},
    text::{one_line, percent, thousands},
};
use census_release::{Chain, readers::chart::Bar, verify::Step};
use census_trend::{Error, Trust, life::lives, trend_watched};

use super::{frame::Framed, release::cite, remote, sibling};
use crate::api::{
    ApiSchema, Changed, Changes, Chart, Cite, Count, Directory, Drift, Fact, Past, Population, Server, Standing,
    Summary, Tone, ToolBrief,
};

const MOST_TOOLS: usize = 100;
const MOST_CHANGES: usize = 50;
const MOST_VALUES: usize = 400;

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
    let (framed, outcomes) = (Framed::read(newest)?, newest.outcomes()?.collect::<files::Result<Vec<_>>>()?);
    let cites: Vec<_> = chains.iter().map(cite).collect();
    let (mut servers, movers) = match &trend {
        Some(trend) => remote::servers(newest, &framed, &outcomes, trend)?,
        None => (sibling::servers(newest, &framed, &outcomes, lives.as_ref().map(|it| (it, &cites[..]))), Vec::new()),
    };
    let (mut tools, mut histories) = (tools.into_inner().unwrap_or_else(PoisonError::into_inner), histories(chains)?);
    for (endpoint, server) in &mut servers {
        server.tools = tools.remove(endpoint).flatten();
        server.history.extend(histories.remove(endpoint).into_iter().flatten().filter(|_| lives.is_none()));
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
        standings: standings
            .into_iter()
            .map(|(standing, servers)| Count { standing: standing.clone(), servers })
            .collect(),
        servers: servers.len() as u64,
        pages: 0,
        charts: charts(&record.measured),
        trends: trends.map(|(name, title, bars)| chart(title.to_owned(), bars, name != "turnover")).collect(),
        notes: trend
            .iter()
            .flat_map(|trend| trend.notes.clone())
            .chain(lives.as_ref().map(sibling::life_note))
            .collect(),
    };
    let changes = Changes { schema: ApiSchema::V1, from, to: cite(newest), changed, movers };
    Ok((population, Directory { servers, changes, trend, lives }, not_checked))
}

fn brief(tool: &Tool) -> ToolBrief {
    let description = tool.json().string("description").map(|text| {
        let start: String = text.chars().take(1000).collect();
        one_line(&start.split_whitespace().collect::<Vec<_>>().join(" "), 240)
    });
    ToolBrief { name: one_line(tool.name(), 128), description }
}

fn histories(chains: &[Chain]) -> files::Result<HashMap<String, Vec<Past>>> {
    let mut all = HashMap::<_, Vec<_>>::new();
    for chain in chains.iter().rev() {
        let cite = cite(chain);
        for outcome in chain.outcomes()? {
            let outcome = outcome?;
            let past = Past { cite: cite.clone(), state: outcome.state(), reason: outcome.reason().map(String::from) };
            all.entry(outcome.endpoint().to_owned()).or_default().push(past);
        }
    }
    Ok(all)
}

fn changed(server: &Server, from: &Cite) -> Option<Changed> {
    let was = server.history.iter().find(|past| past.cite.release == from.release)?.state?;
    (server.summary.state? != was).then(|| Changed { server: server.summary.clone(), was })
}

fn chart(title: String, bars: Vec<Bar>, is_per_million: bool) -> Chart {
    let greatest = bars.iter().map(|bar| bar.value).fold(1, u64::max);
    Chart { title, full: if is_per_million { 1_000_000 } else { greatest }, bars }
}

fn charts(measured: &Measurements) -> Vec<Chart> {
    let (probe, bar) = (&measured.probe, |label: String, value, note| Bar { label, value, note, is_muted: false });
    let states = probe.states.iter().filter(|(_, count)| **count > 0);
    let mut states: Vec<_> = states
        .map(|(state, &n)| {
            bar(in_plain_words(state.as_str()), n, format!("{} ({})", thousands(n), percent(n, probe.attempted)))
        })
        .collect();
    states.sort_by_key(|bar| Reverse(bar.value));
    let tokens = measured.tools.tokens.per_endpoint.map(|found| {
        let points = [
            ("25th percentile", found.p25),
            ("Median", found.median),
            ("75th percentile", found.p75),
            ("90th percentile", found.p90),
        ];
        let bars = points.map(|(label, value)| bar(label.to_owned(), value, thousands(value))).into();
        chart(format!("Tokens to load the tools, over {} whole lists", thousands(found.n)), bars, false)
    });
    [chart(format!("States of the {} attempted", thousands(probe.attempted)), states, false)]
        .into_iter()
        .chain(tokens)
        .collect()
}

/// `NOT_MCP` as `Not MCP`.
pub(crate) fn in_plain_words(word: &str) -> String {
    let words = word.split('_').map(|part| {
        let name = "MCP SSE URL HF SDK HTTP README Gradio Space".split(' ').find(|it| it.eq_ignore_ascii_case(part));
        name.map_or_else(|| part.to_lowercase(), String::from)
    });
    let mut text = words.collect::<Vec<_>>().join(" ");
    text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    text
}

impl Standing {
    pub(super) fn new(tone: Tone, word: &str) -> Self {
        Self { tone, word: word.to_owned(), label: in_plain_words(word) }
    }
}

impl Server {
    /// With nothing known of it yet. It goes by its endpoint if it has no other name.
    pub(super) fn new(kind: Kind, endpoint: &str, name: Option<&str>, cite: &Cite) -> Self {
        let summary = Summary {
            key: Digest::of(format!("{kind}\n{endpoint}")).to_string()[..20].to_owned(),
            name: one_line(name.unwrap_or(endpoint), 200),
            endpoint: one_line(endpoint, 1000),
            standing: Standing::new(Tone::Unknown, "unscored"),
            state: None,
            score: None,
            n_tools: None,
            tool_tokens: None,
            self_described_hostile: false,
            has_page: false,
        };
        let (why, description, points, facts, tools, history, drift, conformance) = Default::default();
        Self {
            summary,
            kind,
            why,
            cite: cite.clone(),
            description,
            points,
            facts,
            tools,
            history,
            drift,
            conformance,
            has_opted_out: false,
        }
    }

    /// Takes the state of its row, and the reason for that in words.
    pub(super) fn explain(&mut self, outcome: &Outcome) {
        let reason = outcome.reason().and_then(|word| word.parse::<census_model::row::Reason>().ok());
        self.why = match (outcome.state(), outcome.skip()) {
            (Some(state), _) => {
                let further = reason.map(|it| it.meaning()).filter(|it| *it != state.meaning());
                further.iter().fold(state.meaning().to_owned(), |text, it| format!("{text}: {it}"))
            }
            (_, skip) => format!("it was not attempted, because {}", skip.map_or("", Skip::meaning)),
        };
        (self.summary.state, self.has_opted_out) = (outcome.state(), outcome.skip() == Some(Skip::OptedOut));
    }

    pub(super) fn note<T: AsRef<str>>(&mut self, name: &str, values: impl IntoIterator<Item = T>) {
        let values: Vec<_> = values.into_iter().take(MOST_VALUES).map(|value| one_line(value.as_ref(), 400)).collect();
        self.facts.extend((!values.is_empty()).then(|| Fact { name: name.to_owned(), values }));
    }

    /// `changes` is `None` if only the hashes show that the tools changed.
    pub(super) fn add_drift(&mut self, release: &ReleaseId, changes: Option<&[Change]>) {
        let unexplained = || {
            let detail = "its tools changed; the evidence that would say how is not at hand".to_owned();
            Drift { release: release.clone(), tool: None, class: None, rule: None, detail, witness: None }
        };
        let mut worst_first: Vec<_> = changes.into_iter().flatten().collect();
        worst_first.sort_by_key(|change| Reverse(change.class));
        let explained = worst_first.into_iter().take(MOST_CHANGES).map(|change| Drift {
            release: release.clone(),
            tool: Some(one_line(&change.tool, 128)),
            class: Some(change.class.to_string()),
            rule: Some(change.rule.to_string()),
            detail: one_line(format!("{} {}", change.detail, change.path).trim(), 400),
            witness: change.witness.as_ref().map(|witness| one_line(&witness.to_string(), 1000)),
        });
        self.drift.extend(explained.chain(changes.is_none().then(unexplained)));
    }
}
