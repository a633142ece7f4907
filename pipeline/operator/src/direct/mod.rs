//! Talks to one server that the user named, outside any census.

mod check;
mod config;
mod http;
mod stdio;

use std::{cmp::Reverse, collections::BTreeMap, path::PathBuf, time::Duration};

use census_model::{
    Method,
    evidence::Headers,
    json::{Json, quoted},
    row::{ListStatus, Reason, Skip, State},
};
use census_net::NetworkSettings;
use census_protocol::{Conclusion, Finding, ToolList};
use census_toolset::Tool;
pub use check::{Checked, RuleResult, check};
pub use config::configured_targets;
pub use http::{Direct, network_for};
use url::Url;

/// These commands ask a server now and keep no census, so there is no older method to be true to.
const METHOD: &Method = Method::LATEST;
/// Shorter values are more often settings than secrets, and masking one could alter a schema.
const SHORTEST_SECRET: usize = 16;

pub enum Target {
    Remote(Remote),
    Command(Command),
}

#[derive(Clone)]
pub struct Remote {
    pub url: Url,
    /// Names in lower case.
    pub headers: Headers,
    pub starts_with_sse: bool,
    pub filled: Filled,
}

/// What a config's variables brought into a target.
#[derive(Clone, Default)]
pub struct Filled {
    /// The URL as the config writes it, if it has a variable.
    url: Option<String>,
    values: Vec<String>,
}

#[derive(Default)]
pub struct Command {
    pub program: String,
    pub arguments: Vec<String>,
    /// Beside the present environment.
    pub environment: BTreeMap<String, String>,
    pub folder: Option<PathBuf>,
    pub filled: Filled,
}

impl Remote {
    pub fn new(url: &str, headers: impl IntoIterator<Item = (String, String)>) -> Result<Self, String> {
        let parsed = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = parsed.ok_or("it is not an http or https URL; write it with its https:// or http://")?;
        url.set_fragment(None);
        if url.authority().contains('@') {
            return Err("its URL has a user name; send credentials in a header".to_owned());
        }
        let checked = headers.into_iter().map(|(name, value)| {
            let is_token = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
            let is_sendable = is_token && value.trim().chars().all(|c| matches!(c, ' '..='~'));
            let header = (name.to_ascii_lowercase(), value.trim().to_owned());
            is_sendable.then_some(header).ok_or(format!("the header {name:?} has a character that HTTP does not allow"))
        });
        Ok(Self { url, headers: checked.collect::<Result<_, _>>()?, starts_with_sse: false, filled: Filled::default() })
    }
}

impl Target {
    /// With nothing that could be a secret: no query, and no arguments.
    pub fn public_name(&self) -> String {
        match self {
            Self::Remote(Remote { filled: Filled { url: Some(written), .. }, .. }) => {
                written.split(['?', '#']).next().unwrap_or_default().to_owned()
            }
            Self::Remote(remote) => remote.url[..url::Position::AfterPath].to_owned(),
            Self::Command(command) => command.program.rsplit('/').next().unwrap_or_default().to_owned(),
        }
    }

    /// The whole list, or why it could not be read. Needs a running async runtime.
    pub async fn tools(&self, network: &NetworkSettings, timeout: Duration) -> Result<Vec<Tool>, String> {
        let read = match self {
            Self::Remote(remote) => {
                let network = network_for(&remote.url, network).map_err(|why| why.to_string())?;
                let conclusion = Direct::new(&network, remote, Duration::ZERO, timeout).converse().await;
                conclusion.map_err(|why| why.to_string()).and_then(whole_list)
            }
            Self::Command(command) => stdio::tools(command, timeout),
        };
        let hide = |text: &str| self.hide(text);
        let tools = read.map_err(|why| hide(&why))?.into_iter();
        Ok(tools.map(|tool| Json::parse(&hide(tool.text())).ok().and_then(Tool::read).unwrap_or(tool)).collect())
    }

    /// Some servers repeat their caller's key, in a description or an error.
    fn hide(&self, text: &str) -> String {
        let (mut values, filled): (Vec<String>, _) = match self {
            Self::Remote(Remote { url, headers, filled, .. }) => {
                let as_sent = url.query().unwrap_or_default().split(['&', '=']).map(String::from);
                let parts = |separators| headers.values().flat_map(move |value| value.split(separators));
                let words = parts(&[' '][..]).chain(parts(&[' ', '=', ';', ','])).map(String::from);
                (url.query_pairs().map(|(_, value)| value.into_owned()).chain(as_sent).chain(words).collect(), filled)
            }
            Self::Command(Command { environment, filled, .. }) => {
                (environment.values().cloned().chain(inherited_secrets()).collect(), filled)
            }
        };
        values.extend(filled.values.iter().cloned());
        values.retain(|value| value.len() >= SHORTEST_SECRET);
        values.sort_by_key(|value| Reverse(value.len()));
        let spellings = values.iter().flat_map(|secret| {
            let in_json = quoted(secret).trim_matches('"').to_owned();
            [in_json.replace('/', "\\/"), in_json, secret.clone()]
        });
        spellings.fold(text.to_owned(), |text, secret| text.replace(&secret, "MASKED"))
    }
}

/// A command has our whole environment, and may print any of it as it fails.
fn inherited_secrets() -> impl Iterator<Item = String> {
    std::env::vars_os().filter_map(|(name, value)| {
        let name = name.to_string_lossy().to_uppercase();
        value.into_string().ok().filter(|_| ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|it| name.contains(it)))
    })
}

const SEND_A_CREDENTIAL: &str = "; send a credential with --header NAME=VARIABLE";

fn whole_list(conclusion: Conclusion) -> Result<Vec<Tool>, String> {
    match conclusion {
        Conclusion::Measured(Finding {
            tools: Some(ToolList { status: ListStatus::Ok, tools: Some(tools) }), ..
        }) => Ok(tools),
        Conclusion::Measured(Finding { tools: Some(list), .. }) => {
            let way_out = if list.status == ListStatus::AuthRequired { SEND_A_CREDENTIAL } else { "" };
            Err(format!("it answered, but its tools could not be read whole: {}{way_out}", list.status.meaning()))
        }
        Conclusion::Measured(Finding { reason, http_status, .. }) => {
            let why = reason.map_or("it gave no tools", Reason::meaning);
            let status = http_status.filter(|_| !why.starts_with("HTTP")).map(|status| format!(" (HTTP {status})"));
            let wants_credential = reason.map(Reason::state) == Some(State::AuthRequired);
            let way_out = if wants_credential { SEND_A_CREDENTIAL } else { "" };
            Err(format!("{why}{}{way_out}", status.unwrap_or_default()))
        }
        Conclusion::Skipped(skip) => Err(why_skipped(skip)),
    }
}

fn why_skipped(skip: Skip) -> String {
    let way_out =
        if skip == Skip::NonPublicAddress { "; to reach it on purpose, pass --allow-net with its range" } else { "" };
    format!("{}{way_out}", skip.meaning())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_inside_a_cookie_and_in_each_json_spelling() {
        let headers = [("Cookie".to_owned(), "a=0123456789/abcdef; b=1".to_owned())];
        let target = Target::Remote(Remote::new("https://a.example/mcp", headers).unwrap());
        assert_eq!(target.hide(r"0123456789/abcdef, 0123456789\/abcdef"), "MASKED, MASKED");
    }
}
