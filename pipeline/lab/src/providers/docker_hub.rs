//! Docker Hub: all-time pulls of one image.

use serde_json::json;

use super::request::{ApiRequest, epoch_seconds_in};
use crate::wire::reply::Reply;

const QUOTA: u32 = 180;

pub(super) fn answer(request: &ApiRequest<'_>) -> Reply {
    let reply = repository(request).unwrap_or_else(|| Reply::json(404, &json!({"message": "object not found"})));
    with_quota(reply, QUOTA - 1, 60)
}

pub(super) fn throttled() -> Reply {
    with_quota(Reply::json(429, &json!({"detail": "too many requests"})), 0, 1)
}

fn repository(request: &ApiRequest<'_>) -> Option<Reply> {
    let (namespace, name) = match request.seen.segments()[..] {
        ["v2", "namespaces", namespace, "repositories", name] => (namespace, name),
        ["v2", "repositories", namespace, name] | ["v2", "repositories", namespace, name, ""] => (namespace, name),
        _ => return None,
    };
    let pulls = request.holdings.docker_pulls.get(&format!("{namespace}/{name}"))?;
    let row = json!({
        "name": name,
        "namespace": namespace,
        "pull_count": pulls,
        "star_count": 0,
        "last_updated": "2026-08-01T09:00:00.123456Z",
    });
    Some(Reply::json(200, &request.row(row)))
}

fn with_quota(reply: Reply, remaining: u32, seconds_left: i64) -> Reply {
    reply
        .header("x-ratelimit-limit", QUOTA.to_string())
        .header("x-ratelimit-remaining", remaining.to_string())
        .header("x-ratelimit-reset", epoch_seconds_in(seconds_left))
}
