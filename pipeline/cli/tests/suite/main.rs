//! The built binary against the lab. One test program, because each would link polars again.
#![allow(clippy::unwrap_used)]

mod corpus;
mod framing;
mod harness;
mod manners;
mod our_faults;
mod real_data;
mod resuming;
mod shards;
mod stages;
