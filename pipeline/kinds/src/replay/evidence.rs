//! A file of probe evidence, read as a stream.

use std::{collections::HashSet, path::Path, sync::Arc};

use census_model::{
    evidence::{Attempt, ProbeEvent, RobotsRead},
    files::{FileError, Lines},
    json::quoted,
};

use super::Invocations;
use crate::Rules;

/// More than an attempt can cite, so that a file of nothing else cannot fill memory.
const MAX_READS_PER_ATTEMPT: usize = 64;
const MAX_INVOCATIONS: usize = 100_000;
const MISPLACED: &str = "this event does not belong here";

/// The readings of robots.txt that stand before an attempt.
type RobotsReads = Vec<Arc<RobotsRead>>;

pub struct Evidence(Lines);

impl Evidence {
    /// A file that has no bodies in packs, such as any of a run folder.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        Self::of(Lines::of_evidence(path)?)
    }

    pub fn of(mut lines: Lines) -> Result<Self, FileError> {
        match lines.next_row()? {
            Some(ProbeEvent::Format(_)) => Ok(Self(lines)),
            _ => Err(lines.fault("the file does not start by naming its format")),
        }
    }

    /// The attempts at some endpoints, oldest first, and the readings of robots.txt that they cite.
    pub fn of_endpoints(mut self, endpoints: &[&str]) -> Result<(Vec<Attempt>, RobotsReads), FileError> {
        let mut texts: Vec<_> =
            endpoints.iter().map(|endpoint| format!(r#""endpoint":{}"#, quoted(endpoint))).collect();
        texts.push(r#""event":"robots""#.to_owned());
        self.0.keep_only(&texts);
        let mut attempts = Vec::new();
        let mut reads = RobotsReads::new();
        while let Some(event) = self.0.next_row()? {
            match event {
                ProbeEvent::Attempt(attempt) if endpoints.contains(&attempt.endpoint.as_str()) => {
                    attempts.push(attempt)
                }
                ProbeEvent::Robots(read) => reads.push(read),
                _ => {}
            }
        }
        // A file repeats a reading for each host that needs it.
        let mut cited: HashSet<_> = attempts.iter().flat_map(Attempt::cited_robots).collect();
        reads.retain(|read| cited.remove(&read.key));
        Ok((attempts, reads))
    }

    pub fn next_attempt(&mut self) -> Result<Option<(Attempt, RobotsReads)>, FileError> {
        let mut reads = Vec::new();
        loop {
            match self.0.next_row()? {
                Some(ProbeEvent::Attempt(attempt)) => return Ok(Some((attempt, reads))),
                Some(ProbeEvent::Robots(read)) if reads.len() < MAX_READS_PER_ATTEMPT => reads.push(read),
                Some(_) => return Err(self.fault(MISPLACED)),
                None => return Ok(None),
            }
        }
    }

    /// Reads the file of invocations of a probe that was gathered under `rules`.
    pub fn invocations(mut self, rules: Rules) -> Result<Invocations, FileError> {
        let mut invocations = Invocations::new(rules);
        let mut count = 0;
        while let Some(event) = self.0.next_row()? {
            match event {
                ProbeEvent::Invocation(invocation) if count < MAX_INVOCATIONS => {
                    count += 1;
                    invocations.add(invocation).map_err(|why| self.fault(why))?;
                }
                ProbeEvent::Control(_) => {}
                _ => return Err(self.fault(MISPLACED)),
            }
        }
        Ok(invocations)
    }

    /// An error about the line that was read last.
    pub(super) fn fault(&self, why: impl std::fmt::Display) -> FileError {
        self.0.fault(why)
    }
}
