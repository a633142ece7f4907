//! The servers of the other kinds. A package stands by its life state, and anything else by the state of its row.

use std::collections::HashMap;

use census_model::{
    Kind,
    row::{Outcome, State},
    sibling::{Detail, SiblingRow, Subject, fields},
    text::one_line,
};
use census_release::verified::VerifiedRecords;
use census_trend::life::{Life, Lives, RUBRIC, Verdict};

use super::{frame::FrameIndex, in_plain_words, release::cite};
use crate::{
    api::{Cite, Past, Server, Standing, Tone},
    score,
};

/// The page says these elsewhere, or they are for machines.
const LEFT_OUT: &str =
    "rank ranked_by endpoint host operator state reason finished order id name n_tools tool_tokens tools_complete";

pub(super) fn servers(
    chain: &VerifiedRecords,
    framed: &FrameIndex,
    outcomes: &[Outcome],
    lives: Option<(&Lives, &[Cite])>,
) -> Vec<(String, Server)> {
    let kind = chain.newest().record.kind;
    let cite = cite(chain);
    let verdicts = lives.into_iter().flat_map(|(lives, _)| &lives.packages);
    let verdicts: HashMap<_, _> = verdicts.filter_map(|it| Some((it.runs.last()?.endpoint.as_str(), it))).collect();
    let server = |outcome: &Outcome| {
        let endpoint = outcome.endpoint();
        let listers = framed.entries_of(outcome.endpoint());
        let mut server = Server::new(kind, endpoint, listers.first().map(|entry| entry.name.as_str()), &cite);
        server.explain(outcome);
        server.add_aliases(&listers);
        server.description = match framed.endpoints.get(endpoint).and_then(|it| it.subject.as_deref()) {
            Some(Subject::Package(package)) => package.description.as_deref(),
            _ => listers.first().and_then(|entry| framed.description(entry)),
        }
        .map(|text| one_line(text, 500));
        if let Outcome::Sibling(row) = outcome {
            describe(row, &mut server);
        } else {
            server.summary.standing = Standing::new(Tone::Unknown, "not_attempted");
        }
        match (verdicts.get(endpoint), lives) {
            (Some(verdict), Some((_, cites))) => add_life(verdict, cites, &mut server),
            (None, Some(_)) if outcome.skip().is_none() => {
                server.why += "; another listed version stands for this package"
            }
            _ => {}
        }
        (endpoint.to_owned(), server)
    };
    let undrawn = framed.undrawn(outcomes).into_iter().map(|super::frame::Undrawn { endpoint, why }| {
        let name = framed.entries_of(endpoint).first().map(|entry| entry.name.as_str());
        let mut server = Server { why, ..Server::new(kind, endpoint, name, &cite) };
        server.summary.standing = Standing::new(Tone::Unknown, "not_attempted");
        (endpoint.to_owned(), server)
    });
    outcomes.iter().map(server).chain(undrawn).collect()
}

fn tone_of(state: State) -> Tone {
    use State::*;
    match state {
        Responded | CardServed | Consistent => Tone::Good,
        AuthRequired | Inconsistent => Tone::Gated,
        Sleeping | Paused | Stopped | Building | AppStarting | RunningBuilding | RunningAppStarting
        | RunningNotGradio => Tone::Idle,
        NotMcp | Unreachable | Timeout | BuildError | RuntimeError | ConfigError | NoAppFile | CardInvalid
        | NotFound => Tone::Bad,
        _ => Tone::Unknown,
    }
}

fn describe(row: &SiblingRow, server: &mut Server) {
    let values = serde_json::to_value(row).unwrap_or_default();
    let kind = row.detail.kind();
    for field in fields(kind)
        .iter()
        .filter(|it| !it.name.ends_with("sha256") && !LEFT_OUT.split(' ').any(|name| name == it.name))
    {
        let words = field.in_words(&values);
        server.note(&in_plain_words(&field.name), words.iter().flat_map(|words| words.lines()));
    }
    if let Some(served) = row.detail.served().filter(|served| served.tools_complete) {
        (server.summary.n_tools, server.summary.tool_tokens) = (served.n_tools, served.tool_tokens);
    }
    if kind != Kind::Packages {
        let is_blocked = row.reason.is_some_and(|reason| score::RUBRIC.unscored_reasons.contains(&reason));
        let (tone, word) =
            if is_blocked { (Tone::Unknown, "unscored") } else { (tone_of(row.state), row.state.as_str()) };
        server.summary.standing = Standing::new(tone, word);
    }
    server.summary.self_described_hostile =
        matches!(&row.detail, Detail::Packages(it) if it.self_described_hostile == Some(true));
}

fn add_life(verdict: &Verdict, cites: &[Cite], server: &mut Server) {
    if let Some(life) = verdict.life {
        let tone = match life {
            Life::Alive | Life::Resurrected => Tone::Good,
            Life::Ailing => Tone::Gated,
            Life::Dead => Tone::Bad,
        };
        server.summary.standing = Standing::new(tone, life.as_str());
        server.why += &if life == Life::Alive { String::new() } else { format!("; {}", verdict.why) };
    }
    server.summary.score = verdict.score.map(i64::from);
    let axes = verdict.runs.last().into_iter().flat_map(|run| &run.axes).map(|(axis, passed)| {
        let outcome = passed.map_or("unknown", |passed| if passed { "passed" } else { "failed" });
        format!("{outcome}, with a weight of {}: {}", RUBRIC.weights[axis], axis.meaning())
    });
    server.note("Axes", axes);
    for run in verdict.runs.iter().rev() {
        let cite = cites.iter().find(|cite| cite.release == run.release).cloned();
        server.history.extend(cite.map(|cite| Past {
            cite,
            state: Some(run.state),
            reason: run.reason.map(|it| it.to_string()),
        }));
        server.add_drift(&run.release, Some(run.changes.as_deref().unwrap_or_default()));
    }
}

pub(super) fn life_note(lives: &Lives) -> String {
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
