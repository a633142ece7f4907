//! How a plan was ordered, what it looked up, and how it leans.

use census_collect::reach::Cost;
use census_model::{
    plan::{Cohort, PlanFigures, RankedBy, Weight},
    text::{counted, percent, thousands},
};

use super::table;

/// The summary and the card have all.
const WEIGHTS_SHOWN: usize = 4;

pub(super) fn order(plan: &PlanFigures) -> &'static str {
    match () {
        () if plan.tiers.contains_key(&RankedBy::SpaceLikes) => "by likes",
        () if plan.has_signal_tiers() => "by reach and then in hash order",
        () => "in hash order",
    }
}

/// Nothing if the hash ordered them all.
pub(super) fn tiers(plan: &PlanFigures) -> impl Iterator<Item = [String; 3]> {
    let tiers = plan.tiers_in_order().filter(|_| plan.has_signal_tiers());
    tiers.map(|(tier, count)| [thousands(*count), format!("ranked by {tier}"), tier.meaning().to_owned()])
}

pub(super) fn details(plan: &PlanFigures) -> String {
    let lookups = plan.lookups.iter().map(|(signal, findings)| {
        let findings: Vec<_> = findings.iter().map(|(finding, n)| format!("{} {finding}", thousands(*n))).collect();
        [signal.to_string(), if findings.is_empty() { "nothing to look up".to_owned() } else { findings.join(", ") }]
    });
    let lookups = (!plan.lookups.is_empty()).then(|| format!("Look-ups:\n{}", table(lookups)));
    let mix = plan.mix.as_ref().map(|mix| {
        let row = |what: &str, weight: &Weight| {
            let shares = [percent(weight.planned, plan.planned), percent(weight.candidates, plan.candidates)];
            let [planned, candidates] = shares;
            [what.to_owned(), weight.name.clone(), planned, candidates]
        };
        let namespaces = mix.namespaces.iter().take(WEIGHTS_SHOWN).map(|weight| row("namespace", weight));
        let rows = namespaces.chain(mix.operators.iter().take(WEIGHTS_SHOWN).map(|weight| row("operator", weight)));
        format!("Mix, as shares of the plan and of the candidates:\n{}", table(rows))
    });
    let control = plan.rule.control.as_ref().map(|control| {
        let both = thousands(plan.cohorts.get(&Cohort::Both).copied().unwrap_or(0));
        format!("Control: {} of {}, {both} also drawn now\n", counted(control.endpoints, "endpoint"), control.release)
    });
    let former = plan
        .rule
        .former
        .as_ref()
        .map(|former| format!("Old addresses: {} of {}\n", counted(former.endpoints, "endpoint"), former.release));
    [lookups, mix, control, former].into_iter().flatten().collect()
}

pub fn costs(costs: &[Cost]) -> String {
    if costs.is_empty() {
        return "Nothing would be looked up; name signals with --signal.\n".to_owned();
    }
    let lines: String = costs.iter().map(|cost| format!("  {cost}\n")).collect();
    format!("Look-ups, with all providers asked at the same time:\n{lines}")
}
