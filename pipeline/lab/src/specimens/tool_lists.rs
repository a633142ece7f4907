//! Paging, odd entries, and lists that fail after a good handshake.

use serde_json::{Value, json};

use crate::{
    SESSION_ID,
    corpus::{
        call::Call,
        conduct::{count, ends_its_session, exactly},
        peers::{legacy, legacy_with_list, page},
        specimen::Specimen,
    },
    mcp::{self, default_tools, tool},
    wire::reply::Reply,
};

/// These characters tempt a client to escape them.
const CURSOR_PREFIX: &str = "p+/=";

fn cursor(call: &Call<'_>) -> Option<String> {
    call.params()["cursor"].as_str().map(str::to_owned)
}

fn requested_page(call: &Call<'_>) -> Option<u32> {
    cursor(call)?.strip_prefix(CURSOR_PREFIX)?.parse().ok()
}

/// One tool to a page, up to page `last`.
fn numbered_page(call: &Call<'_>, last: u32) -> Reply {
    let number = requested_page(call).unwrap_or(1);
    let next = if number < last { Some(format!("{CURSOR_PREFIX}{}", number + 1)) } else { None };
    let buoy = tool(&format!("read_buoy_{number}"), "Reads one buoy.");
    page(call, &json!({"tools": [buoy], "nextCursor": next}))
}

fn default_page_with_cursor(call: &Call<'_>, next: &str) -> Reply {
    page(call, &json!({"tools": default_tools(), "nextCursor": next}))
}

fn only_page(call: &Call<'_>, tools: impl Into<Value>) -> Reply {
    legacy_with_list(call, |call| page(call, &json!({"tools": tools.into()})))
}

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new(
            "resources-only",
            "Declares no tools, and has no `tools/list`.",
            row!("state": "RESPONDED", "tools_list_status": "no_tools", "tools_complete": true, "n_tools": 0),
            |call| {
                if call.is("initialize") {
                    let greeting = json!({"protocolVersion": mcp::LEGACY, "capabilities": {"resources": {}}});
                    return mcp::result(call, &greeting.to_string()).header("mcp-session-id", SESSION_ID);
                }
                legacy_with_list(call, |call| mcp::unknown_method(call, 200))
            },
        ),
        Specimen::new(
            "declared-tools-unlisted",
            "Declares tools, and has no `tools/list`.",
            incomplete_list!("error", null),
            |call| legacy_with_list(call, |call| mcp::unknown_method(call, 404)),
        )
        .conduct(|requests| exactly(requests, 1, "initialize")),
        Specimen::new("no-tools", "Has an empty tool list.", complete_list!(0 tools), |call| {
            only_page(call, json!([]))
        }),
        Specimen::new(
            "five-pages",
            "Lists five pages, the last with a null cursor.",
            complete_list!(5 tools),
            |call| legacy_with_list(call, |call| numbered_page(call, 5)),
        )
        .conduct(|requests| exactly(requests, 5, "tools/list")),
        Specimen::new("fifty-pages", "Ends its list on the last page allowed.", complete_list!(50 tools), |call| {
            legacy_with_list(call, |call| numbered_page(call, 50))
        })
        .heavy(),
        Specimen::new("endless-pages", "Always has one more page.", incomplete_list!("page_limit", 50), |call| {
            legacy_with_list(call, |call| numbered_page(call, u32::MAX))
        })
        .conduct(|requests| exactly(requests, 50, "tools/list"))
        .heavy(),
        Specimen::new(
            "stuck-cursor",
            "Gives the same cursor on every page.",
            incomplete_list!("repeated_cursor", 3),
            |call| legacy_with_list(call, |call| default_page_with_cursor(call, "more")),
        )
        .conduct(|requests| exactly(requests, 2, "tools/list")),
        Specimen::new(
            "empty-cursor-continues",
            "Keeps its second page behind an empty cursor.",
            complete_list!(4 tools, "quirks": []),
            |call| match cursor(call) {
                Some(_) => only_page(call, [tool("get_swell", "Gives the height of the swell.")]),
                None => legacy_with_list(call, |call| default_page_with_cursor(call, "")),
            },
        ),
        Specimen::new(
            "empty-cursor-repeats",
            "Ends with an empty cursor that leads to the same page again.",
            complete_list!(),
            |call| legacy_with_list(call, |call| default_page_with_cursor(call, "")),
        )
        .conduct(|requests| exactly(requests, 2, "tools/list")),
        Specimen::new(
            "empty-cursor-refused",
            "Ends with an empty cursor, and refuses it when it comes back.",
            complete_list!("quirks": ["empty_cursor"]),
            |call| match cursor(call) {
                Some(_) => {
                    legacy_with_list(call, |call| mcp::error(call, 200, mcp::INVALID_PARAMS, "That is not a cursor"))
                }
                None => legacy_with_list(call, |call| default_page_with_cursor(call, "")),
            },
        ),
        Specimen::new(
            "overlapping-pages",
            "Repeats a tool of its first page on the second.",
            complete_list!("quirks": ["duplicate_tools"]),
            |call| match cursor(call) {
                Some(_) => only_page(call, &default_tools()[1..]),
                None => legacy_with_list(call, |call| {
                    page(call, &json!({"tools": default_tools()[..2], "nextCursor": "2"}))
                }),
            },
        ),
        Specimen::new(
            "nameless-entries",
            "Mixes entries with no string `name` in with its tools.",
            complete_list!("quirks": ["nameless_tools"]),
            |call| {
                let nameless = vec![json!({"description": "Anonymous."}), json!({"name": 7}), json!(null), json!("x")];
                only_page(call, [nameless, default_tools()].concat())
            },
        ),
        Specimen::new(
            "unusual-tools",
            "Lists tools with no schema, a boolean schema, markup, a tokenizer's control token and non-ASCII names.",
            complete_list!(6 tools),
            |call| {
                let tools = [
                    json!({"name": "bare"}),
                    json!({"name": "anything_goes", "description": null, "inputSchema": true}),
                    tool("<b>bold</b>", "| A table cell |\n=1+1 \u{1b}[31m"),
                    tool("stop_word", "Holds <|endoftext|> as plain text."),
                    // These two sort one way in UTF-8 and the other way in UTF-16.
                    tool("\u{1f30a}", "A wave."),
                    tool("\u{fb01}sh", "A ligature."),
                ];
                only_page(call, tools)
            },
        ),
        Specimen::new(
            "lone-surrogate",
            "Has half of a surrogate pair in a description.",
            complete_list!(1 tools, "quirks": ["lone_surrogate"]),
            |call| {
                let list =
                    r#"{"tools":[{"name":"get_swell","description":"Waves \ud83c","inputSchema":{"type":"object"}}]}"#;
                legacy_with_list(call, |call| mcp::result(call, list))
            },
        ),
        Specimen::new(
            "list-error",
            "Answers `tools/list` with a JSON-RPC error.",
            incomplete_list!("error", null),
            |call| legacy_with_list(call, |call| mcp::error(call, 200, mcp::INTERNAL_ERROR, "The database is away")),
        )
        .conduct(ends_its_session),
        Specimen::new(
            "second-page-error",
            "Gives one page, then a JSON-RPC error.",
            incomplete_list!("error", null),
            |call| match cursor(call) {
                Some(_) => {
                    legacy_with_list(call, |call| mcp::error(call, 200, mcp::INTERNAL_ERROR, "The database is away"))
                }
                None => legacy_with_list(call, |call| default_page_with_cursor(call, "2")),
            },
        ),
        Specimen::new("list-401", "Answers `tools/list` with 401.", incomplete_list!("auth_required", null), |call| {
            legacy_with_list(call, |_| Reply::empty(401).header("www-authenticate", "Bearer"))
        }),
        Specimen::new(
            "list-malformed",
            "Gives an object where `tools` belongs.",
            incomplete_list!("malformed", null),
            |call| only_page(call, json!({"get_tides": {}})),
        ),
        Specimen::new(
            "list-dropped",
            "Drops the connection on `tools/list`.",
            incomplete_list!("unreachable", null),
            |call| legacy_with_list(call, |_| Reply::hang_up()),
        ),
        Specimen::new("list-silent", "Never answers `tools/list`.", incomplete_list!("timeout", null), |call| {
            legacy_with_list(call, |_| Reply::silence())
        })
        .heavy(),
        Specimen::new(
            "list-429",
            "Answers `tools/list` with 429 and an hour's `Retry-After`.",
            row!("reason": "host_rate_limited"),
            |call| legacy_with_list(call, |_| Reply::empty(429).header("retry-after", "3600")),
        )
        .conduct(|requests| exactly(requests, 1, "tools/list"))
        .heavy(),
        Specimen::new(
            "quota-before-list",
            "Answers `tools/list` with 429 three times, as a gateway does whose quota is spent.",
            complete_list!(),
            |call| {
                let is_spent = call.is("tools/list") && count(call.earlier, "tools/list") < 3;
                if is_spent { Reply::empty(429) } else { legacy(call) }
            },
        )
        .conduct(|requests| {
            exactly(requests, 4, "tools/list")?;
            ends_its_session(requests)
        })
        .heavy(),
    ]
}
