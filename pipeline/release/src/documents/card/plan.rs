//! The card's account of the plan, and of the cohorts that it took from earlier releases.

use census_model::{
    figures::Measurements,
    plan::{Cohort, PlanFigures, RankedBy, Rule, Weight},
    reach::Finding,
    text::{counted, thousands},
};

use super::count_and_share;
use crate::{
    Record,
    documents::markdown::{
        Heading::{Number, Text},
        code, table, text,
    },
};

pub(super) fn plan(plan: &PlanFigures) -> String {
    let planned = format!("{} of {} were planned", thousands(plan.planned), counted(plan.candidates, "candidate"));
    [planned, order(plan), excluded(plan), lookups(plan), mix(plan)].concat()
}

/// The rest of the sentence that starts "N of M candidates were planned".
fn order(plan: &PlanFigures) -> String {
    if plan.tiers.contains_key(&RankedBy::SpaceLikes) {
        return ", by their likes and then by id.\n\n".to_owned();
    }
    let by_hash = format!("in the order of a hash with the seed \"{}\"", text(&plan.rule.seed));
    if !plan.has_signal_tiers() {
        return format!(", {by_hash}. That order takes no account of popularity.\n\n");
    }
    let caveat = if plan.planned < plan.candidates {
        " So the plan is no sample: its shares do not hold for the frame."
    } else {
        ""
    };
    let rows = plan.tiers_in_order().map(|(tier, count)| [code(tier), thousands(*count), tier.meaning().to_owned()]);
    let tiers = table([Text("ranked by"), Number("endpoints"), Text("meaning")], rows);
    format!(
        ": first those with a reach signal, by their standing within that signal, and then any others {by_hash}.\
         {caveat} A signal counts the package or repository that a listing names, and not the use of its endpoint.\
         \n\n{tiers}"
    )
}

fn excluded(plan: &PlanFigures) -> String {
    let rows =
        plan.excluded.iter().map(|(reason, count)| [code(reason), thousands(*count), reason.meaning().to_owned()]);
    table([Text("excluded"), Number("endpoints"), Text("meaning")], rows)
}

fn lookups(plan: &PlanFigures) -> String {
    if plan.lookups.is_empty() {
        return String::new();
    }
    let rows = plan.lookups.iter().map(|(signal, findings)| {
        let count = |finding| thousands(findings.get(&finding).copied().unwrap_or(0));
        let meaning = signal.meaning().to_owned();
        [code(signal), count(Finding::Found), count(Finding::Absent), count(Finding::Unknown), meaning]
    });
    let headings = [Text("looked up"), Number("found"), Number("absent"), Number("unknown"), Text("meaning")];
    format!("A look-up that failed is unknown, and gives no signal.\n\n{}", table(headings, rows))
}

fn mix(plan: &PlanFigures) -> String {
    let Some(mix) = &plan.mix else { return String::new() };
    let namespaces = weights("namespace", &mix.namespaces, plan);
    let operators = weights("operator", &mix.operators, plan);
    format!("The heaviest of the plan and of the candidates, in endpoints:\n\n{namespaces}{operators}")
}

fn weights(heading: &'static str, weights: &[Weight], plan: &PlanFigures) -> String {
    let rows = weights.iter().map(|weight| {
        let planned = count_and_share(weight.planned, plan.planned);
        let candidates = count_and_share(weight.candidates, plan.candidates);
        [text(&weight.name), planned, candidates]
    });
    table([Text(heading), Number("planned"), Number("candidates")], rows)
}

/// For the card's opening, since a loader gives the rows of every cohort.
pub(super) fn cohort_notices(rule: &Rule) -> String {
    let mut notices = String::new();
    if rule.control.is_some() {
        notices += "> **Two cohorts.** Figures are of the current cohort unless they say otherwise. The tables also \
                    hold a [control](#the-control-cohort): leave out the rows whose `cohort` is `control` to get these \
                    figures.\n\n";
    }
    if let Some(former) = &rule.former
        && former.endpoints > 0
    {
        notices += &format!(
            "> **Old addresses.** The tables also hold {} of release {}, whose servers have moved since. Leave out the \
             rows whose `cohort` is `former` to get these figures.\n\n",
            counted(former.endpoints, "endpoint"),
            text(&former.release.to_string())
        );
    }
    notices
}

/// The current cohort and the control, side by side.
pub(super) fn control(record: &Record) -> String {
    let Some(earlier) = &record.plan.rule.control else { return String::new() };
    let Some(control) = &record.measured.control else { return String::new() };
    let row = |name: &str, figure: &dyn Fn(&Measurements) -> String| {
        [name.to_owned(), figure(&record.measured), figure(control)]
    };
    let mut rows = vec![
        row("read state", &|cohort| code(cohort.probe.read_state)),
        row("planned", &|cohort| thousands(cohort.probe.planned)),
        row("attempted", &|cohort| thousands(cohort.probe.attempted)),
    ];
    for state in record.kind.states() {
        rows.push(row(&code(state), &|cohort| {
            count_and_share(cohort.probe.in_state_named(state.word), cohort.probe.attempted)
        }));
    }
    rows.push(row("whole tool lists", &|cohort| thousands(cohort.tools.complete_lists)));
    rows.push(row("median tools", &median_tools));

    let release = text(&earlier.release.to_string());
    let endpoints = counted(earlier.endpoints, "endpoint");
    let in_both = thousands(record.plan.cohorts.get(&Cohort::Both).copied().unwrap_or(0));
    let figures = table([Text("figure"), Number("current"), Number("control")], rows);
    format!(
        "### The control cohort\n\nThe plan of release {release} was probed again: {endpoints}, with {in_both} in the \
         current cohort too. An endpoint in both was probed once, and counts in each column, so the columns are not to \
         be added. Shares are of the attempted.\n\n{figures}"
    )
}

fn median_tools(cohort: &Measurements) -> String {
    match cohort.tools.tools.per_endpoint {
        Some(percentiles) => thousands(percentiles.median),
        None => "-".to_owned(),
    }
}
