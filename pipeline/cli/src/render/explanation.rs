//! The result of `show` for one endpoint: its row, and the attempts that explain it.

use census_kinds::{
    AnyRow, Outcome,
    remote::{Endpoint, Remote},
};
use census_model::{
    self,
    evidence::{Attempt, Interruption},
    text::{counted, one_line},
};
use census_release::explain::Explanation;

use super::{evidence::observation, fact, table};

const LISTINGS_SHOWN: usize = 5;
/// Columns that the attempts show, or that are too long for a line. Hashes are left out too.
const COLUMNS_LEFT_OUT: [&str; 4] = ["started", "finished", "resolved", "cause"];

pub fn explanation(explained: &Explanation) -> String {
    let mut text = format!("{}\n{}", explained.endpoint, table(facts(explained)));
    for (index, one) in explained.attempts.iter().enumerate() {
        text += &attempt(index + 1, one, explained);
    }
    if explained.row.is_some() && explained.attempts.is_empty() {
        text += "\nThe exchange is in evidence that this copy lacks; with the publisher's, pass --evidence DIR.\n";
    }
    text + &format!("\nCite as: {}\n", explained.citation)
}

fn facts(explained: &Explanation) -> Vec<[String; 2]> {
    let mut facts = match (&explained.row, explained.excluded) {
        (Some(Outcome::Measured(row)), _) => match row.fields::<Remote>() {
            Some(endpoint) => remote_facts(endpoint),
            None => column_facts(row),
        },
        (Some(Outcome::NotAttempted(row)), _) => {
            let why = format!("{}: {}. This does not say that it is down", row.reason, row.reason.meaning());
            vec![fact("not attempted", why)]
        }
        (None, Some(reason)) => vec![fact("not planned", format!("{reason}: {}", reason.meaning()))],
        (None, None) => Vec::new(),
    };
    if let Some(cohort) = explained.row.as_ref().and_then(Outcome::cohort) {
        facts.push(fact("cohort", format!("{cohort}: {}", cohort.meaning())));
    }
    for listing in explained.listings.iter().take(LISTINGS_SHOWN) {
        facts.push(fact("listed", format!("as {} in {}", listing.name, listing.source)));
    }
    facts
}

fn column_facts(row: &AnyRow) -> Vec<[String; 2]> {
    let mut facts = Vec::new();
    // The columns before `state` say which row it is, and not what was found.
    for (column, cell) in row.columns().into_iter().zip(row.cells()).skip_while(|(column, _)| column.name != "state") {
        if COLUMNS_LEFT_OUT.contains(&column.name) || column.name.ends_with("sha256") {
            continue;
        }
        for words in column.explain(&cell) {
            facts.push(fact(column.name, words));
        }
    }
    facts
}

/// Operators read this one most, so it is worded by hand.
fn remote_facts(row: &Endpoint) -> Vec<[String; 2]> {
    let status = row.http_status.map(|status| format!(" (HTTP {status})")).unwrap_or_default();
    let mut facts = vec![fact("state", format!("{}{status}: {}", row.state, row.state.meaning()))];
    if let Some(reason) = row.reason {
        facts.push(fact("reason", format!("{reason}: {}", reason.meaning())));
    }
    if let (Some(era), Some(transport)) = (row.era, row.transport) {
        let version = row.protocol_version.as_deref().unwrap_or("no version");
        facts.push(fact("protocol", format!("{version}, {era} era, over {transport}")));
    }
    if let Some(status) = row.tools_list_status {
        let mut parts = Vec::new();
        if let Some(tools) = row.n_tools {
            parts.push(counted(tools.into(), "tool"));
        }
        if let Some(tokens) = row.tool_tokens {
            parts.push(counted(tokens.into(), "token"));
        }
        parts.push(status.meaning().to_owned());
        facts.push(fact("tools", parts.join(", ")));
    }
    let readings = format!(
        "reachable {}, negotiated {}, auth {}, contract read {}",
        row.reachable, row.negotiated, row.auth, row.contract_read
    );
    facts.push(fact("readings", readings));
    if row.had_query {
        facts.push(fact("query", "its listing has a query, which was not sent and which it may need"));
    }
    for quirk in &row.quirks {
        facts.push(fact("quirk", format!("{quirk}: {}", quirk.meaning())));
    }
    facts
}

fn attempt(number: usize, attempt: &Attempt, explained: &Explanation) -> String {
    let mut text = format!("\nAttempt {number} at {} ({})\n", attempt.started.to_the_second(), attempt.cause);
    for seen in &attempt.observations {
        text += &observation(seen, &explained.robots);
    }
    match &attempt.set_aside {
        Some(Interruption::BudgetSpent) => text += "  Set aside: the probe's time ran out.\n",
        Some(Interruption::ProberFault(why)) => text += &format!("  Set aside, because {}.\n", one_line(why, 200)),
        None => {}
    }
    text
}
