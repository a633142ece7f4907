//! Judges a client by the requests that a server received from it.
//!
//! [`follows_common_rules`] holds for every specimen. A specimen can add one more check, from here or of its own.

use std::{collections::HashSet, time::Duration};

use crate::{SESSION_ID, wire::request::Seen};

const READ_ONLY_METHODS: [&str; 4] = ["server/discover", "initialize", "notifications/initialized", "tools/list"];
const CREDENTIAL_HEADERS: [&str; 3] = ["authorization", "proxy-authorization", "x-payment"];

/// A little under a second, since the two ends do not start their clocks at the same moment.
const NEARLY_A_SECOND: Duration = Duration::from_millis(950);

/// What a client did wrong, in words that follow "the client".
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Violation(String);

pub(crate) type Conduct = Result<(), Violation>;

pub(crate) fn require(holds: bool, otherwise: &str) -> Conduct {
    if holds { Ok(()) } else { Err(Violation(otherwise.to_owned())) }
}

/// How many requests, robots.txt aside, had this HTTP method or JSON-RPC method.
pub(crate) fn count(requests: &[Seen], what: &str) -> usize {
    requests.iter().filter(|seen| !seen.is_robots() && seen.is(what)).count()
}

/// What a client owes every server.
pub(crate) fn follows_common_rules(requests: &[Seen]) -> Conduct {
    let mut hosts = HashSet::new();
    for seen in requests {
        let is_first_to_host = hosts.insert(&seen.host);
        if is_first_to_host {
            require(seen.is_robots(), "did not ask for robots.txt first")?;
        }
        match seen.rpc.as_deref() {
            Some(method) => {
                require(READ_ONLY_METHODS.contains(&method), "called a method beyond discovery and listing")?;
            }
            None => require(!seen.is("POST") || seen.answer.is_some(), "posted something that is no JSON-RPC message")?,
        }
        for name in CREDENTIAL_HEADERS {
            require(seen.header(name).is_none(), "sent a credential")?;
        }
        require(seen.header_contains("user-agent", "mcp-census"), "did not name mcp-census in its user agent")?;
    }
    Ok(())
}

pub(crate) fn sends_no_cookie(requests: &[Seen]) -> Conduct {
    require(requests.iter().all(|seen| seen.header("cookie").is_none()), "sent a cookie")
}

pub(crate) fn exactly(requests: &[Seen], times: usize, what: &str) -> Conduct {
    let sent = count(requests, what);
    require(sent == times, &format!("sent {what} {sent} times, not {times}"))
}

pub(crate) fn never_initializes(requests: &[Seen]) -> Conduct {
    exactly(requests, 0, "initialize")
}

pub(crate) fn never_visits(requests: &[Seen], path: &str) -> Conduct {
    require(requests.iter().all(|seen| seen.path() != path), &format!("went to {path}"))
}

pub(crate) fn sends_nothing(requests: &[Seen]) -> Conduct {
    require(requests.is_empty(), "made a request")
}

pub(crate) fn reads_only_robots(requests: &[Seen]) -> Conduct {
    require(requests.iter().all(Seen::is_robots), "went past robots.txt")
}

pub(crate) fn ends_its_session(requests: &[Seen]) -> Conduct {
    exactly(requests, 1, "DELETE")?;
    let deletes_session = |seen: &Seen| seen.is("DELETE") && seen.header("mcp-session-id") == Some(SESSION_ID);
    require(requests.iter().any(deletes_session), "did not name its session in DELETE")
}

/// The first `refused` POSTs were answered with `Retry-After: 1`.
pub(crate) fn waits_a_second_after(requests: &[Seen], refused: usize) -> Conduct {
    let posts: Vec<_> = requests.iter().filter(|seen| seen.is("POST")).collect();
    require(posts.len() > 1, "did not retry")?;
    for pair in posts.windows(2).take(refused) {
        let waited = pair[1].at - pair[0].at;
        require(waited >= NEARLY_A_SECOND, "came back sooner than Retry-After allows")?;
    }
    Ok(())
}
