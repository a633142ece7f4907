//! The card's account of the plan, and of a control cohort.

use census_model::{
    figures::Measurements,
    plan::{Cohort, PlanFigures, RankedBy, Weight},
    reach::Finding,
    record::Record,
    row::State,
    text::{counted, percent, thousands},
};

use super::markup::{table, text};

pub(super) fn plan(Record { plan, .. }: &Record) -> String {
    let excluded = plan
        .excluded
        .iter()
        .map(|(reason, count)| [format!("`{reason}`"), thousands(*count), reason.meaning().to_owned()]);
    let planned = thousands(plan.planned);
    let candidates = counted(plan.candidates, "candidate");
    format!(
        "{planned} of {candidates} were planned{}{}{}{}",
        order(plan),
        table("excluded|endpoints:|meaning", excluded),
        lookups(plan),
        mix(plan)
    )
}

fn order(plan: &PlanFigures) -> String {
    let hash = format!("in the order of a hash with the seed \"{}\"", text(&plan.rule.seed));
    if plan.tiers.contains_key(&RankedBy::SpaceLikes) {
        return ", by their likes and then by id.\n\n".to_owned();
    }
    if !plan.has_signal_tiers() {
        return format!(", {hash}. That order takes no account of popularity.\n\n");
    }
    let tiers = plan.tiers_in_order().map(|(tier, n)| [format!("`{tier}`"), thousands(*n), tier.meaning().to_owned()]);
    let caveat = if plan.planned < plan.candidates {
        " So the plan is no sample: its shares do not hold for the frame."
    } else {
        ""
    };
    format!(
        ": first those with a reach signal, by their standing within that signal, and then any others {hash}.{caveat} \
         A signal counts the package or repository that a listing names, and not the use of its endpoint.\n\n{}",
        table("ranked by|endpoints:|meaning", tiers)
    )
}

fn lookups(plan: &PlanFigures) -> String {
    let rows = plan.lookups.iter().map(|(signal, findings)| {
        let [found, absent, unknown] = [Finding::Found, Finding::Absent, Finding::Unknown]
            .map(|finding| thousands(findings.get(&finding).copied().unwrap_or(0)));
        [format!("`{signal}`"), found, absent, unknown, signal.meaning().to_owned()]
    });
    let rows = table("looked up|found:|absent:|unknown:|meaning", rows);
    if rows.is_empty() { rows } else { format!("A look-up that failed is unknown, and gives no signal.\n\n{rows}") }
}

fn mix(plan: &PlanFigures) -> String {
    let Some(mix) = &plan.mix else { return String::new() };
    let weighed = |what: &str, weights: &[Weight]| {
        let rows = weights.iter().map(|weight| {
            [text(&weight.name), share(weight.planned, plan.planned), share(weight.candidates, plan.candidates)]
        });
        table(&format!("{what}|planned:|candidates:"), rows)
    };
    format!(
        "The heaviest of the plan and of the candidates, in endpoints:\n\n{}{}",
        weighed("namespace", &mix.namespaces),
        weighed("operator", &mix.operators)
    )
}

/// For the card's opening, since a loader gives the rows of both cohorts.
pub(super) fn cohort_notice(record: &Record) -> String {
    let control = match record.plan.rule.control {
        Some(_) => {
            "> **Two cohorts.** Figures are of the current cohort unless they say otherwise. The tables also hold a \
             [control](#the-control-cohort): leave out the rows whose `cohort` is `control` to get these figures.\n\n"
        }
        None => "",
    };
    let former = record.plan.rule.former.as_ref().filter(|former| former.endpoints > 0).map(|former| {
        format!(
            "> **Old addresses.** The tables also hold {} of release {}, whose servers have moved since. Leave out the \
             rows whose `cohort` is `former` to get these figures.\n\n",
            counted(former.endpoints, "endpoint"),
            text(&former.release.to_string())
        )
    });
    format!("{control}{}", former.unwrap_or_default())
}

pub(super) fn control(record: &Record) -> String {
    let Some((earlier, control)) = record.plan.rule.control.as_ref().zip(record.measured.control.as_deref()) else {
        return String::new();
    };
    let row = |name: &str, figure: &dyn Fn(&Measurements) -> String| {
        [name.to_owned(), figure(&record.measured), figure(control)]
    };
    let mut rows = vec![
        row("read state", &|of| format!("`{}`", of.probe.read_state)),
        row("planned", &|of| thousands(of.probe.planned)),
        row("attempted", &|of| thousands(of.probe.attempted)),
    ];
    let in_state =
        |state: &State| row(&format!("`{state}`"), &|of| share(of.probe.in_state(*state), of.probe.attempted));
    rows.extend(State::of(record.kind).iter().map(in_state));
    rows.push(row("whole tool lists", &|of| thousands(of.tools.complete_lists)));
    rows.push(row("median tools", &|of| of.tools.tools.per_endpoint.map_or("-".into(), |it| thousands(it.median))));
    format!(
        "### The control cohort\n\nThe plan of release {} was probed again: {}, with {} in the current cohort too. An \
         endpoint in both was probed once, and counts in each column, so the columns are not to be added. Shares are \
         of the attempted.\n\n{}",
        text(&earlier.release.to_string()),
        counted(earlier.endpoints, "endpoint"),
        thousands(record.plan.cohorts.get(&Cohort::Both).copied().unwrap_or(0)),
        table("figure|current:|control:", rows)
    )
}

fn share(part: u64, whole: u64) -> String {
    format!("{} ({})", thousands(part), percent(part, whole))
}
