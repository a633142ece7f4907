//! What a remote census says about itself.

use census_model::{figures::AnomalyRule, record::Wording};

/// The prose of a record, before the publisher's own details are added.
pub fn wording(date: &str, is_lab_data: bool) -> Wording {
    let owned = |lines: &[&str]| lines.iter().map(|line| line.to_string()).collect();
    let (title, subject) = if is_lab_data {
        ("Lab data: remote MCP census", "LAB DATA. What the made-up loopback servers of the mcp-census lab")
    } else {
        ("Remote MCP census", "What the MCP endpoints listed in the frame")
    };
    Wording {
        title: format!("{title}, {date}"),
        publisher: None,
        contact: None,
        vantage_point: None,
        what_this_is: format!(
            "{subject} answered when asked, without credentials and from one vantage point, to open a conversation \
             and list their tools."
        ),
        sent: owned(&[
            "GET /robots.txt",
            "POST server/discover",
            "POST initialize and notifications/initialized, where discovery gave no answer",
            "GET of an event stream, for the old HTTP+SSE transport",
            "POST tools/list",
            "DELETE, where a session was issued",
        ]),
        never_sent: owned(&[
            "tools/call, or any other method",
            "a credential, cookie or payment",
            "the query of a listed URL",
        ]),
        anomalies_do_not_show: AnomalyRule::ALL.iter().map(|rule| (*rule, does_not_show(*rule).to_owned())).collect(),
        not_evidence_of: owned(&[
            "that a server is safe, correct or maintained, or that a tool does what its name says",
            "that an endpoint which did not respond is down for others, or at other times",
            "anything about endpoints that were not planned or not attempted",
            "which protocol versions a server supports beyond the one that it negotiated",
            "the number of MCP servers in the world: the frame holds only what its sources list",
            "an endorsement or a ranking of any server or operator",
        ]),
    }
}

/// The same for a census that also applied the conformance rules.
pub fn with_conformance(mut wording: Wording) -> Wording {
    wording.sent.extend([
"to those that answered, for the conformance rules: initialize and server/discover for other versions, a method \
that no server has, and GET, HEAD and OPTIONS",
"GET of well-known documents, on the endpoint's origin and on its authorization server's",
].map(String::from));
    wording.not_evidence_of.retain(|line| !line.starts_with("which protocol versions"));
    wording
}

fn does_not_show(rule: AnomalyRule) -> &'static str {
    match rule {
        AnomalyRule::IdenticalToolSets => "that the endpoints run the same code, share an operator, or are spam",
        AnomalyRule::OperatorWeight => "anything about the operator, only that per-endpoint figures lean towards it",
        AnomalyRule::UnresolvedNames => "that the servers are gone: a name can be private, mistyped or moved",
    }
}
