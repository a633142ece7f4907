//! Which of a record's figures the card shows as bar charts.

use census_chart::Bar;
use census_kinds::Report;
use census_model::{
    figures::Percentiles,
    text::{percent, thousands},
};

use crate::Record;

pub(super) struct Chart {
    /// From the top of the release.
    pub path: String,
    pub title: String,
    bars: Vec<Bar>,
}

impl Chart {
    fn new(record: &Record, name: &str, title: String, bars: Vec<Bar>) -> Self {
        Self { path: format!("{}charts/{name}.svg", record.rows_under), title, bars }
    }

    pub fn svg(&self) -> String {
        census_chart::svg(&self.title, &self.bars)
    }
}

pub(super) struct Charts {
    pub states: Chart,
    /// In tools and in tokens. There are none if no list was read whole.
    pub list_sizes: Vec<Chart>,
}

impl Charts {
    pub fn of(record: &Record) -> Self {
        let tools = &record.measured.tools;
        let mut list_sizes = Vec::new();
        for (unit, spread) in [("tools", &tools.tools), ("tokens", &tools.tokens)] {
            if let Some(percentiles) = spread.per_endpoint {
                list_sizes.push(list_size(record, unit, percentiles));
            }
        }
        Self { states: states(record), list_sizes }
    }

    pub fn all(&self) -> impl Iterator<Item = &Chart> {
        std::iter::once(&self.states).chain(&self.list_sizes)
    }
}

fn states(record: &Record) -> Chart {
    let probe = &record.measured.probe;
    let mut bars = Vec::new();
    for (state, &count) in &probe.states {
        // Other kinds have many states, most of them rare.
        if count > 0 || record.kind.report == Report::Conversations {
            let note = format!("{} ({})", thousands(count), percent(count, probe.attempted));
            bars.push(Bar::new(state.to_string(), count, note));
        }
    }
    let not_attempted = probe.planned.saturating_sub(probe.attempted);
    bars.push(Bar::new("not attempted", not_attempted, thousands(not_attempted)).muted());
    Chart::new(record, "states", format!("States of {} attempted endpoints", thousands(probe.attempted)), bars)
}

fn list_size(record: &Record, unit: &str, percentiles: Percentiles) -> Chart {
    let bar = |label, value| Bar::new(label, value, thousands(value));
    let bars = vec![
        bar("25th percentile", percentiles.p25),
        bar("median", percentiles.median),
        bar("75th percentile", percentiles.p75),
        bar("90th percentile", percentiles.p90),
    ];
    Chart::new(record, unit, format!("Size of {} whole tool lists, in {unit}", thousands(percentiles.n)), bars)
}
