//! What verifying found. `verify --json` prints a [`Report`] as it is.

use std::path::Path;

use census_model::{
    Digest,
    correction::Scope,
    files,
    record::{RecordVersion, ReleaseId},
    text::one_line,
    vocabulary,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Chain, timestamp::Standing};

/// A step lists at most this many of its problems.
const MAX_PROBLEMS: usize = 20;

vocabulary! {
    /// A step of VERIFY.md, in order.
    Step {
        Signature = "signature": "Signature",
        Identity = "identity": "Identity",
        Files = "files": "File hashes",
        Figures = "figures": "Figures",
        Plan = "plan": "Plan",
        Replay = "replay": "Replay",
        Corrections = "corrections": "Corrections",
        Timestamps = "timestamps": "Timestamps",
    }
}

impl Step {
    /// Its number in VERIFY.md.
    pub(super) fn number(self) -> usize {
        self as usize + 1
    }
}

vocabulary! {
    /// How a step ended.
    Status {
        Passed = "passed": "passed",
        Failed = "failed": "FAILED",
        NotChecked = "not_checked": "not checked",
    }
}

/// How a step ended, and why.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Check {
    pub status: Status,
    /// One line, or for a failure one line for each problem.
    pub detail: String,
}

impl Check {
    pub(super) fn passed(detail: impl Into<String>) -> Self {
        Self { status: Status::Passed, detail: detail.into() }
    }

    pub(super) fn not_checked(detail: impl Into<String>) -> Self {
        Self { status: Status::NotChecked, detail: detail.into() }
    }

    pub(super) fn failed(problems: impl IntoIterator<Item = impl ToString>) -> Self {
        let mut lines: Vec<_> = problems.into_iter().map(|problem| one_line(&problem.to_string(), 1000)).collect();
        if lines.len() > MAX_PROBLEMS {
            let more = lines.len() - MAX_PROBLEMS;
            lines.truncate(MAX_PROBLEMS);
            lines.push(format!("and {more} more"));
        }
        Self { status: Status::Failed, detail: lines.join("\n") }
    }

    /// A step that stopped at a wrong or unreadable file has failed.
    pub(super) fn from_result(result: files::Result<Self>) -> Self {
        match result {
            Ok(check) => check,
            Err(problem) => Self::failed([problem]),
        }
    }

    /// This check if there is no problem, and otherwise a failure.
    pub(super) fn unless(self, problems: Vec<impl ToString>) -> Self {
        if problems.is_empty() { self } else { Self::failed(problems) }
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct StepReport {
    /// Its number in VERIFY.md.
    pub step: usize,
    pub name: Step,
    #[serde(flatten)]
    pub check: Check,
}

impl StepReport {
    fn first_line(&self) -> String {
        format!("step {}, {}", self.step, self.check.detail.lines().next().unwrap_or_default())
    }
}

/// The record that was verified: the newest of its release.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Subject {
    pub id: ReleaseId,
    pub record_version: RecordVersion,
    pub sha256: Digest,
    pub lab_data: bool,
    /// Of the newest correction.
    pub scope: Option<Scope>,
}

impl Subject {
    pub(super) fn of(chain: &Chain) -> Self {
        let newest = chain.newest();
        Self {
            id: newest.record.id.clone(),
            record_version: newest.record.record_version,
            sha256: newest.sha256,
            lab_data: newest.record.lab_data,
            scope: newest.scope(),
        }
    }
}

/// One timestamp proof that holds.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ProofReport {
    pub path: String,
    /// The file that it dates.
    pub of: String,
    #[serde(flatten)]
    pub standing: Standing,
    /// Where the block's header came from.
    pub header_from: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Report {
    /// No step failed, each required step passed, and the release is not withdrawn.
    pub ok: bool,
    #[serde(rename = "record")]
    pub subject: Option<Subject>,
    /// The DID under which the signature verifies. Only step 2 shows that it is the publisher's.
    pub signer: Option<String>,
    pub steps: Vec<StepReport>,
    /// The required steps that could not be checked.
    pub unmet: Vec<Step>,
    pub proofs: Vec<ProofReport>,
    /// Files in the folder that no signature covers.
    pub uncovered: Vec<String>,
    /// Of the proof of one row: that row, if the record's tree has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<census_kinds::Outcome>,
    /// Step 1 failed for nothing but the time of the first record's signature.
    #[serde(skip)]
    pub(super) is_only_backdated: bool,
}

impl Report {
    pub(super) fn add(&mut self, step: Step, check: Check) {
        self.steps.push(StepReport { step: step.number(), name: step, check });
    }

    /// Marks every step that has no result yet as not checked.
    pub(super) fn skip_the_rest(mut self, why: &str) -> Self {
        for step in Step::ALL {
            if !self.steps.iter().any(|done| done.name == *step) {
                self.add(*step, Check::not_checked(why));
            }
        }
        self
    }

    /// Puts the steps in order, names files by their place in the release, and decides `ok`.
    pub(super) fn finish(mut self, root: &Path, required: &[Step]) -> Self {
        let prefix = root.join("").display().to_string();
        for step in &mut self.steps {
            let detail = &mut step.check.detail;
            let lines: Vec<_> = detail.lines().map(|line| line.strip_prefix(&prefix).unwrap_or(line)).collect();
            *detail = lines.join("\n");
        }
        self.steps.sort_by_key(|step| step.step);
        let has_failed = self.with(Status::Failed).next().is_some();
        let not_checked = self.with(Status::NotChecked).map(|step| step.name);
        self.unmet = not_checked.filter(|step| required.contains(step)).collect();
        self.ok = !has_failed && self.unmet.is_empty() && !self.is_withdrawn();
        self
    }

    pub fn is_withdrawn(&self) -> bool {
        self.subject.as_ref().is_some_and(|subject| subject.scope == Some(Scope::Withdrawn))
    }

    /// The signer, if nothing from outside the release vouches for its key.
    pub fn unconfirmed_signer(&self) -> Option<&str> {
        let is_unconfirmed = self.with(Status::NotChecked).any(|step| step.name == Step::Identity);
        self.signer.as_deref().filter(|_| is_unconfirmed)
    }

    /// The steps that ended this way.
    pub fn with(&self, status: Status) -> impl Iterator<Item = &StepReport> {
        self.steps.iter().filter(move |step| step.check.status == status)
    }

    pub fn first_problem(&self) -> Option<String> {
        self.with(Status::Failed).next().map(StepReport::first_line)
    }

    /// The same, but for a revoked key or a backdated first record: such a release must still take a withdrawal, and
    /// that must reach its readers.
    pub fn first_damage(&self) -> Option<String> {
        let is_damage = |step: &&StepReport| match step.name {
            Step::Identity => false,
            Step::Signature => !self.is_only_backdated,
            _ => true,
        };
        self.with(Status::Failed).find(is_damage).map(StepReport::first_line)
    }
}
