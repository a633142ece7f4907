//! The lines of the page of trends, and the dates at which the census itself changed.

use std::collections::{BTreeSet, HashMap};

use census_model::{Timestamp, record::ReleaseId};
use census_release::{Record, verified::VerifiedRecords};
use census_trend::{Period, Trend, turnover::Fate};

use super::uptime::{Totals, Uptimes};
use crate::api::{Line, Mark, Reading, Timeline, Uptime};

/// When each release's probe began.
struct Dates<'a>(HashMap<&'a ReleaseId, Timestamp>);

impl Dates<'_> {
    /// A share of nothing is left out.
    fn line<'a>(&self, label: &str, values: impl Iterator<Item = (&'a ReleaseId, u64, Option<u64>)>) -> Line {
        let values = values.filter(|(_, _, of)| *of != Some(0));
        let readings =
            values.map(|(release, count, of)| Reading { release: release.clone(), at: self.0[release], count, of });
        Line { label: label.to_owned(), readings: readings.collect() }
    }
}

fn started(records: &VerifiedRecords) -> Timestamp {
    records.window().map_or(Timestamp::EPOCH, |window| window.started)
}

fn timeline(title: &str, about: &str, lines: Vec<Line>) -> Timeline {
    Timeline { title: title.to_owned(), about: about.to_owned(), is_of_periods: false, lines }
}

fn of_events(title: &str, about: &str, lines: Vec<Line>) -> Timeline {
    Timeline { is_of_periods: true, ..timeline(title, about, lines) }
}

/// `records` are oldest first. One release has no timelines.
pub(super) fn of(records: &[&VerifiedRecords], uptimes: &Uptimes, trend: Option<&Trend>) -> Vec<Timeline> {
    if records.len() < 2 {
        return Vec::new();
    }
    let dates = Dates(records.iter().map(|records| (&records.newest().record.id, started(records))).collect());
    let listed =
        records.iter().map(|records| &records.newest().record).map(|record| (&record.id, record.frame.endpoints, None));
    let shares = |label, of: fn(&Totals) -> Uptime| {
        dates.line(
            label,
            uptimes
                .releases
                .iter()
                .map(|totals| (&totals.release, of(totals).up.into(), Some(of(totals).judged.into()))),
        )
    };
    let counts = |label, of: fn(&Totals) -> u64| {
        dates.line(label, uptimes.releases.iter().skip(1).map(|totals| (&totals.release, of(totals), None)))
    };
    let mut timelines = vec![
        timeline(
            "Do servers keep working?",
            "The share that worked or asked for a login, of those that could be judged. The first line follows the servers of the first census for as long as they are listed, so a new catalogue cannot move it.",
            vec![
                shares("Servers of the first census", |totals| totals.first_servers),
                shares("All servers", |totals| totals.all),
            ],
        ),
        timeline(
            "How many are listed?",
            "Everything that the catalogues list, working or not. A new catalogue raises this, although no server is new.",
            vec![dates.line("Listed", listed)],
        ),
        of_events(
            "How many broke, and how many came back?",
            "Each server is compared with the last census that judged it.",
            vec![counts("Stopped working", |totals| totals.broke), counts("Works again", |totals| totals.recovered)],
        ),
    ];
    if let Some(trend) = trend {
        timelines.extend(of_periods(&dates, &trend.periods));
    }
    for timeline in &mut timelines {
        timeline.lines.retain(|line| !line.readings.is_empty());
    }
    timelines.retain(|timeline| !timeline.lines.is_empty());
    timelines
}

fn of_periods(dates: &Dates<'_>, periods: &[Period]) -> [Timeline; 2] {
    let count = |period: &Period, fates: &[Fate]| fates.iter().filter_map(|fate| period.turnover.fates.get(fate)).sum();
    let with_fates = |label, fates: &[Fate]| {
        dates.line(label, periods.iter().map(|period| (&period.to, count(period, fates), None)))
    };
    let changed = periods.iter().filter_map(|period| {
        let share = period.drift.first()?.changed.per_url;
        Some((&period.to, share.count, Some(share.of)))
    });
    [
        of_events(
            "How many came, and how many went?",
            "URLs since the census before, in the catalogues that both read. Where one was read only in part, these are the least that it can be.",
            vec![
                with_fates("Newly listed", &[Fate::New]),
                with_fates("No longer listed", &[Fate::Removed, Fate::Dropped]),
            ],
        ),
        of_events(
            "How many changed their tools?",
            "The share whose tools differ from the last time that they were read whole.",
            vec![dates.line("Changed its tools", changed)],
        ),
    ]
}

pub(super) fn marks(records: &[&VerifiedRecords], trend: Option<&Trend>) -> Vec<Mark> {
    let mut marks = Vec::new();
    for (index, pair) in records.windows(2).enumerate() {
        let [before, after] = [pair[0], pair[1]].map(|records| &records.newest().record);
        // A trend knows a dump by its catalogue, although its name has a new date.
        let unpaired = trend.map(|trend| &trend.periods[index].turnover.sources_left_out);
        let mut changes = Vec::new();
        for (verb, one, other) in [("added", after, before), ("dropped", before, after)] {
            let mut only = &sources(one) - &sources(other);
            only.retain(|name| unpaired.is_none_or(|unpaired| unpaired.contains(*name)));
            if !only.is_empty() {
                changes.push(format!("catalogues {verb}: {}", Vec::from_iter(only).join(", ")));
            }
        }
        if before.method_version != after.method_version {
            changes.push(format!("method {} took the place of method {}", after.method_version, before.method_version));
        }
        if before.plan.rule.top != after.plan.rule.top || before.plan.rule.sample != after.plan.rule.sample {
            changes.push("another part of the listed servers was asked".to_owned());
        }
        if before.wording.vantage_point != after.wording.vantage_point {
            changes.push("the census ran from another place".to_owned());
        }
        if !changes.is_empty() {
            marks.push(Mark { release: after.id.clone(), at: started(pair[1]), what: changes.join("; ") });
        }
    }
    marks
}

fn sources(record: &Record) -> BTreeSet<&str> {
    record.frame.sources.iter().map(|source| source.name.as_str()).collect()
}
