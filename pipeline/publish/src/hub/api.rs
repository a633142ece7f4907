//! The few calls of the hub's HTTP API that an upload needs.

use std::{
    collections::{BTreeMap, HashSet},
    time::Duration,
};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use census_model::{
    Digest,
    evidence::HttpMethod,
    files::{MAX_DOCUMENT_BYTES, RelativePath},
    link_header::next_link,
    text::one_line,
};
use census_net::{Answer, FetchError, Outgoing, RetryPolicy, ServiceClient, Verdict};
use census_release::series::INDEX;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use url::Url;

use super::{Dataset, HubError, MAX_FILE_BYTES, lfs};
use crate::request::{Repeat, RequestError, body_of, call, find, send, under};

/// The hub answers 409 while another operation on the repository is in progress.
const WHILE_BUSY: RetryPolicy =
    RetryPolicy::Pauses(&[Duration::from_millis(100), Duration::from_secs(1), Duration::from_secs(5)]);
/// The hub tells text from binary by the start of a file.
const SAMPLE_BYTES: usize = 512;
/// Of a folder's listing, at 1,000 entries each.
const MAX_PAGES: usize = 100;

pub(super) struct NewFile {
    /// In the dataset.
    pub path: String,
    pub bytes: Vec<u8>,
}

/// The dataset at one commit. Its list of files may be cut short with no sign of it, and is not read.
#[derive(Deserialize)]
struct Revision {
    /// Read as a path, so that it is safe in a URL.
    sha: RelativePath,
}

#[derive(Deserialize)]
struct TreeEntry {
    r#type: String,
    path: String,
    lfs: Option<LargeFile>,
}

#[derive(Deserialize)]
struct LargeFile {
    oid: Digest,
}

/// The files under a folder by their paths, with the hashes of those that the hub states one for.
pub(super) type Listing = BTreeMap<String, Option<Digest>>;

/// One dataset, at the last commit that we know of.
pub(super) struct Api<'a> {
    pub client: &'a mut ServiceClient,
    dataset: &'a Dataset,
    /// `None` while the dataset does not exist.
    head: Option<RelativePath>,
}

impl<'a> Api<'a> {
    pub fn new(dataset: &'a Dataset, client: &'a mut ServiceClient) -> Result<Self, HubError> {
        if dataset.repo.parse::<RelativePath>().is_err() || dataset.repo.matches('/').count() != 1 {
            return Err(HubError::BadRepo);
        }
        if dataset.token.as_ref().is_some_and(|token| !token.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(HubError::BadToken);
        }
        Ok(Self { client, dataset, head: None })
    }

    /// Where a file is at the head, if the dataset exists.
    pub fn url_at_head(&self, path: &str) -> Option<Url> {
        Some(self.file_url(self.head.as_ref()?.as_str(), path))
    }

    fn api_url(&self, route: &str) -> Url {
        under(&self.dataset.url, &format!("api/datasets/{}/{route}", self.dataset.repo))
    }

    pub fn file_url(&self, revision: &str, path: &str) -> Url {
        under(&self.dataset.url, &format!("datasets/{}/resolve/{revision}/{path}", self.dataset.repo))
    }

    pub fn lfs_batch_url(&self) -> Url {
        under(&self.dataset.url, &format!("datasets/{}.git/info/lfs/objects/batch", self.dataset.repo))
    }

    /// The token goes to the hub's own origin, and nowhere else.
    ///
    /// It is set here and not on the client, since a storage URL must not get it even where it has that origin.
    fn request(&self, method: HttpMethod, url: Url, limit: u64) -> Outgoing {
        let is_to_hub = url.origin() == self.dataset.url.origin();
        let request = Outgoing::new(method, url, limit as usize);
        match &self.dataset.token {
            Some(token) if is_to_hub => request.header("authorization", format!("Bearer {token}")),
            _ => request,
        }
    }

    pub fn post(&self, url: Url, media_type: &str, body: String) -> Outgoing {
        let request = self.request(HttpMethod::Post, url, MAX_DOCUMENT_BYTES);
        request.header("content-type", media_type).body(body.into_bytes())
    }

    pub async fn call_for_json<T: DeserializeOwned>(&mut self, request: Outgoing) -> Result<T, HubError> {
        let path = request.url().path().to_owned();
        parse(path, &call(self.client, request, Repeat::IfItMayPass).await?)
    }

    /// Learns the newest commit, if the dataset exists.
    pub async fn read_head(&mut self) -> Result<(), HubError> {
        let request = self.request(HttpMethod::Get, self.api_url("revision/main"), MAX_DOCUMENT_BYTES);
        match self.call_for_json::<Revision>(request).await {
            Ok(revision) => {
                self.head = Some(revision.sha);

                Ok(())
            }
            // The hub answers 401 for a dataset that a stranger may not know of.
            Err(HubError::Request(error)) if matches!(error.status(), Some(401 | 404)) => Ok(()),
            Err(other) => Err(other),
        }
    }

    /// The file at the head, or `None` if the dataset lacks it.
    pub async fn read(&mut self, path: &str) -> Result<Option<Vec<u8>>, HubError> {
        let Some(url) = self.url_at_head(path) else { return Ok(None) };
        let request = self.request(HttpMethod::Get, url, MAX_FILE_BYTES);
        Ok(find(self.client, request, Repeat::IfItMayPass).await?)
    }

    /// What the head has under `folder`, at any depth.
    pub async fn list(&mut self, folder: &str) -> Result<Listing, HubError> {
        let mut listing = Listing::new();
        let Some(head) = &self.head else { return Ok(listing) };
        let mut url = self.api_url(&format!("tree/{head}/{}", folder.trim_end_matches('/')));
        url.set_query(Some("recursive=true"));
        for page in 0..MAX_PAGES {
            let request = self.request(HttpMethod::Get, url.clone(), MAX_DOCUMENT_BYTES);
            let answer = send(self.client, &request, Repeat::IfItMayPass).await?;
            if page == 0 && answer.exchange.status == Some(404) {
                return Ok(listing);
            }
            let link = answer.exchange.header("link").unwrap_or_default().to_owned();
            let entries: Vec<TreeEntry> = parse(url.path().to_owned(), &body_of(&request, answer)?)?;
            for entry in entries.into_iter().filter(|entry| entry.r#type == "file") {
                listing.insert(entry.path, entry.lfs.map(|file| file.oid));
            }
            match next_link(&link).map_err(|_| HubError::EndlessListing)? {
                Some(next) => url = url.join(next).map_err(|_| HubError::EndlessListing)?,
                None => return Ok(listing),
            }
        }
        Err(HubError::EndlessListing)
    }

    /// Commits on top of the revision that was read, so that nobody else's work is overwritten, and reads back.
    /// No change makes no commit.
    pub async fn commit(&mut self, summary: &str, files: &[NewFile], deleted: &[String]) -> Result<(), HubError> {
        if files.is_empty() && deleted.is_empty() {
            return Ok(());
        }
        tracing::info!(
            files = files.len(),
            bytes = files.iter().map(|file| file.bytes.len()).sum::<usize>(),
            "committing"
        );
        self.try_commit(summary, files, deleted).await.map_err(|why| match why {
            HubError::Request(error) if matches!(error.status(), Some(401 | 403)) => HubError::CommitForbidden(error),
            HubError::Request(error) if error.status() == Some(412) => HubError::HeadMoved,
            other => HubError::CommitFailed(Box::new(other)),
        })
    }

    async fn try_commit(&mut self, summary: &str, files: &[NewFile], deleted: &[String]) -> Result<(), HubError> {
        if self.head.is_none() {
            self.create().await?;
        }
        let lfs_paths = self.lfs_paths(files).await?;
        lfs::store(self, files.iter().filter(|file| lfs_paths.contains(&file.path))).await?;

        let header = json!({"summary": summary, "description": "", "parentCommit": self.head});
        let mut lines = format!("{}\n", json!({"key": "header", "value": header}));
        for file in files {
            lines += &format!("{}\n", commit_operation(file, lfs_paths.contains(&file.path)));
        }
        for path in deleted {
            lines += &format!("{}\n", json!({"key": "deletedFile", "value": {"path": path}}));
        }
        // A commit that got no answer may have landed. Its repeat then has a stale parent, and gets a 412.
        let request = self.post(self.api_url("commit/main"), "application/x-ndjson", lines);
        let answer: Value = self.call_for_json(request).await?;
        self.head = Some(RelativePath::deserialize(&answer["commitOid"]).map_err(|_| HubError::UnnamedCommit)?);

        for file in files {
            if self.read(&file.path).await?.as_ref() != Some(&file.bytes) {
                return Err(HubError::ReadsBackDifferently(file.path.clone()));
            }
        }
        Ok(())
    }

    /// A failure to create does no harm if the dataset then exists and is empty.
    async fn create(&mut self) -> Result<(), HubError> {
        let (owner, name) = self.dataset.repo.split_once('/').unwrap_or_default();
        let body = json!({"type": "dataset", "name": name, "organization": owner, "private": false});
        let url = under(&self.dataset.url, "api/repos/create");
        let request = self.post(url, "application/json", body.to_string());
        let created = self.client.send(request.clone(), WHILE_BUSY, &mut retry_if_busy).await;
        self.read_head().await?;
        // What was decided about an empty dataset does not hold for one that somebody else has just filled.
        let has_series = self.read(INDEX).await?.is_some();
        if self.head.is_some() && !has_series {
            return Ok(());
        }
        match created {
            Ok(_) => Err(HubError::NotCreated),
            Err(cause) => Err(RequestError::new(&request, cause).into()),
        }
    }

    /// The paths that the hub wants stored through Git LFS.
    async fn lfs_paths(&mut self, files: &[NewFile]) -> Result<HashSet<String>, HubError> {
        if files.is_empty() {
            return Ok(HashSet::new());
        }
        let mut described = Vec::new();
        for NewFile { path, bytes } in files {
            let sample = BASE64_STANDARD.encode(&bytes[..bytes.len().min(SAMPLE_BYTES)]);
            described.push(json!({"path": path, "size": bytes.len(), "sample": sample}));
        }
        let request =
            self.post(self.api_url("preupload/main"), "application/json", json!({"files": described}).to_string());
        let answer: Value = self.call_for_json(request).await?;
        let mut paths = HashSet::new();
        for file in answer["files"].as_array().into_iter().flatten() {
            if file["shouldIgnore"] == true {
                return Err(HubError::Ignored(one_line(&file["path"].to_string(), 200)));
            }
            if let Some(path) = file["path"].as_str()
                && file["uploadMode"] == "lfs"
            {
                paths.insert(path.to_owned());
            }
        }
        Ok(paths)
    }
}

fn parse<T: DeserializeOwned>(path: String, body: &[u8]) -> Result<T, HubError> {
    serde_json::from_slice(body).map_err(|why| HubError::BadAnswer { path, why })
}

fn retry_if_busy(attempt: Result<Answer, FetchError>) -> Verdict<Result<Vec<u8>, FetchError>> {
    let result = attempt.and_then(Answer::success);
    match &result {
        Err(FetchError::Status { status: 409, text }) if text.contains("progress") => Verdict::Failed(result),
        Err(FetchError::Status { status: 429 | 500.., .. }) => Verdict::Failed(result),
        _ => Verdict::Done(result),
    }
}

/// One line of a commit: the file itself, or its hash if it is stored through LFS.
fn commit_operation(file: &NewFile, is_in_lfs: bool) -> Value {
    let NewFile { path, bytes } = file;
    if is_in_lfs {
        let value = json!({"path": path, "algo": "sha256", "oid": Digest::of(bytes), "size": bytes.len()});
        json!({"key": "lfsFile", "value": value})
    } else {
        let value = json!({"path": path, "encoding": "base64", "content": BASE64_STANDARD.encode(bytes)});
        json!({"key": "file", "value": value})
    }
}
