//! Large files: the batch call that hands out URLs, and the storage behind them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    HubFault, reads,
    repo::{blob_id, sha256},
    state::{Answer, Refusal, State, Upload, parse, require, require_media_type, violation},
};
use crate::wire::{reply::Reply, request::Request};

pub(super) const LFS_JSON: &str = "application/vnd.git-lfs+json";

/// Far below the real hub's, so that small tests reach the multipart path.
pub(super) const CHUNK_BYTES: usize = 64 << 10;

const MAX_OBJECT_BYTES: usize = 1 << 30;

#[derive(Deserialize)]
struct Batch {
    operation: String,
    #[serde(default)]
    transfers: Vec<String>,
    hash_algo: Option<String>,
    objects: Vec<Object>,
}

#[derive(Deserialize)]
struct Object {
    oid: String,
    size: usize,
}

/// Tells a client where to send each large file that is not stored yet.
pub(super) fn batch(state: &mut State, request: &Request, repo: &str) -> Answer {
    require_media_type(&request.seen, "accept", LFS_JSON)?;
    require_media_type(&request.seen, "content-type", LFS_JSON)?;
    let batch: Batch = parse(request)?;
    require(batch.operation == "upload", "the operation must be upload")?;
    require(batch.hash_algo.is_none_or(|name| name == "sha256"), "the algorithm must be sha256")?;
    let allows_multipart = batch.transfers.iter().any(|name| name == "multipart");

    let mut transfer = "basic";
    let mut objects = Vec::new();
    for Object { oid, size } in batch.objects {
        let is_sha256 = oid.len() == 64 && oid.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        require(is_sha256, "an oid is a SHA-256 in lower-case hex")?;
        require(size > 0, "an empty file must be sent as a regular one")?;
        let mut object = json!({"oid": oid, "size": size});
        if size > MAX_OBJECT_BYTES || state.take_fault(HubFault::LfsObjectError) {
            object["error"] = json!({"code": 422, "message": "the object cannot be stored"});
        } else if let Some(stored) = state.objects.get(&oid) {
            require(stored.len() == size, "the object was stored with another size")?;
        } else {
            let is_multipart = allows_multipart && size > CHUNK_BYTES;
            if is_multipart {
                transfer = "multipart";
            }
            let upload = Upload { size, is_multipart, parts: BTreeMap::new() };
            object["actions"] = json!({
                "upload": upload_action(format!("{}/objects/{oid}", state.storage_url), &upload),
                "verify": {"href": format!("{}/datasets/{repo}.git/info/lfs/objects/verify", state.url)},
            });
            state.uploads.insert(oid, upload);
        }
        objects.push(object);
    }
    Ok(Reply::new(200, LFS_JSON, json!({"transfer": transfer, "objects": objects}).to_string()))
}

fn upload_action(href: String, upload: &Upload) -> Value {
    let mut header = json!({});
    if upload.is_multipart {
        header["chunk_size"] = CHUNK_BYTES.to_string().into();
        // Unpadded, so that a client which sorts them as text goes wrong from the tenth part on.
        for number in 1..=upload.size.div_ceil(CHUNK_BYTES) {
            header[number.to_string()] = format!("{href}/{number}").into();
        }
    }
    json!({"href": href, "header": header})
}

pub(super) fn verify(state: &State, request: &Request) -> Answer {
    let Object { oid, size } = parse(request)?;
    let stored = state.objects.get(&oid).ok_or(Refusal::Violation(404, "the object was never stored".into()))?;
    require(stored.len() == size, "the object was stored with another size")?;
    Ok(Reply::json(200, &json!({})))
}

/// Answers on the storage port, which stands for another company's servers and so must never see the token.
pub(super) fn route_storage(state: &mut State, request: &Request) -> Answer {
    let seen = &request.seen;
    require(seen.header("authorization").is_none(), "the token was sent to the storage URL")?;
    if seen.method == "PUT" && state.take_fault(HubFault::StoragePut500) {
        return Err(Refusal::Error(500, "storage is down"));
    }
    let segments = seen.segments();
    match (seen.method.as_str(), segments.as_slice()) {
        ("GET" | "HEAD", ["objects", oid]) => {
            let bytes = state.objects.get(*oid).ok_or(Refusal::Error(404, "no such object"))?;
            let is_altered = seen.query() == Some(reads::ALTERED);
            Ok(reads::download(seen, bytes, is_altered).header("etag", format!("\"{oid}\"")))
        }
        ("PUT", ["objects", oid]) => {
            require(!announced(state, oid)?.is_multipart, "this object must be sent in parts")?;
            store(state, oid, &request.body)
        }
        ("PUT", ["objects", oid, number]) => {
            let upload = announced(state, oid)?;
            let number = number.parse().map_err(violation)?;
            put_part(upload, number, &request.body)
        }
        ("POST", ["objects", oid]) => {
            let upload = announced(state, oid)?;
            let bytes = join_parts(upload, oid, parse(request)?)?;
            store(state, oid, &bytes)
        }
        _ => Err(Refusal::Error(404, "no such path")),
    }
}

fn announced<'a>(state: &'a mut State, oid: &str) -> Result<&'a mut Upload, Refusal> {
    state.uploads.get_mut(oid).ok_or_else(|| violation("no batch call announced this object"))
}

fn put_part(upload: &mut Upload, number: usize, bytes: &[u8]) -> Answer {
    let part_count = upload.size.div_ceil(CHUNK_BYTES);
    require(upload.is_multipart && (1..=part_count).contains(&number), "no such part")?;
    let offset = (number - 1) * CHUNK_BYTES;
    let expected = CHUNK_BYTES.min(upload.size - offset);
    require(bytes.len() == expected, &format!("this part must have {expected} bytes"))?;
    upload.parts.insert(number, bytes.to_vec());
    Ok(Reply::empty(200).header("etag", etag(bytes)))
}

#[derive(Deserialize)]
struct Completion {
    oid: String,
    parts: Vec<Part>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
struct Part {
    part_number: usize,
    etag: String,
}

fn join_parts(upload: &Upload, oid: &str, completion: Completion) -> Result<Vec<u8>, Refusal> {
    require(completion.oid == oid, "the completion names another object")?;
    let received = upload.parts.iter().map(|(&part_number, bytes)| Part { part_number, etag: etag(bytes) });
    require(received.eq(completion.parts), "every part must be listed in order, with the ETag that it got")?;
    Ok(upload.parts.values().flatten().copied().collect())
}

fn store(state: &mut State, oid: &str, bytes: &[u8]) -> Answer {
    require(announced(state, oid)?.size == bytes.len(), "the bytes do not have the announced size")?;
    require(sha256(bytes) == oid, "the bytes do not have the announced oid")?;
    state.objects.insert(oid.to_owned(), bytes.into());
    state.received.push(oid.to_owned());
    Ok(Reply::empty(200))
}

fn etag(part: &[u8]) -> String {
    format!("\"{}\"", blob_id(part))
}
