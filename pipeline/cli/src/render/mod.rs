//! Results as text for a terminal.

pub mod callers;
pub mod changes;
pub mod checked;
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

pub use explanation::explanation;
pub use frame::frame;
pub use life::lives;
pub use ranking::costs;
pub use release::{proofs, published, release, report, site, standing, uploaded};
pub use stages::{least_time, measurements, plan, probe_summary};
pub use table::table;
pub use trend::trend;
