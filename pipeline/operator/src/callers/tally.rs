//! Adds up requests as they are read.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    hash::{BuildHasher as _, RandomState},
};

use census_catalogue::text_lines::TextLines;
use census_model::{Timestamp, row::Era};

use super::{
    Field, Settings,
    agents::{declares_a_probe, holds},
    documents,
    handshakes::{Joined, Step},
    report::*,
    request::Request,
    rows::Rows,
};

/// Strangers choose these names, so each table has an end. What comes after it is counted under [`OTHERS`].
const MAX_ROWS: usize = 10_000;
const MAX_NAMES_IN_A_ROW: usize = 100;
const OTHERS: &str = "(others)";
const HASHES_SHOWN: usize = 10;

pub(super) struct Tally<'a> {
    settings: &'a Settings,
    logs: Vec<Log>,
    fields: BTreeSet<Field>,
    window: Option<(Timestamp, Timestamp)>,
    millis: i64,
    own: u64,
    untimed: u64,
    places: HashMap<String, usize>,
    /// Each with its requests by address.
    clients: Vec<(Client, HashMap<u64, u64>)>,
    callers: RandomState,
    steps: Vec<Step>,
    stream_opens: u64,
    refused_streams: BTreeMap<(String, String, u16, bool), u64>,
    documents: BTreeMap<String, Document>,
}

impl<'a> Tally<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            logs: Vec::new(),
            fields: BTreeSet::new(),
            window: None,
            millis: 0,
            own: 0,
            untimed: 0,
            places: HashMap::new(),
            clients: Vec::new(),
            callers: RandomState::new(),
            steps: Vec::new(),
            stream_opens: 0,
            refused_streams: BTreeMap::new(),
            documents: BTreeMap::new(),
        }
    }

    pub fn read(&mut self, file: String, lines: TextLines) {
        let settings = self.settings;
        let first_step = self.steps.len();
        let mut first_time = None;
        let mut log = Log { file, readable_lines: 0, unreadable: Vec::new() };
        Rows::new(lines, &settings.columns).for_each(|line, row| {
            let request = row.and_then(|values| {
                self.fields.extend(Field::ALL.iter().filter(|field| values.has(**field)));
                Request::read(&values, &settings.key)
            });
            match request {
                Ok(request) => {
                    log.readable_lines += 1;
                    first_time = first_time.or(request.time);
                    self.add(&request);
                }
                Err(reason) => match log.unreadable.iter_mut().find(|known| known.reason == reason) {
                    Some(known) => known.lines += 1,
                    None => log.unreadable.push(Unreadable { reason, lines: 1, first_line: line }),
                },
            }
        });
        // An export with the newest line first also has the requests of one second in reverse.
        if first_time.is_some_and(|first| first.millis() > self.millis) {
            self.steps[first_step..].reverse();
        }
        self.logs.push(log);
    }

    fn add(&mut self, request: &Request) {
        self.millis = request.time.map_or(self.millis, Timestamp::millis);
        let is_ours = |ip| self.settings.own_addresses.iter().any(|range| range.contains(&ip));
        if request.is_marked_own || request.ip.is_some_and(is_ours) || holds(&request.agent, &self.settings.own_agents)
        {
            return self.own += 1;
        }
        match (request.time, self.window) {
            (Some(time), Some((first, last))) => self.window = Some((first.min(time), last.max(time))),
            (Some(time), None) => self.window = Some((time, time)),
            (None, _) => self.untimed += 1,
        }
        let place = self.place_of(&request.agent);
        let (client, addresses) = &mut self.clients[place];
        client.requests += 1;
        count(&mut client.methods, request.rpc_method.as_deref().or(request.method.as_deref()).unwrap_or("(unknown)"));
        request.address.into_iter().for_each(|address| *addresses.entry(address).or_default() += 1);
        let caller = self.callers.hash_one((request.address, &request.agent, &request.path));
        self.steps.extend(Step::of(request, self.millis, caller, place as u32));
        if let Some(ranked_json_higher) = request.stream {
            self.add_stream_open(request, ranked_json_higher);
        }
        if request.rpc_method.is_none() {
            self.add_document(request);
        }
    }

    fn place_of(&mut self, agent: &str) -> usize {
        let agent = if self.places.len() < MAX_ROWS || self.places.contains_key(agent) { agent } else { OTHERS };
        *self.places.entry(agent.to_owned()).or_insert_with(|| {
            let is_probe = declares_a_probe(agent) || holds(agent, &self.settings.probe_agents);
            self.clients.push((Client { user_agent: agent.to_owned(), is_probe, ..Client::default() }, HashMap::new()));
            self.clients.len() - 1
        })
    }

    fn add_stream_open(&mut self, request: &Request, ranked_json_higher: bool) {
        self.stream_opens += 1;
        let Some(status) = request.status.filter(|_| request.is_refused()) else { return };
        let mut key = (request.agent.clone(), request.path.clone(), status, ranked_json_higher);
        if self.refused_streams.len() >= MAX_ROWS && !self.refused_streams.contains_key(&key) {
            (key.0, key.1) = (OTHERS.to_owned(), OTHERS.to_owned());
        }
        *self.refused_streams.entry(key).or_default() += 1;
    }

    fn add_document(&mut self, request: &Request) {
        let Some((name, spelling)) = documents::asked_for(&request.path) else { return };
        let has_room = self.documents.len() < MAX_ROWS || self.documents.contains_key(&request.path);
        let (name, path) =
            if has_room { (name, request.path.clone()) } else { (OTHERS, format!("{OTHERS} {spelling}")) };
        let document = self.documents.entry(path.clone()).or_insert_with(|| {
            let document = name.to_owned();
            let clients = BTreeMap::new();
            Document { document, spelling, path, requests: 0, missing: 0, refused: 0, unknown: 0, clients }
        });
        let is_missing = matches!(request.status, Some(404 | 410));
        document.requests += 1;
        document.missing += u64::from(is_missing);
        document.refused += u64::from(request.is_refused() && !is_missing);
        document.unknown += u64::from(request.status.is_none());
        count(&mut document.clients, &request.agent);
    }

    /// A name that is in no log is a slip, which must not pass for a quiet server.
    fn check(&self) -> Result<(), String> {
        let mapped = &self.settings.columns.0;
        if self.logs.iter().all(|log| log.readable_lines == 0) {
            let flaw = self.logs.iter().find_map(|log| Some((&log.file, log.unreadable.first()?)));
            let why = flaw.map_or("the logs have no rows".to_owned(), |(file, flaw)| {
                format!("{file}, line {}: {}", flaw.first_line, flaw.reason.meaning())
            });
            return Err(format!(
                "no line could be read ({why}); give JSON Lines or CSV, and name columns with --column"
            ));
        }
        if let Some((field, name)) = mapped.iter().find(|(field, _)| !self.fields.contains(field)) {
            return Err(format!("--column {field}={name}: no log has that column; check its spelling"));
        }
        let needs = [
            (Field::Address, "--own-address", self.settings.own_addresses.len()),
            (Field::UserAgent, "--own-agent", self.settings.own_agents.len()),
        ];
        match needs.into_iter().find(|(field, _, given)| *given > 0 && !self.fields.contains(field)) {
            Some((field, flag, _)) => Err(format!("{flag} needs a column {field}; name it with --column {field}=NAME")),
            None => Ok(()),
        }
    }

    pub fn finish(mut self) -> Result<Report, String> {
        self.check()?;
        let joined = Joined::of(self.steps);
        let mut handshakes = Handshakes::default();
        for handshake in &joined.handshakes {
            for counts in [&mut handshakes, &mut self.clients[handshake.client as usize].0.handshakes] {
                let stages = if handshake.era == Era::Modern { &mut counts.modern } else { &mut counts.legacy };
                *stages.entry(handshake.stage).or_default() += 1;
            }
        }
        let addresses = self.clients.iter().flat_map(|(_, seen)| seen.keys()).collect::<HashSet<_>>().len() as u64;
        let mut clients: Vec<_> = self.clients.into_iter().map(with_addresses).collect();
        clients.sort_by(|a, b| (b.requests, &a.user_agent).cmp(&(a.requests, &b.user_agent)));
        let probes = clients.iter().filter(|client| client.is_probe).fold(Probes::default(), |sum, client| Probes {
            clients: sum.clients + 1,
            requests: sum.requests + client.requests,
            handshakes: sum.handshakes + client.handshakes.total(),
        });
        let refused =
            self.refused_streams.into_iter().map(|((user_agent, path, status, ranked_json_higher), requests)| {
                RefusedStream { user_agent, path, status, ranked_json_higher, requests }
            });
        let (mut refused_streams, mut documents): (Vec<_>, Vec<_>) =
            (refused.collect(), self.documents.into_values().collect());
        refused_streams.sort_by_key(|stream| Reverse(stream.requests));
        documents.sort_by_key(|document| Reverse((document.missing, document.requests)));
        Ok(Report {
            schema: CallersSchema::V1,
            logs: self.logs,
            absent_fields: Field::ALL.iter().copied().filter(|field| !self.fields.contains(field)).collect(),
            key_is_random: self.settings.key.is_random,
            first: self.window.map(|(first, _)| first),
            last: self.window.map(|(_, last)| last),
            requests: clients.iter().map(|client| client.requests).sum(),
            own_requests: self.own,
            untimed_requests: self.untimed,
            addresses,
            handshakes,
            requests_without_opening: joined.without_opening,
            probes,
            clients,
            stream_opens: self.stream_opens,
            refused_streams,
            documents,
        })
    }
}

fn with_addresses((client, addresses): (Client, HashMap<u64, u64>)) -> Client {
    let mut busiest: Vec<_> = addresses.into_iter().map(|(hash, requests)| (Reverse(requests), hash)).collect();
    busiest.sort_unstable();
    let address_hashes = busiest.iter().take(HASHES_SHOWN).map(|(_, hash)| format!("{hash:016x}")).collect();
    Client { addresses: busiest.len() as u64, address_hashes, ..client }
}

fn count(counts: &mut BTreeMap<String, u64>, name: &str) {
    let name = if counts.len() < MAX_NAMES_IN_A_ROW || counts.contains_key(name) { name } else { OTHERS };
    *counts.entry(name.to_owned()).or_default() += 1;
}
