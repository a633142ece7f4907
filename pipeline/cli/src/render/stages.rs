//! The figures of the plan and the probe.

use std::time::Duration;

use census_model::{
    Kind,
    figures::{Measurements, ProbeFigures, ProbeSummary, Spread},
    plan::{PlanFigures, PlanSummary},
    row::State,
    sibling::counted_fields,
    text::{counted, percent, thousands},
};

use super::{ranking, table};

pub fn plan(plan: &PlanFigures) -> String {
    let excluded = plan
        .excluded
        .iter()
        .map(|(reason, count)| [thousands(*count), format!("excluded, {reason}"), reason.meaning().to_owned()]);
    let planned = thousands(plan.planned);
    let candidates = counted(plan.candidates, "candidate");
    let hosts = counted(plan.hosts, "host");
    format!(
        "Plan: {planned} of {candidates} on {hosts}, {} with seed {:?}\n{}{}",
        ranking::order(plan),
        plan.rule.seed,
        table(ranking::tiers(plan).chain(excluded)),
        ranking::details(plan)
    )
}

/// Other kinds need not make a request for each line of their plan.
pub fn least_time(PlanSummary { kind, plan, .. }: &PlanSummary, host_interval: Duration) -> String {
    let Some(busiest) = plan.busiest_host.as_ref().filter(|_| matches!(kind, Kind::Remote | Kind::Parity)) else {
        return String::new();
    };
    let [least, interval] =
        [census_catalogue::plan::least_time(plan, host_interval), host_interval].map(humantime::format_duration);
    let endpoints = counted(busiest.endpoints, "endpoint");
    format!(
        "  The probe takes at least {least}: {} has {endpoints}, at two requests or more each, {interval} apart.\n",
        busiest.host
    )
}

pub fn probe_summary(summary: &ProbeSummary) -> String {
    let shard = summary.shard.map(|shard| format!("Shard {shard}; merge all shards before publishing.\n"));
    let hints = summary.measured.cohorts().zip(["", " of the control"]).filter_map(|(cohort, whose)| {
        let pending = cohort.probe.not_attempted.iter().filter(|(skip, _)| skip.is_pending()).map(|(_, n)| n).sum();
        (pending > 0).then(|| format!("Probing again takes up {}{whose}.\n", counted(pending, "endpoint")))
    });
    measurements(summary.kind, &summary.measured) + &shard.unwrap_or_default() + &hints.collect::<String>()
}

pub fn measurements(kind: Kind, measured: &Measurements) -> String {
    if kind != Kind::Remote {
        return sibling(kind, measured);
    }
    measured
        .cohorts()
        .zip(["Probe", "\nControl cohort, probe"])
        .map(|(figures, title)| cohort(title, figures))
        .collect()
}

fn sibling(kind: Kind, measured: &Measurements) -> String {
    let mut probe = measured.probe.clone();
    probe.states.retain(|_, count| *count > 0);
    let findings = counted_fields(kind).into_iter().filter_map(|name| {
        let counts = measured.findings.get(name)?.iter().map(|(word, n)| format!("{} {word}", thousands(*n)));
        Some([name.to_owned(), counts.reduce(|all, next| all + ", " + &next)?])
    });
    let incomplete = Some(measured.found("complete", "false")).filter(|rows| *rows > 0);
    let incomplete =
        incomplete.map(|rows| format!("Something stayed unread for {}, so it is PARTIAL.\n", counted(rows, "row")));
    format!(
        "{}{}Findings:\n{}{}\n",
        states("Probe", &probe),
        incomplete.unwrap_or_default(),
        table(findings),
        census_kinds::headline(kind, measured)
    )
}

fn states(title: &str, probe: &ProbeFigures) -> String {
    let [attempted, planned, left] = [probe.attempted, probe.planned, probe.planned - probe.attempted].map(thousands);
    let states = probe.states.iter().map(|(state, &count)| {
        [state.to_string(), thousands(count), percent(count, probe.attempted), state.meaning().to_owned()]
    });
    let skips = probe.not_attempted.iter().map(|(skip, &count)| {
        [skip.to_string(), thousands(count), String::new(), format!("not attempted: {}", skip.meaning())]
    });
    format!(
        "{title} {}: {attempted} of {planned} attempted, {left} not\n{}",
        probe.read_state,
        table(states.chain(skips))
    )
}

fn cohort(title: &str, Measurements { probe, tools, protocol, anomalies, conformance, .. }: &Measurements) -> String {
    let mut text = states(title, probe);
    if probe.in_state(State::Responded) > 0 {
        let eras = protocol.eras.iter().map(|(era, count)| format!("{} {era}", thousands(*count)));
        let transports =
            protocol.transports.iter().map(|(transport, count)| format!("{} over {transport}", thousands(*count)));
        text += &format!("Responded: {}\n", eras.chain(transports).collect::<Vec<_>>().join(", "));
        text += &format!("Tool lists: {} read whole\n", thousands(tools.complete_lists));
        text += &table([("tools", &tools.tools), ("tokens", &tools.tokens)].into_iter().filter_map(spread));
    }
    if let Some(rules) = conformance {
        let failing = rules.iter().filter(|(_, rule)| rule.failed > 0).map(|(id, rule)| {
            let decided = rule.passed.saturating_add(rule.failed);
            [
                id.clone(),
                percent(rule.passed, decided),
                format!("{} of {} pass", thousands(rule.passed), thousands(decided)),
            ]
        });
        text += &format!("Conformance rules that some endpoint fails:\n{}", table(failing));
    }
    for anomaly in anomalies {
        let subject = anomaly
            .subject
            .as_ref()
            .map(|subject| format!(" ({})", census_model::text::one_line(subject, 40)))
            .unwrap_or_default();
        text += &format!(
            "Anomaly {}: {} of {}{subject}\n",
            anomaly.rule,
            thousands(anomaly.endpoints),
            thousands(anomaly.of)
        );
    }
    text
}

fn spread((name, spread): (&str, &Spread)) -> Option<[String; 2]> {
    let found = spread.per_endpoint?;
    let [median, p25, p75, max] = [found.median, found.p25, found.p75, found.max].map(thousands);
    Some([format!("{name} per endpoint"), format!("median {median}, quartiles {p25} and {p75}, most {max}")])
}
