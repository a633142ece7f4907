//! GitHub's REST API: its rules for every call, repositories, and the head of Docker's catalogue.

use serde_json::{Value, json};

use super::{
    ProviderFault,
    github_archive::{commit, files, object_id},
    github_search,
    request::{ApiRequest, epoch_seconds_in},
};
use crate::wire::{
    reply::{Reply, TEXT},
    request::percent_decoded,
};

pub(super) fn answer(request: &ApiRequest<'_>) -> Reply {
    if request.seen.header("user-agent").is_none_or(str::is_empty) {
        return Reply::new(403, TEXT, "A User-Agent header is required.");
    }
    let reply = match request.seen.segments()[..] {
        ["search", "repositories"] => github_search::answer(request),
        ["repos", "docker", "mcp-registry", "commits", revision] if is_head(request, revision) => {
            let head = json!({"sha": commit(request.holdings), "commit": {"message": "Add servers"}});
            Reply::json(200, &request.row(head))
        }
        ["repos", "docker", "mcp-registry", "commits", _] => error(422, "no such commit"),
        ["repos", "docker", "mcp-registry", "git", "trees", revision] if is_head(request, revision) => tree(request),
        ["repos", owner, name] => repository(request, &percent_decoded(&format!("{owner}/{name}"))),
        _ => error(404, "Not Found"),
    };
    let quota = Quota::of(request);
    quota.add_headers(reply, 1, quota.window_seconds)
}

pub(super) fn throttled(request: &ApiRequest<'_>) -> Reply {
    let quota = Quota::of(request);
    quota.add_headers(error(403, "API rate limit exceeded"), quota.limit, 1)
}

pub(super) fn error(status: u16, message: &str) -> Reply {
    Reply::json(status, &json!({"message": message, "status": status.to_string()}))
}

fn is_head(request: &ApiRequest<'_>, revision: &str) -> bool {
    revision == "main" || revision == commit(request.holdings)
}

fn repository(request: &ApiRequest<'_>, full_name: &str) -> Reply {
    if request.holdings.blocked.contains(full_name) {
        return Reply::json(451, &json!({"message": "Repository access blocked", "block": {"reason": "dmca"}}));
    }
    let is_named = |row: &&Value| row["full_name"].as_str().is_some_and(|name| name.eq_ignore_ascii_case(full_name));
    match request.holdings.repositories.iter().find(is_named) {
        Some(row) => Reply::json(200, &request.row(row.clone())),
        None => error(404, "Not Found"),
    }
}

fn tree(request: &ApiRequest<'_>) -> Reply {
    let is_recursive = request.parameter("recursive").is_some();
    let mut entries = Vec::new();
    for (path, text) in files(request.holdings) {
        if is_recursive || !path.contains('/') {
            entries.push(tree_entry(&path, text));
        }
    }
    let truncated = request.has_fault(ProviderFault::InflatedTotal);
    let size = if truncated { entries.len() / 2 } else { entries.len() };
    let rows: Vec<_> = entries.iter().collect();
    let tree = request.page(&rows, 0, size);
    Reply::json(200, &json!({"sha": commit(request.holdings), "tree": tree, "truncated": truncated}))
}

/// A file, or a folder if there is no `text`.
fn tree_entry(path: &str, text: Option<&str>) -> Value {
    match text {
        Some(text) => {
            json!({"path": path, "mode": "100644", "type": "blob", "sha": object_id("blob", text), "size": text.len()})
        }
        None => json!({"path": path, "mode": "040000", "type": "tree", "sha": object_id("tree", path)}),
    }
}

/// The rate limit that a request counts against.
struct Quota {
    resource: &'static str,
    limit: u32,
    window_seconds: i64,
}

impl Quota {
    fn of(request: &ApiRequest<'_>) -> Quota {
        let has_token = request.seen.header("authorization").is_some();
        if request.seen.path().starts_with("/search/") {
            Quota { resource: "search", limit: if has_token { 30 } else { 10 }, window_seconds: 60 }
        } else {
            Quota { resource: "core", limit: if has_token { 5000 } else { 60 }, window_seconds: 3600 }
        }
    }

    fn add_headers(&self, reply: Reply, used: u32, seconds_left: i64) -> Reply {
        reply
            .header("x-ratelimit-limit", self.limit.to_string())
            .header("x-ratelimit-remaining", (self.limit - used).to_string())
            .header("x-ratelimit-used", used.to_string())
            .header("x-ratelimit-resource", self.resource)
            .header("x-ratelimit-reset", epoch_seconds_in(seconds_left))
    }
}
