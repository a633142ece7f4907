//! What a plan's rows add up to.

use std::{cmp::Reverse, collections::BTreeMap, ops::RangeInclusive, time::Duration};

use census_model::{
    frame::FramedEndpoint,
    plan::{BusiestHost, Cohort, Excluded, Exclusion, PlanFigures, Planned, RankedBy, Rule},
    reach::SignalReading,
};

use super::mix;
use crate::frame::count_distinct;

/// The figures of a plan's own rows, which leaves out the mix and the look-ups.
fn count(rule: Rule, planned: &[Planned], excluded: &[Excluded]) -> PlanFigures {
    let current = || planned.iter().filter(|row| Cohort::is_current(row.cohort));
    let hosts = tally(planned.iter().map(|row| &row.host));
    let excluded = tally(excluded.iter().map(|row| row.reason));
    let busiest = hosts.iter().min_by_key(|(_, endpoints)| Reverse(**endpoints));
    let cut_off: u64 = [Exclusion::BeyondTop, Exclusion::NotSampled].iter().filter_map(|cut| excluded.get(cut)).sum();
    // A candidate that was not drawn is not excluded if the control has it.
    let undrawn = cut_off + planned.iter().filter(|row| row.ranked_by == RankedBy::EarlierPlan).count() as u64;
    PlanFigures {
        rule,
        candidates: current().count() as u64 + undrawn,
        planned: current().count() as u64,
        tiers: tally(current().map(|row| row.ranked_by)),
        excluded,
        hosts: count_distinct(current().map(|row| &row.host)),
        operators: count_distinct(current().map(|row| &row.operator)),
        busiest_host: busiest.map(|(host, &endpoints)| BusiestHost { host: host.to_string(), endpoints }),
        mix: None,
        lookups: BTreeMap::new(),
        cohorts: tally(planned.iter().filter_map(|row| row.cohort)),
    }
}

/// Every figure of a plan.
pub fn count_all(
    rule: Rule,
    frame: &[FramedEndpoint],
    planned: &[Planned],
    excluded: &[Excluded],
    readings: &[SignalReading],
) -> PlanFigures {
    let findings = |signal| tally(readings.iter().filter(|row| row.signal == signal).map(|row| row.finding));
    let lookups = rule.signals.iter().map(|signal| (*signal, findings(*signal))).collect();
    let mut figures = PlanFigures { lookups, ..count(rule, planned, excluded) };
    if figures.planned < figures.candidates {
        figures.mix = Some(mix::of(frame, planned));
    }
    figures
}

fn tally<K: Ord>(keys: impl Iterator<Item = K>) -> BTreeMap<K, u64> {
    let mut counts = BTreeMap::new();
    for key in keys {
        *counts.entry(key).or_default() += 1;
    }
    counts
}

/// The time that the busiest host needs after robots.txt. An endpoint takes two requests if it is of the modern era or
/// asks for a credential, and five if it is of the legacy era and issues a session.
pub fn probe_time(figures: &PlanFigures, host_interval: Duration, takes_inventory: bool) -> RangeInclusive<Duration> {
    let endpoints = figures.busiest_host.as_ref().map_or(0, |busiest| busiest.endpoints);
    let time =
        |requests_each| host_interval.saturating_mul(u32::try_from(endpoints * requests_each).unwrap_or(u32::MAX));
    // An inventory adds a document after a 401, or up to three lists.
    if takes_inventory { time(3)..=time(8) } else { time(2)..=time(5) }
}
