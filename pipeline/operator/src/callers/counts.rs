//! The report's tables while they are being counted: clients, stream opens and discovery documents.
//!
//! Strangers choose the user agents and paths that key these tables, so each table has a limit. What comes after it
//! is counted under [`OTHERS`].

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap, HashSet},
};

use super::{
    Client, Document, RefusedStream,
    agents::{contains_any, declares_a_probe},
    documents::document_at,
    handshakes::Handshake,
    request::Request,
};

const MAX_ROWS: usize = 10_000;
const MAX_NAMES_IN_A_ROW: usize = 100;
const OTHERS: &str = "(others)";
const HASHES_SHOWN: usize = 10;

#[derive(Default)]
pub(super) struct Clients {
    index_by_agent: HashMap<String, usize>,
    rows: Vec<ClientRow>,
}

struct ClientRow {
    client: Client,
    requests_by_address: HashMap<u64, u64>,
}

impl Clients {
    /// Counts the request, and gives the index of its client.
    pub fn add(&mut self, request: &Request, probe_agents: &[String]) -> u32 {
        let index = self.index_of(&request.agent, probe_agents);
        let row = &mut self.rows[index];
        row.client.requests += 1;
        let method = request.rpc_method.as_deref().or(request.method.as_deref());
        count(&mut row.client.methods, method.unwrap_or("(unknown)"));
        if let Some(address) = request.address {
            *row.requests_by_address.entry(address).or_default() += 1;
        }
        index as u32
    }

    fn index_of(&mut self, agent: &str, probe_agents: &[String]) -> usize {
        let has_room = self.rows.len() < MAX_ROWS || self.index_by_agent.contains_key(agent);
        let agent = if has_room { agent } else { OTHERS };
        if let Some(index) = self.index_by_agent.get(agent) {
            return *index;
        }
        let index = self.rows.len();
        let is_probe = declares_a_probe(agent) || contains_any(agent, probe_agents);
        let client = Client { user_agent: agent.to_owned(), is_probe, ..Client::default() };
        self.rows.push(ClientRow { client, requests_by_address: HashMap::new() });
        self.index_by_agent.insert(agent.to_owned(), index);
        index
    }

    pub fn add_handshake(&mut self, handshake: &Handshake) {
        self.rows[handshake.client as usize].client.handshakes.count(handshake.era, handshake.stage);
    }

    pub fn distinct_addresses(&self) -> u64 {
        let addresses: HashSet<_> = self.rows.iter().flat_map(|row| row.requests_by_address.keys()).collect();
        addresses.len() as u64
    }

    pub fn busiest_first(self) -> Vec<Client> {
        let mut clients: Vec<_> = self.rows.into_iter().map(ClientRow::finish).collect();
        clients.sort_by(|a, b| b.requests.cmp(&a.requests).then_with(|| a.user_agent.cmp(&b.user_agent)));
        clients
    }
}

impl ClientRow {
    fn finish(self) -> Client {
        let mut addresses: Vec<_> = self.requests_by_address.into_iter().collect();
        addresses.sort_unstable_by_key(|(hash, requests)| (Reverse(*requests), *hash));
        let address_hashes = addresses.iter().take(HASHES_SHOWN).map(|(hash, _)| format!("{hash:016x}")).collect();
        Client { addresses: addresses.len() as u64, address_hashes, ..self.client }
    }
}

#[derive(Default)]
pub(super) struct StreamOpens {
    pub total: u64,
    refused: BTreeMap<RefusalKey, u64>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RefusalKey {
    user_agent: String,
    path: String,
    status: u16,
    ranked_json_higher: bool,
}

impl StreamOpens {
    /// Counts the request if it opens a stream.
    pub fn add(&mut self, request: &Request) {
        let Some(open) = request.stream_open else { return };
        self.total += 1;
        let Some(status @ 400..) = request.status else { return };
        let mut key = RefusalKey {
            user_agent: request.agent.clone(),
            path: request.path.clone(),
            status,
            ranked_json_higher: open.ranks_json_higher,
        };
        if self.refused.len() >= MAX_ROWS && !self.refused.contains_key(&key) {
            key.user_agent = OTHERS.to_owned();
            key.path = OTHERS.to_owned();
        }
        *self.refused.entry(key).or_default() += 1;
    }

    pub fn most_refused_first(self) -> Vec<RefusedStream> {
        let mut streams = Vec::new();
        for (RefusalKey { user_agent, path, status, ranked_json_higher }, requests) in self.refused {
            streams.push(RefusedStream { user_agent, path, status, ranked_json_higher, requests });
        }
        streams.sort_by_key(|stream| Reverse(stream.requests));
        streams
    }
}

#[derive(Default)]
pub(super) struct Documents {
    by_path: BTreeMap<String, Document>,
}

impl Documents {
    /// Counts the request if it asks for a discovery document.
    pub fn add(&mut self, request: &Request) {
        if request.rpc_method.is_some() {
            return;
        }
        let Some((name, spelling)) = document_at(&request.path) else { return };
        let has_room = self.by_path.len() < MAX_ROWS || self.by_path.contains_key(&request.path);
        let name = if has_room { name } else { OTHERS };
        let path = if has_room { request.path.clone() } else { format!("{OTHERS} {spelling}") };
        let document = self.by_path.entry(path).or_insert_with_key(|path| Document {
            document: name.to_owned(),
            spelling,
            path: path.clone(),
            requests: 0,
            missing: 0,
            refused: 0,
            unknown: 0,
            clients: BTreeMap::new(),
        });
        document.requests += 1;
        match request.status {
            Some(404 | 410) => document.missing += 1,
            Some(400..) => document.refused += 1,
            Some(_) => {}
            None => document.unknown += 1,
        }
        count(&mut document.clients, &request.agent);
    }

    pub fn most_missing_first(self) -> Vec<Document> {
        let mut documents: Vec<_> = self.by_path.into_values().collect();
        documents.sort_by_key(|document| Reverse((document.missing, document.requests)));
        documents
    }
}

fn count(counts: &mut BTreeMap<String, u64>, name: &str) {
    let has_room = counts.len() < MAX_NAMES_IN_A_ROW || counts.contains_key(name);
    let name = if has_room { name } else { OTHERS };
    *counts.entry(name.to_owned()).or_default() += 1;
}
