//! The servers of a kind that has no scores. Each stands by the state of its row, whose columns are its facts.
//!
//! For packages, `lives` then puts the life state in place of that.

use census_kinds::{AnyKind, AnyRow, Outcome, Ranking, Tone, packages::ListedPackage};
use census_model::{Term, columns::Column, text::one_line};
use census_release::verified::VerifiedRecords;

use super::{
    frame::{FrameIndex, Undrawn},
    in_plain_words,
    release::cite,
};
use crate::{
    api::{Cite, Server, Standing},
    score,
};

/// The page says these columns elsewhere, or they are for machines.
const LEFT_OUT: [&str; 14] = [
    "rank",
    "ranked_by",
    "endpoint",
    "host",
    "operator",
    "state",
    "reason",
    "finished",
    "order",
    "id",
    "name",
    "n_tools",
    "tool_tokens",
    "tools_complete",
];

/// Each with its endpoint: those of the plan in its order, and then those that were not drawn.
pub(super) fn servers(records: &VerifiedRecords, frame: &FrameIndex, outcomes: &[Outcome]) -> Vec<(String, Server)> {
    let kind = records.newest().record.kind;
    let columns = kind.columns();
    let cite = cite(records);
    let mut servers = Vec::new();
    for outcome in outcomes {
        let endpoint = outcome.endpoint();
        let mut server = named(kind, endpoint, frame, &cite);
        server.explain(outcome);
        server.add_aliases(&frame.entries_of(endpoint));
        server.description = description(endpoint, frame);
        match outcome.row() {
            Some(row) => {
                add_facts(row, &columns, &mut server);
                if kind.ranking == Ranking::State {
                    server.summary.standing = standing_of(row);
                }
            }
            None => server.summary.standing = not_attempted(),
        }
        servers.push((endpoint.to_owned(), server));
    }
    for Undrawn { endpoint, why } in frame.undrawn(outcomes) {
        let mut server = Server { why, ..named(kind, endpoint, frame, &cite) };
        server.summary.standing = not_attempted();
        servers.push((endpoint.to_owned(), server));
    }
    servers
}

fn named(kind: AnyKind, endpoint: &str, frame: &FrameIndex, cite: &Cite) -> Server {
    let name = frame.entries_of(endpoint).first().map(|entry| entry.name.as_str());
    Server::new(kind, endpoint, name, cite)
}

fn not_attempted() -> Standing {
    Standing::new(Tone::Unknown, "not_attempted")
}

/// A package has its description in the frame, and anything else has that of its first listing.
fn description(endpoint: &str, frame: &FrameIndex) -> Option<String> {
    if let Some(package) = frame.endpoints.get(endpoint).and_then(|framed| framed.subject_as::<ListedPackage>()) {
        return Some(one_line(&package.description?, 500));
    }
    let entries = frame.entries_of(endpoint);
    Some(one_line(frame.description(entries.first()?)?, 500))
}

fn add_facts(row: &AnyRow, columns: &[Column], server: &mut Server) {
    for (column, cell) in columns.iter().zip(row.cells()) {
        if column.name.ends_with("sha256") || LEFT_OUT.contains(&column.name) {
            continue;
        }
        let values = column.explain(&cell);
        server.note(&in_plain_words(column.name), values.iter().flat_map(|value| value.lines()));
    }
    if let Some(served) = row.served().filter(|served| served.tools_complete) {
        server.summary.n_tools = served.n_tools;
        server.summary.tool_tokens = served.tool_tokens;
    }
}

fn standing_of(row: &AnyRow) -> Standing {
    let status = row.status();
    let is_unscored = |reason: Term| score::RUBRIC.unscored_reasons.iter().any(|unscored| reason.is(*unscored));
    if status.reason.is_some_and(is_unscored) {
        return Standing::new(Tone::Unknown, "unscored");
    }
    Standing::new(row.tone(), status.state.word)
}
