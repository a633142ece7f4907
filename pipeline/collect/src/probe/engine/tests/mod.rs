//! The whole engine against scripted hosts, on tokio's paused clock.
//!
//! Every time here is virtual, so it is exact and does not depend on the machine. The host interval is one second.

mod faults;
mod filters;
mod pacing;
mod quota_evidence;
mod quotas;
mod resuming;
mod second_tries;
mod world;
