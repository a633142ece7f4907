//! Adds to each package what its life state says: its standing, its score and its history across versions.

use std::collections::HashMap;

use census_kinds::{Outcome, Tone, packages::Packages};
use census_trend::life::{Life, Lives, RUBRIC, Verdict};

use crate::api::{Cite, Past, Server, Standing};

/// `servers` starts with one for each of `outcomes`. `cites` has every release of the series.
pub(super) fn add(lives: &Lives, cites: &[Cite], outcomes: &[Outcome], servers: &mut [(String, Server)]) {
    let by_endpoint: HashMap<_, _> =
        lives.packages.iter().filter_map(|verdict| Some((verdict.runs.last()?.endpoint.as_str(), verdict))).collect();
    for (outcome, (endpoint, server)) in outcomes.iter().zip(servers) {
        let Some(row) = outcome.fields::<Packages>() else { continue };
        server.summary.self_described_hostile = row.details.self_described_hostile == Some(true);

        match by_endpoint.get(endpoint.as_str()) {
            Some(verdict) => add_life(verdict, cites, server),
            None => server.why += "; another listed version stands for this package",
        }
    }
}

fn add_life(verdict: &Verdict, cites: &[Cite], server: &mut Server) {
    if let Some(life) = verdict.life {
        server.summary.standing = Standing::new(tone_of(life), life.as_str());
        if life != Life::Alive {
            server.why += &format!("; {}", verdict.why);
        }
    }
    server.summary.score = verdict.score.map(i64::from);

    let axes = verdict.runs.last().into_iter().flat_map(|run| &run.axes).map(|(axis, passed)| {
        let outcome = match passed {
            Some(true) => "passed",
            Some(false) => "failed",
            None => "unknown",
        };
        format!("{outcome}, with a weight of {}: {}", RUBRIC.weights[axis], axis.meaning())
    });
    server.note("Axes", axes);

    for run in verdict.runs.iter().rev() {
        if let Some(cite) = cites.iter().find(|cite| cite.release == run.release) {
            let reason = run.reason.map(|reason| reason.to_string());
            server.history.push(Past { cite: cite.clone(), state: Some(run.state.to_string()), reason });
        }
        server.add_drift(&run.release, Some(run.changes.as_deref().unwrap_or_default()));
    }
}

fn tone_of(life: Life) -> Tone {
    match life {
        Life::Alive | Life::Resurrected => Tone::Good,
        Life::Ailing => Tone::Gated,
        Life::Dead => Tone::Bad,
    }
}

pub(super) fn note(lives: &Lives) -> String {
    let axes: Vec<_> = lives.constant_axes.iter().map(|axis| axis.as_str()).collect();
    let scores =
        if lives.packages.iter().any(|verdict| verdict.score.is_some()) { "" } else { ", so no score is shown" };
    format!(
        "Alive means that it runs, not that it is safe. These axes are the same for all living packages, and tell \
         nothing: {}. They have {} of the 100 in weight{scores}.",
        axes.join(", "),
        lives.constant_weight
    )
}
