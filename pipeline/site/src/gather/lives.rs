//! Adds to each package what its life state says: its standing, its score and its history across versions.

use std::collections::HashMap;

use census_kinds::{Outcome, Tone, packages::Packages};
use census_trend::life::{Axis, Life, Lives, RUBRIC, Verdict};

use super::server::DescribedServer;
use crate::api::{Cite, Past, Server, Standing};

/// `servers` starts with one for each of `outcomes`. `cites` has every release of the series.
pub(super) fn add(lives: &Lives, cites: &[Cite], outcomes: &[Outcome], servers: &mut [DescribedServer]) {
    let mut by_endpoint = HashMap::new();
    for verdict in &lives.packages {
        if let Some(last_run) = verdict.runs.last() {
            by_endpoint.insert(last_run.endpoint.as_str(), verdict);
        }
    }
    for (outcome, DescribedServer { endpoint, server }) in outcomes.iter().zip(servers) {
        let Some(row) = outcome.fields::<Packages>() else { continue };
        server.summary.self_described_hostile = row.details.self_described_hostile == Some(true);

        match by_endpoint.get(endpoint.as_str()) {
            Some(verdict) => add_life(verdict, cites, server),
            None => server.add_remark("another listed version stands for this package"),
        }
    }
}

fn add_life(verdict: &Verdict, cites: &[Cite], server: &mut Server) {
    if let Some(life) = verdict.life {
        server.summary.standing = Standing::new(tone_of(life), life.as_str());
        if life != Life::Alive {
            server.add_remark(&verdict.why);
        }
    }
    server.summary.score = verdict.score.map(i64::from);

    if let Some(last_run) = verdict.runs.last() {
        server.add_fact("Axes", last_run.axes.iter().map(|(axis, passed)| axis_in_words(*axis, *passed)));
    }
    for run in verdict.runs.iter().rev() {
        if let Some(cite) = cites.iter().find(|cite| cite.release == run.release) {
            let reason = run.reason.map(|reason| reason.to_string());
            server.history.push(Past { cite: cite.clone(), state: Some(run.state.to_string()), reason });
        }
        if let Some(changes) = &run.changes {
            server.add_drift(&run.release, changes);
        }
    }
}

fn tone_of(life: Life) -> Tone {
    match life {
        Life::Alive | Life::Resurrected => Tone::Good,
        Life::Ailing => Tone::Gated,
        Life::Dead => Tone::Bad,
    }
}

fn axis_in_words(axis: Axis, passed: Option<bool>) -> String {
    let result = match passed {
        Some(true) => "passed",
        Some(false) => "failed",
        None => "unknown",
    };
    format!("{result}, with a weight of {}: {}", RUBRIC.weights[&axis], axis.meaning())
}

/// What a reader must know about the scores of packages.
pub(super) fn note(lives: &Lives) -> String {
    let axes: Vec<_> = lives.constant_axes.iter().map(|axis| axis.as_str()).collect();
    let has_scores = lives.packages.iter().any(|verdict| verdict.score.is_some());
    let consequence = if has_scores { "" } else { ", so no score is shown" };
    format!(
        "Alive means that it runs, not that it is safe. These axes are the same for all living packages, and tell \
         nothing: {}. They have {} of the 100 in weight{consequence}.",
        axes.join(", "),
        lives.constant_weight
    )
}
