//! One server of a config, in the same shape whichever client wrote it.
//!
//! Nothing is filled in here. Each client's way to name a variable becomes `${NAME}`, for the caller to fill or leave.

use census_model::json::Json;

use super::command_line::{self, ConfiguredPackage};

const URL_KEYS: [&str; 3] = ["httpUrl", "url", "serverUrl"];
/// How Continue and opencode open and close the name of a variable.
const OTHER_VARIABLES: [(&str, &str); 2] = [("${{", "}}"), ("{env:", "}")];

/// One server of a config, secrets and all.
pub struct ConfiguredServer {
    pub name: String,
    pub is_disabled: bool,
    /// `None` if it has neither a URL nor a command, as when an editor's extension provides it.
    pub connection: Option<Connection>,
    pub environment: Vec<(String, String)>,
    /// A file with more of the environment.
    pub env_file: Option<String>,
    /// The folder of the project that it belongs to, if the config has several.
    pub project: Option<String>,
}

#[derive(PartialEq, Eq)]
pub enum Connection {
    /// Also a command that only bridges to a URL, such as `mcp-remote`.
    Remote(ConfiguredRemote),
    Command(ConfiguredCommand),
}

#[derive(PartialEq, Eq)]
pub struct ConfiguredRemote {
    pub url: String,
    pub transport: Option<String>,
    pub headers: Vec<(String, String)>,
}

#[derive(PartialEq, Eq)]
pub struct ConfiguredCommand {
    pub program: String,
    pub arguments: Vec<String>,
    pub folder: Option<String>,
}

impl ConfiguredCommand {
    /// The package that it has npx, uvx or the like start.
    pub fn package(&self) -> Option<ConfiguredPackage> {
        command_line::package(self)
    }
}

impl ConfiguredServer {
    pub(super) fn read(name: String, settings: Json<'_>) -> Self {
        let flag = |key| settings.get(key).and_then(Json::as_bool);
        let is_disabled = flag("disabled") == Some(true) || flag("enabled") == Some(false);
        // Older versions of Continue and Zed have the rest one level down.
        let nested = settings.pick(["transport", "command"]).into_iter().flatten().find(|value| value.is_object());
        let settings = nested.unwrap_or(settings);
        Self {
            name,
            is_disabled,
            connection: connection(settings),
            environment: [pairs(settings.get("env")), pairs(settings.get("environment"))].concat(),
            env_file: first_string(settings, &["envFile"]),
            project: None,
        }
    }

    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        self.connection == other.connection && self.environment == other.environment && self.env_file == other.env_file
    }
}

pub(super) fn has_url_or_command(settings: Json<'_>) -> bool {
    settings.get("command").is_some() || first_string(settings, &URL_KEYS).is_some()
}

fn connection(settings: Json<'_>) -> Option<Connection> {
    if let Some(url) = first_string(settings, &URL_KEYS) {
        let transport = first_string(settings, &["type", "transport"]);
        return Some(Connection::Remote(ConfiguredRemote { url, transport, headers: headers(settings) }));
    }
    let command = command(settings)?;
    match command_line::bridged_remote(&command) {
        Some(remote) => Some(Connection::Remote(remote)),
        None => Some(Connection::Command(command)),
    }
}

fn command(settings: Json<'_>) -> Option<ConfiguredCommand> {
    let mut words = Vec::from_iter(first_string(settings, &["command", "path"]));
    // opencode has the program and its arguments in one array.
    words.extend(settings.get("command").into_iter().flat_map(Json::items).map(scalar));
    let (program, first_arguments) = words.split_first()?;
    let mut arguments = first_arguments.to_vec();
    arguments.extend(settings.get("args").into_iter().flat_map(Json::items).map(scalar));
    Some(ConfiguredCommand { program: program.clone(), arguments, folder: first_string(settings, &["cwd"]) })
}

fn headers(settings: Json<'_>) -> Vec<(String, String)> {
    let of_continue = settings.get("requestOptions").and_then(|options| options.get("headers"));
    let mut headers = [settings.get("headers"), settings.get("http_headers"), of_continue].map(pairs).concat();
    // Codex names the variables that hold the values.
    for (name, variable) in pairs(settings.get("env_http_headers")) {
        headers.push((name, format!("${{{variable}}}")));
    }
    if let Some(variable) = first_string(settings, &["bearer_token_env_var"]) {
        headers.push(("Authorization".to_owned(), format!("Bearer ${{{variable}}}")));
    }
    headers
}

/// The string under the first of these keys that has one.
fn first_string(settings: Json<'_>, keys: &[&str]) -> Option<String> {
    let written = keys.iter().filter_map(|key| settings.string(key)).find(|text| !text.trim().is_empty())?;
    Some(with_usual_variables(written.trim()))
}

/// The members of an object, but for those that are null.
fn pairs(object: Option<Json<'_>>) -> Vec<(String, String)> {
    let members = object.into_iter().flat_map(Json::members).filter(|(_, value)| !value.is_null());
    members.map(|(name, value)| (name.into_owned(), with_braces(scalar(value)))).collect()
}

/// A number or a boolean stands for its JSON.
fn scalar(value: Json<'_>) -> String {
    with_usual_variables(value.as_str().as_deref().unwrap_or(value.text()))
}

/// Gemini writes `$NAME`. Only a whole last word in capitals is taken for one, since a password may have a `$`.
fn with_braces(value: String) -> String {
    let Some((before, name)) = value.rsplit_once('$') else { return value };
    let is_name = name.starts_with(|first: char| first.is_ascii_uppercase())
        && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
    if is_name && (before.is_empty() || before.ends_with(' ')) { format!("{before}${{{name}}}") } else { value }
}

fn with_usual_variables(text: &str) -> String {
    let mut text = text.to_owned();
    for (open, close) in OTHER_VARIABLES {
        let mut rewritten = String::new();
        let mut rest = text.as_str();
        while let Some((before, from_name)) = rest.split_once(open)
            && let Some((name, after)) = from_name.split_once(close)
        {
            // VS Code's `${env:NAME}` has opencode's spelling inside it.
            let before = before.strip_suffix('$').unwrap_or(before);
            let name = name.trim().trim_start_matches("secrets.");
            rewritten += &format!("{before}${{{name}}}");
            rest = after;
        }
        text = rewritten + rest;
    }
    text
}
