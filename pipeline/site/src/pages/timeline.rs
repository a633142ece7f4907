//! A chart of lines over time. Places in it are percentages, so that its text keeps its size on any screen.

use census_model::{
    Timestamp,
    text::{percent, thousands},
};
use maud::{Markup, html};

use super::parts::{
    self,
    Heading::{Number, Text},
};
use crate::api::{Line, Mark, Reading, Timeline};

/// A longer series has lines alone.
const MAX_DOTS: usize = 60;

struct Axes {
    first: Timestamp,
    last: Timestamp,
    top: f64,
    is_share: bool,
}

impl Axes {
    fn of(timeline: &Timeline) -> Self {
        let readings = || timeline.lines.iter().flat_map(|line| &line.readings);
        let is_share = readings().any(|reading| reading.of.is_some());
        let highest = readings().map(value).fold(0.0, f64::max);
        // An even number with one or two digits of its own, so that its half is a round label too.
        let step = 2.0 * 10_f64.powf((highest / 2.0).max(1.0).log10().floor());
        let top = (highest / step).ceil().max(1.0) * step;
        Self {
            first: readings().map(|reading| reading.at).min().unwrap_or(Timestamp::EPOCH),
            last: readings().map(|reading| reading.at).max().unwrap_or(Timestamp::EPOCH),
            top: if is_share { top.min(100.0) } else { top },
            is_share,
        }
    }

    fn x(&self, at: Timestamp) -> String {
        let span = self.last.since(self.first).as_secs_f64().max(0.001);
        format!("{:.2}%", 100.0 * at.since(self.first).as_secs_f64() / span)
    }

    fn y(&self, value: f64) -> String {
        format!("{:.2}%", 100.0 - 100.0 * value / self.top)
    }

    fn label(&self, value: f64) -> String {
        thousands(value as u64) + if self.is_share { "%" } else { "" }
    }
}

fn value(reading: &Reading) -> f64 {
    match reading.of {
        Some(of) => 100.0 * reading.count as f64 / of as f64,
        None => reading.count as f64,
    }
}

fn in_words(reading: &Reading) -> String {
    match reading.of {
        Some(of) => format!("{} of {} ({})", thousands(reading.count), thousands(of), percent(reading.count, of)),
        None => thousands(reading.count),
    }
}

pub(super) fn figure(timeline: &Timeline, marks: &[Mark]) -> Markup {
    let axes = Axes::of(timeline);
    html! {
        figure.timeline {
            figcaption { (timeline.title) }
            p.source { (timeline.about) }
            svg aria-hidden="true" {
                @for level in [0.0, axes.top / 2.0, axes.top] {
                    line.grid x1="0" x2="100%" y1=(axes.y(level)) y2=(axes.y(level)) {}
                    text x="-8" y=(axes.y(level)) dy="4" text-anchor="end" { (axes.label(level)) }
                }
                text x="0" y="100%" dy="20" { (axes.first.date()) }
                text x="100%" y="100%" dy="20" text-anchor="end" { (axes.last.date()) }
                @for (number, mark) in (1..).zip(marks).filter(|(_, mark)| (axes.first..=axes.last).contains(&mark.at)) {
                    line.mark x1=(axes.x(mark.at)) x2=(axes.x(mark.at)) y1="0" y2="100%" {}
                    text x=(axes.x(mark.at)) y="-8" text-anchor="middle" { (number) }
                }
                @for (index, line) in timeline.lines.iter().enumerate().rev() {
                    g class={ "line-" (index) } { (drawn(line, &axes)) }
                }
            }
            ul.legend {
                @for (index, line) in timeline.lines.iter().enumerate() { li class={ "line-" (index) } { (legend(line, timeline.is_of_periods)) } }
            }
            details { summary { "Every value" } (values(timeline)) }
        }
    }
}

fn drawn(line: &Line, axes: &Axes) -> Markup {
    html! {
        @for (from, to) in line.readings.iter().zip(line.readings.iter().skip(1)) {
            line x1=(axes.x(from.at)) y1=(axes.y(value(from))) x2=(axes.x(to.at)) y2=(axes.y(value(to))) {}
        }
        @if line.readings.len() <= MAX_DOTS {
            @for reading in &line.readings {
                circle cx=(axes.x(reading.at)) cy=(axes.y(value(reading))) r="3" {
                    title { (reading.at.date()) ": " (in_words(reading)) }
                }
            }
        }
    }
}

fn legend(line: &Line, is_of_periods: bool) -> Markup {
    let Some(last) = line.readings.last() else { return html! {} };
    html! {
        strong { (line.label) } ": "
        @if is_of_periods {
            (thousands(line.readings.iter().map(|reading| reading.count).sum())) " in all, and "
        } @else if let [first, _, ..] = &line.readings[..] { (in_words(first)) " on " (first.at.date()) ", and " }
        (in_words(last)) " on " (last.at.date()) "."
    }
}

fn values(timeline: &Timeline) -> Markup {
    parts::table(
        &timeline.title,
        &[Text("Line"), Text("Date"), Number("Value")],
        html! {
            @for line in &timeline.lines {
                @for reading in line.readings.iter().rev() {
                    tr { td { (line.label) } td.whole { (reading.at.date()) } td.n { (in_words(reading)) } }
                }
            }
        },
    )
}
