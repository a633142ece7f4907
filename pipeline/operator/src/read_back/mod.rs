//! Reads one server's listings back from the catalogues, and compares them with each other and with the live endpoint.
//!
//! [`Subject`] says which server is meant. [`gather`] makes all the requests, and gives a [`Listed`] for each record
//! and a [`Live`] for each endpoint. [`judge()`] is pure, and turns those into the findings of the [`Report`].

pub mod gather;
mod judge;
mod listing;
mod live;
mod mismatches;
mod report;
mod subject;

pub use judge::judge;
pub use listing::{Listed, is_same_endpoint};
pub use live::Live;
pub use report::*;
pub use subject::{InvalidName, Subject};
