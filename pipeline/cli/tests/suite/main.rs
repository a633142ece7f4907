//! The built binary against the lab. One test program, because each would link polars again.
#![allow(clippy::unwrap_used)]

mod callers;
mod catalogues;
mod conformance;
mod contracts;
mod control;
mod corpus;
mod corrections;
mod forgery;
mod former;
mod framing;
mod generated;
mod harness;
mod hostile;
mod hub;
mod joining;
mod keys;
mod logging;
mod manners;
mod mistakes;
mod our_faults;
mod packages;
mod publishing;
mod read_back;
mod readme;
mod real_data;
mod resuming;
mod shards;
mod siblings;
mod signals;
mod site;
mod stages;
mod stored;
mod timestamps;
mod trend;
mod vectors;
