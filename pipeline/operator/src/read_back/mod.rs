//! One server's listings, judged against each other and against the live endpoint.

pub mod gather;
mod judge;
mod listing;
mod live;
mod report;
mod subject;

pub use judge::judge;
pub use listing::{Listed, is_same_endpoint};
pub use live::Live;
pub use report::*;
pub use subject::Subject;
