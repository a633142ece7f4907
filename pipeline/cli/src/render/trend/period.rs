//! What changed between two releases: drift of the tools, turnover of the listings, and servers that moved.

use std::{cmp::Reverse, fmt::Display, time::Duration};

use census_model::text::{counted, one_line, thousands};
use census_trend::{
    Period,
    drift::{Class, Drift},
    successors::{Cell, Successors},
    turnover::{Fate, SourceTurnover, Turnover},
    versions::Standing,
};

use super::shares::{ShareRow, nonzero_rows, share_table};
use crate::render::table;

const CHANGES_SHOWN: usize = 5;

pub fn period(period: &Period) -> String {
    let length = humantime::format_duration(Duration::from_secs(period.seconds));
    let mut text = format!("\nFrom {} to {}, {length} later\n", period.from, period.to);
    text.extend(period.drift.iter().map(drift));
    text += &worst_changes(period);
    text += &turnover(&period.turnover);
    text += &successors(&period.successors);
    text + &new_versions(period)
}

/// A line of the counts that are not zero, if there are any.
fn counts_line(title: &str, counts: impl IntoIterator<Item = (impl Display, u64)>) -> String {
    let mut parts = Vec::new();
    for (label, count) in counts {
        if count > 0 {
            parts.push(format!("{} {label}", thousands(count)));
        }
    }
    if parts.is_empty() { String::new() } else { format!("{title}: {}\n", parts.join(", ")) }
}

fn drift(drift: &Drift) -> String {
    let mut text = format!("Drift of the {} cohort: {} compared\n", drift.cohort, counted(drift.compared, "URL"));
    if drift.compared_with_older > 0 {
        text += &format!("  {} of them with a list from an older release\n", thousands(drift.compared_with_older));
    }
    text += &counts_line("  left out", drift.left_out.iter().map(|(reason, count)| (reason, *count)));
    if drift.compared == 0 {
        return text;
    }
    let mut rows = vec![ShareRow::new("changed", &drift.changed)];
    match &drift.surfaces {
        Some(surfaces) => rows.extend(nonzero_rows("surface ", surfaces)),
        None => rows.extend(nonzero_rows("at least: surface ", &drift.surfaces_by_hash)),
    }
    if let Some(classes) = &drift.classes {
        rows.extend(nonzero_rows("class ", classes));
    }
    if let Some(reverted) = &drift.reverted {
        rows.push(ShareRow::new("reverted", reverted));
    }
    text + &share_table(rows)
}

fn worst_changes(period: &Period) -> String {
    let mut worst = Vec::new();
    for changed in &period.changed {
        // An endpoint's changes are in order, with the worst first.
        if let Some(change) = changed.changes.iter().flatten().next()
            && change.class >= Class::ApprovalRisk
        {
            worst.push((&changed.endpoint, change));
        }
    }
    if worst.is_empty() {
        return String::new();
    }
    worst.sort_by_key(|(_, change)| Reverse(change.class));
    let rows = worst.into_iter().take(CHANGES_SHOWN).map(|(endpoint, change)| {
        let witness = change.witness.as_ref().map(|witness| one_line(&witness.to_string(), 40)).unwrap_or_default();
        [change.class.to_string(), endpoint.clone(), one_line(&change.tool, 40), change.rule.to_string(), witness]
    });
    format!("Among the worst changes:\n{}", table(rows))
}

fn turnover(turnover: &Turnover) -> String {
    let mut text = format!("Turnover:\n{}", table(turnover.sources.iter().map(source_row)));
    if !turnover.sources_left_out.is_empty() {
        let names: Vec<_> = turnover.sources_left_out.iter().map(|name| one_line(name, 100)).collect();
        text += &format!("  left out, since only one frame read them: {}\n", names.join(", "));
    }
    text += &share_table(nonzero_rows("", &turnover.shares));

    // After a partial read, a fate has a count and no share.
    let mut without_share = Vec::new();
    for (fate, count) in &turnover.fates {
        if *fate != Fate::Kept && !turnover.shares.contains_key(fate) {
            without_share.push((fate, *count));
        }
    }
    text + &counts_line("  URLs, as far as a partial read shows", without_share)
}

fn source_row(source: &SourceTurnover) -> [String; 2] {
    let if_known = |count: Option<u64>| count.map_or("an unknown number".to_owned(), thousands);
    let [before, after] = &source.source;
    let name = if before == after { after.clone() } else { format!("{before} to {after}") };
    let counts = format!(
        "of servers, {} added, {} removed, {} deprecated, {} moved, {} with a new version",
        if_known(source.added),
        if_known(source.removed),
        thousands(source.deprecated),
        thousands(source.moved),
        thousands(source.new_version)
    );
    [name, counts]
}

fn successors(successors: &Successors) -> String {
    if successors.pairs.is_empty() {
        return String::new();
    }
    let mut text = format!("Successors of {}:\n", counted(successors.pairs.len() as u64, "URL"));
    let count = |cell| thousands(successors.table[&cell].per_url.count);
    text += &table([
        ["", "new live", "new failed"].map(String::from),
        ["old live".to_owned(), count(Cell::BothLive), count(Cell::OnlyOldLive)],
        ["old failed".to_owned(), count(Cell::OnlyNewLive), count(Cell::BothFailed)],
    ]);
    text += &counts_line(
        "  not in the table",
        [
            ("not probed (see `plan --former`)", successors.not_probed),
            ("not observed", successors.not_observed),
            ("inconclusive", successors.inconclusive),
        ],
    );
    let mut rows = nonzero_rows("", &successors.table);
    rows.extend(nonzero_rows("identity ", &successors.identity));
    text + &share_table(rows)
}

fn new_versions(period: &Period) -> String {
    let counts = Standing::ALL.iter().map(|standing| {
        let entries = period.new_versions.iter().filter(|entry| entry.standing == *standing);
        (standing, entries.count() as u64)
    });
    counts_line("Entries with a new version", counts)
}
