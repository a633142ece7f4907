//! Servers whose answers a test or the demo writes out, and changes between censuses.

use std::{
    collections::HashMap,
    io,
    net::SocketAddr,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::{
    mcp,
    wire::{
        dns::{self, Lookup},
        lock,
        reply::{JSON, Reply, TEXT},
        request::{Request, RequestLog, Seen},
        server::{self, Handler},
    },
};

/// An MCP server at `/mcp`.
#[derive(Clone, Debug, Default)]
pub struct Offer {
    pub is_legacy: bool,
    pub version: String,
    pub instructions: Option<String>,
    /// By the member that holds it, such as `tools` or `resourceTemplates`: the pages of each list, as JSON arrays.
    /// They are text, so that they can hold what no JSON library would write.
    pub lists: HashMap<&'static str, Vec<String>>,
}

impl Offer {
    pub fn of_tools(tools: impl ToString) -> Self {
        Self { version: "1.0.0".to_owned(), ..Self::default() }.with("tools", &[&tools.to_string()])
    }

    pub fn with(mut self, member: &'static str, pages: &[&str]) -> Self {
        self.lists.insert(member, pages.iter().map(ToString::to_string).collect());
        self
    }

    fn answer(&self, name: &str, request: &Request) -> Reply {
        if request.seen.method != "POST" {
            return mcp::wrong_http_method();
        }
        match request.seen.rpc.as_deref().unwrap_or_default() {
            _ if request.id.is_null() => Reply::empty(202),
            "server/discover" if !self.is_legacy => self.handshake(name, request),
            "initialize" if self.is_legacy => self.handshake(name, request),
            "tools/list" => self.page("tools", request),
            "prompts/list" => self.page("prompts", request),
            "resources/list" => self.page("resources", request),
            "resources/templates/list" => self.page("resourceTemplates", request),
            _ => mcp::unknown_method(request, 200),
        }
    }

    fn handshake(&self, name: &str, request: &Request) -> Reply {
        let declared = ["tools", "prompts", "resources"].into_iter().filter(|member| self.lists.contains_key(member));
        let info = json!({"name": name, "version": self.version});
        let mut result = if self.is_legacy {
            json!({"protocolVersion": mcp::LEGACY, "serverInfo": info})
        } else {
            json!({"supportedVersions": [mcp::MODERN], "_meta": {"io.modelcontextprotocol/serverInfo": info}})
        };
        result["capabilities"] = Value::from_iter(declared.map(|member| (member, json!({}))));
        if let Some(instructions) = &self.instructions {
            result["instructions"] = json!(instructions);
        }
        mcp::result(request, &result.to_string()).header("x-powered-by", "Lab")
    }

    fn page(&self, member: &str, request: &Request) -> Reply {
        let Some(pages) = self.lists.get(member) else { return mcp::unknown_method(request, 200) };
        let number = request.params()["cursor"].as_str().and_then(|cursor| cursor.parse().ok()).unwrap_or(0);
        let Some(page) = pages.get::<usize>(number) else { return Reply::hang_up() };
        let next = if number + 1 < pages.len() { format!(r#","nextCursor":"{}""#, number + 1) } else { String::new() };
        mcp::result(request, &format!(r#"{{"{member}":{page}{next}}}"#))
    }
}

/// What a path gives, whatever is asked.
#[derive(Clone, Debug)]
enum Answer {
    Mcp(Offer),
    Fixed { status: u16, header: Option<(&'static str, String)>, body: String },
}

/// Any host `NAME.test`, behind one port. A path that was given no answer has a 404. Dropping it stops them.
pub struct Tailored {
    hosts: Arc<Hosts>,
    port: u16,
    dns_server: SocketAddr,
    _tasks: JoinSet<()>,
}

impl Tailored {
    pub async fn start() -> io::Result<Self> {
        let (listener, port) = server::listen()?;
        let hosts = Arc::new(Hosts::default());
        let mut tasks = JoinSet::new();
        let dns_server = dns::start(&mut tasks, 0, |_| Lookup::LOOPBACK).await?;
        tasks.spawn(server::serve(listener, None, hosts.clone()));
        Ok(Self { hosts, port, dns_server, _tasks: tasks })
    }

    pub fn dns_server(&self) -> SocketAddr {
        self.dns_server
    }

    pub fn origin(&self, name: &str) -> String {
        format!("http://{name}.test:{}", self.port)
    }

    /// Of the host's MCP server.
    pub fn url(&self, name: &str) -> String {
        self.origin(name) + "/mcp"
    }

    pub fn serve(&self, name: &str, offer: Offer) {
        self.set(name, "/mcp", Answer::Mcp(offer));
    }

    /// Makes the host's server answer 401, with this as its `WWW-Authenticate`.
    pub fn ask_for_login(&self, name: &str, challenge: &str) {
        self.answer(name, "/mcp", 401, Some(("www-authenticate", challenge)), "");
    }

    pub fn publish(&self, name: &str, path: &str, document: impl ToString) {
        self.answer(name, path, 200, None, &document.to_string());
    }

    pub fn answer(&self, name: &str, path: &str, status: u16, header: Option<(&'static str, &str)>, body: &str) {
        let header = header.map(|(name, value)| (name, value.to_owned()));
        self.set(name, path, Answer::Fixed { status, header, body: body.to_owned() });
    }

    /// Leaves the host with nothing but 404s.
    pub fn remove(&self, name: &str) {
        lock(&self.hosts.answers).retain(|(host, _), _| host != name);
    }

    /// Every request received so far, oldest first.
    pub fn requests(&self) -> Vec<Seen> {
        self.hosts.log.requests()
    }

    fn set(&self, name: &str, path: &str, answer: Answer) {
        lock(&self.hosts.answers).insert((name.to_owned(), path.to_owned()), answer);
    }
}

#[derive(Default)]
struct Hosts {
    /// By the host's name and the path.
    answers: Mutex<HashMap<(String, String), Answer>>,
    log: RequestLog,
}

impl Handler for Hosts {
    fn answer(&self, request: &Request) -> Reply {
        self.log.record(&request.seen);
        let name = request.seen.host.trim_end_matches(".test");
        match lock(&self.answers).get(&(name.to_owned(), request.seen.path().to_owned())) {
            Some(Answer::Mcp(offer)) => offer.answer(name, request),
            Some(Answer::Fixed { status, header, body }) => {
                let reply = Reply::new(*status, if body.starts_with('{') { JSON } else { TEXT }, body.as_str());
                header.iter().fold(reply, |reply, (name, value)| reply.header(name, value))
            }
            None => Reply::new(404, TEXT, "Nothing lives here."),
        }
    }
}
