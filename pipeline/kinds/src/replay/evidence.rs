//! A file of probe evidence, read as a stream.

use std::{path::Path, sync::Arc};

use census_model::{
    evidence::{Attempt, ProbeEvent, RobotsRead},
    files::{FileError, Lines, MAX_EVENT_BYTES},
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
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let mut lines = Lines::open(path, MAX_EVENT_BYTES)?;
        match lines.next_row()? {
            Some(ProbeEvent::Format(_)) => Ok(Self(lines)),
            _ => Err(lines.fault("the file does not start by naming its format")),
        }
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
