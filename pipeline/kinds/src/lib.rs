//! Each kind of census: what it asks, how its evidence becomes rows, and how its rows become figures.

mod cards;
mod history;
pub mod packages;
mod parity;
pub mod remote;
mod replay;
mod sibling;
mod spaces;
mod summary;
mod wording;

pub use history::{Evidence, History, Standing};
pub use replay::{Fidelity, Graded, Invocations, ListWatcher, ReplayError, Replayer};
pub use sibling::script;
pub use summary::Tally;
pub use wording::{headline, wording};
