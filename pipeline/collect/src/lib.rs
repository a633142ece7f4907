//! The stages that fill a run folder: frame, plan, probe and merge.

mod error;
pub mod frame;
mod journal;
pub mod plan;
pub mod probe;
pub mod reach;
pub mod service;

pub use error::Error;
