//! Bar charts of a record's figures, as SVG that reads on a light page and on a dark one.

use census_model::{
    Kind,
    figures::Spread,
    record::Record,
    text::{one_line, percent, thousands},
};

pub(super) struct Chart {
    pub path: String,
    pub title: String,
    pub svg: String,
}

#[derive(Debug, Clone, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub struct Bar {
    pub label: String,
    pub value: u64,
    /// Stands at the bar's end.
    pub note: String,
    pub is_muted: bool,
}

pub(super) fn all(record: &Record) -> Vec<Chart> {
    let probe = &record.measured.probe;
    // Other kinds have many states, most of them rare.
    let states =
        probe.states.iter().filter(|(_, n)| record.kind == Kind::Remote || **n > 0).map(|(state, &value)| Bar {
            label: state.to_string(),
            value,
            note: format!("{} ({})", thousands(value), percent(value, probe.attempted)),
            is_muted: false,
        });
    let left = probe.planned.saturating_sub(probe.attempted);
    let left = Bar { label: "not attempted".to_owned(), value: left, note: thousands(left), is_muted: true };
    let states = Some((
        "states",
        format!("States of {} attempted endpoints", thousands(probe.attempted)),
        states.chain([left]).collect(),
    ));
    let tools = &record.measured.tools;
    let charts =
        [states, percentiles("tools", &tools.tools), percentiles("tokens", &tools.tokens)].into_iter().flatten();
    charts
        .map(|(name, title, bars)| Chart {
            path: format!("{}charts/{name}.svg", record.rows_under),
            svg: draw(&title, &bars),
            title,
        })
        .collect()
}

fn percentiles(name: &'static str, spread: &Spread) -> Option<(&'static str, String, Vec<Bar>)> {
    let found = spread.per_endpoint?;
    let points = [
        ("25th percentile", found.p25),
        ("median", found.median),
        ("75th percentile", found.p75),
        ("90th percentile", found.p90),
    ];
    let bars =
        points.map(|(label, value)| Bar { label: label.to_owned(), value, note: thousands(value), is_muted: false });
    Some((name, format!("Size of {} whole tool lists, in {name}", thousands(found.n)), bars.into()))
}

/// Text between tags. XML has no way at all to write the last two characters of the basic plane.
fn escaped(text: &str) -> String {
    let line = one_line(text, 200).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    line.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// The longest bar spans the chart.
pub fn draw(title: &str, bars: &[Bar]) -> String {
    const LEFT: u64 = 170;
    const SPAN: u64 = 340;
    let title = escaped(title);
    let most = bars.iter().map(|bar| bar.value).max().unwrap_or(0).max(1);
    let height = 56 + 28 * bars.len();
    let rows = bars.iter().enumerate().map(|(index, Bar { label, value, note, is_muted })| {
        let top = 46 + 28 * index;
        let width = (u128::from(*value) * u128::from(SPAN)).div_ceil(most.into()) as u64;
        let label = escaped(label);
        let note = escaped(note);
        let colour = if *is_muted { "#9aa3ad" } else { "#2a6fb0" };
        let baseline = top + 15;
        format!(
            "<text x=\"{}\" y=\"{baseline}\" text-anchor=\"end\">{label}</text>\
             <rect x=\"{LEFT}\" y=\"{top}\" width=\"{width}\" height=\"20\" rx=\"2\" fill=\"{colour}\"/>\
             <text x=\"{}\" y=\"{baseline}\">{note}</text>\n",
            LEFT - 10,
            LEFT + width + 8
        )
    });
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"640\" height=\"{height}\" viewBox=\"0 0 640 {height}\" role=\"img\" \
         font-family=\"system-ui, sans-serif\" font-size=\"13\" fill=\"#1f2328\">\n<title>{title}</title>\n\
         <rect width=\"640\" height=\"{height}\" rx=\"6\" fill=\"#ffffff\"/>\n\
         <text x=\"16\" y=\"28\" font-size=\"15\" font-weight=\"600\">{title}</text>\n{}</svg>\n",
        rows.collect::<String>()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        let bar = Bar { label: "</text>&\0".into(), value: 1, note: "<b>".into(), is_muted: false };
        let svg = draw("<i>", &[bar]);
        assert!(svg.contains(r"&lt;/text&gt;&amp;\u{0}") && !svg.contains("<b>") && !svg.contains("<i>"), "{svg}");
    }
}
