//! Answers from a hosting platform, a Host guard or a bot wall, and servers that only look like one.

use serde_json::json;

use crate::{
    SECRET,
    corpus::{
        conduct::{exactly, never_initializes, reads_only_robots},
        peers::modern,
        specimen::Specimen,
    },
    wire::reply::{HTML, Reply, TEXT},
};

fn disabled() -> Reply {
    Reply::new(402, TEXT, "Payment required").header("x-vercel-error", "DEPLOYMENT_DISABLED")
}

fn suspended() -> Reply {
    Reply::new(503, HTML, "<!doctype html><p>Suspended").header("x-render-routing", "suspend-by-user")
}

fn captcha() -> Reply {
    Reply::new(202, HTML, "<!doctype html><p>One moment")
        .header("sg-captcha", "challenge")
        .header("set-cookie", format!("visitor={SECRET}"))
}

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new(
            "deployment-disabled",
            "Its platform answers every path with 402 and its own error code.",
            failed!("UNREACHABLE", "hosting_stopped", "http_status": 402, "reachable": "no"),
            |_| disabled(),
        )
        .robots(|_| disabled())
        .conduct(|requests| exactly(requests, 1, "POST")),
        Specimen::new(
            "service-suspended",
            "Its platform answers every path, robots.txt included, with 503 and its own header.",
            failed!("UNREACHABLE", "hosting_stopped", "http_status": 503),
            |_| suspended(),
        )
        .robots(|_| suspended())
        .conduct(reads_only_robots),
        Specimen::new(
            "tunnel-comes-back",
            "Its CDN says that the tunnel is down, but not by the second try.",
            complete_list!(),
            modern,
        )
        .robots(|call| {
            if call.earlier.is_empty() {
                Reply::new(530, TEXT, "error code: 1033").header("server", "cloudflare")
            } else {
                Reply::empty(404)
            }
        }),
        Specimen::new(
            "app-crashed",
            "Its platform answers 502 for an app that is deployed and does not answer.",
            failed!("UNREACHABLE", "server_error", "http_status": 502),
            |_| Reply::new(502, TEXT, "Application failed to respond").header("x-railway-fallback", "true"),
        ),
        Specimen::new(
            "host-guard",
            "Answers 403 with a JSON-RPC error that refuses its own host name.",
            failed!("UNREACHABLE", "host_refused", "http_status": 403, "reachable": "no"),
            |call| {
                let error = json!({"code": -32000, "message": format!("Invalid Host: {}", call.seen.host)});
                Reply::json(403, &json!({"jsonrpc": "2.0", "id": null, "error": error}))
            },
        )
        .conduct(never_initializes),
        Specimen::new(
            "captcha-under-202",
            "A bot wall answers every path with 202, a page and a cookie.",
            failed!("UNREACHABLE", "bot_challenge", "http_status": 202, "reachable": "unknown"),
            |_| captcha(),
        )
        .robots(|_| captcha())
        .conduct(never_initializes),
        Specimen::new(
            "ban-in-json",
            "A firewall answers 200 with JSON that denies access to robots.",
            failed!("UNREACHABLE", "bot_challenge", "http_status": 200),
            |_| Reply::json(200, &json!({"message": "Access denied by Imunify360 bot-protection."})),
        )
        .conduct(never_initializes),
        Specimen::new(
            "wall-spares-endpoint",
            "A bot wall answers robots.txt, and lets MCP pass.",
            complete_list!(),
            modern,
        )
        .robots(|_| captcha()),
        Specimen::new(
            "result-with-wall-header",
            "Gives MCP results that carry a bot wall's header.",
            complete_list!(),
            |call| modern(call).header("sg-captcha", "challenge"),
        ),
    ]
}
