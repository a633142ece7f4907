//! Scripted hosts behind the network's transport, and a probe of them. There is no socket, and time is virtual.

use std::{
    net::{IpAddr, Ipv4Addr},
    sync::{Arc, Mutex},
    time::Duration,
};

use census_kinds::{AnyKind, History, Outcome, Replayer, Rules};
use census_model::{
    Digest, Method, TOOL_VERSION,
    evidence::{Attempt, Ending, Invocation, Limits, ProbeEvent, Resolution},
    files::FileError,
    plan::Planned,
};
use census_net::{
    Fault, Network, Timing,
    transport::{Connection, Link, Resolved, Transmission, Transport, Wire},
};
use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::time::{Instant, sleep};

use crate::{
    journal,
    probe::{
        engine::{End, Engine, Setup},
        state::{ProbePlan, ProbeState},
    },
};

pub const INTERVAL: Duration = Duration::from_secs(1);
/// Of every answer that does not say otherwise.
pub const LATENCY: Duration = Duration::from_millis(10);
/// From a range for documentation. Nothing is ever sent to it.
const ADDRESS: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 2, 1));

/// A request, as its host saw it.
#[derive(Debug, Clone)]
pub struct Request {
    /// Since the world began.
    pub at: Duration,
    pub host: String,
    pub path: String,
    /// How many requests to the same URL came before it.
    pub number: usize,
    pub lists_tools: bool,
}

impl Request {
    pub fn is_robots(&self) -> bool {
        self.path == "/robots.txt"
    }
}

pub enum Answer {
    /// As a server of the modern era with no tools and no robots.txt, which takes two requests for each endpoint.
    Healthy,
    /// The same, after this long.
    Slow(Duration),
    /// As a server of the legacy era that issues a session, which takes five requests.
    Legacy,
    Status(u16),
    /// A web page under this status.
    Page(u16, String),
    /// A 429 with this many seconds in `Retry-After`.
    RetryAfter(u64),
    Redirect(&'static str),
    Fail(Ending),
    OurFault(Fault),
}

struct Hosts {
    began: Instant,
    script: Box<dyn Fn(&Request) -> Answer + Send + Sync>,
    requests: Mutex<Vec<Request>>,
}

#[derive(Clone)]
struct Scripted(Arc<Hosts>);

impl Transport for Scripted {
    fn resolve<'a>(&'a self, _: &'a str) -> BoxFuture<'a, Result<Resolved, Fault>> {
        Box::pin(async { Ok(Resolved { resolution: Resolution::Found, addresses: vec![ADDRESS] }) })
    }

    fn resolver_answers<'a>(&'a self, _: Option<&'a str>) -> BoxFuture<'a, bool> {
        Box::pin(async { true })
    }

    fn link(&self, _: &[IpAddr], _: Timing) -> Result<Box<dyn Link>, Fault> {
        Ok(Box::new(self.clone()))
    }
}

impl Link for Scripted {
    fn send<'a>(&'a self, wire: &'a Wire<'a>, _: Timing) -> BoxFuture<'a, Result<Transmission, Fault>> {
        Box::pin(self.0.answer(wire))
    }
}

impl Hosts {
    fn note(&self, wire: &Wire<'_>) -> Request {
        let url = wire.url;
        let lists_tools = wire.body.as_ref().is_some_and(|body| String::from_utf8_lossy(body).contains("tools/list"));
        let mut requests = self.requests.lock().unwrap();
        let host = url.host_str().unwrap().to_owned();
        let path = url.path().to_owned();
        let number = requests.iter().filter(|earlier| earlier.host == host && earlier.path == path).count();
        let request = Request { at: self.began.elapsed(), host, path, number, lists_tools };
        requests.push(request.clone());
        request
    }

    async fn answer(&self, wire: &Wire<'_>) -> Result<Transmission, Fault> {
        let started = Instant::now();
        let answer = (self.script)(&self.note(wire));
        sleep(if let Answer::Slow(latency) = answer { latency } else { LATENCY }).await;
        let head = hyper::Response::builder();
        let response = match answer {
            Answer::Healthy | Answer::Slow(_) => match &wire.body {
                Some(message) => Ok(head.header("content-type", "application/json").body(mcp_answer(message))),
                None => Ok(head.status(404).body(String::new())),
            },
            Answer::Legacy => {
                let head = head.header("content-type", "application/json").header("mcp-session-id", "s");
                Ok(head.body(wire.body.as_deref().map(legacy_answer).unwrap_or_default()))
            }
            Answer::Status(status) => Ok(head.status(status).body(String::new())),
            Answer::Page(status, text) => Ok(head.status(status).body(format!("<p>{text}</p>"))),
            Answer::RetryAfter(seconds) => Ok(head.status(429).header("retry-after", seconds).body(String::new())),
            Answer::Redirect(to) => Ok(head.status(307).header("location", to).body(String::new())),
            Answer::Fail(ending) => Err(ending.into()),
            Answer::OurFault(fault) => return Err(fault),
        };
        let response = response.map(|response| response.unwrap().into());
        Ok(Transmission { started, connection: Connection::ConnectedAt(started), response })
    }
}

fn mcp_answer(message: &[u8]) -> String {
    let message: Value = serde_json::from_slice(message).unwrap();
    let result = match message["method"].as_str().unwrap() {
        "server/discover" => json!({"supportedVersions": ["2026-07-28"]}),
        _ => json!({"tools": []}),
    };
    json!({"jsonrpc": "2.0", "id": message["id"], "result": result}).to_string()
}

fn legacy_answer(message: &[u8]) -> String {
    let message: Value = serde_json::from_slice(message).unwrap();
    let (member, value) = match message["method"].as_str().unwrap() {
        "initialize" => ("result", json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}})),
        "notifications/initialized" => return String::new(),
        "tools/list" => ("result", json!({"tools": []})),
        _ => ("error", json!({"code": -32601, "message": "No such method"})),
    };
    json!({"jsonrpc": "2.0", "id": message["id"], member: value}).to_string()
}

/// A plan, its hosts, and a journal that lasts from one invocation to the next.
pub struct World {
    pub limits: Limits,
    pub outage_wait: Duration,
    hosts: Arc<Hosts>,
    network: Arc<Network>,
    plan: ProbePlan,
    folder: TempDir,
}

impl World {
    /// Each host has so many endpoints, at the paths `/0`, `/1` and so on. They are planned in this order.
    pub fn new(sizes: &[(&str, usize)], script: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> Self {
        let mut rows = Vec::new();
        for (host, endpoints) in sizes {
            for path in 0..*endpoints {
                rows.push(planned(rows.len() + 1, host, path));
            }
        }
        let rules = Rules::of(AnyKind::default(), 1).unwrap();
        let hosts = Arc::new(Hosts { began: Instant::now(), script: Box::new(script), requests: Mutex::default() });
        let network = Network::with_transport(Box::new(Scripted(hosts.clone())), vec![ADDRESS.into()], "test".into());
        Self {
            limits: Limits {
                host_interval_ms: INTERVAL.as_millis() as u32,
                connect_timeout_ms: 10_000,
                read_timeout_ms: 10_000,
                concurrency: 64,
                budget_ms: None,
            },
            outage_wait: Duration::from_secs(600),
            hosts,
            network: Arc::new(network),
            plan: ProbePlan { rules, sha256: Digest::of("plan"), rows: rows.into() },
            folder: tempfile::tempdir().unwrap(),
        }
    }

    /// In place of the first method.
    pub fn under(mut self, method: &'static Method) -> Self {
        self.plan.rules.method = method;
        self
    }

    pub async fn probe(&self) -> End {
        self.probe_until(std::future::pending()).await
    }

    pub async fn probe_until(&self, interrupt: impl Future<Output = ()>) -> End {
        let mut state = self.state();
        let invocation = Invocation {
            id: state.invocations.all().len().to_string(),
            started: self.network.clock().now(),
            plan_sha256: self.plan.sha256,
            tool_version: TOOL_VERSION.to_owned(),
            method_version: self.plan.rules.method.version,
            user_agent: self.network.user_agent().to_owned(),
            limits: self.limits,
            allowed_networks: self.network.allowed_networks().to_vec(),
            extra_roots: Vec::new(),
            exclusions: Vec::new(),
            opt_outs: Vec::new(),
            lists_own_opt_outs: false,
            shard: None,
            redo: Vec::new(),
            conformance: false,
            inventory: false,
            services: Default::default(),
            sandbox: None,
        };
        let jobs = state.begin(&invocation).unwrap();
        let network = self.network.clone();
        let setup = Setup { network, invocation, sandbox: None, github_token: None, outage_wait: self.outage_wait };
        Engine::new(&mut state, setup, &()).run(jobs, interrupt).await.unwrap()
    }

    /// As a resume would read it, so that every test also shows that its journal replays.
    fn state(&self) -> ProbeState {
        ProbeState::read(&self.folder.path().join("journal.gz"), &self.plan, &()).unwrap().unwrap()
    }

    /// For each endpoint in the order of the plan: the reason in its row, `responded`, or `none` if it has no row.
    pub fn rows(&self) -> Vec<String> {
        let standings = self.state().endpoints.standings;
        let words = standings.iter().map(|standing| match standing {
            Some(standing) => word(&standing.outcome),
            None => "none",
        });
        words.map(String::from).collect()
    }

    /// The rows that a verifier derives under `method`, once `alter` has had its way with each attempt.
    pub fn replayed(&self, method: &'static Method, alter: impl Fn(&mut Attempt)) -> Result<Vec<String>, FileError> {
        let state = self.state();
        let mut entries = state.endpoints.events.clone();
        entries.sort_by_key(|entry| entry.index);
        let mut bytes = journal::pack(&ProbeEvent::Format(state.rules.evidence_format())).unwrap().bytes;
        for entry in entries {
            let mut event = state.journal.load(entry.event)?;
            if let ProbeEvent::Attempt(attempt) = &mut event {
                alter(attempt);
            }
            bytes.extend(journal::pack(&event).unwrap().bytes);
        }
        let path = self.folder.path().join("attempts.jsonl.gz");
        std::fs::write(&path, bytes).unwrap();
        let invocations = state.invocations.under(method);
        let mut rows = Vec::new();
        History::new(Replayer::new(&invocations)).replay_file(
            census_kinds::Evidence::open(&path).unwrap(),
            &state.plan,
            |outcome, _| {
                rows.push(word(&outcome).to_owned());
                true
            },
        )?;
        Ok(rows)
    }

    /// In the order of the journal.
    pub fn attempts(&self) -> Vec<Attempt> {
        let mut attempts = Vec::new();
        let keep = |event| {
            if let ProbeEvent::Attempt(attempt) = event {
                attempts.push(attempt);
            }
        };
        journal::peek(&self.folder.path().join("journal.gz"), keep).unwrap();
        attempts
    }

    pub fn requests(&self) -> Vec<Request> {
        self.hosts.requests.lock().unwrap().clone()
    }

    pub fn requests_to(&self, host: &str) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.host == host).collect()
    }

    /// When each request to `host` started, in whole seconds.
    pub fn seconds(&self, host: &str) -> Vec<u64> {
        self.requests_to(host).iter().map(|request| request.at.as_secs()).collect()
    }

    pub fn paths(&self, host: &str) -> Vec<String> {
        self.requests_to(host).into_iter().map(|request| request.path).collect()
    }

    pub fn elapsed(&self) -> Duration {
        self.hosts.began.elapsed()
    }
}

fn word(outcome: &Outcome) -> &'static str {
    outcome.reason().map_or("responded", |reason| reason.word)
}

fn planned(rank: usize, host: &str, path: usize) -> Planned {
    let row = json!({
        "rank": rank, "ranked_by": "seeded_hash", "endpoint": format!("https://{host}/{path}"), "host": host,
        "operator": host, "had_query": false, "listed_as_sse": false,
    });
    serde_json::from_value(row).unwrap()
}
