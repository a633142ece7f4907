//! A trend as bar charts. Bars, because a line between two dates would claim to know what lay between.

use std::{collections::BTreeMap, fmt::Display};

use census_model::{
    plan::Cohort,
    row::State,
    text::{one_line, thousands},
};
use census_release::documents::chart::{Bar, draw};

use crate::{Release, Trend, share::Shares, turnover::Fate};

const PLATFORMS: usize = 12;

impl Trend {
    /// Each chart's name and SVG. The first two span all releases; the others show the last, and its current cohort.
    pub fn charts(&self) -> [(&'static str, String); 6] {
        self.bars().map(|(name, title, bars)| {
            let lab = if self.lab_data { "Lab data. " } else { "" };
            let unknown = if bars.is_empty() { ": unknown" } else { "" };
            (name, draw(&format!("{lab}{title}{unknown}"), &bars))
        })
    }

    /// The name, the title and the bars of each of those.
    pub fn bars(&self) -> [(&'static str, &'static str, Vec<Bar>); 6] {
        let responded = self.releases.iter().flat_map(|release| {
            release.cohorts.iter().map(|it| dated(release, it.cohort, &it.states[&State::Responded]))
        });
        let changed = (self.releases.iter().skip(1).zip(&self.periods))
            .flat_map(|(release, period)| period.drift.iter().map(|it| dated(release, it.cohort, &it.changed)));
        let period = self.periods.last();
        let current = self.releases.last().and_then(|it| it.cohorts.first());
        let drift = period.and_then(|period| period.drift.first());
        let surfaces = match drift.filter(|drift| drift.surfaces.is_none()) {
            Some(drift) => ("Changed by surface, where new tool names do not hide it", Some(&drift.surfaces_by_hash)),
            None => ("Changed in the last period, by surface", drift.and_then(|drift| drift.surfaces.as_ref())),
        };
        let fates = period.iter().flat_map(|period| &period.turnover.fates).filter(|(fate, _)| **fate != Fate::Kept);
        let fates = fates.map(|(fate, &value)| Bar {
            label: fate.to_string(),
            value,
            note: thousands(value),
            is_muted: matches!(fate, Fate::Unseen | Fate::FirstSeen),
        });
        let platforms = current.iter().flat_map(|cohort| &cohort.platforms).take(PLATFORMS);
        let platforms =
            platforms.map(|it| bar(one_line(it.domain.as_deref().unwrap_or("other hosts"), 22), &it.failed));
        let classes = each(drift.and_then(|drift| drift.classes.as_ref()));
        [
            ("responded", "Attempted URLs that responded", responded.collect()),
            ("changed", "Compared URLs that changed since the release before", changed.collect()),
            ("surfaces", surfaces.0, each(surfaces.1)),
            ("classes", "Changed in the last period, by worst class", classes),
            ("turnover", "URLs that came or went in the last period", fates.collect()),
            ("platforms", "Attempted URLs that failed in the last release, by platform", platforms.collect()),
        ]
    }
}

fn bar(label: String, Shares { per_url, .. }: &Shares) -> Bar {
    Bar { label, value: per_url.per_million.unwrap_or(0), note: per_url.in_words(), is_muted: false }
}

/// A control's bar stands under its release's.
fn dated(release: &Release, cohort: Cohort, shares: &Shares) -> Bar {
    match cohort {
        Cohort::Control => Bar { is_muted: true, ..bar("its control".to_owned(), shares) },
        _ => bar(release.window.started.to_the_second(), shares),
    }
}

fn each(all: Option<&BTreeMap<impl Display, Shares>>) -> Vec<Bar> {
    all.into_iter().flatten().map(|(label, shares)| bar(label.to_string(), shares)).collect()
}
