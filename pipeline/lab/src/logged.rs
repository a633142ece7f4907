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
        server::{self, Site},
    },
};

const MODERN: &str = "/modern/mcp";
const LEGACY: &str = "/legacy/mcp";
const LOCKED: &str = "/locked/mcp";
/// The only discovery document that is served.
const METADATA: &str = "/.well-known/oauth-protected-resource";

/// Serves until dropped. Every endpoint refuses to open a stream.
pub struct Logged {
    origin: String,
    _tasks: JoinSet<()>,
}

impl Logged {
    /// Each request is a line of JSON in `log` before it is answered.
    pub async fn start(log: File) -> io::Result<Logged> {
        let (listener, port) = server::listen()?;
        let origin = format!("http://127.0.0.1:{port}");
        let site = Endpoints { origin: origin.clone(), log: Mutex::new(log), sessions: AtomicU64::new(1) };
        let mut tasks = JoinSet::new();
        tasks.spawn(server::serve(listener, None, Arc::new(site)));
        Ok(Logged { origin, _tasks: tasks })
    }

    /// A modern endpoint, a legacy one, and one that answers 401.
    pub fn urls(&self) -> [String; 3] {
        [MODERN, LEGACY, LOCKED].map(|path| format!("{}{path}", self.origin))
    }
}

struct Endpoints {
    origin: String,
    log: Mutex<File>,
    sessions: AtomicU64,
}

impl Endpoints {
    fn reply(&self, request: &Request) -> Reply {
        let seen = &request.seen;
        let tools = json!(mcp::usual_tools());
        let forecast = r#""content":[{"type":"text","text":"Drizzle."}]"#;
        match (seen.path(), seen.rpc.as_deref().unwrap_or(&seen.method)) {
            (METADATA, "GET") => Reply::json(200, &json!({"resource": self.origin})),
            (LOCKED, _) => Reply::empty(401).header("www-authenticate", "Bearer"),
            (MODERN | LEGACY, "GET") => mcp::wrong_http_method(),
            (MODERN, "server/discover") => mcp::discovered(request),
            (MODERN, "tools/list") => mcp::result(request, &format!(r#"{{{},"tools":{tools}}}"#, mcp::MODERN_MEMBERS)),
            (MODERN, "tools/call") => mcp::result(request, &format!(r#"{{"resultType":"complete",{forecast}}}"#)),
            (MODERN, _) => mcp::unknown_method(request, 404),
            (LEGACY, "initialize") => {
                let session = format!("session-{}", self.sessions.fetch_add(1, Ordering::Relaxed));
                mcp::initialized(request, mcp::LEGACY).header("mcp-session-id", session)
            }
            (LEGACY, _) if seen.header("mcp-session-id").is_none() => mcp::no_session(),
            (LEGACY, "notifications/initialized") => Reply::empty(202),
            (LEGACY, "tools/list") => mcp::result(request, &format!(r#"{{"tools":{tools}}}"#)),
            (LEGACY, "tools/call") => mcp::result(request, &format!("{{{forecast}}}")),
            (LEGACY, "DELETE") => Reply::empty(200),
            (LEGACY, _) => mcp::unknown_method(request, 200),
            _ => Reply::new(404, TEXT, "no such path"),
        }
    }
}

impl Site for Endpoints {
    fn answer(&self, request: &Request) -> Reply {
        let seen = &request.seen;
        let reply = self.reply(request);
        let line = json!({
            "time": jiff::Timestamp::now().to_string(), "address": "127.0.0.1", "user_agent": seen.header("user-agent"),
            "method": seen.method, "path": seen.target, "status": reply.status, "accept": seen.header("accept"),
            "rpc_method": seen.rpc, "session": seen.header("mcp-session-id"),
            "protocol_version": seen.header("mcp-protocol-version"),
        });
        match lock(&self.log).write_all(format!("{line}\n").as_bytes()) {
            Ok(()) => reply,
            Err(_) => Reply::new(500, TEXT, "the access log cannot be written"),
        }
    }
}
