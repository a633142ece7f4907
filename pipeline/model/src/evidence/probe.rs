//! The evidence behind a probe.

use std::{collections::BTreeMap, fmt, str::FromStr, sync::Arc, time::Duration};

use ipnet::IpNet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Exchange, Format, Lookup, QuotaSpent, Received, SandboxFacts, Trial};
use crate::{Digest, Method, Timestamp, vocabulary};

/// A line of a file under `evidence/probe/`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum ProbeEvent {
    Format(Format),
    #[serde(rename = "sitting")]
    Invocation(Invocation),
    /// robots.txt, asked again of a host that had answered, to learn whether the prober's own network works.
    Control(Box<Exchange>),
    Robots(Arc<RobotsRead>),
    Attempt(Attempt),
}

/// One invocation of the prober, with the settings in force.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Invocation {
    /// How attempts name this invocation.
    pub id: String,
    pub started: Timestamp,
    /// The hash of `plan/summary.json`.
    pub plan_sha256: Digest,
    pub tool_version: String,
    /// The method under which it asked. Absent for method 1.
    #[serde(default = "first_method", skip_serializing_if = "is_first_method")]
    pub method_version: u32,
    pub user_agent: String,
    pub limits: Limits,
    #[schemars(with = "Vec<String>")]
    pub allowed_networks: Vec<IpNet>,
    /// The hashes of the files of extra root certificates.
    pub extra_roots: Vec<Digest>,
    /// Opted-out domains and endpoints, as text. Only the first release of the tool wrote any.
    pub exclusions: Vec<String>,
    /// The hash of each opted-out domain and endpoint. Whoever asked to be left alone is not named.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub opt_outs: Vec<Digest>,
    /// The publisher gave the list of opt-outs, so one that it lacks was lifted on purpose.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lists_own_opt_outs: bool,
    pub shard: Option<Shard>,
    /// The reasons whose rows this invocation was told to probe again.
    pub redo: Vec<String>,
    /// Endpoints that answered were also held to the conformance rules.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub conformance: bool,
    /// It also asked for prompts, resources and the documents of authorization.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inventory: bool,
    /// The base URLs of the services that its kind of census asks, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub services: BTreeMap<String, String>,
    /// Absent unless packages were installed and started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<Box<SandboxFacts>>,
}

fn first_method() -> u32 {
    Method::V1.version
}

fn is_first_method(version: &u32) -> bool {
    *version == first_method()
}

impl Invocation {
    /// The service under whose domain each Space has its host. The access policy keeps away from those.
    pub const SPACE_APPS: &str = "hf-apps";

    /// The base URL of a service, if this invocation was set to ask it.
    pub fn service(&self, name: &str) -> Option<url::Url> {
        self.services.get(name)?.parse().ok()
    }
}

/// The limits that a publisher can set.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Limits {
    pub host_interval_ms: u32,
    pub connect_timeout_ms: u32,
    pub read_timeout_ms: u32,
    pub concurrency: u32,
    pub budget_ms: Option<u64>,
}

impl Limits {
    pub fn host_interval(&self) -> Duration {
        Duration::from_millis(self.host_interval_ms.into())
    }

    /// The least time from a failed attempt to its second try.
    pub fn second_try_delay(&self) -> Duration {
        self.host_interval() * 60
    }
}

/// One machine's part of a plan, written `I/N` with I from 1. Job arrays may count from 0, so 0 is read as N.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    const MAX_COUNT: u32 = 10_000;

    /// All of an operator's hosts fall to one shard, so that manners hold across machines.
    pub fn holds(self, operator: &str) -> bool {
        let [a, b, c, d, ..] = Digest::of(operator).0;
        u32::from_be_bytes([a, b, c, d]) % self.count == self.index - 1
    }
}

#[derive(Debug, Clone, Copy, thiserror::Error)]
#[error("write I/N with I from 1 to N and N up to 10000, such as 2/4")]
pub struct BadShard;

impl FromStr for Shard {
    type Err = BadShard;

    fn from_str(text: &str) -> Result<Self, BadShard> {
        let (index, count) = text.split_once('/').ok_or(BadShard)?;
        let index: u32 = index.parse().map_err(|_| BadShard)?;
        let count: u32 = count.parse().map_err(|_| BadShard)?;
        if index > count || !(1..=Self::MAX_COUNT).contains(&count) {
            return Err(BadShard);
        }
        Ok(Self { index: if index == 0 { count } else { index }, count })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

crate::stored_as_string!(Shard, "pattern": "^[0-9]+/[0-9]+$");

/// How an attempt names the reading of robots.txt that it relied on.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct RobotsKey {
    pub origin: String,
    pub read_at: Timestamp,
}

/// One reading of an origin's robots.txt, with any redirects.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RobotsRead {
    #[serde(flatten)]
    pub key: RobotsKey,
    #[serde(rename = "sitting")]
    pub invocation: String,
    pub observations: Vec<Observation>,
}

/// The answer to one thing that the conversation needed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Observation {
    Lookup(Lookup),
    /// In place of a lookup: the host had ended its turn with this answer to an earlier request.
    HostStopped(Box<Exchange>),
    /// In place of any of the others, or before a request is sent again.
    QuotaSpent(Box<QuotaSpent>),
    Robots(RobotsKey),
    Exchange(Box<Exchange>),
    /// More of an event stream that an earlier exchange opened.
    Stream(Received),
    Trial(Box<Trial>),
}

vocabulary! {
    /// Why the scheduler made an attempt.
    Cause {
        Planned = "planned": "the endpoint had no verdict yet",
        SecondTry = "second_try": "the attempt before it failed in a way that may pass",
        Redo = "redo": "the publisher asked for rows with that reason to be probed again",
        PolicyChanged = "policy_changed": "the exclusions or the allowed networks had changed",
        Requeued = "requeued": "the attempt before it met a spent quota, and went to the back of the queue" since Method::V2,
    }
}

/// Why an attempt says nothing about its endpoint. Replay can only take these as asserted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Interruption {
    BudgetSpent,
    ProberFault(String),
}

/// One try at one endpoint. The last attempt decides its row.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Attempt {
    pub rank: u32,
    pub endpoint: String,
    #[serde(rename = "sitting")]
    pub invocation: String,
    pub cause: Cause,
    pub started: Timestamp,
    pub finished: Timestamp,
    pub observations: Vec<Observation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub set_aside: Option<Interruption>,
}

impl Attempt {
    /// The readings of robots.txt that it relied on.
    pub fn cited_robots(&self) -> impl Iterator<Item = &RobotsKey> {
        self.observations.iter().filter_map(|observation| match observation {
            Observation::Robots(key) => Some(key),
            _ => None,
        })
    }
}
