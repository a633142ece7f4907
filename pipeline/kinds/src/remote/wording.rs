//! What a remote census says about itself.

use census_model::record::Wording;

use crate::{
    Occasion,
    wording::{Words, owned},
};

const WORDS: Words = Words {
    title: "Remote MCP census",
    what_this_is: "answered when asked, without credentials and from one vantage point, to open a conversation and \
                   list their tools.",
    sent: &[
        "GET /robots.txt",
        "POST server/discover",
        "POST initialize and notifications/initialized, where discovery found no modern version",
        "GET of an event stream, for the old HTTP+SSE transport",
        "POST tools/list",
        "DELETE, where a session was issued",
    ],
    never_sent: &["tools/call, or any other method", "a credential, cookie or payment", "the query of a listed URL"],
    not_evidence_of: &[
        "that a server is safe, correct or maintained, or that a tool does what its name says",
        "that an endpoint which did not respond is down for others, or at other times",
        "anything about endpoints that were not planned or not attempted",
        "which protocol versions a server supports beyond the one that it negotiated",
        "the number of MCP servers in the world: the frame holds only what its sources list",
        "an endorsement or a ranking of any server or operator",
    ],
};

const NEVER_SENT_BESIDE_A_COOKIE: [&str; 3] =
    ["tools/call, or any other method", "a credential, a payment or any other cookie", "the query of a listed URL"];

const SENT_FOR_CONFORMANCE: [&str; 2] = [
    "to those that answered, for the conformance rules: initialize and server/discover for other versions, a method \
     that no server has, and GET, HEAD and OPTIONS",
    "GET of well-known documents, on the endpoint's origin and on its authorization server's",
];

const SENT_FOR_INVENTORY: [&str; 2] = [
    "POST prompts/list, resources/list and resources/templates/list, where the server declares them",
    "after a 401, GET of the protected-resource metadata and of its authorization server's metadata",
];

pub(super) fn wording(occasion: Occasion<'_>) -> Wording {
    let (title, subject) = if occasion.is_lab_data {
        ("Lab data: remote MCP census", "LAB DATA. What the made-up loopback servers of the mcp-census lab")
    } else {
        (WORDS.title, "What the MCP endpoints listed in the frame")
    };
    let mut wording = WORDS.as_written();
    wording.title = format!("{title}, {}", occasion.date);
    wording.what_this_is = format!("{subject} {}", WORDS.what_this_is);
    wording.sent.extend(occasion.sent_on_demand());
    if occasion.method.conversation.returns_cookies {
        wording.never_sent = owned(&NEVER_SENT_BESIDE_A_COOKIE);
    }
    if occasion.has_inventory {
        wording.sent.extend(owned(&SENT_FOR_INVENTORY));
    }
    if occasion.has_conformance {
        wording.sent.extend(owned(&SENT_FOR_CONFORMANCE));
        // The conformance pass does ask for other versions.
        wording.not_evidence_of.retain(|line| !line.starts_with("which protocol versions"));
    }
    wording
}
