//! Why a stage stopped. A server that is broken is a row, and never one of these.

use census_model::{files::FileError, run::RunError};
use census_net::SetupError;

use crate::{PlanError, census::ResumeError};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Run(#[from] RunError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error(transparent)]
    Sandbox(#[from] census_sandbox::Unavailable),
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error(transparent)]
    Resume(#[from] ResumeError),
    #[error(transparent)]
    UnknownKind(#[from] census_kinds::UnknownKind),
    #[error("the run cannot go on: {0}; finish it with the mcp-census that began it")]
    UnknownMethod(#[from] census_kinds::UnknownMethod),
    #[error("could not listen for Ctrl-C: {0}")]
    Signals(std::io::Error),
    /// The input cannot be used; the text says why, and what to do.
    #[error("{0}")]
    Input(String),
    /// The fault is on our side, such as a lost uplink or a full disk.
    #[error("stopped, because {0}. No server was blamed for it; mend that, and the same command will go on from here")]
    OurFault(String),
    #[error(
        "the sealed probe is damaged ({0}), and the journal does not hold all that it had. Restore either from a \
         copy, or move probe/ out of the run folder to go on from what the journal has"
    )]
    SealAndJournalDamaged(FileError),
    #[error("interrupted. What had finished is kept, and the same command will go on from here")]
    Interrupted,
}
