//! The table `tools`.

use census_model::{Digest, Method, columns, json::Json};
use census_toolset::{Tool, clients::refused_by, token_cost};

use super::text;

columns! {
    pub struct ToolRow {
        /// As in `results`, whose `tools_complete` says whether these are all of its tools.
        pub endpoint: String,
        /// Its place in the list, from 0.
        pub position: u32,
        /// The name by which it is called. A server may give one name twice.
        pub name: String,
        /// Its title, or else the one in its annotations.
        pub title: Option<String>,
        /// What it tells a model about the tool.
        pub description: Option<String>,
        /// The schema of its arguments, as the JSON text that the server sent.
        pub input_schema: Option<String>,
        /// The schema of its structured result, in the same way.
        pub output_schema: Option<String>,
        /// The properties at the top of its input schema.
        pub n_params: Option<u64>,
        /// The names in the `required` at the top of its input schema.
        pub n_required: Option<u64>,
        /// Its `readOnlyHint`. A hint that is not stated is null, and clients then assume false.
        pub read_only_hint: Option<bool>,
        /// Its `destructiveHint`. For null, clients assume true.
        pub destructive_hint: Option<bool>,
        /// Its `idempotentHint`. For null, clients assume false.
        pub idempotent_hint: Option<bool>,
        /// Its `openWorldHint`. For null, clients assume true.
        pub open_world_hint: Option<bool>,
        /// What `tool_tokens` would be for a list of this tool alone. Four or so of them are the list's own brackets.
        pub tokens: Option<u32>,
        /// The hash of the tool in normal form. Two tools have the same if `diff` finds no change between them.
        pub tool_sha256: Digest,
        /// The clients that refuse its input schema: `claude`, `vscode`, `gemini` or `openai`. Null under method 1.
        pub refused_by: Option<Vec<String>>,
    }
}

impl ToolRow {
    pub fn of(endpoint: &str, position: u32, tool: &Tool, method: &Method) -> Self {
        let [title, description, input, output, annotations] =
            tool.json().pick(["title", "description", "inputSchema", "outputSchema", "annotations"]);
        let hints = ["title", "readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];
        let [hinted_title, read_only, destructive, idempotent, open_world] =
            annotations.map(|annotations| annotations.pick(hints)).unwrap_or_default();
        let keywords = input.filter(|schema| schema.is_object()).map(|schema| schema.pick(["properties", "required"]));
        let json_text = |schema: Option<Json<'_>>| Some(schema.filter(|schema| !schema.is_null())?.text().to_owned());
        Self {
            endpoint: endpoint.to_owned(),
            position,
            name: tool.name().to_owned(),
            title: text(title).or_else(|| text(hinted_title)),
            description: text(description),
            input_schema: json_text(input),
            output_schema: json_text(output),
            n_params: keywords.map(|[properties, _]| properties.map_or(0, |names| names.sorted_members().len() as u64)),
            n_required: keywords.map(|[_, required]| required.map_or(0, |names| names.items().count() as u64)),
            read_only_hint: read_only.and_then(Json::as_bool),
            destructive_hint: destructive.and_then(Json::as_bool),
            idempotent_hint: idempotent.and_then(Json::as_bool),
            open_world_hint: open_world.and_then(Json::as_bool),
            tokens: token_cost(std::slice::from_ref(tool), method.tokenizer),
            tool_sha256: tool.sha256(),
            refused_by: refused_by(tool, method).map(|clients| clients.iter().map(ToString::to_string).collect()),
        }
    }
}
