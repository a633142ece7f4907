//! The figures of the plan and the probe.

use std::time::Duration;

use census_model::{
    figures::{Measurements, ProbeSummary, Spread},
    plan::PlanFigures,
    row::State,
    text::{counted, percent, thousands},
};

use super::{ranking, table};

pub fn plan(plan: &PlanFigures) -> String {
    let excluded = plan
        .excluded
        .iter()
        .map(|(reason, count)| [thousands(*count), format!("excluded, {reason}"), reason.meaning().to_owned()]);
    let (planned, candidates, hosts) =
        (thousands(plan.planned), counted(plan.candidates, "candidate"), counted(plan.hosts, "host"));
    format!(
        "Plan: {planned} of {candidates} on {hosts}, {} with seed {:?}\n{}{}",
        ranking::order(plan),
        plan.rule.seed,
        table(ranking::tiers(plan).chain(excluded)),
        ranking::details(plan)
    )
}

pub fn least_time(plan: &PlanFigures, host_interval: Duration) -> String {
    let Some(busiest) = &plan.busiest_host else { return String::new() };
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
    measurements(&summary.measured) + &shard.unwrap_or_default() + &hints.collect::<String>()
}

pub fn measurements(measured: &Measurements) -> String {
    measured
        .cohorts()
        .zip(["Probe", "\nControl cohort, probe"])
        .map(|(figures, title)| cohort(title, figures))
        .collect()
}

fn cohort(title: &str, Measurements { probe, tools, protocol, anomalies, conformance, .. }: &Measurements) -> String {
    let [attempted, planned, left] = [probe.attempted, probe.planned, probe.planned - probe.attempted].map(thousands);
    let states = probe.states.iter().map(|(state, &count)| {
        [state.to_string(), thousands(count), percent(count, probe.attempted), state.meaning().to_owned()]
    });
    let skips = probe.not_attempted.iter().map(|(skip, &count)| {
        [skip.to_string(), thousands(count), String::new(), format!("not attempted: {}", skip.meaning())]
    });
    let mut text = format!(
        "{title} {}: {attempted} of {planned} attempted, {left} not\n{}",
        probe.read_state,
        table(states.chain(skips))
    );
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
