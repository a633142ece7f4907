//! What an MCP conversation showed of a server's tools, as columns that several kinds share.

use std::{
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
};

use census_model::{
    Digest, Hasher, Method, columns,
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
        let of_list = remembered(finding, method, || Self::of_list(finding, method));
        Self { era: finding.era, protocol_version: finding.version.clone(), ..of_list }
    }

    /// What depends on the tool list alone.
    fn of_list(finding: &Finding, method: &Method) -> Self {
        // A list that was cut short keeps its count and the hash of its names, but has no contract.
        let tools = finding.tools.as_ref().and_then(|list| list.tools.as_deref());
        Self {
            era: None,
            protocol_version: None,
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

/// Fleets serve one list at many endpoints, and a series has it night after night. So each whole list is measured once.
fn remembered(finding: &Finding, method: &Method, measure: impl FnOnce() -> Served) -> Served {
    /// About 50 MiB.
    const MOST_LISTS: usize = 100_000;
    static KNOWN: Mutex<BTreeMap<Digest, Served>> = Mutex::new(BTreeMap::new());
    let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);

    let Some(pages) = finding.tools.as_ref().and_then(|list| list.pages.as_ref()) else { return measure() };
    let mut hasher = Hasher::default();
    hasher.update(method.version.to_le_bytes());
    pages.iter().for_each(|page| hasher.update(page));
    let key = hasher.finish();
    if let Some(served) = known().get(&key) {
        return served.clone();
    }
    let served = measure();
    let mut known = known();
    if known.len() < MOST_LISTS {
        known.insert(key, served.clone());
    }
    served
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
