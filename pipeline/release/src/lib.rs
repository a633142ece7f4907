//! Releases: assembling, signing, correcting and verifying them. Nothing here makes a request.

mod assemble;
mod chain;
mod control;
pub mod correct;
mod derive;
mod envelope;
mod error;
pub mod explain;
pub mod identity;
pub mod readers;
pub mod schemas;
pub mod series;
pub mod timestamp;
pub mod verify;

pub use assemble::{Publication, Publisher, check_vacant, publish};
pub use chain::{Chain, Link, MOST_CORRECTIONS, companion_files};
pub use control::{control, own_draw};
pub use derive::in_parallel;
pub use error::Error;
pub use readers::markup;
