//! The `plan` stage.

use census_catalogue::plan::{Draft, endpoints_sha256};
use census_model::{
    Kind, Progress,
    files::Manifest,
    frame::FrameSummary,
    layout,
    plan::{Cohort, PlanSchema, PlanSummary, Planned, Rule},
    run::{Finished, Previous, Run, Stage},
};

use crate::{
    Error,
    reach::{Cost, LookedUp, Lookups},
};

/// For a rule with no signals to look up and no control.
pub fn plan(run: &Run, rule: Rule) -> Result<PlanSummary, Error> {
    plan_beside(run, rule, &[])
}

/// For a rule with no signals to look up. `control` has the rows of the cohorts that it names, `former` included.
pub fn plan_beside(run: &Run, rule: Rule, control: &[Planned]) -> Result<PlanSummary, Error> {
    if !rule.signals.is_empty() {
        return Err(Error::Input("the rule names signals, which only `plan_with_lookups` can read".to_owned()));
    }
    let (frame, draft) = draft(run, rule, control)?;
    write(run, frame, draft, None, control)
}

/// Looks the rule's signals up first, after a notice of what that will take.
pub async fn plan_with_lookups(
    run: &Run,
    rule: Rule,
    control: &[Planned],
    lookups: &Lookups,
    progress: &dyn Progress,
) -> Result<PlanSummary, Error> {
    if rule.signals.is_empty() {
        return plan_beside(run, rule, control);
    }
    let signals = rule.signals.clone();
    let (frame, draft) = draft(run, rule, control)?;
    let looked_up = lookups.read(frame.summary.kind, &signals, draft.subjects(), progress).await?;
    write(run, frame, draft, Some(looked_up), control)
}

/// What the rule's look-ups would take. It asks nothing and writes nothing.
pub fn estimate(run: &Run, rule: &Rule, lookups: &Lookups) -> Result<Vec<Cost>, Error> {
    run.frame()?;
    lookups.costs(&rule.signals, Draft::read(run.root(), rule.clone())?.subjects())
}

fn draft(run: &Run, rule: Rule, control: &[Planned]) -> Result<(Finished<FrameSummary>, Draft), Error> {
    let (former, control): (Vec<_>, Vec<_>) = control.iter().cloned().partition(|row| Cohort::is_former(row.cohort));
    if rule.former.as_ref().map_or(!former.is_empty(), |cohort| cohort.endpoints_sha256 != endpoints_sha256(&former)) {
        return Err(Error::Input("the rule names other old addresses than those that were given".to_owned()));
    }
    let given = (!control.is_empty()).then(|| endpoints_sha256(&control));
    if rule.control.as_ref().map(|cohort| cohort.endpoints_sha256) != given {
        return Err(Error::Input("the rule names another control cohort than the one that was given".to_owned()));
    }
    let frame = run.frame()?;
    if rule.has_cohorts() && frame.summary.kind != Kind::Remote {
        return Err(Error::Input(
            "only a remote census can have a control or old addresses; leave those out".to_owned(),
        ));
    }
    Ok((frame, Draft::read(run.root(), rule)?))
}

fn write(
    run: &Run,
    frame: Finished<FrameSummary>,
    draft: Draft,
    looked_up: Option<LookedUp>,
    control: &[Planned],
) -> Result<PlanSummary, Error> {
    let plan = draft.draw(looked_up.as_ref().map_or(&[], |found| &found.readings), control);
    if plan.figures.planned == 0 {
        let why: Vec<_> = plan.figures.excluded.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
        let way_out = "fill in the templates, or frame another source";
        return Err(Error::Input(format!("every framed endpoint is excluded ({}); {way_out}", why.join(", "))));
    }
    let mut staging = run.stage(Stage::Plan)?;
    staging.add_rows(layout::PLAN, &plan.planned)?;
    staging.add_rows(layout::EXCLUDED, &plan.excluded)?;
    if let Some(LookedUp { readings, evidence }) = looked_up {
        staging.add_rows(layout::SIGNALS, readings)?;
        staging.add_rows(layout::SIGNAL_EVIDENCE, evidence)?;
    }
    let summary = PlanSummary {
        schema: PlanSchema::V1,
        kind: frame.summary.kind,
        frame_sha256: frame.sha256,
        plan: plan.figures,
        files: staging.manifest(),
    };
    // Another summary would set the probe aside, and void a timestamp of the plan.
    if let Some(stored) = run.plan().ok().filter(|stored| is_same_plan(&stored.summary, &summary)) {
        return Ok(stored.summary);
    }
    staging.commit(&summary, Previous::Keep)?;
    Ok(summary)
}

/// The stored plan may lack newer figures, and its evidence may hold failed tries that the cache does not.
fn is_same_plan(stored: &PlanSummary, fresh: &PlanSummary) -> bool {
    let rows = |files: &Manifest| {
        let rows = files.iter().filter(|(name, _)| !name.as_str().starts_with(layout::EVIDENCE));
        rows.map(|(name, entry)| (name.clone(), entry.content_sha256)).collect::<Vec<_>>()
    };
    stored.plan == fresh.plan.clone().limited_to(&stored.plan) && rows(&stored.files) == rows(&fresh.files)
}
