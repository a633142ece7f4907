//! Turns what catalogues and users' files say into a frame, and a frame into a plan.
//!
//! Nothing here makes a request. `collect` fetches pages and feeds them to a [`SourceReader`], and `verify` feeds it
//! the same pages from evidence. Each catalogue is described in its own file under [`providers`].

mod array_items;
mod frame;
mod notes;
pub mod packages;
pub mod plan;
pub mod providers;
pub mod reach;
pub mod recheck;
pub mod repository;
pub mod row;
mod secret_values;
pub mod service;
mod source;
pub mod text;
pub mod text_lines;
pub mod user_files;

pub use frame::{Frame, FrameRules, Framing, OwnRank, OwnSignals, lines};
pub use notes::Notes;
pub use providers::{Catalogue, PageWalk, registry, smithery};
pub use row::{Recency, UnusableRow, Version};
pub use service::Service;
pub use source::{EvidenceError, Source, SourceReader};
