//! Stores large files through the Git LFS batch API, whole or in parts.
//!
//! The hub names a storage URL for each file. Such a URL carries its own authority, and must not see the hub's token.

use std::collections::{BTreeMap, HashMap};

use census_model::{Digest, evidence::HttpMethod, text::one_line};
use census_net::{Outgoing, ServiceClient};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::{
    HubError,
    api::{Api, NewFile},
};
use crate::request::{Repeat, RequestError, body_of, call, send};

const MEDIA_TYPE: &str = "application/vnd.git-lfs+json";
const MAX_REPLY_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
struct Batch {
    objects: Vec<Object>,
}

#[derive(Deserialize)]
struct Object {
    oid: Digest,
    /// Absent if the object is stored already.
    actions: Option<Actions>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Actions {
    upload: Option<Action>,
    verify: Option<Action>,
}

#[derive(Deserialize)]
struct Action {
    href: Url,
    /// For an upload in parts, the hub puts `chunk_size` here, and the URL of each part under its number.
    header: Option<BTreeMap<String, String>>,
}

pub(super) async fn store(api: &mut Api<'_>, files: impl Iterator<Item = &NewFile>) -> Result<(), HubError> {
    let by_oid: HashMap<_, _> = files.map(|file| (Digest::of(&file.bytes), file)).collect();
    if by_oid.is_empty() {
        return Ok(());
    }
    let objects: Vec<_> = by_oid.iter().map(|(oid, file)| describe(*oid, file)).collect();
    let body = json!({"operation": "upload", "transfers": ["basic", "multipart"], "hash_algo": "sha256",
                      "ref": {"name": "main"}, "objects": objects});
    let request = api.post(api.lfs_batch_url(), MEDIA_TYPE, body.to_string()).header("accept", MEDIA_TYPE);
    let batch: Batch = api.call_for_json(request).await?;
    for Object { oid, actions, error } in batch.objects {
        let Some(file) = by_oid.get(&oid) else { continue };
        if let Some(error) = error {
            return Err(HubError::ObjectRefused { path: file.path.clone(), why: one_line(&error.to_string(), 200) });
        }
        let Some(actions) = actions else { continue };
        if let Some(action) = actions.upload {
            upload(api.client, action, oid, &file.bytes).await?;
        }
        if let Some(action) = actions.verify {
            let request = api.post(action.href, "application/json", describe(oid, file).to_string());
            call(api.client, request, Repeat::IfItMayPass).await?;
        }
    }
    Ok(())
}

fn describe(oid: Digest, file: &NewFile) -> Value {
    json!({"oid": oid, "size": file.bytes.len()})
}

async fn upload(client: &mut ServiceClient, action: Action, oid: Digest, bytes: &[u8]) -> Result<(), HubError> {
    let header = action.header.unwrap_or_default();
    let Some(chunk_size) = header.get("chunk_size") else {
        put(client, &action.href, bytes).await?;
        return Ok(());
    };
    let urls = part_urls(&header);
    let part_bytes: usize = chunk_size.parse().map_err(|_| HubError::BadParts)?;
    if part_bytes == 0 || bytes.len().div_ceil(part_bytes) != urls.len() {
        return Err(HubError::BadParts);
    }
    let mut parts = Vec::new();
    for (url, part) in urls.values().zip(bytes.chunks(part_bytes)) {
        let etag = put(client, url, part).await?;
        parts.push(json!({"partNumber": parts.len() + 1, "etag": etag}));
    }
    let completion = Outgoing::new(HttpMethod::Post, action.href, MAX_REPLY_BYTES)
        .header("content-type", MEDIA_TYPE)
        .header("accept", MEDIA_TYPE)
        .body(json!({"oid": oid, "parts": parts}).to_string().into_bytes());
    call(client, completion, Repeat::IfItMayPass).await?;
    Ok(())
}

fn part_urls(header: &BTreeMap<String, String>) -> BTreeMap<u32, Url> {
    let mut urls = BTreeMap::new();
    for (key, value) in header {
        if let (Ok(number), Ok(url)) = (key.parse(), value.parse()) {
            urls.insert(number, url);
        }
    }
    urls
}

/// Gives the `ETag` by which storage knows these bytes.
async fn put(client: &mut ServiceClient, url: &Url, bytes: &[u8]) -> Result<Option<String>, RequestError> {
    let request = Outgoing::new(HttpMethod::Put, url.clone(), MAX_REPLY_BYTES).body(bytes.to_vec());
    let answer = send(client, &request, Repeat::IfItMayPass).await?;
    let etag = answer.etag.clone();
    body_of(&request, answer)?;
    Ok(etag)
}
