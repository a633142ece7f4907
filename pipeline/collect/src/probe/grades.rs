//! What each attempt in the journal came to, so that a probe which goes on need not read it or grade it again.
//!
//! The file is only a shortcut. Each line has a hash of itself and of its attempt's bytes in the journal, and any attempt
//! without a sound line is graded from the journal.

use std::{
    collections::HashMap,
    fs::{File, OpenOptions},
    io::{BufRead as _, BufReader, Write as _},
    path::{Path, PathBuf},
    time::Duration,
};

use census_kinds::{AnyKind, FirstAnswers, Graded, Outcome};
use census_model::{
    Digest, Hasher, TOOL_VERSION,
    evidence::{Attempt, HostAnswer, QuotaDecision, RobotsKey},
    files::{self, At as _},
    row::NotAttempted,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::shared_documents::has_shared_document;
use crate::journal::{EventRef, Journal};

/// All that a probe's state needs of one attempt.
#[derive(Serialize, Deserialize)]
pub(super) struct Grade {
    pub event: EventRef,
    /// Without its observations.
    pub attempt: Attempt,
    pub cited_robots: Vec<RobotsKey>,
    pub first_answers: Vec<HostAnswer>,
    pub has_shared_document: bool,
    outcome: StoredOutcome,
    second_try: Option<Duration>,
    stops_host: bool,
    quota: Option<QuotaDecision>,
}

#[derive(Serialize, Deserialize)]
enum StoredOutcome {
    Measured(Box<RawValue>),
    NotAttempted(NotAttempted),
}

impl Grade {
    pub fn of(event: EventRef, mut attempt: Attempt, graded: &Graded) -> Self {
        let mut answers = FirstAnswers::default();
        answers.observe(&attempt);
        let cited_robots = attempt.cited_robots().cloned().collect();
        let has_shared_document = has_shared_document(&attempt);
        attempt.observations = Vec::new();
        let outcome = match &graded.outcome {
            Outcome::Measured(row) => {
                StoredOutcome::Measured(serde_json::value::to_raw_value(row).expect("a row has only string keys"))
            }
            Outcome::NotAttempted(row) => StoredOutcome::NotAttempted(row.clone()),
        };
        let Graded { second_try, stops_host, quota, .. } = *graded;
        let first_answers = answers.into_answers();
        Self {
            event,
            attempt,
            cited_robots,
            first_answers,
            has_shared_document,
            outcome,
            second_try,
            stops_host,
            quota,
        }
    }

    fn graded(&self, kind: AnyKind) -> Option<Graded> {
        let outcome = match &self.outcome {
            StoredOutcome::Measured(row) => Outcome::Measured(kind.read_row(row.get().as_bytes()).ok()?),
            StoredOutcome::NotAttempted(row) => Outcome::NotAttempted(row.clone()),
        };
        Some(Graded { outcome, second_try: self.second_try, stops_host: self.stops_host, quota: self.quota })
    }
}

pub(super) struct Grades {
    path: PathBuf,
}

impl Grades {
    pub fn beside(journal: &Path) -> Self {
        Self { path: journal.with_extension("grades") }
    }

    /// A line that cannot be written costs a later invocation only time.
    pub fn append(&self, grade: &Grade, journal: &Journal) {
        if let Err(error) = self.try_append(grade, journal) {
            tracing::debug!(%error, "a grade was not kept");
        }
    }

    fn try_append(&self, grade: &Grade, journal: &Journal) -> files::Result<()> {
        let json = serde_json::to_string(grade).expect("a grade has only string keys");
        // The line end goes first, so that a torn line spoils no other.
        let line = format!("\n{} {} {json}", grade.event.offset, check(&json, &journal.member(grade.event)?));
        let mut file = OpenOptions::new().create(true).append(true).open(&self.path).at(&self.path)?;
        file.write_all(line.as_bytes()).at(&self.path)
    }

    pub fn read(&self) -> KnownGrades {
        let mut known = KnownGrades::default();
        let Ok(file) = File::open(&self.path) else { return known };
        for line in BufReader::new(file).split(b'\n').map_while(Result::ok) {
            if let Ok(line) = String::from_utf8(line)
                && let Some((offset, rest)) = line.split_once(' ')
                && let Ok(offset) = offset.parse()
            {
                known.0.insert(offset, rest.to_owned());
            }
        }
        known
    }

    pub fn remove(&self) {
        std::fs::remove_file(&self.path).ok();
    }
}

/// By the place of an attempt in the journal, its hash and its grade.
#[derive(Default)]
pub(super) struct KnownGrades(HashMap<u64, String>);

impl KnownGrades {
    /// The grade of the attempt that starts at `offset`, if there is a sound one.
    pub fn take(&mut self, offset: u64, journal: &Journal, kind: AnyKind) -> Option<(Grade, Graded)> {
        let line = self.0.remove(&offset)?;
        let (stated, json) = line.split_once(' ')?;
        let grade: Grade = serde_json::from_str(json).ok()?;
        if grade.event.offset != offset || check(json, &journal.member(grade.event).ok()?).to_string() != stated {
            return None;
        }
        let graded = grade.graded(kind)?;
        Some((grade, graded))
    }
}

fn check(json: &str, member: &[u8]) -> Digest {
    let mut hasher = Hasher::default();
    hasher.update(TOOL_VERSION);
    hasher.update(json);
    hasher.update(member);
    hasher.finish()
}
