//! The report on a server's callers, as `callers --json` writes it.

use std::collections::BTreeMap;

use census_model::{Timestamp, row::Era, schema_tag, vocabulary};
use schemars::JsonSchema;
use serde::Serialize;

use super::Field;

schema_tag!(CallersSchema = "mcp-census.callers/1");

vocabulary! {
    /// Why a line could not be used.
    Flaw {
        NotJson = "not_json": "not a JSON object on one line, or as an item of one array",
        NotCombined = "not_combined": "not in the combined log format, as the lines before it are",
        NoHeader = "no_header": "neither a JSON object, nor in the combined log format, nor under a header with a path or rpc_method column",
        WrongCells = "wrong_cells": "more or fewer cells than the header, or a quote that is never closed",
        NoRequest = "no_request": "neither a path nor an rpc_method",
        BadMethod = "bad_method": "the method is not an HTTP method",
        BadStatus = "bad_status": "the status is not an HTTP status",
        BadOwn = "bad_own": "the own column is neither true nor false; write 1 or 0",
        NotText = "not_text": "not text in UTF-8, or in UTF-16 with a byte-order mark; save it as UTF-8",
        TooLong = "too_long": "longer than 1 MiB",
        CutOff = "cut_off": "the file is cut off or damaged here, and the rest of it was not read",
    }
}

vocabulary! {
    /// How far a handshake got, in order.
    Stage {
        Refused = "refused": "the opening was refused",
        FellBack = "fell_back": "went from discovery to initialize",
        Opened = "opened": "stopped after the opening",
        Initialized = "initialized": "stopped after notifications/initialized",
        RefusedLater = "refused_later": "opened, and was refused before any list",
        Listed = "listed": "read a list",
        Called = "called": "used a tool, a prompt or a resource",
    }
}

vocabulary! {
    /// Where a document's name stands in a path.
    Spelling {
        Root = "root": "at the root, with no resource path",
        Inserted = "inserted": "between the host and the resource's path, as in RFC 9728",
        Appended = "appended": "after the resource's path",
        Both = "both": "with a path on each side",
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Report {
    pub schema: CallersSchema,
    pub logs: Vec<Log>,
    /// Fields for which no log has a column. What rests on them is unknown, and not zero.
    pub absent_fields: Vec<Field>,
    /// If so, the hashes of addresses cannot be compared with those of another report.
    pub key_is_random: bool,
    pub first: Option<Timestamp>,
    pub last: Option<Timestamp>,
    /// The operator's own are in no figure but `own_requests`.
    pub requests: u64,
    pub own_requests: u64,
    /// Requests with no readable time. Each is taken to follow the line before it.
    pub untimed_requests: u64,
    pub addresses: u64,
    pub handshakes: Handshakes,
    /// Lists, calls and acknowledgements whose opening is not in the logs.
    pub requests_without_opening: u64,
    pub probes: Probes,
    /// The busiest first.
    pub clients: Vec<Client>,
    /// GETs that accept an event stream.
    pub stream_opens: u64,
    pub refused_streams: Vec<RefusedStream>,
    /// Those that were most often missing first.
    pub documents: Vec<Document>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Log {
    pub file: String,
    pub readable_lines: u64,
    pub unreadable: Vec<Unreadable>,
}

impl Log {
    pub(super) fn count_unreadable(&mut self, reason: Flaw, line: u64) {
        match self.unreadable.iter_mut().find(|known| known.reason == reason) {
            Some(known) => known.lines += 1,
            None => self.unreadable.push(Unreadable { reason, lines: 1, first_line: line }),
        }
    }
}

/// The lines with one flaw. The lines themselves are not shown, since they may hold addresses and queries.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Unreadable {
    pub reason: Flaw,
    pub lines: u64,
    pub first_line: u64,
}

/// How many ended at each stage.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Handshakes {
    pub modern: BTreeMap<Stage, u64>,
    pub legacy: BTreeMap<Stage, u64>,
}

impl Handshakes {
    pub(super) fn count(&mut self, era: Era, stage: Stage) {
        let stages = if era == Era::Modern { &mut self.modern } else { &mut self.legacy };
        *stages.entry(stage).or_default() += 1;
    }

    /// A fall-back and the `initialize` that follows it are one.
    pub fn total(&self) -> u64 {
        let stages = self.modern.iter().chain(&self.legacy);
        stages.filter(|(stage, _)| **stage != Stage::FellBack).map(|(_, count)| count).sum()
    }
}

/// What came from clients whose user agent says that they are probes.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Probes {
    pub clients: u64,
    pub requests: u64,
    pub handshakes: u64,
}

/// All requests with one user agent.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Client {
    pub user_agent: String,
    pub is_probe: bool,
    pub requests: u64,
    pub addresses: u64,
    /// The keyed hashes of its ten busiest addresses.
    pub address_hashes: Vec<String>,
    /// By JSON-RPC method, or by HTTP method where there is none.
    pub methods: BTreeMap<String, u64>,
    pub handshakes: Handshakes,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RefusedStream {
    pub user_agent: String,
    pub path: String,
    pub status: u16,
    /// Such a client asked for JSON, and would only have put up with a stream.
    pub ranked_json_higher: bool,
    pub requests: u64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Document {
    pub document: String,
    pub spelling: Spelling,
    pub path: String,
    pub requests: u64,
    /// Those of `requests` that got 404 or 410.
    pub missing: u64,
    /// Those of `requests` that got any other status from 400.
    pub refused: u64,
    /// Those of `requests` for which the log has no status.
    pub unknown: u64,
    /// Requests by user agent.
    pub clients: BTreeMap<String, u64>,
}
