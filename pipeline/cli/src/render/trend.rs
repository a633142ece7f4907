//! A trend, without the shares that are zero. The JSON has them all.

use std::{cmp::Reverse, collections::BTreeMap, fmt::Display, time::Duration};

use census_model::text::{counted, one_line, percent, thousands};
use census_trend::{
    Period, Release, Trend,
    cohort::CohortFigures,
    concentration::{Concentration, Weight},
    drift::{Class, Drift},
    share::Shares,
    successors::{Cell, Successors},
    turnover::{Fate, Turnover},
    versions::Standing,
};

use super::table;

const SHOWN: usize = 5;

pub fn trend(trend: &Trend) -> String {
    let cited = trend.releases.iter().map(|release| {
        let record = format!("record {} {}", release.record_version, release.record_sha256.short());
        [release.window.started.to_the_second(), release.id.to_string(), record]
    });
    let notes: String = trend.notes.iter().map(|note| format!("Note: {note}\n")).collect();
    format!(
        "Trend of {}{}:\n{}{notes}Shares have 95% intervals, clustered by operator. Each holds for its period, and is \
         no rate.\n{}{}{}",
        counted(trend.releases.len() as u64, "verified release"),
        if trend.lab_data { " of lab data" } else { "" },
        table(cited),
        trend.releases.iter().map(release).collect::<String>(),
        trend.periods.iter().map(period).collect::<String>(),
        trend.concentration.iter().map(concentration).collect::<String>()
    )
}

type Line = [String; 5];

fn line(label: impl Display, Shares { per_url, per_name, per_operator }: &Shares) -> Line {
    let urls = format!("{} of {}", thousands(per_url.count), thousands(per_url.of));
    [label.to_string(), urls, per_url.in_words(), per_name.in_words(), per_operator.in_words()]
}

fn lines<'a>(prefix: &'a str, all: &'a BTreeMap<impl Display, Shares>) -> impl Iterator<Item = Line> {
    let found = all.iter().filter(|(_, shares)| shares.per_url.count > 0);
    found.map(move |(label, shares)| line(format!("{prefix}{label}"), shares))
}

fn shares(lines: impl IntoIterator<Item = Line>) -> String {
    let mut lines = lines.into_iter().peekable();
    let head = lines.peek().map(|_| ["", "URLs", "per URL", "per name", "per operator"].map(String::from));
    table(head.into_iter().chain(lines))
}

fn release(release: &Release) -> String {
    let counts = release
        .cohorts
        .iter()
        .map(|it| format!("{} cohort, {} of {} attempted", it.cohort, thousands(it.attempted), thousands(it.planned)));
    let has_control = release.cohorts.len() > 1;
    let mut rows: Vec<_> = release.cohorts.iter().flat_map(|it| cohort(it, has_control)).collect();
    // The cohorts' lines for one measure stand together.
    rows.sort_by_key(|(place, _)| *place);
    let counts = counts.collect::<Vec<_>>().join("; ");
    format!("\n{}: {counts}\n{}", release.id, shares(rows.into_iter().map(|(_, line)| line)))
}

fn cohort(figures: &CohortFigures, is_named: bool) -> Vec<((u8, usize), Line)> {
    let label = |measure: String| if is_named { format!("{measure}, {}", figures.cohort) } else { measure };
    let states = figures.states.iter().filter(|(_, shares)| shares.per_url.count > 0);
    let mut rows: Vec<_> =
        states.map(|(state, shares)| ((0, *state as usize), line(label(state.to_string()), shares))).collect();
    for (place, (name, found)) in
        [("output schema", &figures.output_schemas), ("annotations", &figures.annotations)].into_iter().enumerate()
    {
        rows.extend(found.as_ref().map(|found| {
            let tools = format!("{} of {}", thousands(found.per_tool.count), counted(found.per_tool.of, "tool"));
            let mut line = line(label(format!("{name} on {tools}")), &found.shares);
            // These shares are means of each URL's share of tools, and no count of URLs.
            line[1] = format!("mean of {}", thousands(found.shares.per_url.of));
            ((1, place), line)
        }));
    }
    let has_platforms = figures.platforms.iter().any(|platform| platform.domain.is_some());
    rows.extend(figures.platforms.iter().filter(|_| has_platforms).take(SHOWN).map(|platform| {
        let domain = platform.domain.as_deref().unwrap_or("other hosts");
        ((2, 0), line(label(format!("failed on {domain}")), &platform.failed))
    }));
    rows
}

fn period(period: &Period) -> String {
    let mut worst: Vec<_> = period.changed.iter().filter_map(|it| Some((it, it.changes.as_ref()?.first()?))).collect();
    worst.retain(|(_, change)| change.class >= Class::ApprovalRisk);
    worst.sort_by_key(|(_, change)| Reverse(change.class));
    let worst = table(worst.iter().take(SHOWN).map(|(changed, change)| {
        let witness = change.witness.as_ref().map(|witness| one_line(&witness.to_string(), 40)).unwrap_or_default();
        [
            change.class.to_string(),
            changed.endpoint.clone(),
            one_line(&change.tool, 40),
            change.rule.to_string(),
            witness,
        ]
    }));
    let standings = Standing::ALL.iter().map(|standing| {
        (standing, period.new_versions.iter().filter(|entry| entry.standing == *standing).count() as u64)
    });
    format!(
        "\nFrom {} to {}, {} later\n{}{}{}{}{}",
        period.from,
        period.to,
        humantime::format_duration(Duration::from_secs(period.seconds)),
        period.drift.iter().map(drift).collect::<String>(),
        if worst.is_empty() { worst } else { format!("Among the worst changes:\n{worst}") },
        turnover(&period.turnover),
        successors(&period.successors),
        counts("Entries with a new version", standings)
    )
}

/// A line of the counts that are not zero, if there are any.
fn counts(title: &str, counts: impl Iterator<Item = (impl Display, u64)>) -> String {
    let found: Vec<_> = counts.filter(|(_, n)| *n > 0).map(|(label, n)| format!("{} {label}", thousands(n))).collect();
    if found.is_empty() { String::new() } else { format!("{title}: {}\n", found.join(", ")) }
}

fn drift(drift: &Drift) -> String {
    let mut rows = vec![line("changed", &drift.changed)];
    match &drift.surfaces {
        Some(surfaces) => rows.extend(lines("surface ", surfaces)),
        None => rows.extend(lines("at least: surface ", &drift.surfaces_by_hash)),
    }
    rows.extend(drift.classes.iter().flat_map(|classes| lines("class ", classes)));
    rows.extend(drift.reverted.iter().map(|reverted| line("reverted", reverted)));
    format!(
        "Drift of the {} cohort: {} compared\n{}{}",
        drift.cohort,
        counted(drift.compared, "URL"),
        counts("  left out", drift.left_out.iter().map(|(reason, n)| (reason, *n))),
        shares(rows.into_iter().filter(|_| drift.compared > 0))
    )
}

fn turnover(turnover: &Turnover) -> String {
    let known = |count: Option<u64>| count.map_or("an unknown number".to_owned(), thousands);
    let sources = table(turnover.sources.iter().map(|it| {
        let [before, after] = &it.source;
        let counts = format!(
            "of servers, {} added, {} removed, {} deprecated, {} moved, {} with a new version",
            known(it.added),
            known(it.removed),
            thousands(it.deprecated),
            thousands(it.moved),
            thousands(it.new_version)
        );
        [if before == after { after.clone() } else { format!("{before} to {after}") }, counts]
    }));
    let left_out: Vec<_> = turnover.sources_left_out.iter().map(|name| one_line(name, 100)).collect();
    let left_out = (!left_out.is_empty())
        .then(|| format!("  left out, since only one frame read them: {}\n", left_out.join(", ")));
    let unshared =
        turnover.fates.iter().filter(|(fate, _)| **fate != Fate::Kept && !turnover.shares.contains_key(fate));
    format!(
        "Turnover:\n{sources}{}{}{}",
        left_out.unwrap_or_default(),
        shares(lines("", &turnover.shares)),
        counts("  URLs, as far as a partial read shows", unshared.map(|(fate, n)| (fate, *n)))
    )
}

fn successors(successors: &Successors) -> String {
    if successors.pairs.is_empty() {
        return String::new();
    }
    let cell = |cell| thousands(successors.table[&cell].per_url.count);
    let two_by_two = [
        ["", "new live", "new failed"].map(String::from),
        ["old live".to_owned(), cell(Cell::BothLive), cell(Cell::OnlyOldLive)],
        ["old failed".to_owned(), cell(Cell::OnlyNewLive), cell(Cell::BothFailed)],
    ];
    let apart =
        [("not probed (see `plan --former`)", successors.not_probed), ("inconclusive", successors.inconclusive)];
    format!(
        "Successors of {}:\n{}{}{}",
        counted(successors.pairs.len() as u64, "URL"),
        table(two_by_two),
        counts("  not in the table", apart.into_iter()),
        shares(lines("", &successors.table).chain(lines("identity ", &successors.identity)))
    )
}

fn concentration(it: &Concentration) -> String {
    if it.changes == 0 {
        return String::new();
    }
    let repeaters = it.repeaters.as_ref().map(|repeaters| {
        let urls = counted(repeaters.endpoints, "URL");
        let share = percent(repeaters.changes, it.changes);
        format!("  {urls} changed in more than one period, with {share} of the changes\n")
    });
    let row = |what: &str, weight: &Weight| {
        [what.to_owned(), weight.name.clone(), thousands(weight.changes), percent(weight.changes, it.changes)]
    };
    let names = it.heaviest_names.iter().take(3).map(|weight| row("name", weight));
    format!(
        "\nOver all periods, the {} cohort had {}, from {}, {} and {}\n{}{}",
        it.cohort,
        counted(it.changes, "change"),
        counted(it.endpoints, "URL"),
        counted(it.names, "name"),
        counted(it.operators, "operator"),
        repeaters.unwrap_or_default(),
        table(names.chain(it.heaviest_operators.iter().take(3).map(|weight| row("operator", weight))))
    )
}
