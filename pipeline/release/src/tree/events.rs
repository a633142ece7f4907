//! Sorts lines of evidence into what each row rests on.

use std::collections::HashMap;

use census_model::{
    evidence::{ProbeEvent, RobotsKey},
    files::{self, Lines},
};

/// `T` is what is kept of a line: its hash, or its text.
#[derive(Clone)]
pub(crate) struct Events<T> {
    /// By id.
    invocations: HashMap<String, T>,
    /// Each with the id of its invocation.
    robots: HashMap<RobotsKey, (String, T)>,
    /// By rank, and then oldest first.
    attempts: HashMap<u32, Vec<Citing<T>>>,
}

#[derive(Clone)]
struct Citing<T> {
    line: T,
    invocation: String,
    robots: Vec<RobotsKey>,
}

impl<T: Clone + PartialEq> Events<T> {
    pub fn new() -> Self {
        Self { invocations: HashMap::new(), robots: HashMap::new(), attempts: HashMap::new() }
    }

    /// `keep` gets each line in turn, without its line end.
    pub fn read(&mut self, mut lines: Lines, mut keep: impl FnMut(&[u8]) -> T) -> files::Result<()> {
        while let Some(event) = lines.next_row()? {
            let line = keep(lines.line().trim_ascii_end());
            match event {
                ProbeEvent::Invocation(invocation) => {
                    self.invocations.insert(invocation.id, line);
                }
                ProbeEvent::Robots(read) => {
                    self.robots.entry(read.key.clone()).or_insert((read.invocation.clone(), line));
                }
                ProbeEvent::Attempt(attempt) => {
                    let robots = attempt.cited_robots().cloned().collect();
                    self.attempts.entry(attempt.rank).or_default().push(Citing {
                        line,
                        invocation: attempt.invocation,
                        robots,
                    });
                }
                ProbeEvent::Format(_) | ProbeEvent::Control(_) => {}
            }
        }
        Ok(())
    }

    pub fn ranks(&self) -> impl Iterator<Item = u32> {
        self.attempts.keys().copied()
    }

    pub fn cited_robots(&self, rank: u32) -> impl Iterator<Item = &RobotsKey> {
        self.attempts.get(&rank).into_iter().flatten().flat_map(|attempt| &attempt.robots)
    }

    /// Each attempt of a row, after whatever it is the first to cite.
    pub fn of_row(&self, rank: u32) -> Vec<T> {
        let mut lines = Vec::new();
        for attempt in self.attempts.get(&rank).into_iter().flatten() {
            let mut cited = Vec::from_iter(self.invocations.get(&attempt.invocation));
            for (invocation, read) in attempt.robots.iter().filter_map(|key| self.robots.get(key)) {
                cited.extend(self.invocations.get(invocation));
                cited.push(read);
            }
            for line in cited {
                if !lines.contains(line) {
                    lines.push(line.clone());
                }
            }
            lines.push(attempt.line.clone());
        }
        lines
    }
}
