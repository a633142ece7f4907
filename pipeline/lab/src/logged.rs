//! Endpoints of both eras that write an access log, in the columns that `mcp-census callers` reads.

use std::{
    fs::File,
    io::{self, Write as _},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use serde_json::json;
use tokio::task::JoinSet;

use crate::{
    mcp,
    wire::{
        lock,
        reply::{Reply, TEXT},
        request::Request,
        server::{self, Handler},
    },
};

const MODERN_PATH: &str = "/modern/mcp";
const LEGACY_PATH: &str = "/legacy/mcp";
const LOCKED_PATH: &str = "/locked/mcp";
/// The only discovery document that is served.
const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

/// Serves until dropped. Every endpoint refuses to open a stream.
pub struct Logged {
    origin: String,
    _tasks: JoinSet<()>,
}

impl Logged {
    /// Each request is a line of JSON in `log` before it is answered.
    pub async fn start(log: File) -> io::Result<Logged> {
        let (listener, port) = server::listen()?;
        let origin = server::origin(port);
        let endpoints = Endpoints { origin: origin.clone(), log: Mutex::new(log), next_session: AtomicU64::new(1) };
        let mut tasks = JoinSet::new();
        tasks.spawn(server::serve(listener, None, Arc::new(endpoints)));
        Ok(Logged { origin, _tasks: tasks })
    }

    /// A modern endpoint, a legacy one, and one that answers 401.
    pub fn urls(&self) -> [String; 3] {
        [MODERN_PATH, LEGACY_PATH, LOCKED_PATH].map(|path| format!("{}{path}", self.origin))
    }
}

struct Endpoints {
    origin: String,
    log: Mutex<File>,
    next_session: AtomicU64,
}

impl Endpoints {
    fn reply(&self, request: &Request) -> Reply {
        let seen = &request.seen;
        let tools = json!(mcp::default_tools());
        let forecast = r#""content":[{"type":"text","text":"Drizzle."}]"#;
        // The JSON-RPC method, or else the HTTP one.
        let method = seen.rpc.as_deref().unwrap_or(&seen.method);
        match (seen.path(), method) {
            (METADATA_PATH, "GET") => Reply::json(200, &json!({"resource": self.origin})),
            (LOCKED_PATH, _) => Reply::empty(401).header("www-authenticate", "Bearer"),
            (MODERN_PATH | LEGACY_PATH, "GET") => mcp::wrong_http_method(),
            (MODERN_PATH, "server/discover") => mcp::discovered(request),
            (MODERN_PATH, "tools/list") => mcp::modern_tool_list(request, tools),
            (MODERN_PATH, "tools/call") => mcp::result(request, &format!(r#"{{"resultType":"complete",{forecast}}}"#)),
            (MODERN_PATH, _) => mcp::unknown_method(request, 404),
            (LEGACY_PATH, "initialize") => {
                let session = format!("session-{}", self.next_session.fetch_add(1, Ordering::Relaxed));
                mcp::initialized(request, mcp::LEGACY).header("mcp-session-id", session)
            }
            (LEGACY_PATH, _) if seen.header("mcp-session-id").is_none() => mcp::no_session(),
            (LEGACY_PATH, "notifications/initialized") => Reply::empty(202),
            (LEGACY_PATH, "tools/list") => mcp::legacy_tool_list(request, tools),
            (LEGACY_PATH, "tools/call") => mcp::result(request, &format!("{{{forecast}}}")),
            (LEGACY_PATH, "DELETE") => Reply::empty(200),
            (LEGACY_PATH, _) => mcp::unknown_method(request, 200),
            _ => Reply::new(404, TEXT, "no such path"),
        }
    }
}

impl Handler for Endpoints {
    fn answer(&self, request: &Request) -> Reply {
        let seen = &request.seen;
        let reply = self.reply(request);
        let line = json!({
            "time": jiff::Timestamp::now().to_string(),
            "address": "127.0.0.1",
            "user_agent": seen.header("user-agent"),
            "method": seen.method,
            "path": seen.target,
            "status": reply.status,
            "accept": seen.header("accept"),
            "rpc_method": seen.rpc,
            "session": seen.header("mcp-session-id"),
            "protocol_version": seen.header("mcp-protocol-version"),
        });
        match lock(&self.log).write_all(format!("{line}\n").as_bytes()) {
            Ok(()) => reply,
            Err(_) => Reply::new(500, TEXT, "the access log cannot be written"),
        }
    }
}
