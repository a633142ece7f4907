//! What OSV and GitHub say of the made-up packages. `None` is a 404.

use serde_json::{Value, json};

use crate::wire::{reply::Reply, request::Request};

/// The advisories against each package in the query. Only `unsafe-library` has any.
pub(super) fn osv_batch(request: &Request) -> Option<Reply> {
    let body = request.json();
    let mut results = Vec::new();
    for query in body["queries"].as_array()? {
        if query["package"]["name"] == "unsafe-library" {
            results.push(json!({"vulns": [{"id": "GHSA-critical"}, {"id": "GHSA-low"}]}));
        } else {
            results.push(json!({}));
        }
    }
    Some(Reply::json(200, &json!({"results": results})))
}

/// An advisory's id says how severe it is.
pub(super) fn osv_advisory(id: &str) -> Option<Reply> {
    let severity = id.get("GHSA-".len()..)?.to_uppercase();
    Some(Reply::json(200, &json!({"database_specific": {"severity": severity}})))
}

/// The same figures for every repository of the owner `lab`. GitHub's GraphQL API answers no one without a token.
pub(super) fn github_repository(request: &Request) -> Option<Reply> {
    let has_token = request.seen.header("authorization").is_some();
    if !has_token || request.json()["variables"]["owner"] != "lab" {
        return None;
    }
    let repository = json!({
        "stargazerCount": 12,
        "defaultBranchRef": {"target": {"committedDate": "2026-08-01T09:00:00Z"}},
        "issues": {"nodes": [open_issue(0), open_issue(2)]},
    });
    Some(Reply::json(200, &json!({"data": {"repository": repository}})))
}

fn open_issue(comments: u32) -> Value {
    json!({"createdAt": "2026-01-01T00:00:00Z", "closed": false, "comments": {"totalCount": comments}})
}
