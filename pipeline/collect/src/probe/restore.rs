//! Keeps a sealed probe from being replaced by less.
//!
//! Every seal is made from the journal. So before a probe goes on, a journal that lacks any sealed event is made anew
//! from the sealed evidence. If that is damaged too, the probe refuses.

use std::{
    fs::{self, File},
    io::{BufWriter, Write as _},
    path::Path,
};

use census_model::{
    Digest, Progress,
    evidence::ProbeEvent,
    figures::ProbeSummary,
    files::{self, At as _, FileError},
    layout,
    run::{Run, SealedEvidence, Stage},
};

use super::state::{ProbePlan, ProbeState};
use crate::{Error, journal};

/// Where the journal is made anew, until it is whole.
const RESTORED_JOURNAL: &str = "journal/restoring.jsonl.gz";

/// What a run folder has sealed under its present plan.
pub(super) enum Seal {
    Absent,
    Whole { summary: Box<ProbeSummary>, evidence: SealedEvidence },
    Damaged(DamagedSeal),
}

pub(super) struct DamagedSeal {
    /// If that much can be read.
    summary: Option<Box<ProbeSummary>>,
    cause: FileError,
}

impl Seal {
    /// The rows are not looked at, since they follow from the evidence.
    pub fn of(run: &Run, plan_sha256: Digest) -> Self {
        if !run.has(Stage::Probe) {
            return Self::Absent;
        }
        let summary: Box<ProbeSummary> = match files::read_json(&run.path(layout::PROBE_SUMMARY)) {
            Ok((summary, _)) => summary,
            Err(cause) => return Self::Damaged(DamagedSeal { summary: None, cause }),
        };
        if summary.plan_sha256 != plan_sha256 {
            return Self::Absent;
        }
        match SealedEvidence::open(run.root(), &summary) {
            Ok(evidence) => Self::Whole { summary, evidence },
            Err(cause) => Self::Damaged(DamagedSeal { summary: Some(summary), cause }),
        }
    }
}

impl DamagedSeal {
    /// With no evidence to compare, the journal must at least have as many endpoints and invocations.
    pub fn check_mended_by(self, state: &ProbeState) -> Result<(), Error> {
        let endpoints = state.endpoints.standings.iter().flatten().count() as u64;
        let invocations = state.invocations.all().len() as u64;
        let has_enough = match &self.summary {
            Some(summary) => {
                let tables = [layout::RESULTS, layout::NOT_ATTEMPTED];
                let rows: u64 = tables.iter().filter_map(|name| summary.files.get(*name)?.rows).sum();
                endpoints >= rows && invocations >= summary.measured.probe.conditions.invocations
            }
            // Every seal has a row for each endpoint of its shard.
            None => {
                let shard = state.invocations.all().last().and_then(|invocation| invocation.shard);
                endpoints >= state.indices(shard).count() as u64
            }
        };
        if has_enough { Ok(()) } else { Err(Error::SealAndJournalDamaged(self.cause)) }
    }
}

/// Makes the journal anew from `evidence`. What is left of the old one moves under `superseded/`.
pub(super) fn restore_journal(
    run: &Run,
    evidence: &SealedEvidence,
    plan: &ProbePlan,
    progress: &dyn Progress,
) -> files::Result<()> {
    let folder = run.root().display();
    progress
        .notice(&format!("the journal in {folder} is lost or damaged, so it is made anew from the sealed evidence"));
    let restored = run.path(RESTORED_JOURNAL);
    if let Err(error) = write_journal(&restored, evidence, plan) {
        fs::remove_file(&restored).ok();
        return Err(error);
    }
    run.supersede_file(Stage::Probe, layout::PROBE_JOURNAL)?;
    let journal = run.path(layout::PROBE_JOURNAL);
    fs::rename(&restored, &journal).at(&journal)
}

fn write_journal(path: &Path, evidence: &SealedEvidence, plan: &ProbePlan) -> files::Result<()> {
    files::make_parent(path)?;
    let mut file = BufWriter::new(File::create(path).at(path)?);
    let format = journal::pack(&ProbeEvent::Format(plan.rules.evidence_format())).at(path)?;
    file.write_all(&format.bytes).at(path)?;
    evidence.each_event(|line| {
        let member = journal::pack_line(line.to_vec()).at(path)?;
        file.write_all(&member.bytes).at(path)
    })?;
    file.flush().at(path)?;
    file.get_ref().sync_all().at(path)
}
