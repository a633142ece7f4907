//! The tables `prompts` and `resources`. Items are only listed, and never fetched or read.

use census_model::{columns, json::Json};

use super::text;

columns! {
    pub struct PromptRow {
        /// As in `results`. If its `n_prompts` in `servers` is null, these are only some of its prompts.
        pub endpoint: String,
        /// The name by which it is fetched.
        pub name: Option<String>,
        /// Its name for people.
        pub title: Option<String>,
        /// What the server says of it.
        pub description: Option<String>,
        /// The names of its arguments.
        pub arguments: Vec<String>,
    }
}

impl PromptRow {
    pub fn of(endpoint: &str, prompt: Json<'_>) -> Self {
        let [name, title, description, arguments] = prompt.pick(["name", "title", "description", "arguments"]);
        let arguments = arguments.into_iter().flat_map(Json::items);
        Self {
            endpoint: endpoint.to_owned(),
            name: text(name),
            title: text(title),
            description: text(description),
            arguments: arguments.filter_map(|argument| text(argument.get("name"))).collect(),
        }
    }
}

columns! {
    pub struct ResourceRow {
        /// As in `results`. If its `n_resources` in `servers` is null, these are only some of its resources.
        pub endpoint: String,
        /// Its name for programs.
        pub name: Option<String>,
        /// Its name for people.
        pub title: Option<String>,
        /// What the server says of it.
        pub description: Option<String>,
        /// Its URI, or the template of one.
        pub uri: Option<String>,
        /// The media type that the server states.
        pub mime_type: Option<String>,
        /// Whether `resources/templates/list` gave it.
        pub is_template: bool,
    }
}

impl ResourceRow {
    pub fn of(endpoint: &str, resource: Json<'_>, is_template: bool) -> Self {
        let uri_key = if is_template { "uriTemplate" } else { "uri" };
        let [name, title, description, uri, mime_type] =
            resource.pick(["name", "title", "description", uri_key, "mimeType"]);
        Self {
            endpoint: endpoint.to_owned(),
            name: text(name),
            title: text(title),
            description: text(description),
            uri: text(uri),
            mime_type: text(mime_type),
            is_template,
        }
    }
}
