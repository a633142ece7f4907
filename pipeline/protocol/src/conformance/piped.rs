//! The rules for a server that speaks over its standard input and output: those that do not rest on HTTP, and one more.

use census_model::{
    Method, TOOL_VERSION,
    evidence::{Exchange, Headers, Received},
    text::one_line,
};

use super::{
    Answer, Decision, Facts, Level, Rule, Ruling, Test, TestResult, facts::RequestOutcome, requests::AuditRequest,
    rules,
};
use crate::{Finding, ProbeRequest, reply::Reply, request::Call};

/// Beside the rules about tools and clients, whose ids start with those words.
const OF_ANY_TRANSPORT: [&str; 10] = [
    "opening-result",
    "token-cost",
    "prompts-listed",
    "resources-listed",
    "ping",
    "jsonrpc-member",
    "id-as-string",
    "nameless-tools",
    "duplicate-tools",
    "version-token",
];

pub const STRAY_OUTPUT: &Rule = &Rule {
    id: "stray-output",
    since: Method::V2,
    level: Level::Must,
    about: "a command writes nothing but messages on its standard output",
    source: "MCP 2025-11-25, Transports, stdio",
    fix: "Write banners and logs to standard error.",
    test: Test::Function(no_stray_output),
};

/// `asked` has each request with the line that answered it. There are no rulings unless the server responded.
pub fn piped_rulings(
    finding: &Finding,
    asked: &[(ProbeRequest, Received)],
    stray_output: &str,
    method: &'static Method,
) -> Vec<Ruling> {
    if finding.reason.is_some() {
        return Vec::new();
    }
    let mut facts = Facts { finding: finding.clone(), stray_output: stray_output.to_owned(), ..Facts::new(method) };
    for (request, received) in asked {
        // Rules read an answer's status to learn whether one came.
        let status = received.ending.is_whole().then_some(200);
        let exchange = Exchange {
            request: request.request(TOOL_VERSION),
            status,
            headers: Headers::new(),
            received: received.clone(),
            peer: None,
            sent_twice: false,
        };
        let answer =
            Answer { request: request.clone(), exchange, reply: Reply::of_stream(received, request.awaited()) };
        if request.call == Call::Ping {
            facts.outcomes.insert(AuditRequest::Ping, RequestOutcome::Answered(Box::new(answer)));
        } else {
            facts.conversation.push(answer);
        }
    }
    let applies = |rule: &&Rule| {
        rule.id.starts_with("tool") || rule.id.starts_with("client-") || OF_ANY_TRANSPORT.contains(&rule.id)
    };
    rules(method)
        .filter(applies)
        .chain([STRAY_OUTPUT])
        .map(|rule| Ruling { exchange: None, ..rule.apply(&facts) })
        .collect()
}

fn no_stray_output(facts: &Facts) -> TestResult<'_> {
    let fault = facts.stray_output.lines().next_back().map(|line| format!("it wrote: {}", one_line(line, 200)));
    Ok(Decision::of_fault(fault, facts.handshake()?.answer))
}
