//! The result of `compare` and of `recheck`.

use std::time::Duration;

use census_model::{
    estimate::MILLION,
    text::{counted, one_line, percent, thousands},
};
use census_trend::compare::{Agreement, Comparison, Difference, Observer, Seen};

use super::table;

/// For each cause. The JSON has all.
const DIFFERENCES_SHOWN: usize = 10;
const CHANGES_SHOWN: usize = 3;

pub fn comparison(comparison: &Comparison) -> String {
    let whole = Agreement {
        compared: comparison.compared,
        agree: comparison.agree,
        interval_per_million: comparison.interval_per_million,
    };
    let agreements = [("both", &whole), ("state", &comparison.states), ("tool list", &comparison.tool_lists)];
    let [least, median, most] = comparison.seconds_apart.map(time_apart);

    let mut text = observer("A", &comparison.a) + &observer("B", &comparison.b);
    text += &format!(
        "\nThey agree on {} of the {} that both observed.\n",
        thousands(comparison.agree),
        counted(comparison.compared, "endpoint")
    );
    text += &table(agreements.into_iter().filter(|(_, agreement)| agreement.compared > 0).map(agreement));
    text += &format!("The two readings of an endpoint are a median of {median} apart, from {least} to {most}.\n");
    if !comparison.left_out.is_empty() {
        text += "\nNot compared:\n";
        text += &table(comparison.left_out.iter().map(|(why, count)| [thousands(*count), why.meaning().to_owned()]));
    }
    text + &differences(comparison)
}

fn time_apart(seconds: u64) -> String {
    let unit = [86_400, 3600, 60].into_iter().find(|unit| seconds >= 2 * unit).unwrap_or(1);
    humantime::format_duration(Duration::from_secs(seconds / unit * unit)).to_string()
}

fn observer(letter: &str, observer: &Observer) -> String {
    let mut text = format!("{letter}: {}", one_line(&observer.name, 200));
    match &observer.did {
        Some(did) => {
            let standing = if observer.is_signer_confirmed { "" } else { " (unconfirmed)" };
            text += &format!(", signed by {}{standing}", one_line(did, 150));
            if let Some(place) = &observer.vantage_point {
                text += &format!(", from {}", one_line(place, 100));
            }
            if !observer.was_replayed {
                text += ", without its evidence";
            }
        }
        None if observer.unusable_rows > 0 => {
            text += &format!(", not signed, less {}", counted(observer.unusable_rows, "unusable row"))
        }
        None => text += ", not signed",
    }
    text + "\n"
}

fn agreement((name, agreement): (&str, &Agreement)) -> [String; 4] {
    let interval = agreement
        .interval_per_million
        .map(|[low, high]| format!("95% interval {} to {}", percent(low, MILLION), percent(high, MILLION)));
    [
        name.to_owned(),
        format!("{} of {}", thousands(agreement.agree), thousands(agreement.compared)),
        percent(agreement.agree, agreement.compared),
        interval.unwrap_or_default(),
    ]
}

fn differences(comparison: &Comparison) -> String {
    let mut text = String::new();
    for (cause, count) in &comparison.causes {
        text += &format!("\n{}: {}\n", counted(*count, "difference"), cause.meaning());
        let of_cause = comparison.differences.iter().filter(|difference| difference.cause == *cause);
        text.extend(of_cause.take(DIFFERENCES_SHOWN).map(difference));
        if *count > DIFFERENCES_SHOWN as u64 {
            text += "  and more, which --json lists\n";
        }
    }
    let [better_in_a, better_in_b] = comparison.better_in;
    if better_in_a + better_in_b > 0 {
        text += &format!(
            "\nThe server did better for A in {better_in_a} of the differences, and for B in {better_in_b}.\n"
        );
    }
    if let Some(top) = &comparison.top_operator {
        text += &format!(
            "{} has {} of the differences, and {} of the endpoints.\n",
            one_line(&top.operator, 100),
            percent(top.differences, comparison.differences.len() as u64),
            percent(top.compared, comparison.compared)
        );
    }
    if !comparison.differences.is_empty() {
        text += "Servers change, and answer differently by network. A difference alone shows no fault in either observer.\n";
    }
    text
}

fn difference(difference: &Difference) -> String {
    let mut text = format!("  {}", one_line(&difference.endpoint, 200));
    let (a, b) = (seen(&difference.a), seen(&difference.b));
    if a != b {
        text += &format!("  A: {a}; B: {b}");
    }
    for change in difference.changes.iter().flatten().take(CHANGES_SHOWN) {
        text +=
            &format!("\n      {}  {}: {}", change.class, one_line(&change.tool, 100), one_line(&change.detail, 200));
    }
    text + "\n"
}

fn seen(seen: &Seen) -> String {
    let Some(state) = &seen.state else { return "a digest".to_owned() };
    match (&seen.reason, seen.tools_list_status.as_deref()) {
        (Some(reason), _) => format!("{state} ({reason})"),
        (None, None | Some("ok")) => state.clone(),
        (None, Some(status)) => format!("{state} (tools: {status})"),
    }
}
