//! The `plan` stage: looks up reach signals, draws the plan from the frame, and stores it.
//!
//! The draw itself is `census_catalogue::plan`, which `verify` replays.

use std::collections::BTreeMap;

use census_catalogue::plan::{Draft, Plan};
use census_model::{
    Digest, Progress,
    files::Manifest,
    frame::FrameSummary,
    layout,
    plan::{Exclusion, PlanSchema, PlanSummary, Planned, Rule},
    run::{Finished, Previous, Run, Stage},
};

use crate::{
    Error,
    census::PlanSettings,
    reach::{Cost, LookedUp},
    rules,
};

/// Why no plan can be drawn from a frame.
#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("only a remote census can have a control or old addresses; leave those out")]
    CohortsNotSupported,
    #[error("every framed endpoint is excluded ({}); fill in the templates, or frame another source", list_counts(.0))]
    AllExcluded(BTreeMap<Exclusion, u64>),
}

fn list_counts(excluded: &BTreeMap<Exclusion, u64>) -> String {
    let counts: Vec<_> = excluded.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
    counts.join(", ")
}

/// A rule that names its earlier cohorts, with the rows of those cohorts.
pub(crate) struct FullRule {
    pub rule: Rule,
    earlier_rows: Vec<Planned>,
}

impl FullRule {
    /// Needs the frame, since only that can tell which servers have moved.
    pub fn new(run: &Run, frame: &FrameSummary, settings: &PlanSettings) -> Result<Self, Error> {
        let mut rule = settings.rule.clone();
        let mut earlier_rows = Vec::new();
        if let Some(control) = &settings.control {
            rule.control = Some(control.cohort.clone());
            earlier_rows.clone_from(&control.rows);
        }
        if let Some(find_old_addresses) = &settings.former {
            let former = find_old_addresses(run.root(), &frame.frame, &earlier_rows)?;
            rule.former = Some(former.cohort);
            earlier_rows.extend(former.rows);
        }
        Ok(Self { rule, earlier_rows })
    }
}

pub(crate) async fn draw(run: &Run, settings: &PlanSettings, progress: &dyn Progress) -> Result<PlanSummary, Error> {
    let frame = run.frame()?;
    let rules = rules::of_frame(&frame.summary)?;
    let FullRule { rule, earlier_rows } = FullRule::new(run, &frame.summary, settings)?;
    if rule.has_cohorts() && !rules.kind.supports.cohorts {
        return Err(PlanError::CohortsNotSupported.into());
    }
    let draft = Draft::read(run.root(), rule, rules.for_frame())?;

    let mut looked_up = None;
    if let Some(lookups) = &settings.lookups {
        if settings.rule.sample.is_some() {
            progress.notice("signals are recorded beside a sample, but have no part in drawing it");
        }
        looked_up = Some(lookups.connect()?.read(rules, &settings.rule.signals, draft.subjects(), progress).await?);
    }
    let readings = match &looked_up {
        Some(looked_up) => looked_up.readings.as_slice(),
        None => &[],
    };

    let plan = draft.draw(readings, &earlier_rows);
    if plan.figures.planned == 0 {
        return Err(PlanError::AllExcluded(plan.figures.excluded).into());
    }
    store(run, &frame, plan, looked_up, &settings.opt_outs)
}

/// What the rule's look-ups would take. It asks nothing and writes nothing.
pub(crate) fn estimate(run: &Run, settings: &PlanSettings) -> Result<Vec<Cost>, Error> {
    let Some(lookups) = &settings.lookups else {
        return Ok(Vec::new());
    };
    let lookups = lookups.connect()?;
    let rules = rules::of_frame(&run.frame()?.summary)?;
    let draft = Draft::read(run.root(), settings.rule.clone(), rules.for_frame())?;
    lookups.costs(&settings.rule.signals, draft.subjects())
}

fn store(
    run: &Run,
    frame: &Finished<FrameSummary>,
    plan: Plan,
    looked_up: Option<LookedUp>,
    opt_outs: &[Digest],
) -> Result<PlanSummary, Error> {
    let mut staging = run.stage(Stage::Plan)?;
    staging.add_rows(layout::PLAN, &plan.planned)?;
    staging.add_rows(layout::EXCLUDED, &plan.excluded)?;
    if let Some(LookedUp { readings, evidence }) = looked_up {
        staging.add_rows(layout::SIGNALS, readings)?;
        staging.add_rows(layout::SIGNAL_EVIDENCE, evidence)?;
    }
    let summary = PlanSummary {
        schema: PlanSchema::V1,
        kind: frame.summary.kind.clone(),
        frame_sha256: frame.sha256,
        plan: plan.figures,
        opt_outs: opt_outs.to_vec(),
        files: staging.manifest(),
    };
    // Another summary would set the probe aside, and void a timestamp of the plan.
    if let Ok(stored) = run.plan()
        && is_same_plan(&stored.summary, &summary)
    {
        tracing::debug!("the stored plan is the same, and is kept");
        return Ok(stored.summary);
    }
    staging.commit(&summary, Previous::Keep)?;
    Ok(summary)
}

/// The evidence of the stored plan may hold failed tries that the cache does not.
fn is_same_plan(stored: &PlanSummary, fresh: &PlanSummary) -> bool {
    stored.plan == fresh.plan
        && stored.opt_outs == fresh.opt_outs
        && row_hashes(&stored.files) == row_hashes(&fresh.files)
}

/// The hash of each file that is not evidence.
fn row_hashes(files: &Manifest) -> BTreeMap<&str, Option<Digest>> {
    let rows = files.iter().filter(|(name, _)| !name.as_str().starts_with(layout::EVIDENCE));
    rows.map(|(name, entry)| (name.as_str(), entry.content_sha256)).collect()
}
