//! The one way out: every request of the product is resolved, guarded and paced here.
//!
//! The servers that a census measures are asked through a [`Recorder`], which keeps all that they say as evidence.
//! Services, such as catalogues and calendars, are asked through a [`ServiceClient`]. Both send through a
//! [`HostClient`], which connects only to addresses that have passed the guard.

mod body;
mod clock;
mod failure;
mod fetch;
mod host_client;
mod memory;
mod network;
mod record;
mod resolve;
mod service;
pub mod stdio;
mod tunnel;

pub use clock::Clock;
pub use failure::Fault;
pub use fetch::{Answer, FetchError, Outgoing};
pub use host_client::{HostClient, Timing};
pub use memory::{Lease, MemoryBudget};
pub use network::{Network, NetworkSettings, SetupError, transport, user_agent};
pub use record::Recorder;
pub use service::{Hook, RetryPolicy, ServiceClient, Verdict, Wait};
pub use tunnel::{Admission, Passage, Tunnel};
