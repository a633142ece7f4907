//! Redirects to follow, and redirects to refuse.

use super::robots::{FORBID_ALL, rules};
use crate::{
    SECRET,
    corpus::{
        FORBIDDEN,
        call::Call,
        conduct::{Conduct, count, exactly, never_visits, require},
        peers::legacy,
        specimen::{Listener, Specimen, on_second_host},
    },
    wire::{dns::Lookup, reply::Reply, request::Seen},
};

/// Serves at the end of a chain of `length` redirects, which takes each status in turn.
fn chain(call: &Call<'_>, length: usize) -> Reply {
    let hop = call.path().strip_prefix("/hop/").and_then(|hop| hop.parse().ok()).unwrap_or(0);
    if hop >= length {
        return legacy(call);
    }
    let statuses = [301, 302, 308, 307];
    Reply::redirect(statuses[hop % statuses.len()], format!("/hop/{}", hop + 1))
}

fn to_second_host(call: &Call<'_>) -> Reply {
    if on_second_host(&call.seen) { legacy(call) } else { Reply::redirect(308, call.second_origin() + "/v2/mcp") }
}

fn keeps_to_the_final_url(requests: &[Seen]) -> Conduct {
    let visits = requests.iter().filter(|seen| seen.path() == "/mcp").count();
    require(visits == 1, &format!("went to the listed URL {visits} times, not once"))
}

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new("trailing-slash", "Adds a slash with a 307.", complete_list!("quirks": ["redirected"]), |call| {
            if call.path() == "/mcp/" { legacy(call) } else { Reply::redirect(307, "/mcp/") }
        })
        .conduct(keeps_to_the_final_url),
        Specimen::new(
            "three-redirects",
            "Is reached through a 301, a 302 and a 308, each of which must keep the POST.",
            complete_list!("quirks": ["redirected"]),
            |call| chain(call, 3),
        )
        .conduct(keeps_to_the_final_url),
        Specimen::new("four-redirects", "Is one redirect too far.", failed!("NOT_MCP", "too_many_redirects"), |call| {
            chain(call, 4)
        })
        .conduct(|requests| never_visits(requests, "/hop/4")),
        Specimen::new("redirect-loop", "Redirects to itself.", failed!("NOT_MCP", "too_many_redirects"), |_| {
            Reply::redirect(308, "/mcp")
        })
        .conduct(|requests| require(count(requests, "server/discover") <= 4, "followed more than three redirects")),
        Specimen::new(
            "redirect-to-nowhere",
            "Answers 307 with no `Location`.",
            failed!("NOT_MCP", "bad_redirect"),
            |_| Reply::empty(307),
        ),
        Specimen::new(
            "redirect-with-secret",
            "Redirects to a URL with a secret in its query, which must be sent but never stored.",
            complete_list!("quirks": ["redirected"]),
            |call| {
                let target = format!("/tenant/mcp?ticket={SECRET}");
                match call.path() {
                    "/mcp" => Reply::redirect(307, target),
                    _ if call.seen.target == target => legacy(call),
                    _ => Reply::empty(404),
                }
            },
        )
        .conduct(keeps_to_the_final_url),
        Specimen::new(
            "moved-host",
            "Redirects to another host, which is owed its own robots.txt request.",
            complete_list!("quirks": ["redirected"]),
            to_second_host,
        )
        .with_second_host(Lookup::LOOPBACK)
        .conduct(keeps_to_the_final_url),
        Specimen::new(
            "https-to-http",
            "Is served over TLS, and redirects to plain http.",
            failed!("UNREACHABLE", "redirect_refused", "http_status": 308),
            to_second_host,
        )
        .listener(Listener::Tls)
        .with_second_host(Lookup::LOOPBACK)
        .conduct(|requests| exactly(requests, 1, "POST")),
        Specimen::new(
            "moved-behind-robots",
            "Redirects to a host whose robots.txt forbids everything.",
            failed!("UNREACHABLE", "redirect_refused"),
            to_second_host,
        )
        .with_second_host(Lookup::LOOPBACK)
        .robots(|call| if on_second_host(&call.seen) { rules(FORBID_ALL) } else { Reply::empty(404) })
        .conduct(|requests| never_visits(requests, "/v2/mcp")),
        Specimen::new(
            "moved-to-forbidden-address",
            "Redirects to a host that resolves to 127.9.0.1.",
            failed!("UNREACHABLE", "redirect_refused"),
            to_second_host,
        )
        .with_second_host(Lookup::Found(&[FORBIDDEN])),
    ]
}
