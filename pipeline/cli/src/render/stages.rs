//! The figures of the plan and the probe, for `plan`, `probe`, `run` and `show`.

use std::{collections::BTreeMap, time::Duration};

use census_kinds::{AnyKind, Report};
use census_model::{
    KindName,
    figures::{Anomaly, Measurements, ProbeFigures, ProbeSummary, RuleFigures},
    plan::{PlanFigures, PlanSummary},
    row::State,
    text::{counted, one_line, percent, thousands},
};

use super::{fact, ranking, table};

pub fn plan(plan: &PlanFigures) -> String {
    let planned = thousands(plan.planned);
    let candidates = counted(plan.candidates, "candidate");
    let hosts = counted(plan.hosts, "host");
    let order = ranking::order(plan);
    let heading = format!("Plan: {planned} of {candidates} on {hosts}, {order} with seed {:?}\n", plan.rule.seed);
    let mut rows = ranking::tiers(plan);
    for (reason, count) in &plan.excluded {
        rows.push([thousands(*count), format!("excluded, {reason}"), reason.meaning().to_owned()]);
    }
    heading + &table(rows) + &ranking::details(plan)
}

/// The line that says how long the probe of the busiest host takes.
pub fn probe_time(
    PlanSummary { kind, plan, .. }: &PlanSummary,
    host_interval: Duration,
    takes_inventory: bool,
) -> String {
    // Other kinds need not make a request for each line of their plan.
    if !kind_of(kind).asks_mcp_endpoints {
        return String::new();
    }
    let Some(busiest) = &plan.busiest_host else {
        return String::new();
    };
    let time = census_catalogue::plan::probe_time(plan, host_interval, takes_inventory);
    let requests = if takes_inventory { "three to eight" } else { "two to five" };
    let least = humantime::format_duration(*time.start());
    let most = humantime::format_duration(*time.end());
    let interval = humantime::format_duration(host_interval);
    let endpoints = counted(busiest.endpoints, "endpoint");
    format!(
        "  The probe takes about {least} to {most}: {} has {endpoints}, at {requests} requests each, {interval} apart.\n",
        busiest.host
    )
}

/// The measurements, and what is left to do in this run folder.
pub fn probe_summary(summary: &ProbeSummary) -> String {
    let mut text = measurements(kind_of(&summary.kind), &summary.measured);
    if let Some(shard) = summary.shard {
        text += &format!("Shard {shard}; merge all shards before publishing.\n");
    }
    text += &pending(&summary.measured.probe, "");
    if let Some(control) = &summary.measured.control {
        text += &pending(&control.probe, " of the control");
    }
    text
}

fn kind_of(name: &KindName) -> AnyKind {
    AnyKind::named(name).expect("a stage gives only summaries of kinds that it knows")
}

fn pending(probe: &ProbeFigures, of_cohort: &str) -> String {
    let pending = probe.not_attempted.iter().filter(|(skip, _)| skip.is_pending());
    match pending.map(|(_, count)| count).sum() {
        0 => String::new(),
        count => format!("Probing again takes up {}{of_cohort}.\n", counted(count, "endpoint")),
    }
}

pub fn measurements(kind: AnyKind, measured: &Measurements) -> String {
    if let Report::Findings(columns) = kind.report {
        return with_findings(kind, columns, measured);
    }
    let mut text = with_conversations(kind, "Probe", measured);
    if let Some(control) = &measured.control {
        text += &with_conversations(kind, "\nControl cohort, probe", control);
    }
    text
}

fn with_findings(kind: AnyKind, columns: &[&str], measured: &Measurements) -> String {
    let mut probe = measured.probe.clone();
    probe.states.retain(|_, count| *count > 0);
    let mut text = states(kind, "Probe", &probe);
    let incomplete = measured.found("complete", "false");
    if incomplete > 0 {
        text += &format!("Something stayed unread for {}, so it is PARTIAL.\n", counted(incomplete, "row"));
    }
    let mut findings = Vec::new();
    for &column in columns {
        let Some(counts) = measured.findings.get(column) else { continue };
        let counts: Vec<_> = counts.iter().map(|(word, count)| format!("{} {word}", thousands(*count))).collect();
        if !counts.is_empty() {
            findings.push(fact(column, counts.join(", ")));
        }
    }
    text + &format!("Findings:\n{}{}\n", table(findings), kind.headline(measured))
}

fn states(kind: AnyKind, title: &str, probe: &ProbeFigures) -> String {
    let mut rows = Vec::new();
    for (state, count) in kind.states_in(&probe.states) {
        rows.push([state.to_string(), thousands(count), percent(count, probe.attempted), state.meaning.to_owned()]);
    }
    for (skip, &count) in &probe.not_attempted {
        rows.push([skip.to_string(), thousands(count), String::new(), format!("not attempted: {}", skip.meaning())]);
    }
    let attempted = thousands(probe.attempted);
    let planned = thousands(probe.planned);
    let left = thousands(probe.planned - probe.attempted);
    format!("{title} {}: {attempted} of {planned} attempted, {left} not\n{}", probe.read_state, table(rows))
}

fn with_conversations(kind: AnyKind, title: &str, measured: &Measurements) -> String {
    let mut text = states(kind, title, &measured.probe);
    if measured.probe.in_state(State::Responded) > 0 {
        text += &responders(measured);
    }
    if let Some(rules) = &measured.conformance {
        text += &failed_rules(rules);
    }
    text.extend(measured.anomalies.iter().map(anomaly));
    text
}

fn responders(Measurements { protocol, tools, .. }: &Measurements) -> String {
    let mut counts = Vec::new();
    for (era, count) in &protocol.eras {
        counts.push(format!("{} {era}", thousands(*count)));
    }
    for (transport, count) in &protocol.transports {
        counts.push(format!("{} over {transport}", thousands(*count)));
    }
    let mut sizes = Vec::new();
    for (name, spread) in [("tools per endpoint", &tools.tools), ("tokens per endpoint", &tools.tokens)] {
        let Some(size) = spread.per_endpoint else { continue };
        let quartiles = format!("quartiles {} and {}", thousands(size.p25), thousands(size.p75));
        sizes.push(fact(name, format!("median {}, {quartiles}, most {}", thousands(size.median), thousands(size.max))));
    }
    let whole_lists = thousands(tools.complete_lists);
    format!("Responded: {}\nTool lists: {whole_lists} read whole\n{}", counts.join(", "), table(sizes))
}

fn failed_rules(rules: &BTreeMap<String, RuleFigures>) -> String {
    let mut rows = Vec::new();
    for (id, rule) in rules {
        if rule.failed > 0 {
            let decided = rule.passed.saturating_add(rule.failed);
            let counts = format!("{} of {} pass", thousands(rule.passed), thousands(decided));
            rows.push([id.clone(), percent(rule.passed, decided), counts]);
        }
    }
    format!("Conformance rules that some endpoint fails:\n{}", table(rows))
}

fn anomaly(anomaly: &Anomaly) -> String {
    let mut text = format!("Anomaly {}: {} of {}", anomaly.rule, thousands(anomaly.endpoints), thousands(anomaly.of));
    if let Some(subject) = &anomaly.subject {
        text += &format!(" ({})", one_line(subject, 40));
    }
    text + "\n"
}
