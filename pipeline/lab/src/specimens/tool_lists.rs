//! Paging, odd entries, and lists that fail after a good handshake.

use serde_json::{Value, json};

use crate::{
    corpus::{
        call::Call,
        conduct::{ends_its_session, exactly},
        peers::{listing, page},
        specimen::Specimen,
    },
    mcp::{self, tool, usual_tools},
    wire::reply::Reply,
};

fn cursor(call: &Call<'_>) -> Option<String> {
    call.params()["cursor"].as_str().map(str::to_owned)
}

/// One tool to a page, up to page `last`. The cursors hold characters that tempt a client to escape them.
fn numbered_page(call: &Call<'_>, last: u32) -> Reply {
    let number = cursor(call).and_then(|cursor| cursor.strip_prefix("p+/=")?.parse().ok()).unwrap_or(1_u32);
    let next = (number < last).then(|| format!("p+/={}", number + 1));
    page(call, &json!({"tools": [tool(&format!("read_buoy_{number}"), "Reads one buoy.")], "nextCursor": next}))
}

fn usual_page_with_cursor(call: &Call<'_>, next: &str) -> Reply {
    page(call, &json!({"tools": usual_tools(), "nextCursor": next}))
}

fn only_page(call: &Call<'_>, tools: impl Into<Value>) -> Reply {
    listing(call, |call| page(call, &json!({"tools": tools.into()})))
}

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new("no-tools", "Has an empty tool list.", listed!(0 tools), |call| only_page(call, json!([]))),
        Specimen::new("five-pages", "Lists five pages, the last with a null cursor.", listed!(5 tools), |call| {
            listing(call, |call| numbered_page(call, 5))
        })
        .conduct(|requests| exactly(requests, 5, "tools/list")),
        Specimen::new("fifty-pages", "Ends its list on the last page allowed.", listed!(50 tools), |call| {
            listing(call, |call| numbered_page(call, 50))
        })
        .heavy(),
        Specimen::new("endless-pages", "Always has one more page.", unlisted!("page_limit", 50), |call| {
            listing(call, |call| numbered_page(call, u32::MAX))
        })
        .conduct(|requests| exactly(requests, 50, "tools/list"))
        .heavy(),
        Specimen::new(
            "stuck-cursor",
            "Gives the same cursor on every page.",
            unlisted!("repeated_cursor", 3),
            |call| listing(call, |call| usual_page_with_cursor(call, "more")),
        )
        .conduct(|requests| exactly(requests, 2, "tools/list")),
        Specimen::new(
            "empty-cursor-continues",
            "Keeps its second page behind an empty cursor.",
            listed!(4 tools, "quirks": []),
            |call| match cursor(call) {
                Some(_) => only_page(call, [tool("get_swell", "Gives the height of the swell.")]),
                None => listing(call, |call| usual_page_with_cursor(call, "")),
            },
        ),
        Specimen::new(
            "empty-cursor-repeats",
            "Ends with an empty cursor that leads to the same page again.",
            listed!(),
            |call| listing(call, |call| usual_page_with_cursor(call, "")),
        )
        .conduct(|requests| exactly(requests, 2, "tools/list")),
        Specimen::new(
            "empty-cursor-refused",
            "Ends with an empty cursor, and refuses it when it comes back.",
            listed!("quirks": ["empty_cursor"]),
            |call| match cursor(call) {
                Some(_) => listing(call, |call| mcp::error(call, 200, -32602, "That is not a cursor")),
                None => listing(call, |call| usual_page_with_cursor(call, "")),
            },
        ),
        Specimen::new(
            "overlapping-pages",
            "Repeats a tool of its first page on the second.",
            listed!("quirks": ["duplicate_tools"]),
            |call| match cursor(call) {
                Some(_) => only_page(call, &usual_tools()[1..]),
                None => listing(call, |call| page(call, &json!({"tools": usual_tools()[..2], "nextCursor": "2"}))),
            },
        ),
        Specimen::new(
            "nameless-entries",
            "Mixes entries with no string `name` in with its tools.",
            listed!("quirks": ["nameless_tools"]),
            |call| {
                let nameless = vec![json!({"description": "Anonymous."}), json!({"name": 7}), json!(null), json!("x")];
                only_page(call, [nameless, usual_tools()].concat())
            },
        ),
        Specimen::new(
            "unusual-tools",
            "Lists tools with no schema, a boolean schema, markup, a tokenizer's control token and non-ASCII names.",
            listed!(6 tools),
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
            listed!(1 tools, "quirks": ["lone_surrogate"]),
            |call| {
                let list =
                    r#"{"tools":[{"name":"get_swell","description":"Waves \ud83c","inputSchema":{"type":"object"}}]}"#;
                listing(call, |call| mcp::result(call, list))
            },
        ),
        Specimen::new("list-error", "Answers `tools/list` with a JSON-RPC error.", unlisted!("error", null), |call| {
            listing(call, |call| mcp::error(call, 200, -32603, "The database is away"))
        })
        .conduct(ends_its_session),
        Specimen::new(
            "second-page-error",
            "Gives one page, then a JSON-RPC error.",
            unlisted!("error", null),
            |call| match cursor(call) {
                Some(_) => listing(call, |call| mcp::error(call, 200, -32603, "The database is away")),
                None => listing(call, |call| usual_page_with_cursor(call, "2")),
            },
        ),
        Specimen::new("list-401", "Answers `tools/list` with 401.", unlisted!("auth_required", null), |call| {
            listing(call, |_| Reply::empty(401).header("www-authenticate", "Bearer"))
        }),
        Specimen::new(
            "list-malformed",
            "Gives an object where `tools` belongs.",
            unlisted!("malformed", null),
            |call| only_page(call, json!({"get_tides": {}})),
        ),
        Specimen::new(
            "list-dropped",
            "Drops the connection on `tools/list`.",
            unlisted!("unreachable", null),
            |call| listing(call, |_| Reply::hang_up()),
        ),
        Specimen::new("list-silent", "Never answers `tools/list`.", unlisted!("timeout", null), |call| {
            listing(call, |_| Reply::silence())
        })
        .heavy(),
        Specimen::new(
            "list-429",
            "Answers `tools/list` with 429 and an hour's `Retry-After`.",
            unlisted!("rate_limited", null),
            |call| listing(call, |_| Reply::empty(429).header("retry-after", "3600")),
        )
        .conduct(|requests| exactly(requests, 1, "tools/list"))
        .heavy(),
    ]
}
