//! Talks to one server that the user named, outside any census: for `check`, `snapshot`, `diff` and `read-back`.
//!
//! It holds the census's own conversation, but sends the user's query and headers, and does not ask robots.txt for
//! leave. Nothing is kept as evidence, and whatever is shown has its secrets masked.

mod check;
mod config;
mod error;
mod http;
mod secrets;
mod stdio;

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use census_contract::snapshot::{Server, normal_prompts};
use census_model::{Method, evidence::Headers, json::Json};
use census_net::NetworkSettings;
use census_protocol::{Conclusion, Finding};
use census_toolset::Tool;
pub use check::{Checked, RuleResult, check, check_command};
pub(crate) use config::filled_url;
pub use config::{ServerError, configured_targets};
use error::ListError;
pub use error::{InvalidRemote, ToolsError};
pub use http::{Direct, network_for};
use url::{Position, Url};

/// These commands ask a server now and keep no census, so there is no older method to be true to.
const METHOD: &Method = Method::LATEST;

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

/// A server that speaks over its standard input and output.
#[derive(Clone, Default)]
pub struct Command {
    pub program: String,
    pub arguments: Vec<String>,
    /// Beside the present environment.
    pub environment: BTreeMap<String, String>,
    pub folder: Option<PathBuf>,
    pub filled: Filled,
}

impl Remote {
    pub fn new(url: &str, headers: impl IntoIterator<Item = (String, String)>) -> Result<Self, InvalidRemote> {
        let mut url = match Url::parse(url.trim()) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => url,
            _ => return Err(InvalidRemote::NotHttp),
        };
        url.set_fragment(None);
        if url.authority().contains('@') {
            return Err(InvalidRemote::UserName);
        }
        let mut checked = Headers::new();
        for (name, value) in headers {
            if !is_valid_header(&name, value.trim()) {
                return Err(InvalidRemote::Header(name));
            }
            checked.insert(name.to_ascii_lowercase(), value.trim().to_owned());
        }
        Ok(Self { url, headers: checked, starts_with_sse: false, filled: Filled::default() })
    }
}

fn is_valid_header(name: &str, value: &str) -> bool {
    !name.is_empty()
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        && value.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

impl Target {
    /// With nothing that could be a secret: no query, and no arguments.
    pub fn public_name(&self) -> String {
        let name = match self {
            Self::Remote(remote) => match &remote.filled.url {
                Some(as_written) => as_written.split(['?', '#']).next().unwrap_or_default(),
                None => &remote.url[..Position::AfterPath],
            },
            Self::Command(command) => command.program.rsplit('/').next().unwrap_or_default(),
        };
        name.to_owned()
    }

    /// Its tools, instructions and prompts, or why they could not be read whole. Needs a running async runtime.
    pub async fn contract(&self, network: &NetworkSettings, timeout: Duration) -> Result<Server, ToolsError> {
        let found = match self {
            Self::Remote(remote) => http::finding(remote, network, timeout).await,
            Self::Command(command) => stdio::finding(command, network.client_name.as_deref(), timeout),
        };
        let finding = found.map_err(|why| ToolsError {
            needs_login: why.needs_login(),
            masked_message: self.hide(&why.to_string()),
        })?;
        let server = contract_of(&finding);
        let prompts: Vec<_> = server.prompts.iter().flatten().map(|prompt| self.hide(&prompt.to_string())).collect();
        Ok(Server {
            target: self.public_name(),
            tools: server.tools.into_iter().map(|tool| self.hide_in_tool(tool)).collect(),
            instructions: server.instructions.map(|text| self.hide(&text)),
            prompts: server
                .prompts
                .and(Some(normal_prompts(prompts.iter().filter_map(|prompt| Json::parse(prompt).ok())))),
            ..Server::default()
        })
    }

    fn hide_in_tool(&self, tool: Tool) -> Tool {
        let masked = self.hide(tool.text());
        Json::parse(&masked).ok().and_then(Tool::read).unwrap_or(tool)
    }
}

/// What a conversation whose list is whole shows of a server's contract.
pub(crate) fn contract_of(finding: &Finding) -> Server {
    let prompts = match &finding.inventory {
        Some(inventory) => inventory.prompts.is_whole.then(|| normal_prompts(inventory.prompts.items())),
        None => (!finding.declares("prompts")).then(Vec::new),
    };
    Server {
        tools: finding.whole_list().unwrap_or_default().to_vec(),
        instructions: Some(finding.instructions().unwrap_or_default()),
        prompts,
        ..Server::default()
    }
}

/// A list that is missing in part would say that the rest is gone.
fn with_whole_list(conclusion: Conclusion) -> Result<Finding, ListError> {
    let finding = match conclusion {
        Conclusion::Measured(finding) => *finding,
        Conclusion::Skipped(skip) => return Err(ListError::Skipped(skip)),
    };
    match &finding.tools {
        None => Err(ListError::NoHandshake { reason: finding.reason, status: finding.http_status }),
        Some(list) if finding.whole_list().is_none() => Err(ListError::Incomplete(list.status)),
        Some(_) => Ok(finding),
    }
}
