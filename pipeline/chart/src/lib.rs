//! Horizontal bar charts. A release's dataset card and `trend` draw them as SVG files, and the site puts the same bars
//! into its API and its pages.

use census_model::text::one_line;
use maud::{Markup, html};

const WIDTH: u64 = 640;
/// Where the bars start. The labels stand to the left of this.
const BARS_LEFT: u64 = 170;
const LONGEST_BAR: u64 = 340;
const FIRST_ROW_TOP: usize = 46;
const ROW_HEIGHT: usize = 28;
const BOTTOM_MARGIN: usize = 10;
const MAX_TEXT_CHARS: usize = 200;

#[derive(Debug, Clone, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub struct Bar {
    pub label: String,
    pub value: u64,
    /// Stands at the bar's end.
    pub note: String,
    pub is_muted: bool,
}

impl Bar {
    pub fn new(label: impl Into<String>, value: u64, note: String) -> Self {
        Self { label: label.into(), value, note, is_muted: false }
    }

    /// The same bar in grey.
    pub fn muted(self) -> Self {
        Self { is_muted: true, ..self }
    }
}

/// The value of the longest bar. It is at least 1, so that other values can be divided by it.
pub fn scale(bars: &[Bar]) -> u64 {
    bars.iter().map(|bar| bar.value).fold(1, u64::max)
}

/// Other people's text on one line, in characters that XML can hold. XML has no way to write U+FFFE or U+FFFF.
pub fn xml_text(text: &str, max_chars: usize) -> String {
    one_line(text, max_chars).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// A whole SVG file. It has its own white background, so that it reads on a dark page too.
pub fn svg(title: &str, bars: &[Bar]) -> String {
    let title = xml_text(title, MAX_TEXT_CHARS);
    let scale = scale(bars);
    let height = FIRST_ROW_TOP + ROW_HEIGHT * bars.len() + BOTTOM_MARGIN;
    let chart = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(WIDTH) height=(height) viewBox={ "0 0 " (WIDTH) " " (height) }
            role="img" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328" {
            "\n"
            title { (title) } "\n"
            rect width=(WIDTH) height=(height) rx="6" fill="#ffffff" {} "\n"
            text x="16" y="28" font-size="15" font-weight="600" { (title) } "\n"
            @for (index, bar) in bars.iter().enumerate() {
                (row(bar, FIRST_ROW_TOP + ROW_HEIGHT * index, scale)) "\n"
            }
        }
        "\n"
    };
    chart.into_string()
}

fn row(bar: &Bar, top: usize, scale: u64) -> Markup {
    // Rounded up, so that only a value of zero has no bar.
    let length = (u128::from(bar.value) * u128::from(LONGEST_BAR)).div_ceil(scale.into()) as u64;
    let colour = if bar.is_muted { "#9aa3ad" } else { "#2a6fb0" };
    let baseline = top + 15;
    html! {
        text x=(BARS_LEFT - 10) y=(baseline) text-anchor="end" { (xml_text(&bar.label, MAX_TEXT_CHARS)) }
        rect x=(BARS_LEFT) y=(top) width=(length) height="20" rx="2" fill=(colour) {}
        text x=(BARS_LEFT + length + 8) y=(baseline) { (xml_text(&bar.note, MAX_TEXT_CHARS)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        let chart = svg("<i>", &[Bar::new("</text>&\0", 1, "<b>".to_owned())]);
        assert!(chart.contains(r"&lt;/text&gt;&amp;\u{0}"), "{chart}");
        assert!(!chart.contains("<b>"), "{chart}");
        assert!(!chart.contains("<i>"), "{chart}");
    }
}
