//! The card's sections on what the probe measured: states, findings, tools, versions, conformance and anomalies.

use census_kinds::Report;
use census_model::{
    figures::Spread,
    row::State,
    text::{counted, one_line, percent, thousands},
};

use crate::{
    Record,
    documents::markdown::{
        Heading::{Number, Text},
        code, table, text,
    },
};

pub(super) fn states(record: &Record) -> String {
    let probe = &record.measured.probe;
    let states = record.kind.states_in(&probe.states).into_iter().map(|(state, count)| {
        [code(state), thousands(count), percent(count, probe.attempted), state.meaning.to_owned()]
    });
    let skips =
        probe.not_attempted.iter().map(|(skip, &count)| [code(skip), thousands(count), skip.meaning().to_owned()]);

    let mut body = table([Text("state"), Number("endpoints"), Number("of attempted"), Text("meaning")], states);
    body += &table([Text("not attempted"), Number("endpoints"), Text("meaning")], skips);
    if probe.failed_without_query > 0 {
        body += &format!(
            "Of those that did not respond, {} had a query in their listing, which was not sent and may be needed.\n\n",
            thousands(probe.failed_without_query)
        );
    }
    let conditions = &probe.conditions;
    let sandboxes: Vec<_> = conditions.sandboxes.iter().map(ToString::to_string).collect();
    body += &labelled_list("Sent", &record.wording.sent);
    body += &labelled_list("Never sent", &record.wording.never_sent);
    body += &labelled_list("Ranges that were contacted although they are not public", &conditions.allowed_networks);
    body += &labelled_list("Sandbox", &sandboxes);
    body += &labelled_list("Services", &conditions.services);
    body += &labelled_list("Probed again at the publisher's request", &conditions.redone);
    body
}

fn labelled_list(label: &str, items: &[String]) -> String {
    if items.is_empty() { String::new() } else { format!("{label}: {}.\n\n", text(&items.join("; "))) }
}

pub(super) fn estimates(record: &Record) -> String {
    let Some(estimates) = &record.estimates else { return String::new() };
    let sample = thousands(estimates.sample);
    let population = counted(estimates.population, "candidate");
    let shares = table([Text("outcome"), Number("share"), Text("95% interval")], estimates.in_words());
    format!(
        "The plan is a probability sample of {sample} from {population}. These are shares of the whole sample, with \
         95% Wilson intervals for the candidates, corrected for their finite number.\n\n{shares}"
    )
}

pub(super) fn findings(record: &Record) -> String {
    let mut body = String::new();
    let columns = record.kind.columns();
    for &name in record.kind.counted_columns() {
        let Some(column) = columns.iter().find(|column| column.name == name) else { continue };
        let Some(counts) = record.measured.findings.get(name) else { continue };
        if counts.is_empty() {
            continue;
        }
        let rows = counts.iter().map(|(value, &count)| {
            [text(value), thousands(count), column.meaning_of(value).unwrap_or_default().to_owned()]
        });
        body += &format!("`{name}`: {}\n\n", column.about);
        body += &table([Text("value"), Number("count"), Text("meaning")], rows);
    }
    body
}

pub(super) fn tools(record: &Record) -> String {
    let tools = &record.measured.tools;
    let headings =
        [Text("view"), Number("n"), Number("p25"), Number("median"), Number("p75"), Number("p90"), Number("max")];
    let rows = [percentile_rows("tools", &tools.tools), percentile_rows("tokens", &tools.tokens)].concat();
    let percentiles = table(headings, rows);
    let tokenizer = text(&tools.tokenizer);
    if record.kind.report == Report::Conversations {
        let responded = thousands(record.measured.probe.in_state(State::Responded));
        let whole_lists = thousands(tools.complete_lists);
        let name_sets = counted(tools.distinct_name_sets, "distinct set");
        format!(
            "Of {responded} endpoints that responded, {whole_lists} gave a whole tool list, with {name_sets} of tool \
             names. Percentiles are by nearest rank, and a host or an operator is represented by its best-ranked \
             endpoint. Tokens: {tokenizer}.\n\n{percentiles}"
        )
    } else if tools.complete_lists > 0 {
        format!("Over whole tool lists, by nearest rank. Tokens: {tokenizer}.\n\n{percentiles}")
    } else {
        String::new()
    }
}

fn percentile_rows(measure: &str, spread: &Spread) -> Vec<[String; 7]> {
    let views = [("endpoint", spread.per_endpoint), ("host", spread.per_host), ("operator", spread.per_operator)];
    let mut rows = Vec::new();
    for (view, percentiles) in views {
        let Some(percentiles) = percentiles else { continue };
        rows.push([
            format!("{measure} per {view}"),
            thousands(percentiles.n),
            thousands(percentiles.p25),
            thousands(percentiles.median),
            thousands(percentiles.p75),
            thousands(percentiles.p90),
            thousands(percentiles.max),
        ]);
    }
    rows
}

pub(super) fn versions(record: &Record) -> String {
    let rows = record.measured.protocol.versions.iter().map(|pair| {
        let offered = text(&pair.offered.join(", then "));
        let negotiated = pair.negotiated.as_deref().map_or("unreadable".to_owned(), text);
        [offered, negotiated, thousands(pair.endpoints)]
    });
    let pairs = table([Text("offered"), Text("negotiated"), Number("endpoints")], rows);
    format!(
        "A server answers the version that it is offered, so this is not a count of what servers support.\n\n{pairs}"
    )
}

pub(super) fn conformance(record: &Record) -> String {
    let Some(rules) = &record.measured.conformance else { return String::new() };
    let rows = rules.iter().map(|(id, rule)| {
        let pass_rate = percent(rule.passed, rule.passed.saturating_add(rule.failed));
        [text(id), pass_rate, thousands(rule.passed), thousands(rule.failed), thousands(rule.not_checked)]
    });
    let headings = [Text("rule"), Number("pass rate"), Number("passed"), Number("failed"), Number("not checked")];
    format!(
        "Among the endpoints that responded or asked for a credential, and to which each rule applies. \
         `mcp-census check --explain ID` gives a rule's source, and whether it is more than a convention.\n\n{}",
        table(headings, rows)
    )
}

pub(super) fn anomalies(record: &Record) -> String {
    let anomalies = &record.measured.anomalies;
    if anomalies.is_empty() {
        return "No rule found one.\n\n".to_owned();
    }
    let rows = anomalies.iter().map(|anomaly| {
        let subject = one_line(anomaly.subject.as_deref().unwrap_or_default(), 40);
        let endpoints = format!("{} of {}", thousands(anomaly.endpoints), thousands(anomaly.of));
        let caveat = record.wording.anomalies_do_not_show.get(&anomaly.rule).map_or("", String::as_str);
        [anomaly.rule.meaning().to_owned(), text(&subject), endpoints, text(caveat)]
    });
    table([Text("rule"), Text("subject"), Number("endpoints"), Text("it does not show")], rows)
}
