//! Turns the servers in an MCP client's config into targets, with variables filled in as that client would fill them.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use census_catalogue::{
    text::TextFile,
    user_files::{ConfigError, ConfiguredCommand, ConfiguredRemote, ConfiguredServer, Connection, configured_servers},
};
use census_model::files::FileError;

use super::{Command, Filled, InvalidRemote, Remote, Target};

/// Their values are paths and not secrets, so they are not masked in what a server says.
const FOLDER_VARIABLES: [&str; 5] = ["workspaceFolder", "CLAUDE_PLUGIN_ROOT", "userHome", "HOME", "PWD"];

/// Why a configured server cannot be reached.
#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    #[error("it needs the environment variable {0}, which is not set")]
    UnsetVariable(String),
    #[error("it has neither a url nor a command")]
    NoUrlOrCommand,
    #[error("its envFile cannot be read: {0}")]
    EnvFile(FileError),
    #[error(transparent)]
    Remote(#[from] InvalidRemote),
}

/// A server's name, and how to reach it or why it cannot be reached.
type Configured = (String, Result<Target, ServerError>);

/// Each server that is not disabled. `folder` is the one that holds the config.
pub fn configured_targets(text: &str, folder: &Path) -> Result<Vec<Configured>, ConfigError> {
    let enabled = configured_servers(text)?.into_iter().filter(|server| !server.is_disabled);
    Ok(enabled.map(|server| (server.name.clone(), target(&server, folder))).collect())
}

fn target(server: &ConfiguredServer, folder: &Path) -> Result<Target, ServerError> {
    let connection = server.connection.as_ref().ok_or(ServerError::NoUrlOrCommand)?;
    let mut expander = Expander::default();
    expander.own.insert("CLAUDE_PLUGIN_ROOT".to_owned(), Path::new(".").join(folder).display().to_string());
    let mut environment = BTreeMap::new();
    if let Some(path) = &server.env_file {
        environment = read_env_file(&folder.join(expander.expand(path)?))?;
        expander.own.extend(environment.clone());
    }
    environment.extend(expander.pairs(&server.environment)?);
    match connection {
        Connection::Remote(written) => {
            // `mcp-remote` fills its headers from the environment that the config gives it.
            expander.own.extend(environment);
            remote(written, expander).map(Target::Remote)
        }
        Connection::Command(written) => {
            let command = command(written, expander)?;
            let project = server.project.as_ref().map(PathBuf::from).filter(|project| project.is_dir());
            Ok(Target::Command(Command { environment, folder: command.folder.or(project), ..command }))
        }
    }
}

fn remote(written: &ConfiguredRemote, mut expander: Expander) -> Result<Remote, ServerError> {
    let remote = Remote::new(&expander.expand(&written.url)?, expander.pairs(&written.headers)?)?;
    let filled = Filled { url: url_template(&written.url), values: expander.secrets };
    Ok(Remote { starts_with_sse: written.transport.as_deref() == Some("sse"), filled, ..remote })
}

/// The URL as it is written, if a variable stands before its query. It is shown in place of the filled one.
fn url_template(written: &str) -> Option<String> {
    let before_query = written.split('?').next()?;
    if before_query.contains("${") { Some(written.to_owned()) } else { None }
}

fn command(written: &ConfiguredCommand, mut expander: Expander) -> Result<Command, ServerError> {
    let program = expander.expand(&written.program)?;
    let arguments = written.arguments.iter().map(|argument| expander.expand(argument)).collect::<Result<_, _>>()?;
    let folder = written.folder.as_ref().map(|folder| expander.expand(folder)).transpose()?.map(Into::into);
    Ok(Command {
        program,
        arguments,
        folder,
        filled: Filled { url: None, values: expander.secrets },
        ..Command::default()
    })
}

/// Lines of `NAME=VALUE`. A `$` in a value is only text.
fn read_env_file(path: &Path) -> Result<BTreeMap<String, String>, ServerError> {
    let file = TextFile::read(path).map_err(ServerError::EnvFile)?;
    let mut variables = BTreeMap::new();
    for line in file.text.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        if let Some((name, value)) = line.trim_start_matches("export ").split_once('=') {
            variables.insert(name.trim().to_owned(), env_value(value.trim()).to_owned());
        }
    }
    Ok(variables)
}

/// What is inside the quotes, or else what stands before any comment.
fn env_value(written: &str) -> &str {
    let quoted = ['"', '\''].into_iter().find_map(|quote| written.strip_prefix(quote)?.rsplit_once(quote));
    match quoted {
        Some((inside, _)) => inside,
        None => written.split(" #").next().unwrap_or(written).trim_end(),
    }
}

fn environment_variable(name: &str) -> Option<String> {
    match name {
        "workspaceFolder" => Some(std::env::current_dir().ok()?.to_str()?.to_owned()),
        "userHome" => std::env::var("HOME").ok(),
        _ => std::env::var(name).ok(),
    }
}

/// Fills in variables, and remembers their values so that they can be masked.
#[derive(Default)]
struct Expander {
    /// The server's own variables, which go before those of our environment.
    own: BTreeMap<String, String>,
    secrets: Vec<String>,
}

impl Expander {
    fn pairs(&mut self, written: &[(String, String)]) -> Result<Vec<(String, String)>, ServerError> {
        written.iter().map(|(name, value)| Ok((name.clone(), self.expand(value)?))).collect()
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
        let value = self.own.get(&name).cloned().or_else(|| environment_variable(&name));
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

/// A config's URL with its variables filled in, if they are all set.
pub(crate) fn filled_url(written: &str) -> Option<String> {
    Expander::default().expand(written).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(server: &str) -> Target {
        configured_targets(&format!(r#"{{"a": {server}}}"#), Path::new("")).unwrap().remove(0).1.unwrap()
    }

    #[test]
    fn a_bridge_is_its_url_with_the_headers_from_its_own_environment() {
        let bridge = r#"{"command": "npx", "args": ["mcp-remote", "https://a.example/mcp", "--header", "K:${V}"], "env": {"V": "v"}}"#;
        let Target::Remote(remote) = read(bridge) else { panic!("it is a command") };
        assert_eq!((remote.url.as_str(), remote.headers["k"].as_str()), ("https://a.example/mcp", "v"));
    }

    #[test]
    fn what_a_variable_brings_is_neither_shown_nor_repeated() {
        let remote = read(r#"{"url": "https://a.example/${CARGO_MANIFEST_DIR}?k=v"}"#);
        assert_eq!(remote.public_name(), "https://a.example/${CARGO_MANIFEST_DIR}");
        let command = read(r#"{"command": "x", "args": ["--key=${CARGO_MANIFEST_DIR}"]}"#);
        assert_eq!(command.hide(env!("CARGO_MANIFEST_DIR")), "MASKED");
    }

    #[test]
    fn variables_are_filled_in_each_clients_spelling() {
        let mut expander = Expander::default();
        expander.own.insert("MY_KEY".to_owned(), "k".to_owned());
        let filled = expander.expand("${MY_KEY} ${env:MY_KEY} ${input:my-key} ${OTHER:-d} $HOME ${");
        assert_eq!(filled.unwrap(), "k k k d $HOME ${");
        assert!(expander.expand("${OTHER}").unwrap_err().to_string().contains("variable OTHER"));
    }
}
