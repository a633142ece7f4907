//! The stages that fill a run folder: frame, plan, probe and merge.

pub mod direct;
mod error;
pub mod frame;
mod journal;
pub mod plan;
pub mod probe;
pub mod reach;
pub mod read_back;
pub mod sandbox;
pub mod service;
mod stdio;

pub use error::Error;

/// Where a stage reports while it works.
pub trait Progress {
    /// `total` is `None` where it cannot be known, as in a walk over a catalogue.
    fn advance(&self, what: &'static str, done: u64, total: Option<u64>);

    fn notice(&self, message: &str);
}

/// Reports nothing.
impl Progress for () {
    fn advance(&self, _: &'static str, _: u64, _: Option<u64>) {}

    fn notice(&self, _: &str) {}
}
