//! The servers of a kind that has no scores. Each stands by the state of its row, whose columns are its facts.
//!
//! For packages, `lives` then puts the life state in place of that.

use census_kinds::{AnyRow, Outcome, Ranking, packages::ListedPackage};
use census_model::{Term, columns::Column, frame::Entry};
use census_release::verified::VerifiedRecords;

use super::{
    frame::{FrameIndex, Undrawn},
    release::cite,
    server::DescribedServer,
    story,
};
use crate::{
    api::{Server, Standing},
    score,
    words::in_plain_words,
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

/// Those of the plan in its order, and then those that were not drawn.
pub(super) fn servers(records: &VerifiedRecords, frame: &FrameIndex, outcomes: &[Outcome]) -> Vec<DescribedServer> {
    let kind = records.newest().record.kind;
    let columns = kind.columns();
    let cite = cite(records);
    let mut servers = Vec::new();
    for outcome in outcomes {
        let endpoint = outcome.endpoint();
        let entries = frame.entries_of(endpoint);
        let mut server = Server::new(kind, endpoint, &entries, &cite);
        server.set_outcome(outcome);
        server.set_aliases(&entries);
        server.set_description(description(endpoint, &entries, frame).as_deref());
        match outcome.row() {
            Some(row) => {
                add_facts(row, &columns, &mut server);
                server.story = story::of(row);
                if kind.ranking == Ranking::State {
                    server.summary.standing = standing_of(row);
                }
            }
            None => server.summary.standing = Standing::not_attempted(),
        }
        servers.push(DescribedServer { endpoint: endpoint.to_owned(), server });
    }
    for Undrawn { endpoint, why } in frame.undrawn(outcomes) {
        let mut server = Server::new(kind, endpoint, &frame.entries_of(endpoint), &cite);
        server.why = why;
        server.summary.standing = Standing::not_attempted();
        servers.push(DescribedServer { endpoint: endpoint.to_owned(), server });
    }
    servers
}

/// A package has its description in the frame, and anything else has that of its first listing.
fn description(endpoint: &str, entries: &[&Entry], frame: &FrameIndex) -> Option<String> {
    if let Some(package) = frame.endpoints.get(endpoint).and_then(|framed| framed.subject_as::<ListedPackage>()) {
        return package.description;
    }
    frame.description(entries.first()?).map(str::to_owned)
}

fn add_facts(row: &AnyRow, columns: &[Column], server: &mut Server) {
    for (column, cell) in columns.iter().zip(row.cells()) {
        if column.name.ends_with("sha256") || LEFT_OUT.contains(&column.name) {
            continue;
        }
        let values = column.explain(&cell);
        server.add_fact(&in_plain_words(column.name), values.iter().flat_map(|value| value.lines()));
    }
    if let Some(served) = row.served() {
        server.set_list_status(served.tools_complete, served.tools_list_status);
    }
    if let Some(served) = row.served()
        && served.tools_complete
    {
        server.summary.n_tools = served.n_tools;
        server.summary.tool_tokens = served.tool_tokens;
    }
}

pub(super) fn standing_of(row: &AnyRow) -> Standing {
    let status = row.status();
    let is_unscored = |reason: Term| score::RUBRIC.unscored_reasons.iter().any(|unscored| reason.is(*unscored));
    if status.reason.is_some_and(is_unscored) {
        return Standing::unscored();
    }
    Standing::new(row.tone(), status.state.word)
}
