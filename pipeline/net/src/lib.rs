//! The one way out: every request of the product is resolved, guarded and paced here.

mod body;
mod clock;
mod failure;
mod fetch;
mod host_client;
mod memory;
mod network;
mod record;
mod resolve;
pub mod stdio;
mod tunnel;

pub use clock::Clock;
pub use failure::Fault;
pub use fetch::{Answer, FetchError, Fetcher, Outgoing};
pub use host_client::{HostClient, Timing};
pub use memory::{Lease, MemoryBudget};
pub use network::{Network, NetworkSettings, SetupError};
pub use record::Recorder;
pub use tunnel::{Admission, Passage, Tunnel};
