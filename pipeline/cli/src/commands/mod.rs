//! One file for each command.

mod frame;
mod lab;
mod merge;
mod plan;
mod probe;

use anyhow::Result;

use crate::config::Config;

/// How a command that ran to its end came out.
pub enum Outcome {
    Done,
    /// It found something wrong with what it was asked to check.
    Finding,
}

#[derive(clap::Subcommand)]
pub enum Command {
    Frame(frame::Frame),
    Plan(plan::Plan),
    Probe(probe::Probe),
    Merge(merge::Merge),
    Lab(lab::Lab),
}

impl Command {
    pub fn run(self, config: &Config) -> Result<Outcome> {
        match self {
            Self::Frame(command) => command.run(config),
            Self::Plan(command) => command.run(config),
            Self::Probe(command) => command.run(config),
            Self::Merge(command) => command.run(),
            Self::Lab(command) => command.run(),
        }
        .map(|()| Outcome::Done)
    }
}

/// One thread does all I/O: it is never the bottleneck, and waking others would cost more than it saves.
fn block_on<T, E: Into<anyhow::Error>>(work: impl Future<Output = Result<T, E>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work).map_err(Into::into)
}
