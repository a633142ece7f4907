//! A record's own figures as charts, and what a reader must know before using them.

use std::cmp::Reverse;

use census_chart::Bar;
use census_kinds::Ranking;
use census_model::{
    estimate::{Estimates, MILLION},
    figures::{Measurements, Percentiles},
    text::{counted, thousands},
};
use census_release::Record;
use census_trend::{
    Trend,
    share::{Share, Shares},
};

use crate::{
    api::Chart,
    words::{class_in_words, in_plain_words},
};

const MAX_PLATFORMS: usize = 12;

pub(super) fn caveats(record: &Record) -> Vec<String> {
    let plan = &record.plan;
    let mut caveats = Vec::new();
    if plan.planned < plan.candidates {
        let part = format!("{} of {}", thousands(plan.planned), counted(plan.candidates, "endpoint"));
        caveats.push(if plan.rule.sample.is_some() {
            format!("Only a random sample of {part} was asked. The others are listed, and not judged.")
        } else {
            format!("Only the first {part} in the plan were asked. That is no sample: its shares hold for no others.")
        });
    }
    if record.kind.ranking == Ranking::Score && !record.withheld_files.is_empty() {
        let caveat = "The evidence is withheld, so no tool or description is shown, and no description earns points.";
        caveats.push(caveat.to_owned());
    }
    caveats
}

pub(super) fn charts(record: &Record) -> Vec<Chart> {
    let mut charts = vec![states(&record.measured)];
    if let Some(estimates) = &record.estimates {
        charts.push(sample_shares(estimates));
    }
    if let Some(percentiles) = record.measured.tools.tokens.per_endpoint {
        charts.push(tokens(percentiles));
    }
    charts
}

/// Of the last period and the current cohort. Only those that have anything to show are given.
pub(super) fn trend_charts(trend: &Trend) -> Vec<Chart> {
    let bar = |label: &str, shares: &Shares| {
        let Share { count, of, .. } = shares.per_url;
        Bar::new(label, shares.per_url.per_million.unwrap_or(0), format!("{} of {}", thousands(count), thousands(of)))
    };
    let mut charts = Vec::new();
    if let Some(classes) = trend.periods.last().and_then(|period| period.drift.first()?.classes.as_ref()) {
        let found = classes.iter().rev().filter(|(_, shares)| shares.per_url.count > 0);
        let bars = found.map(|(class, shares)| bar(class_in_words(*class), shares)).collect();
        charts.push(Chart {
            title: "Servers whose tools changed in the last period, by the worst change".to_owned(),
            full: MILLION,
            bars,
        });
    }
    if let Some(current) = trend.releases.last().and_then(|release| release.cohorts.first())
        && current.platforms.len() > 1
    {
        let platforms = current.platforms.iter().take(MAX_PLATFORMS);
        let bars = platforms
            .map(|platform| bar(platform.domain.as_deref().unwrap_or("Other hosts"), &platform.failed))
            .collect();
        charts.push(Chart {
            title: "Servers that failed in the last census, by where they are hosted".to_owned(),
            full: MILLION,
            bars,
        });
    }
    charts.retain(|chart| !chart.bars.is_empty());
    charts
}

fn chart_of_counts(title: String, bars: Vec<Bar>) -> Chart {
    Chart { title, full: census_chart::scale(&bars), bars }
}

/// In counts alone, since the headline's share may have another denominator.
fn states(measured: &Measurements) -> Chart {
    let probe = &measured.probe;
    let mut bars = Vec::new();
    for (state, &count) in &probe.states {
        if count > 0 {
            let note = thousands(count);
            bars.push(Bar::new(in_plain_words(state.as_str()), count, note));
        }
    }
    bars.sort_by_key(|bar| Reverse(bar.value));
    chart_of_counts(format!("States of the {} attempted", thousands(probe.attempted)), bars)
}

fn sample_shares(estimates: &Estimates) -> Chart {
    // In the order of `in_words`.
    let outcomes = estimates.states.values().chain([&estimates.not_attempted]);
    let mut bars = Vec::new();
    for ([name, share, interval], estimate) in estimates.in_words().zip(outcomes) {
        bars.push(Bar::new(in_plain_words(&name), estimate.endpoints, format!("{share} ({interval})")));
    }
    let title = format!("The sample's shares, with 95% intervals for all {}", thousands(estimates.population));
    chart_of_counts(title, bars)
}

fn tokens(percentiles: Percentiles) -> Chart {
    let bar = |label, value| Bar::new(label, value, thousands(value));
    let bars = vec![
        bar("25th percentile", percentiles.p25),
        bar("Median", percentiles.median),
        bar("75th percentile", percentiles.p75),
        bar("90th percentile", percentiles.p90),
    ];
    chart_of_counts(format!("Tokens to load the tools, over {} whole lists", thousands(percentiles.n)), bars)
}
