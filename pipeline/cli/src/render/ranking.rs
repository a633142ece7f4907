//! The parts of a plan's summary that say how it was ordered, what it looked up, and whom it favours.

use census_collect::reach::Cost;
use census_model::{
    plan::{Cohort, Mix, PlanFigures, RankedBy},
    text::{counted, percent, thousands},
};

use super::table;

/// The stored summary and the dataset card have more.
const WEIGHTS_SHOWN: usize = 4;

pub(super) fn order(plan: &PlanFigures) -> &'static str {
    if plan.tiers.contains_key(&RankedBy::SpaceLikes) {
        "by likes"
    } else if plan.has_signal_tiers() {
        "by reach and then in hash order"
    } else {
        "in hash order"
    }
}

/// A row for each signal that ranked some endpoints. There are none if the hash ordered them all.
pub(super) fn tiers(plan: &PlanFigures) -> Vec<[String; 3]> {
    let mut rows = Vec::new();
    if plan.has_signal_tiers() {
        for (tier, count) in plan.tiers_in_order() {
            rows.push([thousands(*count), format!("ranked by {tier}"), tier.meaning().to_owned()]);
        }
    }
    rows
}

pub(super) fn details(plan: &PlanFigures) -> String {
    let mut text = String::new();
    if !plan.lookups.is_empty() {
        text += "Look-ups:\n";
        text += &lookups_table(plan);
    }
    if let Some(mix) = &plan.mix {
        text += "Mix, as shares of the plan and of the candidates:\n";
        text += &mix_table(plan, mix);
    }
    if let Some(control) = &plan.rule.control {
        let endpoints = counted(control.endpoints, "endpoint");
        let in_both = thousands(plan.cohorts.get(&Cohort::Both).copied().unwrap_or(0));
        text += &format!("Control: {endpoints} of {}, {in_both} also drawn now\n", control.release);
    }
    if let Some(former) = &plan.rule.former {
        text += &format!("Old addresses: {} of {}\n", counted(former.endpoints, "endpoint"), former.release);
    }
    text
}

fn lookups_table(plan: &PlanFigures) -> String {
    let mut rows = Vec::new();
    for (signal, findings) in &plan.lookups {
        let counts: Vec<_> =
            findings.iter().map(|(finding, count)| format!("{} {finding}", thousands(*count))).collect();
        let summary = if counts.is_empty() { "nothing to look up".to_owned() } else { counts.join(", ") };
        rows.push([signal.to_string(), summary]);
    }
    table(rows)
}

fn mix_table(plan: &PlanFigures, mix: &Mix) -> String {
    let mut rows = Vec::new();
    for (group, weights) in [("namespace", &mix.namespaces), ("operator", &mix.operators)] {
        for weight in weights.iter().take(WEIGHTS_SHOWN) {
            let of_plan = percent(weight.planned, plan.planned);
            let of_candidates = percent(weight.candidates, plan.candidates);
            rows.push([group.to_owned(), weight.name.clone(), of_plan, of_candidates]);
        }
    }
    table(rows)
}

/// The result of `plan --estimate`.
pub fn costs(costs: &[Cost]) -> String {
    if costs.is_empty() {
        return "Nothing would be looked up; name signals with --signal.\n".to_owned();
    }
    let lines: String = costs.iter().map(|cost| format!("  {cost}\n")).collect();
    format!("Look-ups, with all providers asked at the same time:\n{lines}")
}
