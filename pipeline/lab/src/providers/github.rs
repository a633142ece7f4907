//! GitHub's REST API: its rules for every call, repositories, and the head of Docker's catalogue.

use serde_json::{Value, json};

use super::{
    ProviderFault,
    ask::{Ask, decoded, epoch_in},
    github_archive::{commit, files, object_id},
    github_search,
};
use crate::wire::reply::{Reply, TEXT};

pub(super) fn answer(ask: &Ask<'_>) -> Reply {
    if ask.seen.header("user-agent").is_none_or(str::is_empty) {
        return Reply::new(403, TEXT, "A User-Agent header is required.");
    }
    let reply = match ask.segments()[..] {
        ["search", "repositories"] => github_search::answer(ask),
        ["repos", "docker", "mcp-registry", "commits", revision] if is_head(ask, revision) => {
            Reply::json(200, &ask.row(json!({"sha": commit(ask.holdings), "commit": {"message": "Add servers"}})))
        }
        ["repos", "docker", "mcp-registry", "commits", _] => error(422, "no such commit"),
        ["repos", "docker", "mcp-registry", "git", "trees", revision] if is_head(ask, revision) => tree(ask),
        ["repos", owner, name] => repository(ask, &decoded(&format!("{owner}/{name}"))),
        _ => error(404, "Not Found"),
    };
    let quota = Quota::of(ask);
    quota.stated_on(reply, 1, quota.window_seconds)
}

pub(super) fn throttled(ask: &Ask<'_>) -> Reply {
    let quota = Quota::of(ask);
    quota.stated_on(error(403, "API rate limit exceeded"), quota.limit, 1)
}

pub(super) fn error(status: u16, message: &str) -> Reply {
    Reply::json(status, &json!({"message": message, "status": status.to_string()}))
}

fn is_head(ask: &Ask<'_>, revision: &str) -> bool {
    revision == "main" || revision == commit(ask.holdings)
}

fn repository(ask: &Ask<'_>, full_name: &str) -> Reply {
    let is_named = |row: &&Value| row["full_name"].as_str().is_some_and(|name| name.eq_ignore_ascii_case(full_name));
    match ask.holdings.repositories.iter().find(is_named) {
        Some(row) => Reply::json(200, &ask.row(row.clone())),
        None => error(404, "Not Found"),
    }
}

fn tree(ask: &Ask<'_>) -> Reply {
    let is_recursive = ask.get("recursive").is_some();
    let entry = |(path, text): (String, Option<&str>)| match text {
        Some(text) => {
            json!({"path": path, "mode": "100644", "type": "blob", "sha": object_id("blob", text), "size": text.len()})
        }
        None => json!({"path": path, "mode": "040000", "type": "tree", "sha": object_id("tree", &path)}),
    };
    let listed = files(ask.holdings).into_iter().filter(|(path, _)| is_recursive || !path.contains('/'));
    let entries: Vec<_> = listed.map(entry).collect();
    let truncated = ask.suffers(ProviderFault::InflatedTotal);
    let size = if truncated { entries.len() / 2 } else { entries.len() };
    let tree = ask.page(&entries.iter().collect::<Vec<_>>(), 0, size);
    Reply::json(200, &json!({"sha": commit(ask.holdings), "tree": tree, "truncated": truncated}))
}

struct Quota {
    resource: &'static str,
    limit: u32,
    window_seconds: i64,
}

impl Quota {
    fn of(ask: &Ask<'_>) -> Quota {
        let has_token = ask.seen.header("authorization").is_some();
        if ask.seen.path().starts_with("/search/") {
            Quota { resource: "search", limit: if has_token { 30 } else { 10 }, window_seconds: 60 }
        } else {
            Quota { resource: "core", limit: if has_token { 5000 } else { 60 }, window_seconds: 3600 }
        }
    }

    fn stated_on(&self, reply: Reply, used: u32, seconds_left: i64) -> Reply {
        reply
            .header("x-ratelimit-limit", self.limit.to_string())
            .header("x-ratelimit-remaining", (self.limit - used).to_string())
            .header("x-ratelimit-used", used.to_string())
            .header("x-ratelimit-resource", self.resource)
            .header("x-ratelimit-reset", epoch_in(seconds_left))
    }
}
