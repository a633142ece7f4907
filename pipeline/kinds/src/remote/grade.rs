//! From what a conversation found to a public row.

use census_model::{
    evidence::Attempt,
    plan::Planned,
    row::{ListStatus, NotAttempted, Outcome, Reading, Reason, Row, State},
    sibling::Served,
};
use census_protocol::{
    Conclusion, Finding,
    conformance::{Ruling, Status},
};
use census_toolset::{contract_hashes, names_sha256, token_cost};

pub(crate) fn outcome(
    planned: &Planned,
    attempt: &Attempt,
    conclusion: Conclusion,
    rulings: Option<&[Ruling]>,
) -> Outcome {
    match conclusion {
        Conclusion::Measured(finding) => Outcome::Measured(Box::new(row(planned, attempt, finding, rulings))),
        Conclusion::Skipped(reason) => {
            let endpoint = planned.endpoint.clone();
            let host = planned.host.clone();
            Outcome::NotAttempted(NotAttempted { rank: planned.rank, endpoint, host, reason, cohort: planned.cohort })
        }
    }
}

fn row(planned: &Planned, attempt: &Attempt, finding: Finding, rulings: Option<&[Ruling]>) -> Row {
    let with =
        |status| rulings.map(|all| all.iter().filter(|it| it.status == status).map(|it| it.rule.id.into()).collect());
    let state = finding.state();
    let served = served(&finding);
    let list_status = served.tools_list_status;
    Row {
        rank: planned.rank,
        ranked_by: planned.ranked_by,
        endpoint: planned.endpoint.clone(),
        host: planned.host.clone(),
        operator: planned.operator.clone(),
        had_query: planned.had_query,
        state,
        reason: finding.reason,
        http_status: finding.http_status,
        reachable: reachable(state, finding.reason),
        negotiated: negotiated(state, finding.reason),
        auth: auth(state, list_status, served.n_tools.is_some()),
        contract_read: contract_read(list_status),
        transport: finding.transport,
        era: finding.era,
        protocol_version_requested: finding.versions_offered.last().map(|version| version.to_string()),
        protocol_versions_offered: finding.versions_offered.into_iter().map(String::from).collect(),
        protocol_version: finding.version,
        tools_list_status: list_status,
        tools_complete: served.tools_complete,
        n_tools: served.n_tools,
        tool_names_sha256: served.tool_names_sha256,
        tool_tokens: served.tool_tokens,
        contract: served.contract,
        quirks: finding.quirks.into_iter().collect(),
        handshake_ms: finding.handshake_ms,
        started: attempt.started,
        finished: attempt.finished,
        cohort: planned.cohort,
        rules_passed: with(Status::Pass),
        rules_failed: with(Status::Fail),
        rules_not_checked: with(Status::NotChecked),
    }
}

pub(crate) fn served(finding: &Finding) -> Served {
    let tools = finding.tools.as_ref().and_then(|list| list.tools.as_deref());
    Served {
        era: finding.era,
        protocol_version: finding.version.clone(),
        tools_list_status: finding.tools.as_ref().map(|list| list.status),
        tools_complete: finding.whole_list().is_some(),
        n_tools: tools.and_then(|tools| tools.len().try_into().ok()),
        tool_names_sha256: tools.map(names_sha256),
        tool_tokens: tools.and_then(token_cost),
        contract: finding.whole_list().map(contract_hashes).unwrap_or_default(),
    }
}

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

fn auth(state: State, list_status: Option<ListStatus>, has_tools: bool) -> Reading {
    if state == State::AuthRequired || list_status == Some(ListStatus::AuthRequired) {
        return Reading::Yes;
    }
    if has_tools { Reading::No } else { Reading::Unknown }
}

/// A list that our limits or the network cut off may well be readable.
fn contract_read(list_status: Option<ListStatus>) -> Reading {
    match list_status {
        Some(ListStatus::Ok) => Reading::Yes,
        Some(ListStatus::Error | ListStatus::AuthRequired | ListStatus::Malformed | ListStatus::RepeatedCursor) => {
            Reading::No
        }
        _ => Reading::Unknown,
    }
}
