//! Turns what catalogues and users' files say into a frame, and a frame into a plan. Nothing here makes a request.

pub mod brought;
mod frame;
pub mod plan;
pub mod registry;
mod source;
pub mod text;

pub use frame::Frame;
pub use source::{Source, SourceReader};
