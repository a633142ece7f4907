//! Gives a run the frame and the plan of another, as a shard and a merge need.

use std::{
    fs::{self, File},
    path::Path,
};

use super::{Previous, Run, RunError, Stage};
use crate::{
    files::{self, At as _, Manifest},
    layout,
};

impl Run {
    /// Any number of processes can copy from one folder at once.
    pub fn take_plan_from(&self, planned: &Path) -> Result<(), RunError> {
        self.take_plan_of(&Self::open_with(planned, File::try_lock_shared)?)
    }

    /// After a kill, it copies what is still lacking.
    pub fn take_plan_of(&self, planned: &Self) -> Result<(), RunError> {
        let frame = planned.frame()?.summary;
        let plan = planned.plan()?;
        let copy = |stage, manifest: &Manifest| {
            let mut staging = self.stage(stage)?;
            for (name, entry) in manifest {
                let from = name.under(planned.root());
                staging.add(name.as_str(), |path| fs::copy(from, path).at(path).map(|_| entry.clone()))?;
            }
            files::Result::Ok(staging)
        };
        if !self.has(Stage::Plan) {
            copy(Stage::Frame, &frame.files)?.commit(&frame, Previous::Keep)?;
            copy(Stage::Plan, &plan.summary.files)?.commit(&plan.summary, Previous::Keep)?;
        } else if self.plan()?.sha256 != plan.sha256 {
            return Err(RunError::OtherPlan { run: self.root.clone(), planned: planned.root.clone() });
        }
        let [proof, own_proof] = [planned, self].map(|run| run.path(layout::PLAN_PROOF));
        if proof.exists() && !own_proof.exists() {
            files::replace(&own_proof, &files::read(&proof, files::MAX_DOCUMENT_BYTES)?)?;
        }
        Ok(())
    }
}
