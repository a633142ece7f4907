//! The result of `trend`: each release, each period between two, and how concentrated the changes are.
//!
//! Shares that are zero are left out. The JSON has them all.

mod nights;
mod period;
mod shares;

use census_model::text::{counted, percent, thousands};
use census_release::verified::Gap;
use census_trend::{Release, Trend, cohort::CohortFigures, concentration::Concentration};

use self::shares::{ShareRow, share_table};
use super::table;

/// A longer series gets a line for each release, and only the newest in full.
const MOST_RELEASES_IN_FULL: usize = 6;
const PLATFORMS_SHOWN: usize = 5;
const HEAVIEST_SHOWN: usize = 3;

pub fn trend(trend: &Trend) -> String {
    let releases = counted(trend.releases.len() as u64, "verified release");
    let lab_mark = if trend.lab_data { " of lab data" } else { "" };
    let mut text = format!("Trend of {releases}{lab_mark}:\n");
    let is_long = trend.releases.len() > MOST_RELEASES_IN_FULL;
    text += &if is_long { nights::table_of(trend) } else { table(trend.releases.iter().map(citation_row)) };
    for note in &trend.notes {
        text += &format!("Note: {note}\n");
    }
    text += "Shares have 95% intervals, clustered by operator. Each holds for its period, and is no rate.\n";
    let shown = if is_long { 1 } else { MOST_RELEASES_IN_FULL };
    text.extend(trend.releases[trend.releases.len().saturating_sub(shown)..].iter().map(release));
    text.extend(trend.periods[trend.periods.len().saturating_sub(shown)..].iter().map(period::period));
    text.extend(trend.concentration.iter().map(concentration));
    if is_long {
        text += &nights::uptime(trend);
    }
    text
}

fn citation_row(release: &Release) -> [String; 3] {
    let record = format!("record {} {}", release.record_version, release.record_sha256.short());
    [release.window.started.to_the_second(), release.id.to_string(), record]
}

/// What a row of a release's table measures, in the order of the table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Measure {
    /// By its place among the states.
    State(usize),
    OutputSchemas,
    Annotations,
    Platform,
}

fn release(release: &Release) -> String {
    let mut sizes = Vec::new();
    let mut as_signed = String::new();
    let mut rows = Vec::new();
    for figures in &release.cohorts {
        sizes.push(size(figures));
        if release.compared_under != release.method_version || !figures.left_out.is_empty() {
            as_signed += &signed_line(release, figures);
        }
        for (measure, mut row) in cohort_rows(figures) {
            if release.cohorts.len() > 1 {
                row.label += &format!(", {}", figures.cohort);
            }
            rows.push((measure, row));
        }
    }
    // The cohorts' rows for one measure stand together.
    rows.sort_by_key(|(measure, _)| *measure);
    let rows = rows.into_iter().map(|(_, row)| row).collect();
    format!("\n{}: {}\n{as_signed}{}", release.id, sizes.join("; "), share_table(rows))
}

fn size(figures: &CohortFigures) -> String {
    let planned = thousands(figures.planned);
    if figures.left_out.contains_key(&Gap::EvidenceWithheld) {
        return format!("{} cohort, all {planned} left out as {}", figures.cohort, Gap::EvidenceWithheld);
    }
    let mut text = format!("{} cohort, {} of {planned} attempted", figures.cohort, thousands(figures.attempted));
    for (gap, count) in &figures.left_out {
        text += &format!(", and {} left out as {gap}", thousands(*count));
    }
    text
}

/// The record's own counts, for a cohort whose shares rest on others.
fn signed_line(release: &Release, figures: &CohortFigures) -> String {
    let mut parts = vec![format!("{} attempted", thousands(figures.signed.attempted))];
    for (state, count) in &figures.signed.states {
        if *count > 0 {
            parts.push(format!("{} {state}", thousands(*count)));
        }
    }
    format!("  {} cohort as signed, under method {}: {}\n", figures.cohort, release.method_version, parts.join(", "))
}

fn cohort_rows(figures: &CohortFigures) -> Vec<(Measure, ShareRow<'_>)> {
    let mut rows = Vec::new();
    for (state, shares) in &figures.states {
        if shares.per_url.count > 0 {
            rows.push((Measure::State(*state as usize), ShareRow::new(state, shares)));
        }
    }
    for (measure, name, declaring) in [
        (Measure::OutputSchemas, "output schema", &figures.output_schemas),
        (Measure::Annotations, "annotations", &figures.annotations),
    ] {
        let Some(declaring) = declaring else { continue };
        let tools = &declaring.per_tool;
        let label = format!("{name} on {} of {}", thousands(tools.count), counted(tools.of, "tool"));
        // These shares are means of each URL's share of tools, and no count of URLs.
        let urls = format!("mean of {}", thousands(declaring.shares.per_url.of));
        rows.push((measure, ShareRow { label, urls, shares: &declaring.shares }));
    }
    if figures.platforms.iter().any(|platform| platform.domain.is_some()) {
        for platform in figures.platforms.iter().take(PLATFORMS_SHOWN) {
            let domain = platform.domain.as_deref().unwrap_or("other hosts");
            rows.push((Measure::Platform, ShareRow::new(format!("failed on {domain}"), &platform.failed)));
        }
    }
    rows
}

fn concentration(figures: &Concentration) -> String {
    if figures.changes == 0 {
        return String::new();
    }
    let mut text = format!(
        "\nOver all periods, the {} cohort had {}, from {}, {} and {}\n",
        figures.cohort,
        counted(figures.changes, "change"),
        counted(figures.endpoints, "URL"),
        counted(figures.names, "name"),
        counted(figures.operators, "operator"),
    );
    if let Some(repeaters) = &figures.repeaters {
        let urls = counted(repeaters.endpoints, "URL");
        let share = percent(repeaters.changes, figures.changes);
        text += &format!("  {urls} changed in more than one period, with {share} of the changes\n");
    }
    let mut rows = Vec::new();
    for (group, weights) in [("name", &figures.heaviest_names), ("operator", &figures.heaviest_operators)] {
        for weight in weights.iter().take(HEAVIEST_SHOWN) {
            let share = percent(weight.changes, figures.changes);
            rows.push([group.to_owned(), weight.name.clone(), thousands(weight.changes), share]);
        }
    }
    text + &table(rows)
}
