//! The rows of every kind of census but `remote`: what all of them have, and each kind's own fields.

pub mod card;
mod fields;
pub mod package;
pub mod parity;
pub mod space;
mod subject;

pub use fields::{Field, FieldType, counted_fields, fields};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use subject::{
    Declared, ListedAgent, ListedPackage, ListedService, ListedSpace, Particulars, RegistryClaim, Subject,
};

use crate::{
    Digest, Kind, Timestamp,
    plan::RankedBy,
    row::{ContractHashes, Era, ListStatus, Reason, State},
};

/// A line of `probe/results.public.jsonl.gz` in a census of any other kind than `remote`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SiblingRow {
    /// Its place in the plan, from 1.
    pub rank: u32,
    pub ranked_by: RankedBy,
    /// What identifies it in the frame and the plan.
    pub endpoint: String,
    /// The host that is asked first.
    pub host: String,
    /// The host's registrable domain.
    pub operator: String,
    pub state: State,
    /// Why it is in that state, where the state does not say it all.
    pub reason: Option<Reason>,
    /// False if something that the row needed was not read. One such row makes the probe `PARTIAL`.
    pub complete: bool,
    /// When the attempt that decided began.
    pub started: Timestamp,
    /// When it ended.
    pub finished: Timestamp,
    #[serde(flatten)]
    pub detail: Detail,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Detail {
    Spaces(Box<space::Space>),
    AgentCards(card::Card),
    Parity(parity::Parity),
    Packages(Box<package::Package>),
}

impl Detail {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Spaces(_) => Kind::Spaces,
            Self::AgentCards(_) => Kind::AgentCards,
            Self::Parity(_) => Kind::Parity,
            Self::Packages(_) => Kind::Packages,
        }
    }

    pub fn served(&self) -> Option<&Served> {
        match self {
            Self::Spaces(space) => Some(&space.served),
            Self::Packages(package) => Some(&package.served),
            Self::AgentCards(_) | Self::Parity(_) => None,
        }
    }
}

/// What an MCP conversation showed, in the fields of a remote row.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Served {
    pub era: Option<Era>,
    /// The version agreed.
    pub protocol_version: Option<String>,
    pub tools_list_status: Option<ListStatus>,
    /// Whether the list was read to its last page.
    pub tools_complete: bool,
    /// Entries of the list that have a string name.
    pub n_tools: Option<u32>,
    /// The hash of the tool names, sorted by their UTF-8 bytes and joined by newlines.
    pub tool_names_sha256: Option<Digest>,
    /// o200k_base tokens in the tools' names, descriptions and input schemas, as compact JSON.
    pub tool_tokens: Option<u32>,
    #[serde(flatten)]
    pub contract: ContractHashes,
}

/// `text` if it is a short word such as a version, and so can stand in a row without being anyone's prose.
pub fn token(text: &str) -> Option<String> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_+".contains(&byte));
    (is_plain && (1..=40).contains(&text.len())).then(|| text.to_owned())
}
