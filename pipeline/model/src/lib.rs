//! The data of a census: what is observed, what is derived from it, and the files that hold both.

pub mod canonical;
pub mod correction;
mod digest;
pub mod endpoint;
pub mod estimate;
pub mod evidence;
pub mod figures;
pub mod files;
pub mod frame;
pub mod json;
pub mod layout;
pub mod mask;
pub mod method;
pub mod plan;
mod progress;
pub mod reach;
pub mod record;
pub mod row;
pub mod run;
pub mod sibling;
pub mod text;
mod time;
mod vocabulary;

pub use digest::{Digest, Hasher};
pub use method::Method;
pub use progress::Progress;
pub use time::Timestamp;

/// The version of this tool, as records and user agents state it.
pub const TOOL_VERSION: &str = env!("CARGO_PKG_VERSION");

/// Rises whenever the same evidence could give another frame or row.
pub const METHOD_VERSION: u32 = 1;

vocabulary! {
    /// Which population a census measures. Populations of different kinds are never added together.
    Kind {
        Remote = "remote": "MCP servers that catalogues list at a URL",
        Spaces = "spaces": "Hugging Face Spaces with the tag mcp-server",
        AgentCards = "agent-cards": "the cards of listed A2A agents, and their signatures",
        Parity = "parity": "whether what a remote MCP service says of itself agrees",
        Packages = "packages": "npm and PyPI packages, installed and started in a sandbox",
    }
}

#[expect(clippy::derivable_impls, reason = "the macro takes no attribute on a variant")]
impl Default for Kind {
    fn default() -> Self {
        Self::Remote
    }
}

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
