//! Reach signals, the public counts that rank a plan: what to look up, how to ask, and what the answers say.
//!
//! `collect` makes the requests. It and `verify` both turn the answers into rows with [`Readings`].

mod answer;
mod request;
pub mod subject;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

pub use answer::{ANSWER_BYTES, AnswerFault, Reading, findings, kept_body};
use census_model::{
    evidence::{ReachAnswer, ReachEvent},
    files::{self, Lines, MAX_EVENT_BYTES},
    reach::{Finding, Signal, SignalReading},
};
pub use request::{batches, service, url};
pub use subject::of as subjects_of;

/// The packages, images and repositories to look up for each signal.
pub type Subjects = BTreeMap<Signal, BTreeSet<String>>;

/// An answer that is not to a request of this plan.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum StrayAnswer {
    #[error("it asks about something that the plan does not look up")]
    OtherSubject,
    #[error("its URL is not that of its subjects")]
    OtherUrl,
}

/// Turns answers into rows, live and in replay. A subject is unknown until an answer settles it.
pub struct Readings(BTreeMap<Signal, BTreeMap<String, SignalReading>>);

impl Readings {
    pub fn new<'a>(subjects: impl IntoIterator<Item = (Signal, &'a String)>) -> Self {
        let mut rows: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for (signal, subject) in subjects {
            let unknown = SignalReading {
                signal,
                subject: subject.clone(),
                finding: Finding::Unknown,
                value: None,
                read_at: None,
            };
            rows.entry(signal).or_default().insert(subject.clone(), unknown);
        }
        Self(rows)
    }

    /// Takes every answer in a file of evidence.
    pub fn replay(mut self, evidence: &Path) -> files::Result<Vec<SignalReading>> {
        let mut lines = Lines::open(evidence, MAX_EVENT_BYTES)?;
        if !matches!(lines.next_row()?, Some(ReachEvent::Format(_))) {
            return Err(lines.fault("it does not name its format"));
        }
        while let Some(event) = lines.next_row()? {
            let ReachEvent::Answer(answer) = event else { return Err(lines.fault("it names its format again")) };
            self.take(&answer).map_err(|why| lines.fault(why))?;
        }
        Ok(self.finish())
    }

    /// Whether the answer settled anything. The first to settle a subject stands, and an error changes nothing.
    pub fn take(&mut self, answer: &ReachAnswer) -> Result<bool, StrayAnswer> {
        let ReachAnswer { signal, base_url, subjects, page } = answer;
        let rows = self.0.get_mut(signal).ok_or(StrayAnswer::OtherSubject)?;
        if !subjects.iter().all(|subject| rows.contains_key(subject)) {
            return Err(StrayAnswer::OtherSubject);
        }
        if url(*signal, base_url, subjects).is_none_or(|url| url.as_str() != page.exchange.request.url) {
            return Err(StrayAnswer::OtherUrl);
        }
        let Ok(readings) = findings(answer) else { return Ok(false) };
        let mut has_settled = false;
        for (subject, reading) in subjects.iter().zip(readings) {
            if let Some(row) = rows.get_mut(subject)
                && row.finding == Finding::Unknown
            {
                row.finding = reading.finding;
                row.value = reading.value;
                row.read_at = Some(page.exchange.received.started);
                has_settled = true;
            }
        }
        Ok(has_settled)
    }

    /// The subjects that no answer has settled.
    pub fn unknown(&self, signal: Signal) -> impl Iterator<Item = &String> {
        let rows = self.0.get(&signal).into_iter().flat_map(BTreeMap::values);
        rows.filter(|row| row.finding == Finding::Unknown).map(|row| &row.subject)
    }

    /// By signal, and then by subject.
    pub fn finish(self) -> Vec<SignalReading> {
        self.0.into_values().flat_map(BTreeMap::into_values).collect()
    }
}

/// Each subject with its signal, in the order of the rows.
pub fn each(subjects: &Subjects) -> impl Iterator<Item = (Signal, &String)> {
    subjects.iter().flat_map(|(signal, names)| names.iter().map(|name| (*signal, name)))
}

/// Whether a row has a count and a time exactly where its finding calls for them.
pub fn is_well_formed(row: &SignalReading) -> bool {
    let needs_value = row.finding == Finding::Found && row.signal != Signal::PackageExists;
    let needs_time = row.finding != Finding::Unknown;
    row.value.is_some() == needs_value && row.read_at.is_some() == needs_time
}
