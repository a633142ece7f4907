//! Gives a run the frame and the plan of another, as a shard and a merge need.

use std::{
    fs::{self, File},
    path::Path,
};

use serde::Serialize;

use super::{Previous, Run, RunError, Stage};
use crate::{
    files::{self, At as _, Manifest},
    layout,
};

impl Run {
    /// Any number of processes can copy from one folder at once.
    pub fn take_plan_from(&self, planned: &Path) -> Result<(), RunError> {
        let planned = Self::open_with(planned, File::try_lock_shared)?;
        self.take_plan_of(&planned)
    }

    /// After a kill, it copies what is still lacking.
    pub fn take_plan_of(&self, planned: &Self) -> Result<(), RunError> {
        let frame = planned.frame()?;
        let plan = planned.plan()?;
        if !self.has(Stage::Plan) {
            self.copy_stage(planned, Stage::Frame, &frame.summary, &frame.summary.files)?;
            self.copy_stage(planned, Stage::Plan, &plan.summary, &plan.summary.files)?;
        } else if self.plan()?.sha256 != plan.sha256 {
            return Err(RunError::OtherPlan { run: self.root.clone(), planned: planned.root.clone() });
        }
        self.copy_plan_proof(planned)?;
        Ok(())
    }

    fn copy_stage(
        &self,
        from: &Self,
        stage: Stage,
        summary: &impl Serialize,
        manifest: &Manifest,
    ) -> files::Result<()> {
        let mut staging = self.stage(stage)?;
        for (name, entry) in manifest {
            staging.add(name.as_str(), |target| {
                fs::copy(name.under(from.root()), target).at(target)?;
                Ok(entry.clone())
            })?;
        }
        staging.commit(summary, Previous::Keep)?;
        Ok(())
    }

    /// The timestamp proof is made after the plan's summary, so no manifest lists it.
    fn copy_plan_proof(&self, from: &Self) -> files::Result<()> {
        let source = from.path(layout::PLAN_PROOF);
        let target = self.path(layout::PLAN_PROOF);
        if source.exists() && !target.exists() {
            let proof = files::read(&source, files::MAX_DOCUMENT_BYTES)?;
            files::replace(&target, &proof)?;
        }
        Ok(())
    }
}
