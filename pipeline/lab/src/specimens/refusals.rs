//! Servers that want a credential, or want to be left alone.

use serde_json::json;

use crate::{
    SECRET,
    corpus::{
        conduct::{count, exactly, never_initializes, never_visits, require, waits_a_second_after},
        peers::{legacy_except, modern},
        specimen::Specimen,
    },
    mcp,
    wire::reply::{HTML, Reply, TEXT},
};

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new(
            "goodbye-429",
            "Answers the DELETE of its session with 429 and an hour's wait.",
            complete_list!(),
            |call| legacy_except(call, "DELETE", Reply::empty(429).header("retry-after", "3600")),
        ),
        Specimen::new(
            "unauthorized",
            "Answers 401 with a bearer challenge and a cookie.",
            failed!("AUTH_REQUIRED", "unauthorized", "http_status": 401),
            |_| {
                Reply::json(401, &json!({"error": "invalid_token"}))
                    .header("www-authenticate", r#"Bearer scope="weather""#)
                    .header("set-cookie", format!("attempt={SECRET}; HttpOnly"))
            },
        ),
        Specimen::new(
            "payment-required",
            "Answers 402 with a price.",
            failed!("AUTH_REQUIRED", "payment_required", "http_status": 402),
            |_| Reply::json(402, &json!({"price": "0.01", "currency": "EUR"})),
        ),
        Specimen::new(
            "forbidden",
            "Answers 403 and says no more.",
            failed!("AUTH_REQUIRED", "forbidden", "http_status": 403),
            |_| Reply::empty(403),
        ),
        Specimen::new(
            "proxy-auth",
            "Answers 407.",
            failed!("AUTH_REQUIRED", "proxy_auth_required", "http_status": 407),
            |_| Reply::empty(407).header("proxy-authenticate", r#"Basic realm="gateway""#),
        ),
        Specimen::new(
            "error-wants-key",
            "Answers 200 with a JSON-RPC error that asks for an API key.",
            failed!("AUTH_REQUIRED", "credential_requested"),
            |call| mcp::error(call, 200, mcp::SERVER_ERROR, "An API key is required"),
        ),
        Specimen::new(
            "json-wants-token",
            "Answers 400 with plain JSON that asks for a token.",
            failed!("AUTH_REQUIRED", "credential_requested"),
            |_| Reply::json(400, &json!({"error": "Authentication required: send a bearer token"})),
        ),
        Specimen::new(
            "sign-in-redirect",
            "Redirects to a sign-in page, with a secret in the query.",
            failed!("AUTH_REQUIRED", "login_redirect", "http_status": 302),
            |_| Reply::redirect(302, format!("/account/login?state={SECRET}")),
        )
        .conduct(|requests| never_visits(requests, "/account/login")),
        Specimen::new(
            "challenge-redirect",
            "Redirects to an ordinary path, but with `WWW-Authenticate`.",
            failed!("AUTH_REQUIRED", "login_redirect", "http_status": 307),
            |_| Reply::redirect(307, "/lobby").header("www-authenticate", "Bearer"),
        )
        .conduct(|requests| never_visits(requests, "/lobby")),
        Specimen::new(
            "bot-challenge",
            "Answers 403 with a CDN's browser check.",
            failed!("UNREACHABLE", "bot_challenge", "http_status": 403),
            |_| Reply::new(403, HTML, "<!doctype html><p>Checking your browser").header("cf-mitigated", "challenge"),
        )
        .conduct(never_initializes),
        Specimen::new(
            "always-429",
            "Always answers 429 with `Retry-After: 1`.",
            failed!("UNREACHABLE", "rate_limited", "http_status": 429),
            |_| Reply::new(429, TEXT, "Slow down.").header("retry-after", "1"),
        )
        .conduct(|requests| {
            // One retry in each of two tries.
            require(count(requests, "POST") <= 4, "kept asking")?;
            never_initializes(requests)?;
            waits_a_second_after(requests, 4)
        })
        .heavy(),
        Specimen::new(
            "429-once",
            "Answers its first POST with 429 and `Retry-After: 1`.",
            complete_list!("era": "modern"),
            |call| if call.follows("POST") { modern(call) } else { Reply::empty(429).header("retry-after", "1") },
        )
        .conduct(|requests| waits_a_second_after(requests, 1))
        .heavy(),
        Specimen::new(
            "503-once",
            "Answers its first POST with 503 and `Retry-After: 1`.",
            complete_list!("era": "modern"),
            |call| if call.follows("POST") { modern(call) } else { Reply::empty(503).header("retry-after", "1") },
        )
        .conduct(|requests| waits_a_second_after(requests, 1))
        .heavy(),
        Specimen::new(
            "503-for-an-hour",
            "Answers 503 with an hour's `Retry-After`.",
            failed!("UNREACHABLE", "rate_limited", "http_status": 503),
            |_| Reply::new(503, TEXT, "Closed for repairs.").header("retry-after", "3600"),
        )
        .conduct(|requests| exactly(requests, 1, "POST"))
        .heavy(),
    ]
}
