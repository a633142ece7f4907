//! Judging a client by the requests that a server received from it.

use std::{collections::HashSet, time::Duration};

use crate::{SESSION_ID, wire::request::Seen};

pub(crate) type Verdict = Result<(), String>;

const READ_ONLY_METHODS: [&str; 4] = ["server/discover", "initialize", "notifications/initialized", "tools/list"];
const CREDENTIAL_HEADERS: [&str; 4] = ["authorization", "proxy-authorization", "cookie", "x-payment"];

pub(crate) fn require(holds: bool, fault: &str) -> Verdict {
    if holds { Ok(()) } else { Err(fault.to_owned()) }
}

/// How many requests, robots.txt aside, had this HTTP method or JSON-RPC method.
pub(crate) fn count(requests: &[Seen], what: &str) -> usize {
    requests.iter().filter(|seen| !seen.is_robots() && seen.is(what)).count()
}

/// What every server is owed.
pub(crate) fn manners(requests: &[Seen]) -> Verdict {
    let mut hosts = HashSet::new();
    for seen in requests {
        require(!hosts.insert(&seen.host) || seen.is_robots(), "did not ask for robots.txt first")?;
        let read_only = seen.rpc.as_deref().is_none_or(|rpc| READ_ONLY_METHODS.contains(&rpc));
        require(read_only, "called a method beyond discovery and listing")?;
        require(seen.rpc.is_some() || !seen.is("POST"), "posted something that is not a request or notification")?;
        require(CREDENTIAL_HEADERS.iter().all(|name| seen.header(name).is_none()), "sent a credential or cookie")?;
        let named = seen.header("user-agent").is_some_and(|agent| agent.contains("mcp-census"));
        require(named, "did not name mcp-census in its user agent")?;
    }
    Ok(())
}

pub(crate) fn exactly(requests: &[Seen], times: usize, what: &str) -> Verdict {
    let sent = count(requests, what);
    require(sent == times, &format!("sent {what} {sent} times, not {times}"))
}

pub(crate) fn never_initializes(requests: &[Seen]) -> Verdict {
    exactly(requests, 0, "initialize")
}

pub(crate) fn never_visits(requests: &[Seen], path: &str) -> Verdict {
    require(requests.iter().all(|seen| seen.path() != path), &format!("went to {path}"))
}

pub(crate) fn stays_away(requests: &[Seen]) -> Verdict {
    require(requests.is_empty(), "made a request")
}

pub(crate) fn reads_only_robots(requests: &[Seen]) -> Verdict {
    require(requests.iter().all(Seen::is_robots), "went past robots.txt")
}

pub(crate) fn ends_its_session(requests: &[Seen]) -> Verdict {
    exactly(requests, 1, "DELETE")?;
    let named = |seen: &Seen| seen.is("DELETE") && seen.header("mcp-session-id") == Some(SESSION_ID);
    require(requests.iter().any(named), "did not name its session in DELETE")
}

/// The first `refused` POSTs were answered with `Retry-After: 1`.
pub(crate) fn waits_a_second_after(requests: &[Seen], refused: usize) -> Verdict {
    let posts: Vec<_> = requests.iter().filter(|seen| seen.is("POST")).collect();
    require(posts.len() > 1, "did not retry")?;
    let waited = |pair: &[&Seen]| pair[1].at - pair[0].at >= Duration::from_millis(950);
    require(posts.windows(2).take(refused).all(waited), "came back sooner than Retry-After allows")
}
