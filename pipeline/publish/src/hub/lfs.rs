//! Stores large files through the Git LFS batch API, whole or in parts.

use std::collections::{BTreeMap, HashMap};

use census_model::{Digest, evidence::HttpMethod, text::one_line};
use census_net::Outgoing;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::api::{Api, NewFile};
use crate::{Error, client::blame};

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
    header: Option<BTreeMap<String, String>>,
}

pub(super) fn store<'a>(api: &Api<'_>, files: impl Iterator<Item = &'a NewFile>) -> Result<(), Error> {
    let by_oid: HashMap<_, _> = files.map(|file| (Digest::of(&file.bytes), file)).collect();
    if by_oid.is_empty() {
        return Ok(());
    }
    let describe = |oid: &Digest, file: &NewFile| json!({"oid": oid, "size": file.bytes.len()});
    let objects: Vec<_> = by_oid.iter().map(|(oid, file)| describe(oid, file)).collect();
    let body = json!({"operation": "upload", "transfers": ["basic", "multipart"], "hash_algo": "sha256",
                      "ref": {"name": "main"}, "objects": objects});
    let batch: Batch = api.call(
        api.post(api.url("datasets/{}.git/info/lfs/objects/batch"), MEDIA_TYPE, body.to_string())
            .header("accept", MEDIA_TYPE),
    )?;
    for Object { oid, actions, error } in batch.objects {
        let Some(file) = by_oid.get(&oid) else { continue };
        if let Some(error) = error {
            return Err(Error::Refused(format!(
                "the hub refused {}: {}",
                file.path,
                one_line(&error.to_string(), 200)
            )));
        }
        let Some(Actions { upload, verify }) = actions else { continue };
        upload.map(|upload| send(api, upload, oid, &file.bytes)).transpose()?;
        verify
            .map(|verify| api.client.call(api.post(verify.href, "application/json", describe(&oid, file).to_string())))
            .transpose()?;
    }
    Ok(())
}

/// Storage URLs carry their own authority, and must not see the hub's token.
fn send(api: &Api<'_>, Action { href, header }: Action, oid: Digest, bytes: &[u8]) -> Result<(), Error> {
    let put = |url: Url, bytes: &[u8]| {
        let answer =
            api.client.send(Outgoing::new(HttpMethod::Put, url.clone(), MAX_REPLY_BYTES).body(bytes.to_vec()))?;
        let etag = answer.etag.clone();
        answer.success().map(|_| etag).map_err(blame(&url))
    };
    let header = header.unwrap_or_default();
    let Some(part_bytes) = header.get("chunk_size") else { return put(href, bytes).map(drop) };
    let urls: BTreeMap<u32, Url> =
        header.iter().filter_map(|(key, url)| key.parse().ok().zip(url.parse().ok())).collect();
    let part_bytes = part_bytes.parse().ok().filter(|size| *size > 0 && bytes.len().div_ceil(*size) == urls.len());
    let part_bytes =
        part_bytes.ok_or_else(|| Error::Refused("the hub's parts do not add up to the file".to_owned()))?;
    let parts = urls.into_values().zip(bytes.chunks(part_bytes)).zip(1..);
    let parts = parts
        .map(|((url, part), number)| Ok(json!({"partNumber": number, "etag": put(url, part)?})))
        .collect::<Result<Vec<_>, Error>>()?;
    let completion = Outgoing::new(HttpMethod::Post, href, MAX_REPLY_BYTES)
        .header("content-type", MEDIA_TYPE)
        .header("accept", MEDIA_TYPE);
    api.client.call(completion.body(json!({"oid": oid, "parts": parts}).to_string().into_bytes())).map(drop)
}
