//! What an MCP conversation showed of a server's tools, as columns that several kinds share.

use census_model::{
    Digest, Method, columns,
    row::{ContractHashes, Era, ListStatus, SharedDigests},
};
use census_protocol::{Finding, ToolList};
use census_toolset::{contract_hashes, names_sha256, shared_digest, token_cost};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

columns! {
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
        #[serde(flatten)]
        pub shared: SharedDigests,
    }
}

impl Served {
    /// For a kind that does not always hold a conversation.
    pub(crate) fn of_any(finding: Option<&Finding>, method: &Method) -> Self {
        Self::of(finding.unwrap_or(&Finding::default()), method)
    }

    pub(crate) fn of(finding: &Finding, method: &Method) -> Self {
        // A list that was cut short keeps its count and the hash of its names, but has no contract.
        let tools = finding.tools.as_ref().and_then(|list| list.tools.as_deref());
        Self {
            era: finding.era,
            protocol_version: finding.version.clone(),
            tools_list_status: finding.tools.as_ref().map(|list| list.status),
            tools_complete: finding.whole_list().is_some(),
            n_tools: tools.and_then(|tools| tools.len().try_into().ok()),
            tool_names_sha256: tools.map(names_sha256),
            tool_tokens: tools.and_then(|tools| token_cost(tools, method.tokenizer)),
            contract: finding.whole_list().map(contract_hashes).unwrap_or_default(),
            shared: if method.states_shared_digests { shared_digests(finding) } else { SharedDigests::default() },
        }
    }
}

pub fn shared_digests(finding: &Finding) -> SharedDigests {
    let entries = finding.tools.as_ref().and_then(ToolList::entries);
    let entries = entries.as_deref();
    SharedDigests {
        shared_digest: Some(entries.and_then(|entries| shared_digest::contract(entries).ok())),
        shared_extras_digest: Some(entries.and_then(|entries| shared_digest::extras(entries).ok().flatten())),
    }
}

/// `text` if it is a short word such as a version, and so can stand in a row without being anyone's prose.
pub fn token(text: &str) -> Option<String> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_+".contains(&byte));
    if !is_plain || !(1..=40).contains(&text.len()) {
        return None;
    }
    Some(text.to_owned())
}
