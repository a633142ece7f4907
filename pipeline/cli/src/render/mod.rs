//! Turns results into text for a terminal, and into Markdown and SARIF for CI. Nothing here prints or reads a file.
//!
//! `tests/suite/snapshots/` shows what each of these looks like.

mod audit;
pub mod callers;
pub mod changes;
pub mod checked;
mod comparison;
mod evidence;
mod explanation;
mod frame;
mod life;
mod ranking;
pub mod read_back;
mod release;
mod remedy;
mod sarif;
mod stages;
mod table;
mod trend;
mod verification;

pub use audit::audit;
pub use comparison::comparison;
pub use explanation::explanation;
pub use frame::frame;
pub use life::lives;
pub use ranking::costs;
pub use release::{deposited, proofs, published, regraded, release, site, standing, uploaded};
pub use stages::{measurements, plan, probe_summary, probe_time};
pub use table::table;
pub use trend::trend;
pub use verification::{assurance, report, unconfirmed};

/// The cells of a row that names a fact and states it.
fn fact(name: &str, value: impl Into<String>) -> [String; 2] {
    [name.to_owned(), value.into()]
}
