//! The calls of Zenodo's deposit API.

use census_model::{evidence::HttpMethod, files::MAX_DOCUMENT_BYTES};
use census_net::{Outgoing, ServiceClient};
use census_release::documents::Doi;
use md5::{Digest as _, Md5};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use url::Url;

use super::ZenodoError;
use crate::request::{Repeat, call, under};

const PAGE_SIZE: usize = 100;
/// Zenodo's search shows 10,000 results.
const MAX_PAGES: usize = 100;

/// One version of a record, published or not.
#[derive(Deserialize)]
pub(super) struct Deposition {
    pub id: u64,
    pub submitted: bool,
    pub metadata: Metadata,
    #[serde(default)]
    pub files: Vec<File>,
    doi: Option<String>,
    links: Links,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Metadata {
    pub version: String,
    pub description: String,
    pub keywords: Vec<String>,
    prereserve_doi: Value,
}

#[derive(Deserialize)]
pub(super) struct File {
    pub id: String,
}

#[derive(Deserialize)]
struct Links {
    bucket: Option<Url>,
    latest_draft: Option<Url>,
}

impl Deposition {
    pub fn doi(&self) -> Result<Doi, ZenodoError> {
        let stated = if self.submitted { self.doi.as_deref() } else { self.metadata.prereserve_doi["doi"].as_str() };
        stated.and_then(|doi| doi.parse().ok()).ok_or_else(|| lacks("a DOI"))
    }
}

pub(super) struct Api<'a> {
    pub url: &'a Url,
    pub client: &'a mut ServiceClient,
}

impl Api<'_> {
    fn request(&self, method: HttpMethod, route: &str) -> Outgoing {
        Outgoing::new(method, under(self.url, &format!("deposit/depositions{route}")), MAX_DOCUMENT_BYTES as usize)
    }

    async fn call<T: DeserializeOwned>(&mut self, request: Outgoing, repeat: Repeat) -> Result<T, ZenodoError> {
        let body = match call(self.client, request, repeat).await {
            Err(error) if matches!(error.status(), Some(401 | 403)) => return Err(ZenodoError::Forbidden(error)),
            other => other?,
        };
        serde_json::from_slice(&body).map_err(|why| ZenodoError::BadAnswer(why.to_string()))
    }

    /// Every version of all that the token's owner has deposited.
    pub async fn list(&mut self) -> Result<Vec<Deposition>, ZenodoError> {
        let mut all = Vec::new();
        for page in 1..=MAX_PAGES {
            let mut url = under(self.url, "deposit/depositions");
            url.set_query(Some(&format!("all_versions=true&size={PAGE_SIZE}&page={page}")));
            let request = Outgoing::new(HttpMethod::Get, url, MAX_DOCUMENT_BYTES as usize);
            let depositions: Vec<Deposition> = self.call(request, Repeat::IfItMayPass).await?;
            if depositions.is_empty() {
                return Ok(all);
            }
            all.extend(depositions);
        }
        Err(lacks("an end to its list of deposits"))
    }

    pub async fn get(&mut self, id: u64) -> Result<Deposition, ZenodoError> {
        self.call(self.request(HttpMethod::Get, &format!("/{id}")), Repeat::IfItMayPass).await
    }

    /// The metadata goes with it, so that the draft can be found again whatever happens next.
    pub async fn create(&mut self, metadata: &Value) -> Result<Deposition, ZenodoError> {
        self.call(with_metadata(self.request(HttpMethod::Post, ""), metadata), Repeat::IfThrottled).await
    }

    pub async fn new_version(&mut self, latest: u64) -> Result<Deposition, ZenodoError> {
        let request = self.request(HttpMethod::Post, &format!("/{latest}/actions/newversion"));
        // The answer is the old version.
        let old: Deposition = self.call(request, Repeat::IfThrottled).await?;
        let draft = old.links.latest_draft.and_then(|url| url.path_segments()?.next_back()?.parse().ok());
        self.get(draft.ok_or_else(|| lacks("a link to the draft"))?).await
    }

    pub async fn delete_file(&mut self, id: u64, file: &str) -> Result<(), ZenodoError> {
        let request = self.request(HttpMethod::Delete, &format!("/{id}/files/{file}"));
        match call(self.client, request, Repeat::IfItMayPass).await {
            // An earlier try may have got through.
            Err(error) if error.status() != Some(404) => Err(error.into()),
            _ => Ok(()),
        }
    }

    pub async fn put_file(&mut self, draft: &Deposition, name: &str, bytes: Vec<u8>) -> Result<(), ZenodoError> {
        let bucket = draft.links.bucket.as_ref().ok_or_else(|| lacks("a bucket"))?;
        let checksum = format!("md5:{}", hex::encode(Md5::digest(&bytes)));
        let request = Outgoing::new(HttpMethod::Put, under(bucket, name), MAX_DOCUMENT_BYTES as usize)
            .header("content-type", "application/octet-stream")
            .body(bytes);
        let stored: Value = self.call(request, Repeat::IfItMayPass).await?;
        if stored["checksum"] == checksum { Ok(()) } else { Err(ZenodoError::Corrupted) }
    }

    pub async fn describe(&mut self, id: u64, metadata: &Value) -> Result<(), ZenodoError> {
        let request = with_metadata(self.request(HttpMethod::Put, &format!("/{id}")), metadata);
        self.call::<Deposition>(request, Repeat::IfItMayPass).await?;
        Ok(())
    }

    pub async fn publish(&mut self, id: u64) -> Result<(), ZenodoError> {
        let request = self.request(HttpMethod::Post, &format!("/{id}/actions/publish"));
        let Err(error) = self.call::<Deposition>(request, Repeat::IfThrottled).await else { return Ok(()) };
        // It may have been published although no answer came.
        if self.get(id).await?.submitted { Ok(()) } else { Err(error) }
    }
}

fn with_metadata(request: Outgoing, metadata: &Value) -> Outgoing {
    request.header("content-type", "application/json").body(json!({"metadata": metadata}).to_string().into_bytes())
}

fn lacks(what: &str) -> ZenodoError {
    ZenodoError::BadAnswer(format!("it lacks {what}"))
}
