//! Pins the tools of a server, and judges how they changed: snapshots, the comparison of schemas, and the CI gate.

pub mod calls;
pub mod diff;
pub mod gate;
mod schema;
pub mod snapshot;
