//! What verifying found.

use std::path::Path;

use census_model::{
    Digest,
    correction::Scope,
    record::{RecordVersion, ReleaseId},
    text::one_line,
    vocabulary,
};
use serde::Serialize;

use crate::{Chain, timestamp::Standing};

/// A step lists at most this many of its problems.
const MOST_PROBLEMS: usize = 20;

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

vocabulary! {
    /// How a step ended.
    Status {
        Passed = "passed": "passed",
        Failed = "failed": "FAILED",
        NotChecked = "not_checked": "not checked",
    }
}

/// How a step ended, and why.
#[derive(Debug, Clone, Serialize)]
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
        if lines.len() > MOST_PROBLEMS {
            let more = lines.split_off(MOST_PROBLEMS).len();
            lines.push(format!("and {more} more"));
        }
        Self { status: Status::Failed, detail: lines.join("\n") }
    }

    /// This check if there is no problem, and otherwise a failure.
    pub(super) fn unless(self, problems: Vec<impl ToString>) -> Self {
        if problems.is_empty() { self } else { Self::failed(problems) }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Numbered {
    pub step: usize,
    pub name: Step,
    #[serde(flatten)]
    pub check: Check,
}

impl Numbered {
    fn first_line(&self) -> String {
        format!("step {}, {}", self.step, self.check.detail.lines().next().unwrap_or_default())
    }
}

/// The record that stands in a release.
#[derive(Debug, Clone, Serialize)]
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
        let record = &chain.newest().record;
        Self {
            id: record.id.clone(),
            record_version: record.record_version,
            sha256: newest.sha256,
            lab_data: record.lab_data,
            scope: newest.scope(),
        }
    }
}

/// One timestamp proof that holds.
#[derive(Debug, Clone, Serialize)]
pub struct ProofReport {
    pub path: String,
    /// The file that it dates.
    pub of: String,
    #[serde(flatten)]
    pub standing: Standing,
    /// Where the block's header came from.
    pub header_from: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Report {
    /// No step failed, and under `strict` none was left out.
    pub ok: bool,
    #[serde(rename = "record")]
    pub subject: Option<Subject>,
    pub steps: Vec<Numbered>,
    pub proofs: Vec<ProofReport>,
    /// Files in the folder that no signature covers.
    pub uncovered: Vec<String>,
}

impl Report {
    pub(super) fn add(&mut self, name: Step, check: Check) {
        self.steps.push(Numbered { step: name as usize + 1, name, check });
    }

    /// Adds one step, and marks all that are still missing as not checked because of `why`.
    pub(super) fn stop_at(mut self, name: Step, check: Check, why: &str) -> Self {
        self.add(name, check);
        for step in Step::ALL {
            if !self.steps.iter().any(|done| done.name == *step) {
                self.add(*step, Check::not_checked(why));
            }
        }
        self
    }

    /// Puts the steps in order, and names files by their place in the release.
    pub(super) fn judged(mut self, root: &Path, strict: bool) -> Self {
        let prefix = root.join("").display().to_string();
        for step in &mut self.steps {
            let lines: Vec<_> =
                step.check.detail.lines().map(|line| line.strip_prefix(&prefix).unwrap_or(line)).collect();
            step.check.detail = lines.join("\n");
        }
        self.steps.sort_by_key(|step| step.step);
        self.ok =
            self.with(Status::Failed).next().is_none() && !(strict && self.with(Status::NotChecked).next().is_some());
        self
    }

    pub fn with(&self, status: Status) -> impl Iterator<Item = &Numbered> {
        self.steps.iter().filter(move |step| step.check.status == status)
    }

    pub fn first_problem(&self) -> Option<String> {
        self.with(Status::Failed).next().map(Numbered::first_line)
    }

    /// The same, but for a revoked key: such a release must still take a withdrawal, and that must reach its readers.
    pub fn first_damage(&self) -> Option<String> {
        self.with(Status::Failed).find(|step| step.name != Step::Identity).map(Numbered::first_line)
    }
}
