//! Turns the servers in an MCP client's config into targets, with variables filled in as that client would fill them.

use std::collections::BTreeMap;

use census_catalogue::user_files::{ConfigError, URL_KEYS, configured_servers};
use census_model::json::Json;

use super::{Command, Filled, InvalidRemote, Remote, Target};

/// Their values are paths and not secrets, so they are not masked in what a server says.
const FOLDER_VARIABLES: [&str; 4] = ["workspaceFolder", "userHome", "HOME", "PWD"];

/// Why a configured server cannot be reached.
#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    #[error("it needs the environment variable {0}, which is not set")]
    UnsetVariable(String),
    #[error("it has neither a url nor a command")]
    NoUrlOrCommand,
    #[error(transparent)]
    Remote(#[from] InvalidRemote),
}

/// A server's name, and how to reach it or why it cannot be reached.
type Configured = (String, Result<Target, ServerError>);

/// Each server that is not disabled.
pub fn configured_targets(text: &str) -> Result<Vec<Configured>, ConfigError> {
    let mut targets = Vec::new();
    for server in configured_servers(text)? {
        let settings = server.settings();
        if !is_disabled(settings) {
            targets.push((server.name.clone(), target(settings)));
        }
    }
    Ok(targets)
}

fn is_disabled(settings: Json<'_>) -> bool {
    let flag = |key| settings.get(key).and_then(Json::as_bool);
    flag("disabled") == Some(true) || flag("enabled") == Some(false)
}

fn target(settings: Json<'_>) -> Result<Target, ServerError> {
    let mut expander = Expander::new(environment_variable);
    match expander.first_string(settings, &URL_KEYS)? {
        Some(url) => remote(&url, settings, expander).map(Target::Remote),
        None => command(settings, expander).map(Target::Command),
    }
}

fn remote(url: &str, settings: Json<'_>, mut expander: Expander) -> Result<Remote, ServerError> {
    let transport = expander.first_string(settings, &["type", "transport"])?;
    let headers = expander.pairs(settings, "headers")?;
    let remote = Remote::new(url, headers)?;
    let filled = Filled { url: url_template(settings), values: expander.secrets };
    Ok(Remote { starts_with_sse: transport.as_deref() == Some("sse"), filled, ..remote })
}

/// The URL as it is written, if a variable stands before its query. It is shown in place of the filled one.
fn url_template(settings: Json<'_>) -> Option<String> {
    let written = URL_KEYS.iter().find_map(|key| settings.string(key))?;
    let before_query = written.split('?').next()?;
    if before_query.contains("${") { Some(written.into_owned()) } else { None }
}

fn command(settings: Json<'_>, mut expander: Expander) -> Result<Command, ServerError> {
    let program = expander.first_string(settings, &["command"])?.ok_or(ServerError::NoUrlOrCommand)?;
    let mut arguments = Vec::new();
    for argument in settings.get("args").into_iter().flat_map(Json::items) {
        arguments.push(expander.value(argument)?);
    }
    let environment = BTreeMap::from_iter(expander.pairs(settings, "env")?);
    let folder = expander.first_string(settings, &["cwd"])?.map(Into::into);
    Ok(Command { program, arguments, environment, folder, filled: Filled { url: None, values: expander.secrets } })
}

fn environment_variable(name: &str) -> Option<String> {
    match name {
        "workspaceFolder" => Some(std::env::current_dir().ok()?.to_str()?.to_owned()),
        "userHome" => std::env::var("HOME").ok(),
        _ => std::env::var(name).ok(),
    }
}

/// Fills in variables, and remembers their values so that they can be masked.
struct Expander {
    look_up: fn(&str) -> Option<String>,
    secrets: Vec<String>,
}

impl Expander {
    fn new(look_up: fn(&str) -> Option<String>) -> Self {
        Self { look_up, secrets: Vec::new() }
    }

    /// The string under the first of these keys that has one.
    fn first_string(&mut self, settings: Json<'_>, keys: &[&str]) -> Result<Option<String>, ServerError> {
        let written = keys.iter().find_map(|key| settings.string(key));
        written.map(|text| self.expand(&text)).transpose()
    }

    /// The members of the object under `key`, but for those that are null.
    fn pairs(&mut self, settings: Json<'_>, key: &str) -> Result<Vec<(String, String)>, ServerError> {
        let mut pairs = Vec::new();
        for (name, value) in settings.get(key).into_iter().flat_map(Json::members) {
            if !value.is_null() {
                pairs.push((name.into_owned(), self.value(value)?));
            }
        }
        Ok(pairs)
    }

    /// A number or a boolean stands for its JSON.
    fn value(&mut self, value: Json<'_>) -> Result<String, ServerError> {
        self.expand(value.as_str().as_deref().unwrap_or(value.text()))
    }

    fn expand(&mut self, text: &str) -> Result<String, ServerError> {
        let mut filled = String::new();
        let mut rest = text;
        while let Some((before, from_reference)) = rest.split_once("${")
            && let Some((reference, after)) = from_reference.split_once('}')
        {
            filled.push_str(before);
            filled.push_str(&self.resolve(reference)?);
            rest = after;
        }
        filled.push_str(rest);
        Ok(filled)
    }

    /// The value of `NAME` or `NAME:-default`. As in a shell, the default also replaces an empty value.
    fn resolve(&mut self, reference: &str) -> Result<String, ServerError> {
        let (written_name, default) = match reference.split_once(":-") {
            Some((name, default)) => (name, Some(default)),
            None => (reference, None),
        };
        let name = variable_name(written_name);
        let value = (self.look_up)(&name);
        if let Some(value) = &value
            && !FOLDER_VARIABLES.contains(&name.as_str())
        {
            self.secrets.push(value.clone());
        }
        match (value, default) {
            (Some(value), Some(default)) if value.is_empty() => Ok(default.to_owned()),
            (Some(value), _) => Ok(value),
            (None, Some(default)) => Ok(default.to_owned()),
            (None, None) => Err(ServerError::UnsetVariable(name)),
        }
    }
}

/// `env:NAME` is `NAME`. An editor would prompt for `input:my-key`, which is read from `MY_KEY` instead.
fn variable_name(written: &str) -> String {
    match written.strip_prefix("input:") {
        Some(id) => id.to_uppercase().replace(['-', '.'], "_"),
        None => written.strip_prefix("env:").unwrap_or(written).to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_variable_brings_is_neither_shown_nor_repeated() {
        let read = |config: &str| target(Json::parse(config).unwrap()).unwrap();
        let remote = read(r#"{"url": "https://a.example/${CARGO_MANIFEST_DIR}?k=v"}"#);
        assert_eq!(remote.public_name(), "https://a.example/${CARGO_MANIFEST_DIR}");
        let command = read(r#"{"command": "x", "args": ["--key=${CARGO_MANIFEST_DIR}"]}"#);
        assert_eq!(command.hide(env!("CARGO_MANIFEST_DIR")), "MASKED");
    }

    #[test]
    fn variables_are_filled_in_each_clients_spelling() {
        let mut expander = Expander::new(|name| if name == "MY_KEY" { Some("k".to_owned()) } else { None });
        let filled = expander.expand("${MY_KEY} ${env:MY_KEY} ${input:my-key} ${OTHER:-d} $HOME ${");
        assert_eq!(filled.unwrap(), "k k k d $HOME ${");
        assert!(expander.expand("${OTHER}").unwrap_err().to_string().contains("variable OTHER"));
    }
}
