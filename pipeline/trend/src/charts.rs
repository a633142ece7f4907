//! A trend as bar charts. Bars, because a line between two dates would claim to know what lay between.

use std::{collections::BTreeMap, fmt::Display};

use census_chart::Bar;
use census_model::{
    plan::Cohort,
    row::State,
    text::{one_line, thousands},
};
use census_release::verified::Gap;

use crate::{
    Release, Trend,
    drift::{Drift, LeftOut},
    share::Shares,
    turnover::Fate,
};

const MAX_PLATFORMS: usize = 12;
const MAX_LABEL_CHARS: usize = 22;

pub struct Chart {
    /// Of its file.
    pub name: &'static str,
    pub title: &'static str,
    /// There are none if the releases cannot show this.
    pub bars: Vec<Bar>,
    /// The values are shares in millionths, and not counts.
    pub is_per_million: bool,
}

impl Chart {
    fn of_shares(name: &'static str, title: &'static str, bars: Vec<Bar>) -> Self {
        Self { name, title, bars, is_per_million: true }
    }

    pub(crate) fn svg(&self, is_lab_data: bool) -> String {
        let lab_mark = if is_lab_data { "Lab data. " } else { "" };
        let unknown = if self.bars.is_empty() { ": unknown" } else { "" };
        census_chart::svg(&format!("{lab_mark}{}{unknown}", self.title), &self.bars)
    }
}

impl Trend {
    /// The first two span all releases. The others show the last release, and its current cohort.
    pub fn charts(&self) -> [Chart; 6] {
        let last_drift = self.periods.last().and_then(|period| period.drift.first());
        [responded(self), changed(self), surfaces(last_drift), classes(last_drift), turnover(self), platforms(self)]
    }
}

fn responded(trend: &Trend) -> Chart {
    let mut bars = Vec::new();
    for release in &trend.releases {
        for figures in &release.cohorts {
            let bar = release_bar(release, figures.cohort, &figures.states[&State::Responded]);
            let is_withheld = figures.left_out.contains_key(&Gap::EvidenceWithheld);
            bars.push(if is_withheld { left_out(bar) } else { bar });
        }
    }
    Chart::of_shares("responded", "Attempted URLs that responded", bars)
}

fn changed(trend: &Trend) -> Chart {
    let mut bars = Vec::new();
    for (release, period) in trend.releases.iter().skip(1).zip(&trend.periods) {
        for drift in &period.drift {
            let bar = release_bar(release, drift.cohort, &drift.changed);
            let is_withheld = drift.left_out.contains_key(&LeftOut::EvidenceWithheld);
            bars.push(if is_withheld { left_out(bar) } else { bar });
        }
    }
    Chart::of_shares("changed", "Compared URLs that changed since the release before", bars)
}

fn surfaces(drift: Option<&Drift>) -> Chart {
    const TITLE: &str = "Changed in the last period, by surface";
    let Some(drift) = drift else { return Chart::of_shares("surfaces", TITLE, Vec::new()) };
    match &drift.surfaces {
        Some(surfaces) => Chart::of_shares("surfaces", TITLE, share_bars(surfaces)),
        None => {
            let title = "Changed by surface, where new tool names do not hide it";
            Chart::of_shares("surfaces", title, share_bars(&drift.surfaces_by_hash))
        }
    }
}

fn classes(drift: Option<&Drift>) -> Chart {
    let bars = drift.and_then(|drift| drift.classes.as_ref()).map(share_bars).unwrap_or_default();
    Chart::of_shares("classes", "Changed in the last period, by worst class", bars)
}

fn turnover(trend: &Trend) -> Chart {
    let mut bars = Vec::new();
    if let Some(period) = trend.periods.last() {
        for (fate, &count) in &period.turnover.fates {
            let bar = Bar::new(fate.to_string(), count, thousands(count));
            match fate {
                Fate::Kept => {}
                Fate::Unseen | Fate::FirstSeen => bars.push(bar.muted()),
                _ => bars.push(bar),
            }
        }
    }
    Chart { name: "turnover", title: "URLs that came or went in the last period", bars, is_per_million: false }
}

fn platforms(trend: &Trend) -> Chart {
    let mut bars = Vec::new();
    if let Some(current) = trend.releases.last().and_then(|release| release.cohorts.first()) {
        for platform in current.platforms.iter().take(MAX_PLATFORMS) {
            let label = one_line(platform.domain.as_deref().unwrap_or("other hosts"), MAX_LABEL_CHARS);
            bars.push(share_bar(label, &platform.failed));
        }
    }
    Chart::of_shares("platforms", "Attempted URLs that failed in the last release, by platform", bars)
}

fn share_bar(label: impl Into<String>, shares: &Shares) -> Bar {
    Bar::new(label, shares.per_url.per_million.unwrap_or(0), shares.per_url.in_words())
}

fn share_bars(shares: &BTreeMap<impl Display, Shares>) -> Vec<Bar> {
    shares.iter().map(|(label, shares)| share_bar(label.to_string(), shares)).collect()
}

/// An empty bar with no word would read as a fall to zero.
fn left_out(bar: Bar) -> Bar {
    Bar { note: "left out: another method".to_owned(), ..bar }
}

/// A control's bar stands under its release's.
fn release_bar(release: &Release, cohort: Cohort, shares: &Shares) -> Bar {
    if cohort == Cohort::Control {
        share_bar("its control", shares).muted()
    } else {
        share_bar(release.window.started.to_the_second(), shares)
    }
}
