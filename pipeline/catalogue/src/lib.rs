//! Turns what catalogues and users' files say into a frame, and a frame into a plan. Nothing here makes a request.

pub mod brought;
mod frame;
pub mod plan;
pub mod reach;
pub mod registry;
pub mod repository;
mod service;
pub mod smithery;
mod source;
pub mod text;

pub use frame::Frame;
pub use service::Service;
pub use source::{Source, SourceReader};
