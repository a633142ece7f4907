//! Turns what catalogues and users' files say into a frame, and a frame into a plan. Nothing here makes a request.

mod frame;
mod packages;
mod particulars;
pub mod plan;
mod providers;
pub mod reach;
pub mod registry;
pub mod repository;
mod row;
mod service;
mod source;
pub mod text;
pub mod text_lines;
pub mod user_files;

pub use frame::Frame;
pub use providers::{Catalogue, PageWalk, smithery};
pub use service::Service;
pub use source::{Source, SourceReader};
