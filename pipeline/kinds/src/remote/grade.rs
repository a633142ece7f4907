//! From what a conversation found to the fields of a row.

use census_model::{
    figures::Window,
    row::{ListStatus, Reading, Reason, State},
};
use census_protocol::{
    Finding,
    conformance::{Ruling, Status},
};

use super::{Endpoint, RuleId, conversation::Seen};
use crate::{Job, Served};

pub(super) fn grade(seen: &Seen, job: Job<'_>, window: Window) -> Endpoint {
    let finding = &seen.finding;
    let state = finding.state();
    let served = Served::of(finding, job.method());
    let list_status = served.tools_list_status;
    let rules_with = |status| seen.rulings.as_deref().map(|rulings| rule_ids(rulings, status));
    Endpoint {
        had_query: job.planned.had_query,
        state,
        reason: finding.reason,
        http_status: finding.http_status,
        reachable: reachable(state, finding.reason),
        negotiated: negotiated(state, finding.reason),
        auth: auth(finding, served.n_tools.is_some()),
        contract_read: contract_read(list_status),
        transport: finding.transport,
        era: served.era,
        protocol_versions_offered: finding.versions_offered.iter().map(ToString::to_string).collect(),
        protocol_version_requested: finding.versions_offered.last().map(ToString::to_string),
        protocol_version: served.protocol_version,
        tools_list_status: list_status,
        tools_complete: served.tools_complete,
        n_tools: served.n_tools,
        tool_names_sha256: served.tool_names_sha256,
        tool_tokens: served.tool_tokens,
        contract: served.contract,
        shared: served.shared,
        quirks: finding.quirks.iter().copied().collect(),
        handshake_ms: finding.handshake_ms,
        started: window.started,
        finished: window.finished,
        cohort: job.planned.cohort,
        rules_passed: rules_with(Status::Pass),
        rules_failed: rules_with(Status::Fail),
        rules_not_checked: rules_with(Status::NotChecked),
    }
}

fn rule_ids(rulings: &[Ruling], status: Status) -> Vec<RuleId> {
    rulings.iter().filter(|ruling| ruling.status == status).map(|ruling| ruling.rule.id.into()).collect()
}

/// A wall or a quota that stopped the census says nothing of whether others reach the server. A stopped
/// deployment and a Host guard turn everyone away.
fn reachable(state: State, reason: Option<Reason>) -> Reading {
    match (state, reason) {
        (_, Some(Reason::BotChallenge | Reason::RateLimited | Reason::RedirectRefused | Reason::DnsNoAnswer))
        | (State::Timeout, _) => Reading::Unknown,
        (State::Unreachable, _) => Reading::No,
        _ => Reading::Yes,
    }
}

fn negotiated(state: State, reason: Option<Reason>) -> Reading {
    match (state, reason) {
        (State::Responded, _) => Reading::Yes,
        (_, Some(Reason::TooLarge | Reason::TooManyRedirects)) => Reading::Unknown,
        (State::McpError | State::NotMcp, _) => Reading::No,
        _ => Reading::Unknown,
    }
}

fn auth(finding: &Finding, has_tools: bool) -> Reading {
    if finding.needs_credential() {
        return Reading::Yes;
    }
    if has_tools { Reading::No } else { Reading::Unknown }
}

/// A list that our limits or the network cut off may well be readable.
fn contract_read(list_status: Option<ListStatus>) -> Reading {
    match list_status {
        Some(ListStatus::Ok | ListStatus::NoTools) => Reading::Yes,
        Some(ListStatus::Error | ListStatus::AuthRequired | ListStatus::Malformed | ListStatus::RepeatedCursor) => {
            Reading::No
        }
        _ => Reading::Unknown,
    }
}
