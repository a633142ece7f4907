//! Working servers behind every kind of robots.txt.

use crate::{
    corpus::{
        conduct::{never_visits, reads_only_robots},
        peers::{legacy, modern},
        specimen::{Specimen, on_second_host},
    },
    wire::{
        dns::Lookup,
        reply::{Delivery, EVENT_STREAM, HTML, Reply, TEXT},
    },
};

pub(super) const FORBID_ALL: &str = "User-agent: *\nDisallow: /\n";

pub(super) fn rules(text: &str) -> Reply {
    Reply::new(200, TEXT, text)
}

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new(
            "robots-forbids-all",
            "Forbids every path to everyone.",
            row!("reason": "robots_disallow"),
            legacy,
        )
        .robots(|_| rules(FORBID_ALL))
        .conduct(reads_only_robots),
        Specimen::new(
            "robots-forbids-census",
            "Forbids its path to `mcp-census` alone, spelt in mixed case.",
            row!("reason": "robots_disallow"),
            legacy,
        )
        .robots(|_| rules("User-agent: Mcp-Census # no surveys\nDisallow: /m*p\n\nUser-agent: *\nDisallow:\n"))
        .conduct(reads_only_robots),
        Specimen::new("robots-allows-endpoint", "Forbids everything but its endpoint.", complete_list!(), modern)
            .robots(|_| rules("user-agent: *\r\ndisallow: /\r\nallow: /mcp\r\n")),
        Specimen::new(
            "robots-redirects",
            "Keeps rules that forbid everything five redirects away.",
            row!("reason": "robots_disallow"),
            |call| match call.path().strip_prefix("/rules/").and_then(|hop| hop.parse::<u8>().ok()) {
                Some(5..) => rules(FORBID_ALL),
                Some(hop) => Reply::redirect(302, format!("/rules/{}", hop + 1)),
                None => legacy(call),
            },
        )
        .robots(|_| Reply::redirect(301, "/rules/1"))
        .conduct(|requests| never_visits(requests, "/mcp")),
        Specimen::new(
            "robots-elsewhere",
            "Redirects robots.txt to a second host, which has none.",
            complete_list!(),
            modern,
        )
        .robots(|call| {
            if on_second_host(&call.seen) {
                Reply::empty(404)
            } else {
                Reply::redirect(301, format!("{}/robots.txt", call.second_origin()))
            }
        })
        .with_second_host(Lookup::LOOPBACK),
        Specimen::new(
            "robots-loops",
            "Redirects robots.txt to itself, which means no rules.",
            complete_list!(),
            modern,
        )
        .robots(|_| Reply::redirect(302, "/robots.txt")),
        Specimen::new("robots-html", "Serves a web page that quotes rules as robots.txt.", complete_list!(), modern)
            .robots(|_| Reply::new(200, HTML, format!("<!doctype html><pre>\n{FORBID_ALL}</pre>"))),
        Specimen::new("robots-event-stream", "Serves an open event stream as robots.txt.", complete_list!(), modern)
            .robots(|_| Reply::new(200, EVENT_STREAM, ": connected\n\n").with_delivery(Delivery::LeftOpen)),
        Specimen::new("robots-403", "Answers robots.txt with 403, which means no rules.", complete_list!(), modern)
            .robots(|_| Reply::new(403, TEXT, FORBID_ALL)),
        Specimen::new("robots-429", "Answers robots.txt with 429.", row!("reason": "robots_unavailable"), legacy)
            .robots(|_| Reply::empty(429).header("retry-after", "1"))
            .conduct(reads_only_robots)
            .heavy(),
        Specimen::new("robots-500", "Answers robots.txt with 500.", row!("reason": "robots_unavailable"), legacy)
            .robots(|_| Reply::empty(500))
            .conduct(reads_only_robots),
        Specimen::new("robots-dropped-once", "Drops its first request for robots.txt.", complete_list!(), modern)
            .robots(|call| if call.earlier.is_empty() { Reply::hang_up() } else { Reply::empty(404) }),
        Specimen::new(
            "robots-dropped",
            "Drops every request for robots.txt.",
            failed!("UNREACHABLE", "connection_lost"),
            legacy,
        )
        .robots(|_| Reply::hang_up())
        .conduct(reads_only_robots),
    ]
}
