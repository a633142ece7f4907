//! What anyone may ask of a repository: its description, its listing and its files.

use std::{collections::BTreeMap, ops::RangeInclusive};

use serde_json::{Value, json};
use url::form_urlencoded;

use super::{
    HubFault,
    repo::{Commit, File, blob_id},
    state::{Answer, Refusal, State},
};
use crate::wire::{
    reply::{BINARY, Reply},
    request::{Request, Seen},
};

/// The query with which a redirect carries [`HubFault::ReadBackCorrupt`] over to storage.
pub(super) const ALTERED: &str = "altered";

/// The list is cut here, with no sign of it.
const MAX_SIBLINGS: usize = 1000;
/// Far fewer than the hub's, so that a small release has several pages.
const TREE_PAGE: usize = 20;

pub(super) fn info(repo: &str, commit: &Commit) -> Answer {
    let siblings: Vec<_> = commit.files.keys().take(MAX_SIBLINGS).map(|path| json!({"rfilename": path})).collect();
    Ok(Reply::json(200, &json!({"id": repo, "sha": commit.sha, "private": false, "siblings": siblings})))
}

pub(super) fn tree(origin: &str, commit: &Commit, seen: &Seen, folder: &str) -> Answer {
    let is_recursive =
        seen.query_pairs().any(|(key, value)| key == "recursive" && matches!(&*value, "true" | "True" | "1"));
    let prefix = if folder.is_empty() { String::new() } else { format!("{}/", folder.trim_end_matches('/')) };
    let mut listed = Vec::new();
    for (path, entry) in entries(commit) {
        let Some(inside) = path.strip_prefix(&prefix) else { continue };
        if is_recursive || !inside.contains('/') {
            listed.push(entry);
        }
    }
    if listed.is_empty() && !folder.is_empty() {
        return Err(Refusal::Missing("EntryNotFound"));
    }
    let cursor = seen.query_pairs().find(|(key, _)| key == "cursor");
    let start: usize = cursor.and_then(|(_, cursor)| cursor.parse().ok()).unwrap_or(0);
    let end = start.saturating_add(TREE_PAGE);
    let reply = Reply::json(200, &listed.iter().skip(start).take(TREE_PAGE).cloned().collect());
    if end >= listed.len() {
        return Ok(reply);
    }
    let next = format!("{origin}{}?recursive={is_recursive}&cursor={end}", seen.path());
    Ok(reply.header("link", format!(r#"<{next}>; rel="next""#)))
}

pub(super) fn paths_info(commit: &Commit, request: &Request) -> Answer {
    let entries = entries(commit);
    let mut found = Vec::new();
    for (key, path) in form_urlencoded::parse(&request.body) {
        if key == "paths"
            && let Some(entry) = entries.get(&*path)
        {
            found.push(entry.clone());
        }
    }
    Ok(Reply::json(200, &found.into()))
}

/// Every file and folder, by path.
fn entries(commit: &Commit) -> BTreeMap<&str, Value> {
    let mut entries = BTreeMap::new();
    for (path, file) in &commit.files {
        for (end, _) in path.match_indices('/') {
            let folder = &path[..end];
            let oid = blob_id(format!("{} {folder}", commit.sha).as_bytes());
            entries.insert(folder, json!({"type": "directory", "path": folder, "oid": oid, "size": 0}));
        }
        entries.insert(path, file_entry(path, file));
    }
    entries
}

fn file_entry(path: &str, file: &File) -> Value {
    let mut entry = json!({"type": "file", "path": path, "oid": file.oid, "size": file.bytes.len()});
    if file.is_lfs {
        let pointer = file.pointer();
        entry["oid"] = blob_id(pointer.as_bytes()).into();
        entry["lfs"] = json!({"oid": file.oid, "size": file.bytes.len(), "pointerSize": pointer.len()});
    }
    entry
}

/// A regular file's bytes, or a redirect to storage for a large one.
pub(super) fn resolve(state: &mut State, seen: &Seen, repo: &str, revision: &str, path: &str) -> Answer {
    let commit = state.revision(repo, revision)?;
    let sha = commit.sha.clone();
    let Some(file) = commit.files.get(path).cloned() else {
        return Ok(state.refuse(seen, Refusal::Missing("EntryNotFound")).header("x-repo-commit", sha));
    };
    let is_altered =
        seen.method == "GET" && state.take_fault_if_set_before(HubFault::ReadBackCorrupt, file.committed_at);
    let etag = format!("\"{}\"", file.oid);
    let reply = if file.is_lfs {
        let query = if is_altered { format!("?{ALTERED}") } else { String::new() };
        Reply::redirect(302, format!("{}/objects/{}{query}", state.storage_url, file.oid))
            .header("x-linked-etag", etag)
            .header("x-linked-size", file.bytes.len().to_string())
    } else {
        download(seen, &file.bytes, is_altered).header("etag", etag)
    };
    Ok(reply.header("x-repo-commit", sha))
}

/// The bytes of a file, or the range of them that was asked for, as Parquet readers do.
pub(super) fn download(seen: &Seen, bytes: &[u8], is_altered: bool) -> Reply {
    let mut bytes = bytes.to_vec();
    if is_altered {
        // The length is kept where it can be, so that only a hash shows the change.
        let last = bytes.pop().unwrap_or_default();
        bytes.push(last ^ 1);
    }
    let Some(range) = requested_range(seen, bytes.len()) else { return Reply::new(200, BINARY, bytes) };
    let content_range = format!("bytes {}-{}/{}", range.start(), range.end(), bytes.len());
    Reply::new(206, BINARY, &bytes[range]).header("content-range", content_range)
}

/// Reads `bytes=FIRST-LAST` or `bytes=FIRST-`. Any other range is ignored, as HTTP allows.
fn requested_range(seen: &Seen, length: usize) -> Option<RangeInclusive<usize>> {
    let (first, last) = seen.header("range")?.strip_prefix("bytes=")?.split_once('-')?;
    let first: usize = first.parse().ok()?;
    let last_of_file = length.checked_sub(1)?;
    let last = last.parse().unwrap_or(last_of_file).min(last_of_file);
    if first <= last { Some(first..=last) } else { None }
}
