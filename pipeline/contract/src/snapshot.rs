//! The lock file of tool contracts, and the other files that can stand on one side of a comparison.

use census_model::{
    json::Json,
    schema_tag,
    text::{line_at, one_line},
};
use census_toolset::Tool;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

schema_tag!(SnapshotSchema = "mcp-census.snapshot/1");

/// One server's tools.
pub struct Server {
    /// Only a server from a client's config has one.
    pub name: Option<String>,
    pub target: String,
    pub tools: Vec<Tool>,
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
        let tool = |tool: &Tool| {
            let mut rest = if let Value::Object(fields) = tool.normal_form() { fields } else { Map::new() };
            rest.remove("name");
            PinnedTool { name: tool.name().to_owned(), rest }
        };
        let pinned = |server: &Server| {
            let mut tools: Vec<_> = server.tools.iter().map(tool).collect();
            tools.sort_by_cached_key(|tool| (tool.name.clone(), Value::from(tool.rest.clone()).to_string()));
            Pinned { name: server.name.clone(), target: server.target.clone(), tools }
        };
        let mut servers: Vec<_> = servers.iter().map(pinned).collect();
        servers.sort_by(|a, b| a.name.cmp(&b.name));
        Self { schema: SnapshotSchema::V1, servers }
    }
}

/// Reads a snapshot, or a `tools/list` result: bare, in its envelope, or in the event stream that carried it.
pub fn read(text: &str) -> Result<Vec<Server>, String> {
    let events = text.lines().filter_map(|line| Json::parse(line.strip_prefix("data:")?).ok());
    let json = Json::parse(text).or_else(|offset| events.rev().find(|event| event.get("id").is_some()).ok_or(offset));
    let json = json.map_err(|offset| format!("it stops being JSON on line {}", line_at(text, offset)))?;
    if let Some(schema) = json.string("schema").filter(|schema| schema.starts_with("mcp-census.")) {
        if schema != "mcp-census.snapshot/1" {
            return Err(format!("its format is {}; give a snapshot, or upgrade mcp-census", one_line(&schema, 60)));
        }
        let server = |pinned: Json<'_>| {
            let name = pinned.string("name").map(Into::into);
            let target = pinned.string("target").unwrap_or_default().into();
            Ok(Server { name, target, tools: tools(pinned.get("tools"))? })
        };
        let servers = json.get("servers").filter(|it| it.items().next().is_some()).ok_or("it has no servers")?;
        return servers.items().map(server).collect();
    }
    if json.get("error").is_some_and(|error| !error.is_null()) {
        return Err("it holds an error, and not a list of tools".to_owned());
    }
    let result = json.get("result").unwrap_or(json);
    if result.string("nextCursor").is_some_and(|cursor| !cursor.is_empty()) {
        return Err("it names a next page, so it is only part of a list; take a snapshot of the server".to_owned());
    }
    Ok(vec![Server { name: None, target: String::new(), tools: tools(result.get("tools").or(Some(result)))? }])
}

fn tools(list: Option<Json<'_>>) -> Result<Vec<Tool>, String> {
    let way_out = "give a snapshot or a tools/list result (for a client's config, take a snapshot first)";
    let list = list.filter(|list| list.is_array()).ok_or(format!("it has no list of tools; {way_out}"))?;
    list.check_depth().map_err(|_| "its tools are nested more than 256 deep")?;
    list.items()
        .zip(1..)
        .map(|(tool, number)| Tool::read(tool).ok_or(format!("its tool {number} has no name")))
        .collect()
}
