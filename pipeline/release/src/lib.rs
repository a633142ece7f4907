//! Releases: assembling, signing, correcting, verifying and opening them. Nothing here makes a request.
//!
//! A release is a folder with a signed record, which pins every other file by hash. [`publish`] makes one from a
//! finished run, [`correct`] adds a record to it, and [`verify`] checks it by the steps of VERIFY.md. Views such as
//! `trend` and the site read releases only through [`verified`].

mod assemble;
mod chain;
pub mod correct;
pub mod documents;
mod envelope;
mod error;
mod evidence;
pub mod explain;
mod extent;
pub mod gate;
pub mod identity;
mod own_entries;
mod packing;
mod parallel;
pub mod pieces;
pub mod proof;
pub mod recheck;
mod record;
mod rows;
pub mod series;
mod tables;
pub mod timestamp;
pub mod tree;
pub mod verified;
pub mod verify;

pub use assemble::{Publication, PublishError, Published, Publisher, check_vacant, publish};
pub use chain::{Chain, Link, MOST_CORRECTIONS, RecordError, companion_files};
pub use envelope::Envelope;
pub use error::Error;
pub use extent::Extent;
pub use record::{Record, RecordSchema};
pub use verified::earlier::control;
