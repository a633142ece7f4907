//! Creating a repository, asking how each file must be sent, and committing.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::json;

use super::{
    HubFault,
    repo::{Commit, File, Files, SAMPLE_BYTES, belongs_in_lfs},
    state::{Answer, Refusal, State, parse, require, require_media_type, violation},
};
use crate::wire::{
    reply::{JSON, Reply},
    request::Request,
};

/// The official client retries on these very words.
const CONFLICT: &str = "Cannot create repo: another conflicting operation is in progress";

/// Who the token belongs to, and so who owns a repository made with no organization.
const USER: &str = "lab";

#[derive(Deserialize)]
struct NewRepo {
    r#type: String,
    name: String,
    organization: Option<String>,
}

pub(super) fn create(state: &mut State, request: &Request) -> Answer {
    require_media_type(&request.seen, "content-type", JSON)?;
    let NewRepo { r#type, name, organization } = parse(request)?;
    require(r#type == "dataset", "only datasets are kept here")?;
    require(!name.is_empty() && !name.contains('/'), "the name must not be empty or include the owner")?;
    if state.take_fault(HubFault::CreateConflictInProgress) {
        return Err(Refusal::Error(409, CONFLICT));
    }
    if state.take_fault(HubFault::CreateForbidden) {
        return Err(Refusal::Error(403, "this token may not create repositories"));
    }
    let repo = format!("{}/{name}", organization.as_deref().unwrap_or(USER));
    let url = format!("{}/datasets/{repo}", state.url);
    if state.repos.contains_key(&repo) {
        return Ok(Reply::json(409, &json!({"error": "the repository exists", "url": url})));
    }
    state.create(&repo);
    Ok(Reply::json(200, &json!({"url": url, "name": repo})))
}

#[derive(Deserialize)]
struct Preupload {
    files: Vec<SampledFile>,
}

#[derive(Deserialize)]
struct SampledFile {
    path: String,
    size: usize,
    sample: String,
}

/// Tells a client which files go inline and which through LFS.
pub(super) fn preupload(commit: &Commit, request: &Request) -> Answer {
    require_media_type(&request.seen, "content-type", JSON)?;
    let mut answers = Vec::new();
    for SampledFile { path, size, sample } in parse::<Preupload>(request)?.files {
        let sample = BASE64_STANDARD.decode(sample).map_err(violation)?;
        require(sample.len() == size.min(SAMPLE_BYTES), "a sample is the first 512 bytes of its file")?;
        let mode = if belongs_in_lfs(&path, size, &sample) { "lfs" } else { "regular" };
        let mut answer = json!({"path": path, "uploadMode": mode, "shouldIgnore": false});
        if let Some(file) = commit.files.get(&path) {
            answer["oid"] = file.oid.as_str().into();
        }
        answers.push(answer);
    }
    Ok(Reply::json(200, &json!({"files": answers})))
}

/// One line of a commit's body.
#[derive(Deserialize)]
#[serde(tag = "key", content = "value", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Line {
    Header { summary: String, parent_commit: Option<String> },
    File { path: String, encoding: String, content: String },
    LfsFile { path: String, algo: String, oid: String, size: Option<usize> },
    DeletedFile { path: String },
    DeletedFolder { path: String },
}

pub(super) fn commit(state: &mut State, request: &Request, repo: &str) -> Answer {
    require_media_type(&request.seen, "content-type", "application/x-ndjson")?;
    let lines = request.body.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
    let mut lines = lines.map(|line| serde_json::from_slice::<Line>(line).map_err(violation));
    let Some(Line::Header { summary, parent_commit }) = lines.next().transpose()? else {
        return Err(violation("the header must come first"));
    };
    require(!summary.is_empty(), "the summary must not be empty")?;

    let now = state.tick();
    let head = state.revision(repo, "main")?;
    if parent_commit.is_some_and(|parent| parent != head.sha) {
        return Err(Refusal::Error(412, "the branch has moved since the parent commit"));
    }
    let mut files = head.files.clone();
    for line in lines {
        apply(line?, &mut files, state, now)?;
    }
    let has_new_record = files.iter().any(|(path, file)| path.ends_with("/record.json") && file.committed_at == now);
    if has_new_record && state.take_fault(HubFault::RecordRefused) {
        return Err(Refusal::Error(403, "this token may not write"));
    }
    if state.take_fault(HubFault::Commit500) {
        return Err(Refusal::Error(500, "the commit failed"));
    }
    state.create(repo).commit(files);
    if state.take_fault(HubFault::CommitLandsThenDrops) {
        return Ok(Reply::hang_up());
    }
    let sha = &state.revision(repo, "main")?.sha;
    let url = format!("{}/datasets/{repo}/commit/{sha}", state.url);
    Ok(Reply::json(200, &json!({"success": true, "commitOid": sha, "commitUrl": url})))
}

fn apply(line: Line, files: &mut Files, state: &State, now: u64) -> Result<(), Refusal> {
    match line {
        Line::Header { .. } => Err(violation("a commit has one header")),
        Line::File { path, encoding, content } => {
            require(encoding == "base64", "the encoding must be base64")?;
            let bytes = BASE64_STANDARD.decode(content).map_err(violation)?;
            require(!belongs_in_lfs(&path, bytes.len(), &bytes), &format!("{path} must be sent through LFS"))?;
            add(files, path, File::new(bytes.into(), false, now))
        }
        Line::LfsFile { path, algo, oid, size } => {
            require(algo == "sha256", "the algorithm must be sha256")?;
            let bytes = state.objects.get(&oid).ok_or_else(|| violation(format!("{path} was never stored")))?;
            require(size.is_none_or(|size| size == bytes.len()), &format!("{path} was stored with another size"))?;
            add(files, path, File::new(bytes.clone(), true, now))
        }
        Line::DeletedFile { path } => match files.remove(&path) {
            Some(_) => Ok(()),
            None => Err(Refusal::Missing("EntryNotFound")),
        },
        Line::DeletedFolder { path } => {
            let prefix = format!("{}/", path.trim_end_matches('/'));
            let count_before = files.len();
            files.retain(|path, _| !path.starts_with(&prefix));
            if files.len() < count_before { Ok(()) } else { Err(Refusal::Missing("EntryNotFound")) }
        }
    }
}

fn add(files: &mut Files, path: String, file: File) -> Result<(), Refusal> {
    let is_plain = path.split('/').all(|part| !matches!(part, "" | "." | ".." | ".git"));
    require(is_plain, &format!("{path} is not a path inside the repository"))?;
    files.insert(path, file);
    Ok(())
}
