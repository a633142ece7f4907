//! What the hub remembers, and the ways in which it says no.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use serde::de::DeserializeOwned;
use serde_json::json;

use super::{
    HubFault,
    repo::{Commit, Repo},
};
use crate::wire::{
    reply::Reply,
    request::{Request, Seen},
};

pub(super) type Answer = Result<Reply, Refusal>;

pub(super) enum Refusal {
    /// The client broke a rule of the protocol.
    Violation(u16, String),
    /// A correct client could meet this too.
    Error(u16, &'static str),
    /// 404, with the `X-Error-Code` that says what is missing.
    Missing(&'static str),
}

#[derive(Default)]
pub(super) struct State {
    pub url: String,
    pub storage_url: String,
    pub repos: HashMap<String, Repo>,
    /// Large files by SHA-256.
    pub objects: HashMap<String, Arc<[u8]>>,
    /// Large files that a batch call has announced, by SHA-256.
    pub uploads: HashMap<String, Upload>,
    pub violations: Vec<String>,
    faults: HashMap<HubFault, Planned>,
    clock: u64,
}

pub(super) struct Upload {
    pub size: usize,
    pub is_multipart: bool,
    pub parts: BTreeMap<usize, Vec<u8>>,
}

struct Planned {
    times: usize,
    set_at: u64,
}

impl State {
    pub fn new(api_port: u16, storage_port: u16) -> State {
        let url = |port| format!("http://127.0.0.1:{port}");
        State { url: url(api_port), storage_url: url(storage_port), ..State::default() }
    }

    /// A number that orders files and faults in time.
    pub fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    /// The repository of this name, made if it does not exist.
    pub fn create(&mut self, name: &str) -> &mut Repo {
        self.repos.entry(name.to_owned()).or_insert_with(|| Repo::new(name))
    }

    pub fn revision(&self, repo: &str, revision: &str) -> Result<&Commit, Refusal> {
        let repo = self.repos.get(repo).ok_or(Refusal::Missing("RepoNotFound"))?;
        repo.find(revision).ok_or(Refusal::Missing("RevisionNotFound"))
    }

    pub fn set_fault(&mut self, fault: HubFault, times: usize) {
        let set_at = self.tick();
        self.faults.insert(fault, Planned { times, set_at });
    }

    /// Whether `fault` strikes now, which uses up one of its times.
    pub fn strikes(&mut self, fault: HubFault) -> bool {
        self.strikes_what_came_at(fault, u64::MAX)
    }

    /// The same, but sparing anything older than the fault.
    pub fn strikes_what_came_at(&mut self, fault: HubFault, time: u64) -> bool {
        let planned = self.faults.get_mut(&fault).filter(|planned| planned.times > 0 && planned.set_at < time);
        planned.map(|planned| planned.times -= 1).is_some()
    }

    pub fn refuse(&mut self, seen: &Seen, refusal: Refusal) -> Reply {
        match refusal {
            Refusal::Violation(status, rule) => {
                self.violations.push(format!("{} {}: {rule}", seen.method, seen.path()));
                Reply::json(status, &json!({"error": rule}))
            }
            Refusal::Error(status, text) => Reply::json(status, &json!({"error": text})),
            Refusal::Missing(code) => Reply::json(404, &json!({"error": code})).header("x-error-code", code),
        }
    }
}

pub(super) fn violation(rule: impl ToString) -> Refusal {
    Refusal::Violation(400, rule.to_string())
}

pub(super) fn require(kept: bool, rule: &str) -> Result<(), Refusal> {
    if kept { Ok(()) } else { Err(violation(rule)) }
}

pub(super) fn require_media_type(seen: &Seen, header: &str, media_type: &str) -> Result<(), Refusal> {
    let sent = seen.header(header).and_then(|value| value.split(';').next());
    require(sent.map(str::trim) == Some(media_type), &format!("{header} must be {media_type}"))
}

pub(super) fn parse<T: DeserializeOwned>(request: &Request) -> Result<T, Refusal> {
    serde_json::from_slice(&request.body).map_err(violation)
}
