//! Turns what catalogues and users' files say into a frame, and a frame into a plan. Nothing here makes a request.

pub mod brought;
mod frame;
mod listed;
mod packages;
mod particulars;
pub mod plan;
pub mod reach;
pub mod registry;
pub mod repository;
mod row;
mod service;
mod source;
pub mod text;
pub mod text_lines;

pub use frame::Frame;
pub use listed::{Catalogue, PageWalk, smithery};
pub use service::Service;
pub use source::{Source, SourceReader};
