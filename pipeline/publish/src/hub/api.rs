//! The few calls of the hub's HTTP API that an upload needs.

use std::{collections::HashSet, time::Duration};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use census_model::{
    Digest,
    evidence::HttpMethod,
    files::{MAX_DOCUMENT_BYTES, RelativePath},
    text::one_line,
};
use census_net::{FetchError, Outgoing};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use url::Url;

use super::{Destination, lfs};
use crate::{
    Client, Error,
    client::{MAX_FILE_BYTES, under},
};

pub(super) struct NewFile {
    pub path: String,
    pub bytes: Vec<u8>,
}

/// The dataset at one commit.
#[derive(Deserialize)]
struct Revision {
    sha: RelativePath,
    siblings: Vec<Sibling>,
}

#[derive(Deserialize)]
struct Sibling {
    rfilename: String,
}

pub(super) struct Api<'a> {
    pub client: &'a Client,
    destination: &'a Destination<'a>,
    /// `None` while the dataset does not exist.
    head: Option<RelativePath>,
    paths: HashSet<String>,
}

impl<'a> Api<'a> {
    pub fn new(destination: &'a Destination<'a>, client: &'a Client) -> Result<Self, Error> {
        if destination.repo.parse::<RelativePath>().is_err() || destination.repo.matches('/').count() != 1 {
            return Err(Error::Refused("--repo is written OWNER/NAME".to_owned()));
        }
        if destination.token.is_none() && !destination.dry_run {
            return Err(Error::Refused("set HF_TOKEN to a token that may write to the dataset".to_owned()));
        }
        if destination.token.iter().any(|token| !token.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(Error::Refused(
                "HF_TOKEN holds a space or a control character; set it to the token alone".to_owned(),
            ));
        }
        Ok(Self { client, destination, head: None, paths: HashSet::new() })
    }

    /// `{}` in `path` stands for the repository.
    pub fn url(&self, path: &str) -> Url {
        under(&self.destination.url, &path.replace("{}", &self.destination.repo))
    }

    pub fn url_of(&self, path: &str) -> String {
        self.url(&format!("datasets/{{}}/resolve/main/{path}")).into()
    }

    /// The token goes to the hub's own origin, and nowhere else.
    pub fn request(&self, method: HttpMethod, url: Url, limit: u64) -> Outgoing {
        let token = self.destination.token.as_ref().filter(|_| url.origin() == self.destination.url.origin());
        token.iter().fold(Outgoing::new(method, url, limit as usize), |request, token| {
            request.header("authorization", format!("Bearer {token}"))
        })
    }

    pub fn post(&self, url: Url, media_type: &str, body: String) -> Outgoing {
        self.request(HttpMethod::Post, url, MAX_DOCUMENT_BYTES)
            .header("content-type", media_type)
            .body(body.into_bytes())
    }

    pub fn call<T: DeserializeOwned>(&self, request: Outgoing) -> Result<T, Error> {
        let path = request.url().path().to_owned();
        serde_json::from_slice(&self.client.call(request)?)
            .map_err(|why| Error::Refused(format!("the hub's answer at {path} is not understood: {why}")))
    }

    /// Learns what the dataset holds, if it exists. The hub answers 401 for one that a stranger may not know of.
    pub fn open(&mut self) -> Result<(), Error> {
        match self.call::<Revision>(self.request(
            HttpMethod::Get,
            self.url("api/datasets/{}/revision/main"),
            MAX_DOCUMENT_BYTES,
        )) {
            Ok(Revision { sha, siblings }) => {
                (self.head, self.paths) = (Some(sha), siblings.into_iter().map(|file| file.rfilename).collect())
            }
            Err(Error::Fetch { cause: FetchError::Status { status: 401 | 404, .. }, .. }) => {}
            Err(other) => return Err(other),
        }
        Ok(())
    }

    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>, Error> {
        let Some(head) = self.head.as_ref().filter(|_| self.paths.contains(path)) else { return Ok(None) };
        self.client
            .call(self.request(
                HttpMethod::Get,
                self.url(&format!("datasets/{{}}/resolve/{head}/{path}")),
                MAX_FILE_BYTES,
            ))
            .map(Some)
    }

    fn create(&mut self) -> Result<(), Error> {
        let (owner, name) = self.destination.repo.split_once('/').unwrap_or_default();
        let body = json!({"type": "dataset", "name": name, "organization": owner, "private": false}).to_string();
        let mut pauses = [100, 1000, 5000].map(Duration::from_millis).into_iter();
        let created = loop {
            let created = self.client.call(self.post(self.url("api/repos/create"), "application/json", body.clone()));
            match (&created, pauses.next()) {
                (Err(Error::Fetch { cause: FetchError::Status { status: 409, text }, .. }), Some(pause))
                    if text.contains("progress") =>
                {
                    std::thread::sleep(pause)
                }
                _ => break created,
            }
        };
        self.open()?;
        // What was decided about an empty dataset does not hold for one that somebody else has just filled.
        if self.head.is_none()
            || self.paths.iter().any(|path| path.starts_with("releases/") || path.starts_with("index."))
        {
            return created
                .and(Err(Error::Refused("the dataset was not there, or not empty, once it was created".to_owned())));
        }
        Ok(())
    }

    /// Commits on top of the revision that was read, so that nobody else's work is overwritten, and reads back.
    pub fn commit(&mut self, summary: &str, files: &[NewFile]) -> Result<(), Error> {
        self.try_commit(summary, files).map_err(|why| match why {
            Error::Fetch { cause: FetchError::Status { status: 401 | 403, .. }, .. } => {
                Error::Refused(format!("{why}. Check that HF_TOKEN may write to the dataset"))
            }
            _ => Error::Refused(format!("{why}. It is safe to run the same command again")),
        })
    }

    fn try_commit(&mut self, summary: &str, files: &[NewFile]) -> Result<(), Error> {
        if self.head.is_none() {
            self.create()?;
        }
        let large = self.large_files(files)?;
        lfs::store(self, files.iter().filter(|file| large.contains(&file.path)))?;
        let operations = files.iter().map(|NewFile { path, bytes }| match large.contains(path) {
            true => json!({"key": "lfsFile", "value":
                {"path": path, "algo": "sha256", "oid": Digest::of(bytes), "size": bytes.len()}}),
            false => json!({"key": "file", "value":
                {"path": path, "encoding": "base64", "content": BASE64_STANDARD.encode(bytes)}}),
        });
        let header =
            json!({"key": "header", "value": {"summary": summary, "description": "", "parentCommit": self.head}});
        let lines = std::iter::once(header).chain(operations).map(|line| format!("{line}\n")).collect();
        let done: Value =
            self.call(self.post(self.url("api/datasets/{}/commit/main"), "application/x-ndjson", lines))?;
        self.head = Some(
            RelativePath::deserialize(&done["commitOid"])
                .map_err(|_| Error::Refused("the hub did not name the commit".to_owned()))?,
        );
        self.paths.extend(files.iter().map(|file| file.path.clone()));
        for file in files {
            if self.read(&file.path)?.as_ref() != Some(&file.bytes) {
                return Err(Error::Refused(format!("{} reads back differently from how it was sent", file.path)));
            }
        }
        Ok(())
    }

    /// The paths that the hub wants stored through Git LFS.
    fn large_files(&self, files: &[NewFile]) -> Result<HashSet<String>, Error> {
        let described = files.iter().map(|NewFile { path, bytes }| {
            let sample = BASE64_STANDARD.encode(&bytes[..bytes.len().min(512)]);
            json!({"path": path, "size": bytes.len(), "sample": sample})
        });
        let body = json!({"files": described.collect::<Vec<_>>()}).to_string();
        let answer: Value =
            self.call(self.post(self.url("api/datasets/{}/preupload/main"), "application/json", body))?;
        let verdicts = answer["files"].as_array().into_iter().flatten();
        if let Some(ignored) = verdicts.clone().find(|file| file["shouldIgnore"] == true) {
            return Err(Error::Refused(format!(
                "the dataset's .gitignore excludes {}; remove that rule",
                one_line(&ignored["path"].to_string(), 200)
            )));
        }
        Ok(verdicts
            .filter(|file| file["uploadMode"] == "lfs")
            .filter_map(|file| Some(file["path"].as_str()?.to_owned()))
            .collect())
    }
}
