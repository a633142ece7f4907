//! A long series at a glance: a line for each release, and how steady its endpoints were.

use census_model::{
    row::State,
    text::{counted, percent, thousands},
};
use census_trend::{Period, Release, Trend, turnover::Fate};

use crate::render::table;

const HEADINGS: [&str; 8] = ["started", "release", "attempted", "responded", "need login", "changed", "new", "gone"];

pub fn table_of(trend: &Trend) -> String {
    let periods = [None].into_iter().chain(trend.periods.iter().map(Some));
    let rows = trend.releases.iter().zip(periods).map(|(release, period)| row(release, period));
    table([HEADINGS.map(str::to_owned)].into_iter().chain(rows))
}

/// Of the current cohort.
fn row(release: &Release, period: Option<&Period>) -> [String; 8] {
    let figures = &release.cohorts[0];
    let share = |state| {
        let count = figures.states.get(&state).map_or(0, |shares| shares.per_url.count);
        format!("{} ({})", thousands(count), percent(count, figures.attempted))
    };
    let of_period = |count: &dyn Fn(&Period) -> u64| period.map_or("-".to_owned(), |period| thousands(count(period)));
    let with_fate = |fates: &[Fate]| of_period(&|period| fates.iter().map(|fate| period.turnover.fates[fate]).sum());
    [
        release.window.started.to_the_second(),
        release.id.to_string(),
        thousands(figures.attempted),
        share(State::Responded),
        share(State::AuthRequired),
        of_period(&|period| period.drift[0].changed.per_url.count),
        with_fate(&[Fate::New]),
        with_fate(&[Fate::Removed, Fate::Dropped]),
    ]
}

pub fn uptime(trend: &Trend) -> String {
    let judged: Vec<_> = trend.endpoints.iter().filter(|lifetime| lifetime.live + lifetime.failed > 0).collect();
    let always = judged.iter().filter(|lifetime| lifetime.failed == 0).count();
    let never = judged.iter().filter(|lifetime| lifetime.live == 0).count();
    let [always, sometimes, never] =
        [always, judged.len() - always - never, never].map(|count| thousands(count as u64));
    format!(
        "\nOf {}, {always} were always up, {sometimes} sometimes and {never} never. --json and --out have each one's uptime.\n",
        counted(judged.len() as u64, "endpoint")
    )
}
