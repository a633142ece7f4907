//! A few servers and their registry, which change from one round to the next in each way that a trend tells apart.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::{
    Registry, mcp,
    registry::{Age, OFFICIAL_META, row},
    wire::{
        reply::{Reply, TEXT},
        request::Request,
        server::{self, Handler},
    },
};

const NAMES: [&str; 10] =
    ["steady", "breaking", "reworded", "wavering", "growing", "moving", "ageing", "leaving", "arriving", "private"];
/// Where `moving` is from round 2 on.
const NEW_HOME: &str = "new-home";

/// Servers at `mcp.NAME.test`, whose names a [`Corpus`](crate::Corpus) resolves. Dropping it stops them.
///
/// | server | in round 2 | in round 3 |
/// |---|---|---|
/// | `steady` | | a new version, with the same tools |
/// | `breaking` | a new version, with a new required argument | |
/// | `reworded` | | another description |
/// | `wavering` | a tool claims to be read-only | as in round 1 |
/// | `growing` | one more tool | one more tool |
/// | `moving` | a new URL, and 404 at the old | |
/// | `ageing` | | deprecated |
/// | `leaving` | | gone from the registry |
/// | `arriving` | first listed | answers 404 |
/// | `private`, whose robots.txt forbids all | | a new version |
pub struct Changing {
    servers: Arc<Servers>,
    port: u16,
    registry: Registry,
    _tasks: JoinSet<()>,
}

impl Changing {
    /// Rounds count from 1, and nothing changes after this one.
    pub const ROUNDS: usize = 3;

    /// Starts in round 1.
    pub async fn start() -> io::Result<Changing> {
        let (listener, port) = server::listen()?;
        let servers = Arc::new(Servers { round: AtomicUsize::new(1) });
        let mut tasks = JoinSet::new();
        tasks.spawn(server::serve(listener, None, servers.clone()));
        let registry = Registry::start(listings(1, port)).await?;
        Ok(Changing { servers, port, registry, _tasks: tasks })
    }

    /// Lists these servers, and no others.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Where one of the servers is in round 1.
    pub fn url(&self, name: &str) -> String {
        url(name, 1, self.port)
    }

    /// Makes the servers and the registry what they are in this round.
    pub fn set_round(&self, round: usize) {
        self.servers.round.store(round, Ordering::Relaxed);
        self.registry.replace(&listings(round, self.port));
    }
}

/// Every host name of any round.
pub(crate) fn hosts() -> impl Iterator<Item = String> {
    NAMES.into_iter().chain([NEW_HOME]).map(|name| format!("mcp.{name}.test"))
}

fn host(name: &str, round: usize) -> String {
    let label = if name == "moving" && round >= 2 { NEW_HOME } else { name };
    format!("mcp.{label}.test")
}

fn url(name: &str, round: usize, port: u16) -> String {
    format!("http://{}:{port}/mcp", host(name, round))
}

fn listings(round: usize, port: u16) -> Vec<Value> {
    NAMES.into_iter().filter_map(|name| listing(name, round, port)).collect()
}

/// The server's row in the registry, if it is listed in this round.
fn listing(name: &str, round: usize, port: u16) -> Option<Value> {
    let remotes = json!([{"type": "streamable-http", "url": url(name, round, port)}]);
    let mut row = row(&format!("test.{name}/mcp"), Age::Latest, "remotes", &remotes);
    match (name, round) {
        ("arriving", ..2) | ("leaving", 3..) => return None,
        ("breaking" | "moving", 2..) | ("steady" | "private", 3..) => row["server"]["version"] = json!("2.0.0"),
        ("ageing", 3..) => row["_meta"][OFFICIAL_META]["status"] = json!("deprecated"),
        _ => {}
    }
    Some(row)
}

fn tools(name: &str, round: usize) -> Value {
    let mut tools = mcp::default_tools();
    match (name, round) {
        ("steady", _) => tools[0]["outputSchema"] = json!({"type": "object"}),
        ("breaking", 2..) => {
            tools[0]["inputSchema"]["properties"]["units"] = json!({"enum": ["metric", "imperial"]});
            tools[0]["inputSchema"]["required"] = json!(["station", "units"]);
        }
        ("reworded", 3..) => tools[0]["description"] = json!("Gives the coming week's weather at a station."),
        ("wavering", 2) => tools[0]["annotations"] = json!({"readOnlyHint": true}),
        ("growing", 2..) => {
            tools.push(mcp::tool("get_wind", "Gives the wind at a station."));
            if round >= 3 {
                tools.push(mcp::tool("get_swell", "Gives the swell at a station."));
            }
        }
        ("moving", _) => tools.push(mcp::tool("get_ferries", "Gives the next ferries from a station.")),
        _ => {}
    }
    tools.into()
}

struct Servers {
    round: AtomicUsize,
}

impl Handler for Servers {
    fn answer(&self, request: &Request) -> Reply {
        let round = self.round.load(Ordering::Relaxed);
        let name = NAMES.into_iter().find(|name| host(name, round) == request.seen.host);
        match (name, request.seen.path()) {
            (Some("private"), "/robots.txt") => Reply::new(200, TEXT, "User-agent: *\nDisallow: /\n"),
            (Some("arriving"), _) if round == 3 => Reply::new(404, TEXT, "Nothing lives here."),
            (Some(name), "/mcp") => mcp::stateless_modern(request, || tools(name, round).to_string()),
            _ => Reply::new(404, TEXT, "Nothing lives here."),
        }
    }
}
