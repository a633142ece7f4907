//! A record's own figures as charts, and what limits them.

use std::cmp::Reverse;

use census_model::{
    Kind,
    estimate::Estimates,
    record::Record,
    text::{counted, percent, thousands},
};
use census_release::documents::chart::Bar;

use super::in_plain_words;
use crate::api::Chart;

pub(super) fn caveats(Record { plan, kind, withheld_files, .. }: &Record) -> Vec<String> {
    let part = format!("{} of {}", thousands(plan.planned), counted(plan.candidates, "endpoint"));
    let drawn = (plan.planned < plan.candidates).then(|| match plan.rule.sample {
        Some(_) => format!("Only a random sample of {part} was asked. The others are listed, and not judged."),
        None => {
            format!("Only the first {part} in the plan were asked. That is no sample: its shares hold for no others.")
        }
    });
    let withheld = (*kind == Kind::Remote && !withheld_files.is_empty()).then(|| {
        "The evidence is withheld, so no tool or description is shown, and no description earns points.".to_owned()
    });
    drawn.into_iter().chain(withheld).collect()
}

fn sampled(estimates: &Estimates) -> Chart {
    let counts = estimates.states.values().chain([&estimates.not_attempted]).map(|estimate| estimate.endpoints);
    let bars = estimates.in_words().zip(counts).map(|([name, share, interval], value)| Bar {
        label: in_plain_words(&name),
        value,
        note: format!("{share} ({interval})"),
        is_muted: false,
    });
    let title = format!("The sample's shares, with 95% intervals for all {}", thousands(estimates.population));
    chart(title, bars.collect(), false)
}

pub(super) fn chart(title: String, bars: Vec<Bar>, is_per_million: bool) -> Chart {
    let greatest = bars.iter().map(|bar| bar.value).fold(1, u64::max);
    Chart { title, full: if is_per_million { 1_000_000 } else { greatest }, bars }
}

pub(super) fn charts(Record { measured, estimates, .. }: &Record) -> Vec<Chart> {
    let (probe, bar) = (&measured.probe, |label: String, value, note| Bar { label, value, note, is_muted: false });
    let states = probe.states.iter().filter(|(_, count)| **count > 0);
    let mut states: Vec<_> = states
        .map(|(state, &n)| {
            bar(in_plain_words(state.as_str()), n, format!("{} ({})", thousands(n), percent(n, probe.attempted)))
        })
        .collect();
    states.sort_by_key(|bar| Reverse(bar.value));
    let tokens = measured.tools.tokens.per_endpoint.map(|found| {
        let points = [
            ("25th percentile", found.p25),
            ("Median", found.median),
            ("75th percentile", found.p75),
            ("90th percentile", found.p90),
        ];
        let bars = points.map(|(label, value)| bar(label.to_owned(), value, thousands(value))).into();
        chart(format!("Tokens to load the tools, over {} whole lists", thousands(found.n)), bars, false)
    });
    [chart(format!("States of the {} attempted", thousands(probe.attempted)), states, false)]
        .into_iter()
        .chain(estimates.as_ref().map(sampled))
        .chain(tokens)
        .collect()
}
