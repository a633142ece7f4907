//! The `check` command: what the census makes of one endpoint and which conformance rules it keeps, for its operator.

use std::time::Duration;

use census_collect::Error;
use census_model::{
    evidence::{Exchange, Observation, Received},
    row::{Era, ListStatus, Reason, Skip, State, Transport},
    schema_tag,
};
use census_net::{Fault, NetworkSettings};
use census_protocol::{
    Conclusion, Finding,
    conformance::{Level, Ruling, Status, VersionAnswer, piped_rulings},
};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Command, Direct, ListError, METHOD, Remote, Target, error::why_skipped, network_for, stdio};

schema_tag!(CheckSchema = "mcp-census.check/1");

/// How much of each body is shown.
const BODY_BYTES: usize = 1000;

/// The output of `check --json`.
#[derive(Serialize, JsonSchema)]
pub struct Checked {
    pub schema: CheckSchema,
    pub endpoint: String,
    pub state: State,
    pub reason: Option<Reason>,
    pub http_status: Option<u16>,
    pub era: Option<Era>,
    pub transport: Option<Transport>,
    pub protocol_version: Option<String>,
    pub tools_list_status: Option<ListStatus>,
    pub n_tools: Option<usize>,
    /// Why a census would not have asked at all.
    pub census_would_skip: Option<Skip>,
    /// A query or headers were sent, as a census never does.
    pub sent_more_than_a_census: bool,
    /// The user's headers were sent, and it asked for a credential all the same.
    pub refused_credential: bool,
    /// Why a command gave no tools, with the last lines of its standard error.
    pub command_failure: Option<String>,
    pub versions: Vec<VersionAnswer>,
    /// Empty unless it responded or asked for a credential.
    pub rules: Vec<RuleResult>,
    /// What the verdict rests on, with the start of each body.
    pub conversation: Vec<Observation>,
}

/// One rule, and how it came out.
#[derive(Serialize, JsonSchema)]
pub struct RuleResult {
    pub id: &'static str,
    pub level: Level,
    pub status: Status,
    pub about: &'static str,
    pub detail: String,
    pub source: &'static str,
    pub fix: &'static str,
    pub exchange: Option<Exchange>,
}

impl Checked {
    fn of(target: &Target, finding: &Finding, rulings: Vec<Ruling>) -> Self {
        Self {
            schema: CheckSchema::V1,
            endpoint: target.public_name(),
            state: finding.state(),
            reason: finding.reason,
            http_status: finding.http_status,
            era: finding.era,
            transport: finding.transport,
            protocol_version: finding.version.clone(),
            tools_list_status: finding.tools.as_ref().map(|list| list.status),
            n_tools: finding.tools.as_ref().and_then(|list| list.tools.as_ref()).map(Vec::len),
            census_would_skip: None,
            sent_more_than_a_census: false,
            refused_credential: false,
            command_failure: None,
            versions: Vec::new(),
            rules: rulings.into_iter().map(|ruling| rule_result(target, ruling)).collect(),
            conversation: Vec::new(),
        }
    }

    pub fn is_alive(&self) -> bool {
        matches!(self.state, State::Responded | State::AuthRequired)
    }

    pub fn fails(&self, level: Level) -> bool {
        !self.is_alive()
            || self.refused_credential
            || self.rules.iter().any(|rule| rule.status == Status::Fail && rule.level >= level)
    }
}

#[tracing::instrument(skip_all)]
pub async fn check(
    remote: &Remote,
    settings: &NetworkSettings,
    interval: Duration,
    timeout: Duration,
) -> Result<Checked, Error> {
    let network = network_for(&remote.url, settings)?;
    let target = Target::Remote(remote.clone());
    let mut direct = Direct::new(&network, remote, interval, timeout).thorough(settings);
    let has_credentials = !remote.headers.is_empty();
    let audited = direct.audit(has_credentials).await.map_err(could_not_ask)?;
    let finding = match &audited.verdict.conclusion {
        Conclusion::Measured(finding) => finding,
        Conclusion::Skipped(skip) => {
            return Err(Error::Input(format!("{}: {}", target.public_name(), why_skipped(*skip))));
        }
    };
    let mut conversation = std::mem::take(&mut direct.seen);
    conversation.truncate(audited.visit_observations);
    for observation in &mut conversation {
        match observation {
            Observation::Exchange(exchange) => redact_exchange(&target, exchange),
            Observation::Stream(received) => redact_body(&target, received),
            _ => {}
        }
    }
    // This takes one more request, for robots.txt.
    let may_ask_again = finding.http_status.is_some() && !audited.verdict.stops_host;
    let census_would_skip = if may_ask_again { direct.census_skip().await.map_err(could_not_ask)? } else { None };
    Ok(Checked {
        census_would_skip,
        sent_more_than_a_census: has_credentials || remote.url.query().is_some(),
        refused_credential: has_credentials && finding.needs_credential(),
        versions: audited.versions(),
        conversation,
        ..Checked::of(&target, finding, audited.rulings())
    })
}

/// Starts the command, as the user and in no sandbox.
pub fn check_command(command: &Command, client_name: Option<&str>, timeout: Duration) -> Result<Checked, Error> {
    let target = Target::Command(command.clone());
    let checked = stdio::converse(command, client_name, timeout, |mut client, conclusion| {
        let finding = match &conclusion {
            Conclusion::Measured(finding) => Finding::clone(finding),
            Conclusion::Skipped(skip) => return Err(ListError::Skipped(*skip)),
        };
        if finding.era == Some(Era::Legacy) && finding.reason.is_none() && client.failure().is_none() {
            client.ping()?;
        }
        let answers = client.exchanges.iter().map(|exchange| exchange.received.clone());
        let asked: Vec<_> = client.requests.iter().cloned().zip(answers).collect();
        let rulings = piped_rulings(&finding, &asked, &target.hide(&client.noise.end), METHOD);
        let command_failure =
            stdio::explained(client, conclusion, timeout).err().map(|why| target.hide(&why.to_string()));
        Ok(Checked { http_status: None, transport: None, command_failure, ..Checked::of(&target, &finding, rulings) })
    });
    checked.map_err(|why| Error::Input(target.hide(&why.to_string())))
}

fn could_not_ask(fault: Fault) -> Error {
    Error::Input(format!("could not ask, because {fault}"))
}

fn rule_result(target: &Target, ruling: Ruling) -> RuleResult {
    let Ruling { rule, status, detail, mut exchange } = ruling;
    if let Some(exchange) = &mut exchange {
        redact_exchange(target, exchange);
    }
    RuleResult {
        id: rule.id,
        level: rule.level,
        status,
        about: rule.about,
        detail: target.hide(&detail),
        source: rule.source,
        fix: rule.fix,
        exchange,
    }
}

fn redact_exchange(target: &Target, exchange: &mut Exchange) {
    for value in exchange.headers.values_mut() {
        *value = target.hide(value);
    }
    exchange.request.url = target.hide(&exchange.request.url);
    redact_body(target, &mut exchange.received);
}

/// Secrets are masked first, since the cut could fall inside one.
fn redact_body(target: &Target, received: &mut Received) {
    let text = target.hide(&received.body.text());
    let start = &text[..text.floor_char_boundary(BODY_BYTES)];
    received.body = start.as_bytes().to_vec().into();
}
