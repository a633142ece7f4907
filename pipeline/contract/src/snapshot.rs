//! Writes the lock file of tool contracts, and reads it or any other file that can be one side of a comparison.

use census_model::{
    json::Json,
    schema_tag,
    text::{line_at, one_line},
};
use census_toolset::{Tool, normal};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

schema_tag!(SnapshotSchema = "mcp-census.snapshot/1", "mcp-census.snapshot/2");

/// What one server offers, as far as a side of a comparison knows it.
#[derive(Clone, Default)]
pub struct Server {
    /// Only a server from a client's config has one.
    pub name: Option<String>,
    pub target: String,
    pub tools: Vec<Tool>,
    /// Empty if it has none. This and `prompts` are `None` where they are not known.
    pub instructions: Option<String>,
    /// In their normal form.
    pub prompts: Option<Vec<Value>>,
    /// It refused to be read without a credential, so nothing is known of it.
    pub needs_login: bool,
    /// It comes from a snapshot, whose numbers are doubles.
    pub is_pinned: bool,
}

/// Sorted by name, and without what says nothing or changes on every call.
pub fn normal_prompts<'a>(prompts: impl Iterator<Item = Json<'a>>) -> Vec<Value> {
    let mut prompts: Vec<_> = prompts.map(normal::value).collect();
    for prompt in prompts.iter_mut().filter_map(Value::as_object_mut) {
        let arguments = prompt.get_mut("arguments").and_then(Value::as_array_mut).into_iter().flatten();
        for argument in arguments.filter_map(Value::as_object_mut) {
            argument.retain(|_, value| !value.is_null() && *value != false);
        }
        prompt.retain(|_, value| *value != Value::Array(Vec::new()));
    }
    prompts.sort_by_cached_key(|prompt| (prompt["name"].to_string(), prompt.to_string()));
    prompts
}

/// Servers' tools in their normal form. It holds no time, so the same contracts give the same bytes.
#[derive(Serialize, JsonSchema)]
pub struct Snapshot {
    schema: SnapshotSchema,
    servers: Vec<Pinned>,
}

#[derive(Serialize, JsonSchema)]
struct Pinned {
    /// Its name in a client's config.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    /// Its URL without the query, or its program without the arguments.
    target: String,
    /// It could not be read without a credential, so nothing of it is pinned.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(default)]
    needs_login: bool,
    /// Empty if it has none. Format 1 lacks this and `prompts`.
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<String>,
    /// Sorted by name.
    #[serde(skip_serializing_if = "Option::is_none")]
    prompts: Option<Vec<Value>>,
    /// Sorted by name.
    tools: Vec<PinnedTool>,
}

/// The name comes first, for the sake of a reader.
#[derive(Serialize, JsonSchema)]
struct PinnedTool {
    name: String,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl Snapshot {
    pub fn of(servers: &[Server]) -> Self {
        let mut servers: Vec<_> = servers.iter().map(Pinned::of).collect();
        servers.sort_by(|a, b| a.name.cmp(&b.name));
        Self { schema: SnapshotSchema::V2, servers }
    }
}

impl Pinned {
    fn of(server: &Server) -> Self {
        let mut tools: Vec<_> = server.tools.iter().map(PinnedTool::of).collect();
        // Tools may share a name.
        tools.sort_by_cached_key(|tool| (tool.name.clone(), Value::Object(tool.rest.clone()).to_string()));
        Self {
            name: server.name.clone(),
            target: server.target.clone(),
            needs_login: server.needs_login,
            instructions: server.instructions.clone(),
            prompts: server.prompts.clone(),
            tools,
        }
    }
}

impl PinnedTool {
    fn of(tool: &Tool) -> Self {
        let mut rest = match tool.normal_form() {
            Value::Object(fields) => fields,
            _ => Map::new(),
        };
        rest.remove("name");
        Self { name: tool.name().to_owned(), rest }
    }
}

/// Why a file cannot be one side of a comparison.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("it stops being JSON on line {line}")]
    NotJson { line: usize },
    #[error("its format is {0}; give a snapshot, or upgrade mcp-census")]
    OtherFormat(String),
    #[error("it has no servers")]
    NoServers,
    #[error("it holds an error, and not a list of tools")]
    ErrorResponse,
    #[error("it names a next page, so it is only part of a list; take a snapshot of the server")]
    PartialList,
    #[error("it has no list of tools; give a snapshot, a tools/list result or a client's config")]
    NoTools,
    #[error("its tools are nested more than 256 deep")]
    TooDeep,
    #[error("its tool {number} has no name")]
    UnnamedTool { number: usize },
}

/// Reads a snapshot, or a `tools/list` result: bare, in its envelope, or in the event stream that carried it.
pub fn read(text: &str) -> Result<Vec<Server>, ReadError> {
    let json = match Json::parse(text) {
        Ok(json) => json,
        Err(offset) => last_response_in_stream(text).ok_or(ReadError::NotJson { line: line_at(text, offset) })?,
    };
    match json.string("schema").as_deref() {
        Some("mcp-census.snapshot/1" | "mcp-census.snapshot/2") => read_snapshot(json),
        Some(other) if other.starts_with("mcp-census.") => Err(ReadError::OtherFormat(one_line(other, 60))),
        _ => Ok(vec![Server { tools: read_list_result(json)?, ..Server::default() }]),
    }
}

/// A notification has no `id`.
fn last_response_in_stream(text: &str) -> Option<Json<'_>> {
    let mut messages = text.lines().filter_map(|line| Json::parse(line.strip_prefix("data:")?).ok());
    messages.rfind(|message| message.get("id").is_some())
}

fn read_snapshot(snapshot: Json<'_>) -> Result<Vec<Server>, ReadError> {
    let mut servers = Vec::new();
    for pinned in snapshot.get("servers").into_iter().flat_map(Json::items) {
        servers.push(Server {
            name: pinned.string("name").map(Into::into),
            target: pinned.string("target").unwrap_or_default().into(),
            tools: read_tools(pinned.get("tools").ok_or(ReadError::NoTools)?)?,
            instructions: pinned.string("instructions").map(Into::into),
            prompts: pinned
                .get("prompts")
                .filter(|prompts| prompts.check_depth().is_ok())
                .map(|prompts| normal_prompts(prompts.items())),
            needs_login: pinned.get("needs_login").and_then(Json::as_bool) == Some(true),
            is_pinned: true,
        });
    }
    if servers.is_empty() {
        return Err(ReadError::NoServers);
    }
    Ok(servers)
}

fn read_list_result(json: Json<'_>) -> Result<Vec<Tool>, ReadError> {
    if json.get("error").is_some_and(|error| !error.is_null()) {
        return Err(ReadError::ErrorResponse);
    }
    let result = json.get("result").unwrap_or(json);
    // The tools of the later pages would seem to be gone.
    if result.string("nextCursor").is_some_and(|cursor| !cursor.is_empty()) {
        return Err(ReadError::PartialList);
    }
    read_tools(result.get("tools").unwrap_or(result))
}

fn read_tools(list: Json<'_>) -> Result<Vec<Tool>, ReadError> {
    if !list.is_array() {
        return Err(ReadError::NoTools);
    }
    list.check_depth().map_err(|_| ReadError::TooDeep)?;
    list.items().zip(1..).map(|(tool, number)| Tool::read(tool).ok_or(ReadError::UnnamedTool { number })).collect()
}
