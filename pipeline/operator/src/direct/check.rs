//! One endpoint's verdict and conformance, for its operator.

use std::time::Duration;

use census_collect::Error;
use census_model::{
    evidence::{Exchange, Observation},
    row::{Era, ListStatus, Reason, Skip, State, Transport},
    schema_tag,
};
use census_net::NetworkSettings;
use census_protocol::{
    Conclusion,
    conformance::{Level, Ruling, Status, VersionAnswer},
};
use serde::Serialize;

use super::{Direct, Remote, Target, network_for, why_skipped};

schema_tag!(CheckSchema = "mcp-census.check/1");

const BODY_BYTES: usize = 1000;

/// The output of `check --json`.
#[derive(Serialize)]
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
    pub versions: Vec<VersionAnswer>,
    /// Empty unless it responded or asked for a credential.
    pub rules: Vec<RuleResult>,
    /// What the verdict rests on, with the start of each body.
    pub conversation: Vec<Observation>,
}

#[derive(Serialize)]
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
    pub fn is_alive(&self) -> bool {
        matches!(self.state, State::Responded | State::AuthRequired)
    }

    pub fn fails(&self, level: Level) -> bool {
        !self.is_alive() || self.rules.iter().any(|rule| rule.status == Status::Fail && rule.level >= level)
    }
}

pub async fn check(
    remote: &Remote,
    network: &NetworkSettings,
    interval: Duration,
    timeout: Duration,
) -> Result<Checked, Error> {
    let network = network_for(&remote.url, network)?;
    let target = Target::Remote(remote.clone());
    let mut direct = Direct::new(&network, remote, interval, timeout);
    let our_fault = |fault: census_net::Fault| Error::Input(format!("could not ask, because {fault}"));
    let audited = direct.audit(!remote.headers.is_empty()).await.map_err(our_fault)?;
    let mut conversation = std::mem::take(&mut direct.seen);
    conversation.truncate(audited.visit_observations);
    let finding = match &audited.verdict.conclusion {
        Conclusion::Measured(finding) => finding,
        Conclusion::Skipped(skip) => {
            return Err(Error::Input(format!("{}: {}", target.public_name(), why_skipped(*skip))));
        }
    };
    let shorten = |received: &mut census_model::evidence::Received| {
        let text = target.hide(&received.body.text());
        received.body = text.as_bytes()[..text.floor_char_boundary(BODY_BYTES)].to_vec().into();
    };
    let tidy = |exchange: &mut Exchange| {
        exchange.headers.values_mut().for_each(|value| *value = target.hide(value));
        exchange.request.url = target.hide(&exchange.request.url);
        shorten(&mut exchange.received);
    };
    for observation in &mut conversation {
        match observation {
            Observation::Exchange(exchange) => tidy(exchange),
            Observation::Stream(received) => shorten(received),
            _ => {}
        }
    }
    let result = |Ruling { rule, status, detail, mut exchange }| {
        exchange.iter_mut().for_each(tidy);
        let id = rule.id;
        let level = rule.level;
        let about = rule.about;
        let source = rule.source;
        let fix = rule.fix;
        RuleResult { id, level, status, about, detail: target.hide(&detail), source, fix, exchange }
    };
    let rules: Vec<_> = audited.rulings().into_iter().map(result).collect();
    let has_answered = finding.http_status.is_some() && !audited.verdict.stops_host;
    Ok(Checked {
        schema: CheckSchema::V1,
        endpoint: target.public_name(),
        state: finding.reason.map_or(State::Responded, Reason::state),
        reason: finding.reason,
        http_status: finding.http_status,
        era: finding.era,
        transport: finding.transport,
        protocol_version: finding.version.clone(),
        tools_list_status: finding.tools.as_ref().map(|list| list.status),
        n_tools: finding.tools.as_ref().and_then(|list| Some(list.tools.as_ref()?.len())),
        census_would_skip: if has_answered { direct.census_skip().await.map_err(our_fault)? } else { None },
        sent_more_than_a_census: !remote.headers.is_empty() || remote.url.query().is_some(),
        versions: audited.versions(),
        rules,
        conversation,
    })
}
