//! The `plan` stage.

use census_catalogue::plan::Plan;
use census_model::{
    files::all_rows,
    layout,
    plan::{PlanSchema, PlanSummary, Rule},
    run::{Previous, Run, Stage},
};

use crate::Error;

pub fn plan(run: &Run, rule: Rule) -> Result<PlanSummary, Error> {
    let frame = run.frame()?;
    let plan = Plan::draw(all_rows(&run.path(layout::ENDPOINTS))?, rule);
    if plan.planned.is_empty() {
        let why: Vec<_> = plan.figures.excluded.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
        let way_out = "fill in the templates, or frame another source";
        return Err(Error::Input(format!("every framed endpoint is excluded ({}); {way_out}", why.join(", "))));
    }
    let mut staging = run.stage(Stage::Plan)?;
    staging.add_rows(layout::PLAN, &plan.planned)?;
    staging.add_rows(layout::EXCLUDED, &plan.excluded)?;
    let summary = PlanSummary {
        schema: PlanSchema::V1,
        kind: frame.summary.kind,
        frame_sha256: frame.sha256,
        plan: plan.figures,
        files: staging.manifest(),
    };
    staging.commit(&summary, Previous::Keep)?;
    Ok(summary)
}
