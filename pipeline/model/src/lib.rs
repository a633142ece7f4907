//! The data of a census: what is observed, what is derived from it, and the files that hold both.
//!
//! Every other crate builds on these types, so nothing here knows one kind of census from another.

pub mod canonical;
pub mod columns;
pub mod correction;
mod digest;
pub mod endpoint;
pub mod estimate;
pub mod evidence;
pub mod figures;
pub mod files;
pub mod frame;
pub mod json;
mod kind;
pub mod layout;
pub mod link_header;
pub mod mask;
pub mod method;
pub mod plan;
mod progress;
pub mod reach;
pub mod record;
pub mod row;
pub mod run;

pub mod text;
mod time;
pub mod token;
mod vocabulary;

pub use digest::{Digest, Hasher};
pub use kind::{KindData, KindName, Tagged};
pub use method::Method;
pub use progress::Progress;
pub use time::Timestamp;
pub use vocabulary::{Term, UnknownWord, Vocabulary};

/// The version of this tool, as records and user agents state it.
pub const TOOL_VERSION: &str = env!("CARGO_PKG_VERSION");

vocabulary! {
    /// How much of a catalogue, or of a plan, was read.
    ReadState {
        Exhausted = "EXHAUSTED": "read to a clean end, with nothing left out",
        Partial = "PARTIAL": "read in part, so its counts are not totals",
        Failed = "FAILED": "nothing usable was read",
    }
}

/// A format's name and version. Reading any other one is an error, so old tools never misread new files.
#[macro_export]
macro_rules! schema_tag {
    ($name:ident = $first:literal, $second:literal) => {
        /// The version of the format.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub enum $name {
            #[serde(rename = $first)]
            V1,
            #[serde(rename = $second)]
            V2,
        }
    };
    ($name:ident = $text:literal) => {
        #[doc = concat!("Always `", $text, "`.")]
        #[derive(
            Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
        )]
        pub enum $name {
            #[default]
            #[serde(rename = $text)]
            V1,
        }
    };
}
