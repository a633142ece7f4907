//! The one way out: every request of the product is resolved, guarded and paced here.

mod body;
mod clock;
mod failure;
mod fetch;
mod line;
mod memory;
mod network;
mod record;
mod resolve;
mod tunnel;

pub use clock::Clock;
pub use failure::Fault;
pub use fetch::{Answer, FetchError, Fetcher, Outgoing};
pub use line::{Line, Timing};
pub use memory::{Lease, MemoryBudget};
pub use network::{Network, NetworkSettings, SetupError};
pub use record::Recorder;
pub use tunnel::{Admission, Passage, Tunnel};
