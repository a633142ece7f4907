//! The census of MCP servers that are listed at a URL.

mod grade;
mod history;
mod replay;
mod summary;
mod wording;

pub use history::{Evidence, History, Standing};
pub use replay::{Fidelity, Graded, ListWatcher, ReplayError, Replayer, Sittings};
pub use summary::Tally;
pub use wording::{with_conformance, wording};

#[cfg(test)]
mod tests;
