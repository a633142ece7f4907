//! Adds to each package what its life state says: its standing, its score and its history across versions.

use std::collections::{BTreeSet, HashMap};

use census_kinds::{Outcome, Tone, packages::Packages};
use census_model::record::ReleaseId;
use census_trend::life::{Axis, Life, Lives, RUBRIC, Verdict};

use super::{history::Histories, server::DescribedServer, uptime::Uptimes};
use crate::api::{Server, Standing};

/// `servers` starts with one for each of `outcomes`, which are the rows of the newest release.
pub(super) fn add(
    lives: &Lives,
    histories: &Histories,
    uptimes: &Uptimes,
    outcomes: &[Outcome],
    servers: &mut [DescribedServer],
) {
    let Some(newest) = lives.releases.last() else { return };
    let mut by_endpoint = HashMap::new();
    for verdict in &lives.packages {
        if let Some(endpoint) = verdict.endpoint_in(&newest.id) {
            by_endpoint.insert(endpoint, verdict);
        }
    }
    for (outcome, DescribedServer { endpoint, server }) in outcomes.iter().zip(servers) {
        let verdict = by_endpoint.get(endpoint.as_str());
        if let Some(verdict) = verdict {
            add_history(verdict, lives, histories, uptimes, server);
        }
        let Some(row) = outcome.fields::<Packages>() else { continue };
        server.summary.self_described_hostile = row.details.self_described_hostile == Some(true);

        match verdict {
            Some(verdict) => add_life(verdict, &newest.id, server),
            None => server.add_remark("another listed version stands for this package"),
        }
    }
}

fn add_history(verdict: &Verdict, lives: &Lives, histories: &Histories, uptimes: &Uptimes, server: &mut Server) {
    for release in lives.releases.iter().rev() {
        if let Some(endpoint) = verdict.endpoint_in(&release.id) {
            server.history.extend(histories.of(endpoint).find(|past| past.cite.release == release.id).cloned());
        }
    }
    let versions: BTreeSet<_> = verdict.runs.iter().map(|run| &run.endpoint).collect();
    for uptime in versions.into_iter().map(|endpoint| uptimes.of(endpoint)) {
        server.uptime.up += uptime.up;
        server.uptime.judged += uptime.judged;
    }
    for run in verdict.runs.iter().rev() {
        if let Some(changes) = &run.changes {
            server.add_drift(&run.release, changes);
        }
    }
}

fn add_life(verdict: &Verdict, newest: &ReleaseId, server: &mut Server) {
    if let Some(life) = verdict.life {
        server.summary.standing = Standing::new(tone_of(life), life.as_str());
        if life != Life::Alive {
            server.add_remark(&verdict.why);
        }
    }
    server.summary.score = verdict.score.map(i64::from);

    match verdict.run_in(newest) {
        Some(run) => server.add_fact("Axes", run.axes.iter().map(|(axis, passed)| axis_in_words(*axis, *passed))),
        // It is left out, and `why` says for what.
        None => server.add_remark(&verdict.why),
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
