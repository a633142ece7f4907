//! Why no sandbox can be had on this machine. Each message says what to do about it.

use std::{io, path::PathBuf};

pub(crate) const GET_BUBBLEWRAP: &str =
    "install bubblewrap 0.8 or later, as with `apt install bubblewrap` or `dnf install bubblewrap`";

#[derive(Debug, thiserror::Error)]
#[error("packages cannot be run, and are never run without a sandbox: {0}")]
pub struct Unavailable(pub(crate) SetupError);

#[derive(Debug, thiserror::Error)]
pub(crate) enum SetupError {
    #[error("there is no {name} on the PATH; {advice}")]
    MissingProgram { name: &'static str, advice: &'static str },
    #[error(transparent)]
    Program(#[from] ProgramError),
    #[error("no temporary folder: {0}")]
    TemporaryFolder(io::Error),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("node did not say where it is")]
    NodeNotLocated,
    #[error("node is in no folder of its own")]
    NodeWithoutPrefix,
    #[error("uv and python3 did not say where they are")]
    UvNotLocated,
    #[error("a runtime lies directly in {}; install it in a folder of its own", .0.display())]
    SharedPrefix(PathBuf),
    #[error("your index is not a plain http or https URL, and no login enters a sandbox")]
    IndexWithLogin,
    #[error("installing {name} failed ({why}). The index must serve it with no login, and be reachable with no proxy")]
    Canary { name: String, why: String },
}

/// A program of the user's gave no output.
#[derive(Debug, thiserror::Error)]
pub enum ProgramError {
    #[error("{}: {cause}", program.display())]
    NotStarted { program: PathBuf, cause: io::Error },
    #[error("{} failed: {stderr}", program.display())]
    Failed { program: PathBuf, stderr: String },
}
