//! The table `servers`: what each server that responded says of itself, and what answered for it.

use census_model::{Digest, Method, columns, plan::Planned};
use census_protocol::{Finding, ItemList};
use census_toolset::count_tokens;

columns! {
    pub struct ServerRow {
        /// As in `results`.
        pub endpoint: String,
        /// The name in its `serverInfo`.
        pub server_name: Option<String>,
        /// The version in its `serverInfo`. Many servers give that of their SDK.
        pub server_version: Option<String>,
        /// The title in its `serverInfo`.
        pub title: Option<String>,
        /// The names of the capabilities that it declares, sorted.
        pub capabilities: Option<Vec<String>>,
        /// What it tells a model about how to use it.
        pub instructions: Option<String>,
        /// o200k_base tokens in those instructions.
        pub instruction_tokens: Option<u32>,
        /// The `Server` header of the answer that opened the conversation.
        pub http_server: Option<String>,
        /// Its `X-Powered-By` header. Method 1 did not keep it.
        pub powered_by: Option<String>,
        /// The IP address that gave that answer.
        pub address: Option<String>,
        /// The hash of its leaf certificate.
        pub certificate_sha256: Option<Digest>,
        /// The hosting platform that the host's name shows, such as `workers.dev`. Null under the operator's own domain.
        pub platform: Option<String>,
        /// Its rows in `prompts`. Null unless an inventory read the whole list, and 0 if it declares none.
        pub n_prompts: Option<u64>,
        /// Its rows in `resources`, templates included, in the same way.
        pub n_resources: Option<u64>,
    }
}

impl ServerRow {
    pub fn of(planned: &Planned, finding: &Finding, method: &Method) -> Self {
        let responder = &finding.responder;
        let peer = responder.peer.as_ref();
        let instructions = finding.instructions();
        let inventory = finding.inventory.as_ref();
        Self {
            endpoint: planned.endpoint.clone(),
            server_name: finding.server_info("name"),
            server_version: finding.server_info("version"),
            title: finding.server_info("title"),
            capabilities: finding.capabilities(),
            instruction_tokens: instructions.as_deref().and_then(|text| count_tokens(text, method.tokenizer)),
            instructions,
            http_server: responder.http_server.clone(),
            powered_by: responder.powered_by.clone(),
            address: peer.map(|peer| peer.address.to_string()),
            certificate_sha256: peer.and_then(|peer| peer.certificate_sha256),
            platform: method.suffix_list.platform_of(&planned.host).map(str::to_owned),
            n_prompts: inventory.and_then(|lists| whole_count(&lists.prompts)),
            n_resources: inventory
                .and_then(|lists| Some(whole_count(&lists.resources)? + whole_count(&lists.templates)?)),
        }
    }
}

fn whole_count(list: &ItemList) -> Option<u64> {
    if list.is_whole { Some(list.items().count() as u64) } else { None }
}
