//! The census of MCP servers that are listed at a URL.

pub(crate) mod grade;
mod wording;

pub use wording::{with_conformance, wording};

pub use crate::{
    Evidence, Fidelity, Graded, History, Invocations, ListWatcher, ReplayError, Replayer, Standing, Tally,
};

#[cfg(test)]
pub(crate) mod tests;
