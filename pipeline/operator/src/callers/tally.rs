//! Adds up requests as they are read, and makes the report of the sums.

use std::{
    collections::BTreeSet,
    hash::{BuildHasher as _, RandomState},
};

use census_catalogue::text_lines::Line;
use census_model::Timestamp;

use super::{
    CallersSchema, Client, Error, Field, Handshakes, Log, Probes, Report, Settings,
    agents::contains_any,
    columns::Values,
    counts::{Clients, Documents, StreamOpens},
    handshakes::{Joined, Step},
    request::Request,
    rows::for_each_row,
};

pub(super) struct Tally<'a> {
    settings: &'a Settings,
    logs: Vec<Log>,
    /// The fields for which some log has a column.
    fields: BTreeSet<Field>,
    earliest: Option<Timestamp>,
    latest: Option<Timestamp>,
    /// The time of the last request that had one, which stands in for a missing time.
    clock_millis: i64,
    own_requests: u64,
    untimed_requests: u64,
    clients: Clients,
    stream_opens: StreamOpens,
    documents: Documents,
    caller_hasher: RandomState,
    steps: Vec<Step>,
}

impl<'a> Tally<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            logs: Vec::new(),
            fields: BTreeSet::new(),
            earliest: None,
            latest: None,
            clock_millis: 0,
            own_requests: 0,
            untimed_requests: 0,
            clients: Clients::default(),
            stream_opens: StreamOpens::default(),
            documents: Documents::default(),
            caller_hasher: RandomState::new(),
            steps: Vec::new(),
        }
    }

    pub fn read(&mut self, file: String, lines: impl Iterator<Item = Line>) {
        let settings = self.settings;
        let first_step = self.steps.len();
        let mut first_time = None;
        let mut log = Log { file, readable_lines: 0, unreadable: Vec::new() };
        for_each_row(lines, &settings.columns, |line, row| {
            let request = row.and_then(|values| {
                self.note_columns(&values);
                Request::read(&values, &settings.key)
            });
            match request {
                Ok(request) => {
                    log.readable_lines += 1;
                    first_time = first_time.or(request.time);
                    self.add(&request);
                }
                Err(reason) => {
                    tracing::debug!(line, %reason, "a line of the log is unreadable");
                    log.count_unreadable(reason, line);
                }
            }
        });
        // An export with the newest line first also has the requests of one second in reverse.
        if first_time.is_some_and(|first| first.millis() > self.clock_millis) {
            self.steps[first_step..].reverse();
        }
        self.logs.push(log);
    }

    fn note_columns(&mut self, values: &Values<'_>) {
        self.fields.extend(Field::ALL.iter().filter(|field| values.has_column(**field)));
    }

    fn add(&mut self, request: &Request) {
        if let Some(time) = request.time {
            self.clock_millis = time.millis();
        }
        if self.is_own(request) {
            self.own_requests += 1;
            return;
        }
        if let Some(time) = request.time {
            self.earliest = Some(self.earliest.map_or(time, |earliest| earliest.min(time)));
            self.latest = Some(self.latest.map_or(time, |latest| latest.max(time)));
        } else {
            self.untimed_requests += 1;
        }
        let client = self.clients.add(request, &self.settings.probe_agents);
        let caller = self.caller_hasher.hash_one((request.address, &request.agent, &request.path));
        if let Some(step) = Step::of(request, self.clock_millis, caller, client) {
            self.steps.push(step);
        }
        self.stream_opens.add(request);
        self.documents.add(request);
    }

    fn is_own(&self, request: &Request) -> bool {
        let is_own_address = |ip| self.settings.own_addresses.iter().any(|range| range.contains(&ip));
        request.is_marked_own
            || request.ip.is_some_and(is_own_address)
            || contains_any(&request.agent, &self.settings.own_agents)
    }

    fn check_something_was_read(&self) -> Result<(), Error> {
        if self.logs.iter().any(|log| log.readable_lines > 0) {
            return Ok(());
        }
        for log in &self.logs {
            if let Some(flaw) = log.unreadable.first() {
                return Err(Error::NoReadableLine {
                    file: log.file.clone(),
                    line: flaw.first_line,
                    reason: flaw.reason,
                });
            }
        }
        Err(Error::NoRows)
    }

    /// A column that the options need and no log has is a typo, which must not pass for a quiet server.
    fn check_columns(&self) -> Result<(), Error> {
        for (field, name) in &self.settings.columns.0 {
            if !self.fields.contains(field) {
                return Err(Error::UnknownColumn { field: *field, name: name.clone() });
            }
        }
        if !self.settings.own_addresses.is_empty() && !self.fields.contains(&Field::Address) {
            return Err(Error::FlagNeedsColumn { flag: "--own-address", field: Field::Address });
        }
        if !self.settings.own_agents.is_empty() && !self.fields.contains(&Field::UserAgent) {
            return Err(Error::FlagNeedsColumn { flag: "--own-agent", field: Field::UserAgent });
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Report, Error> {
        self.check_something_was_read()?;
        self.check_columns()?;
        let joined = Joined::of(self.steps);
        let mut handshakes = Handshakes::default();
        for handshake in &joined.handshakes {
            handshakes.count(handshake.era, handshake.stage);
            self.clients.add_handshake(handshake);
        }
        let addresses = self.clients.distinct_addresses();
        let clients = self.clients.busiest_first();
        Ok(Report {
            schema: CallersSchema::V1,
            logs: self.logs,
            absent_fields: Field::ALL.iter().copied().filter(|field| !self.fields.contains(field)).collect(),
            key_is_random: self.settings.key.is_random,
            first: self.earliest,
            last: self.latest,
            requests: clients.iter().map(|client| client.requests).sum(),
            own_requests: self.own_requests,
            untimed_requests: self.untimed_requests,
            addresses,
            handshakes,
            requests_without_opening: joined.without_opening,
            probes: probes_among(&clients),
            clients,
            stream_opens: self.stream_opens.total,
            refused_streams: self.stream_opens.most_refused_first(),
            documents: self.documents.most_missing_first(),
        })
    }
}

fn probes_among(clients: &[Client]) -> Probes {
    let mut probes = Probes::default();
    for client in clients.iter().filter(|client| client.is_probe) {
        probes.clients += 1;
        probes.requests += client.requests;
        probes.handshakes += client.handshakes.total();
    }
    probes
}
