//! Why a server that the user named could not be asked, or gave no tools. Each message says what to do where it can.

use std::time::Duration;

use census_model::row::{ListStatus, Reason, Skip, State};
use census_net::{Fault, SetupError, stdio::StdioError};

const SEND_A_CREDENTIAL: &str = "; send a credential with --header NAME=VARIABLE";

#[derive(Debug, thiserror::Error)]
pub enum InvalidRemote {
    #[error("it is not an http or https URL; write it with its https:// or http://")]
    NotHttp,
    #[error("its URL has a user name; send credentials in a header")]
    UserName,
    #[error("the header {0:?} has a character that HTTP does not allow")]
    Header(String),
}

/// Why a target's tools could not be read. It keeps only text, since its cause may quote a secret.
#[derive(Debug, thiserror::Error)]
#[error("{masked_message}")]
pub struct ToolsError {
    pub needs_login: bool,
    pub(super) masked_message: String,
}

/// The cause of a [`ToolsError`], with no secret masked yet.
#[derive(Debug, thiserror::Error)]
pub(super) enum ListError {
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error(transparent)]
    Stdio(#[from] StdioError),
    #[error("{}", why_skipped(*.0))]
    Skipped(Skip),
    #[error("{}", why_no_handshake(*reason, *status))]
    NoHandshake { reason: Option<Reason>, status: Option<u16> },
    #[error("it answered, but its tools could not be read whole: {}", why_incomplete(*.0))]
    Incomplete(ListStatus),
    #[error("it exited before it answered")]
    Exited,
    #[error("it did not answer within {0:?}; raise --timeout if it is slow")]
    TimedOut(Duration),
    /// With the last lines that the command wrote, each on an indented line of its own.
    #[error("{cause}{stderr}")]
    WithStderr { cause: Box<ListError>, stderr: String },
}

impl ListError {
    pub fn needs_login(&self) -> bool {
        match self {
            Self::NoHandshake { reason, .. } => reason.map(Reason::state) == Some(State::AuthRequired),
            Self::Incomplete(status) => *status == ListStatus::AuthRequired,
            Self::WithStderr { cause, .. } => cause.needs_login(),
            _ => false,
        }
    }
}

pub(super) fn why_skipped(skip: Skip) -> String {
    let mut why = skip.meaning().to_owned();
    if skip == Skip::NonPublicAddress {
        why += "; to reach it on purpose, pass --allow-net with its range";
    }
    why
}

fn why_no_handshake(reason: Option<Reason>, status: Option<u16>) -> String {
    let mut why = reason.map_or("it gave no tools", Reason::meaning).to_owned();
    // Some reasons start by naming their status.
    if let Some(status) = status
        && !why.starts_with("HTTP")
    {
        why += &format!(" (HTTP {status})");
    }
    if reason.map(Reason::state) == Some(State::AuthRequired) {
        why += SEND_A_CREDENTIAL;
    }
    why
}

fn why_incomplete(status: ListStatus) -> String {
    let mut why = status.meaning().to_owned();
    if status == ListStatus::AuthRequired {
        why += SEND_A_CREDENTIAL;
    }
    why
}
