//! Openings in which the first answer about versions is not the last word.

use serde_json::json;

use crate::{
    corpus::{
        call::Call,
        conduct::{count, exactly},
        peers::{legacy_except, modern},
        specimen::Specimen,
    },
    mcp::{self, LEGACY_VERSIONS},
    wire::reply::Reply,
};

const DISCOVER: &str = "server/discover";

fn discovery_listing(call: &Call<'_>, versions: &[&str]) -> Reply {
    mcp::result(call, &json!({"supportedVersions": versions, "capabilities": {"tools": {}}}).to_string())
}

fn header_mismatch(call: &Call<'_>) -> Reply {
    mcp::error(call, 400, mcp::HEADER_MISMATCH, "Mcp-Method did not arrive")
}

fn refusal_listing(call: &Call<'_>, supported: &str) -> Reply {
    let data = json!({"supported": [supported]});
    let error = json!({"code": mcp::INVALID_PARAMS, "message": "Unsupported protocol version", "data": data});
    legacy_except(call, "initialize", mcp::error_object(call, 200, &error))
}

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new(
            "discovery-lists-old-versions",
            "Answers discovery with older versions only, as the Go SDK does, and serves nothing without a handshake.",
            complete_list!("era": "legacy", "protocol_version": "2025-11-25"),
            |call| legacy_except(call, DISCOVER, discovery_listing(call, &LEGACY_VERSIONS)),
        ),
        Specimen::new(
            "discovery-lists-future-versions",
            "Answers discovery with a version that does not exist yet, and anything else with 404.",
            failed!("MCP_ERROR", "no_shared_version", "era": "modern"),
            |call| if call.is(DISCOVER) { discovery_listing(call, &["2040-02-02"]) } else { Reply::empty(404) },
        ),
        Specimen::new(
            "proxy-drops-header",
            "Answers discovery with -32020, as behind a proxy that strips headers, then shakes hands.",
            complete_list!("era": "legacy"),
            |call| legacy_except(call, DISCOVER, header_mismatch(call)),
        ),
        Specimen::new(
            "header-mismatch",
            "Answers discovery with -32020, and has no handshake to fall back on.",
            failed!("MCP_ERROR", "header_mismatch", "era": "modern"),
            |call| if call.is(DISCOVER) { header_mismatch(call) } else { modern(call) },
        )
        .conduct(|requests| exactly(requests, 1, DISCOVER)),
        Specimen::new(
            "cold-at-discovery",
            "Is modern only, and fails a discovery unless an `initialize` has just woken it.",
            complete_list!("era": "modern", "protocol_versions_offered": ["2026-07-28", "2025-11-25", "2026-07-28"]),
            |call| {
                let is_awake = count(call.earlier, "initialize") > 0 || !call.is(DISCOVER);
                if is_awake { modern(call) } else { Reply::empty(502) }
            },
        )
        .conduct(|requests| exactly(requests, 1, "initialize")),
        Specimen::new(
            "modern-behind-login",
            "Answers discovery with 401, and refuses `initialize` with a list of modern versions.",
            failed!("AUTH_REQUIRED", "unauthorized"),
            |call| if call.is(DISCOVER) { Reply::empty(401) } else { modern(call) },
        )
        .conduct(|requests| exactly(requests, 2, DISCOVER)),
        Specimen::new(
            "refuses-version",
            "Answers `initialize` with an error that lists 2025-06-18, in place of offering that.",
            failed!("MCP_ERROR", "version_refused"),
            |call| refusal_listing(call, "2025-06-18"),
        )
        .conduct(|requests| exactly(requests, 1, "initialize")),
        Specimen::new(
            "refuses-version-in-words",
            "Refuses the version of `initialize` in the text of an error alone.",
            failed!("MCP_ERROR", "version_refused"),
            |call| {
                let refusal = mcp::error(call, 400, mcp::SERVER_ERROR, "This protocol version is not supported");
                legacy_except(call, "initialize", refusal)
            },
        ),
        Specimen::new(
            "refuses-every-version",
            "Answers `initialize` with an error that lists only a version from before the first.",
            failed!("MCP_ERROR", "no_shared_version"),
            |call| refusal_listing(call, "2024-01-01"),
        ),
    ]
}
