//! The stages that fill a run folder: frame, plan, probe and merge.
//!
//! Start at [`census::Census`], which runs each stage and knows which one a folder needs next. The stages fetch and
//! store; what they fetch is interpreted by the pure crates `catalogue` and `kinds`, so that `verify` can replay it.

pub mod census;
mod error;
pub mod frame;
mod journal;
mod plan;
pub mod probe;
pub mod reach;
mod rules;
pub mod service;

pub use error::Error;
pub use plan::PlanError;
