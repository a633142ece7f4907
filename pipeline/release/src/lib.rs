//! Releases: assembling, signing, correcting and verifying them. Nothing here makes a request.

mod assemble;
mod chain;
mod control;
pub mod correct;
mod derive;
pub mod documents;
mod envelope;
mod error;
pub mod explain;
pub mod identity;
pub mod schemas;
pub mod series;
pub mod timestamp;
pub mod verify;

pub use assemble::{Publication, Publisher, check_vacant, publish};
pub use chain::{Chain, Link, MOST_CORRECTIONS, companion_files};
pub use control::{control, own_draw};
pub use derive::in_parallel;
pub use documents::markup;
pub use error::Error;
