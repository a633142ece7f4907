//! Names, connections, certificates, and answers that never arrive whole.

use std::{net::Ipv4Addr, time::Duration};

use crate::{
    corpus::{
        FORBIDDEN,
        conduct::{exactly, sends_nothing},
        peers::{legacy, legacy_except, modern},
        specimen::{Listener, Specimen},
    },
    mcp::{self, LEGACY},
    wire::{
        dns::Lookup,
        reply::{Delivery, HTML, JSON, Reply},
    },
};

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new("https", "Has a certificate from the lab's authority.", complete_list!("era": "modern"), modern)
            .listener(Listener::Tls),
        Specimen::new(
            "unknown-authority",
            "Has a certificate from another authority.",
            failed!("UNREACHABLE", "tls"),
            modern,
        )
        .listener(Listener::UntrustedTls)
        .conduct(sends_nothing),
        Specimen::new("no-such-name", "Has a host name that does not exist.", failed!("UNREACHABLE", "dns"), modern)
            .resolving(Lookup::NoSuchName),
        Specimen::new(
            "servfail",
            "Has a host name that gives SERVFAIL.",
            failed!("UNREACHABLE", "dns_no_answer"),
            modern,
        )
        .resolving(Lookup::ServerFailure),
        Specimen::new("forbidden-address", "Resolves to 127.9.0.1.", row!("reason": "non_public_address"), modern)
            .resolving(Lookup::Found(&[FORBIDDEN])),
        Specimen::new(
            "half-forbidden-address",
            "Resolves to both 127.0.0.1 and 127.9.0.1.",
            row!("reason": "non_public_address"),
            modern,
        )
        .resolving(Lookup::Found(&[Ipv4Addr::LOCALHOST, FORBIDDEN]))
        .conduct(sends_nothing),
        Specimen::new("closed-port", "Refuses connections.", failed!("UNREACHABLE", "connection_refused"), modern)
            .listener(Listener::Closed),
        Specimen::new(
            "hangs-up",
            "Drops the connection on every POST.",
            failed!("UNREACHABLE", "connection_lost"),
            |_| Reply::hang_up(),
        ),
        Specimen::new(
            "cut-body",
            "Closes the connection halfway through each body.",
            failed!("UNREACHABLE", "connection_lost"),
            |call| mcp::initialized(call, LEGACY).with_delivery(Delivery::Cut),
        ),
        Specimen::new("not-http", "Answers with a mail server's greeting.", failed!("UNREACHABLE", "not_http"), |_| {
            Reply::raw(b"220 mail.lab.test ESMTP ready\r\n")
        }),
        Specimen::new(
            "bad-gateway",
            "Answers 502, on the second try too.",
            failed!("UNREACHABLE", "server_error", "http_status": 502),
            |_| Reply::new(502, HTML, "<h1>The upstream is down</h1>"),
        )
        .conduct(|requests| exactly(requests, 2, "initialize")),
        Specimen::new(
            "cold-start",
            "Answers 500 through its first handshake, and works on the second try.",
            complete_list!("era": "legacy"),
            |call| if call.follows("initialize") { legacy(call) } else { Reply::empty(500) },
        )
        .conduct(|requests| exactly(requests, 2, "initialize")),
        // One wait in each try is the least that a timeout can cost, so this one is not marked heavy.
        Specimen::new(
            "handshake-silent",
            "Turns discovery away, then never answers `initialize`.",
            failed!("TIMEOUT", "read_timeout"),
            |call| legacy_except(call, "initialize", Reply::silence()),
        ),
        Specimen::new("silent", "Never answers a POST.", failed!("TIMEOUT", "read_timeout"), |_| Reply::silence())
            .heavy(),
        Specimen::new("trickle", "Sends one blank every 100 ms, for ever.", failed!("TIMEOUT", "read_timeout"), |_| {
            let delivery = Delivery::Endless { filler: b" ".to_vec(), pause: Duration::from_millis(100) };
            Reply::new(200, JSON, "{").with_delivery(delivery)
        })
        .heavy(),
        Specimen::new(
            "tls-stalls",
            "Accepts the connection, but never starts TLS.",
            failed!("TIMEOUT", "connect_timeout"),
            modern,
        )
        .listener(Listener::StalledTls)
        .heavy(),
    ]
}
