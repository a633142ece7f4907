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
    server,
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
    /// The SHA-256 of each large file that storage has received, as often as it has.
    pub received: Vec<String>,
    pub violations: Vec<String>,
    pub is_private: bool,
    faults: HashMap<HubFault, ArmedFault>,
    clock: u64,
}

/// A large file that has been announced.
pub(super) struct Upload {
    pub size: usize,
    pub is_multipart: bool,
    /// By part number, counted from 1.
    pub parts: BTreeMap<usize, Vec<u8>>,
}

struct ArmedFault {
    /// How many more requests it applies to.
    times: usize,
    /// See [`State::tick`].
    set_at: u64,
}

impl State {
    pub fn new(api_port: u16, storage_port: u16) -> State {
        State { url: server::origin(api_port), storage_url: server::origin(storage_port), ..State::default() }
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
        self.faults.insert(fault, ArmedFault { times, set_at });
    }

    /// Whether `fault` applies now, which uses up one of its times.
    pub fn take_fault(&mut self, fault: HubFault) -> bool {
        self.take_fault_if_set_before(fault, u64::MAX)
    }

    /// The same, but only if the fault was set before `time`.
    pub fn take_fault_if_set_before(&mut self, fault: HubFault, time: u64) -> bool {
        let Some(armed) = self.faults.get_mut(&fault) else { return false };
        if armed.times == 0 || armed.set_at >= time {
            return false;
        }
        armed.times -= 1;
        true
    }

    /// The reply for a refusal. A violation is also noted.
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
