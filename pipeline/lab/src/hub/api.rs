//! Which request to the hub's own port goes where, and which ones need the token.

use serde_json::json;

use super::{
    Hub, lfs, reads,
    state::{Answer, Refusal, State},
    writes,
};
use crate::wire::{reply::Reply, request::Request};

pub(super) fn route(state: &mut State, request: &Request) -> Answer {
    if state.is_private && request.seen.bearer_token() != Some(Hub::TOKEN) {
        return Err(Refusal::Error(401, "there is no such repository, or it is private"));
    }
    let path = request.seen.decoded_path();
    let segments: Vec<_> = path.split('/').skip(1).collect();
    match (request.seen.method.as_str(), segments.as_slice()) {
        ("GET" | "HEAD", _) => route_read(state, request, &segments),
        // The card is not checked, but the official client asks before it commits one.
        ("POST", ["api", "validate-yaml"]) => Ok(Reply::json(200, &json!({"errors": [], "warnings": []}))),
        ("POST", ["api", "datasets", owner, name, "paths-info", revision]) => {
            let commit = state.revision(&format!("{owner}/{name}"), revision)?;
            reads::paths_info(commit, request)
        }
        ("POST", _) => route_write(state, request, &segments),
        _ => Err(Refusal::Error(405, "no such method")),
    }
}

fn route_read(state: &mut State, request: &Request, segments: &[&str]) -> Answer {
    match segments {
        ["datasets", owner, name, "resolve", revision, path @ ..] => {
            reads::resolve(state, &request.seen, &format!("{owner}/{name}"), revision, &path.join("/"))
        }
        ["api", "datasets", owner, name, rest @ ..] => {
            let repo = format!("{owner}/{name}");
            match rest {
                [] => reads::info(&repo, state.revision(&repo, "main")?),
                ["revision", revision] => reads::info(&repo, state.revision(&repo, revision)?),
                ["tree", revision, folder @ ..] => {
                    reads::tree(&state.url, state.revision(&repo, revision)?, &request.seen, &folder.join("/"))
                }
                _ => Err(Refusal::Error(404, "no such path")),
            }
        }
        _ => Err(Refusal::Error(404, "no such path")),
    }
}

fn route_write(state: &mut State, request: &Request, segments: &[&str]) -> Answer {
    if request.seen.bearer_token() != Some(Hub::TOKEN) {
        return Err(Refusal::Error(401, "writing needs a valid token"));
    }
    match segments {
        ["api", "repos", "create"] => writes::create(state, request),
        ["api", "datasets", owner, name, "preupload", revision] => {
            let commit = state.revision(&format!("{owner}/{name}"), revision)?;
            writes::preupload(commit, request)
        }
        ["api", "datasets", owner, name, "commit", "main"] => {
            writes::commit(state, request, &format!("{owner}/{name}"))
        }
        ["datasets", owner, name, "info", "lfs", "objects", call] if let Some(name) = name.strip_suffix(".git") => {
            let repo = format!("{owner}/{name}");
            // The repository must exist.
            state.revision(&repo, "main")?;
            match *call {
                "batch" => lfs::batch(state, request, &repo),
                "verify" => lfs::verify(state, request),
                _ => Err(Refusal::Violation(404, "no such LFS call".into())),
            }
        }
        _ => Err(Refusal::Violation(404, "no such path".into())),
    }
}
