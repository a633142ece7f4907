//! The hub's refusals and faults, which a correct client never shows.

use serde_json::{Value, json};

use super::{
    lfs::{CHUNK_BYTES, LFS_JSON},
    repo::sha256,
    *,
};

const REPO: &str = "ann/census";

async fn hub_with_repo() -> Hub {
    let hub = Hub::start().await.unwrap();
    hub.put(REPO, "old.txt", b"old".to_vec());
    hub
}

fn api(hub: &Hub, request: &Request) -> Reply {
    Origin { state: hub.state.clone(), route: api::route }.answer(request)
}

fn storage(hub: &Hub, request: &Request) -> Reply {
    Origin { state: hub.state.clone(), route: lfs::route_storage }.answer(request)
}

fn post(hub: &Hub, path: &str, media_type: &str, body: String) -> Reply {
    let token = format!("Bearer {}", Hub::TOKEN);
    let headers = [("authorization", token.as_str()), ("accept", media_type), ("content-type", media_type)];
    api(hub, &Request::for_test(&format!("POST {path}"), &headers, body))
}

fn commit(hub: &Hub, parent: Option<&str>, key: &str, value: Value) -> Reply {
    let header = json!({"key": "header", "value": {"summary": "Add", "parentCommit": parent}});
    let body = format!("{header}\n{}\n", json!({"key": key, "value": value}));
    post(hub, "/api/datasets/ann/census/commit/main", "application/x-ndjson", body)
}

fn inline(path: &str) -> Value {
    json!({"path": path, "encoding": "base64", "content": "aGk="})
}

fn announce(hub: &Hub, bytes: &[u8]) -> Value {
    let objects = json!([{"oid": sha256(bytes), "size": bytes.len()}]);
    let batch = json!({"operation": "upload", "transfers": ["basic", "multipart"], "objects": objects});
    let reply = post(hub, "/datasets/ann/census.git/info/lfs/objects/batch", LFS_JSON, batch.to_string());
    serde_json::from_slice::<Value>(&reply.body).unwrap()["objects"][0].take()
}

#[tokio::test]
async fn bad_commits_do_not_land() {
    let hub = hub_with_repo().await;
    assert_eq!(api(&hub, &Request::for_test("POST /api/datasets/ann/census/commit/main", &[], "")).status, 401);
    assert_eq!(commit(&hub, Some(&"0".repeat(40)), "file", inline("a.txt")).status, 412);
    assert!(hub.violations().is_empty());
    assert_eq!(commit(&hub, None, "file", inline("a.gz")).status, 400);
    let unstored = json!({"path": "a.gz", "algo": "sha256", "oid": sha256(b"hi"), "size": 2});
    assert_eq!(commit(&hub, None, "lfsFile", unstored).status, 400);
    assert_eq!(hub.commits(REPO), 2);
    assert_eq!(hub.violations().len(), 2);
}

#[tokio::test]
async fn storage_takes_only_the_announced_bytes_and_no_token() {
    let hub = hub_with_repo().await;
    hub.fail(HubFault::LfsObjectError, 1);
    assert!(announce(&hub, b"hi")["error"].is_object());
    assert!(announce(&hub, b"hi")["actions"].is_object());
    let line = format!("PUT /objects/{}", sha256(b"hi"));
    let put = |headers: &[_], body: &str| storage(&hub, &Request::for_test(&line, headers, body)).status;
    assert_eq!(put(&[("authorization", Hub::TOKEN)], "hi"), 400);
    assert_eq!(put(&[], "ho"), 400);
    assert_eq!(put(&[], "hi"), 200);
    assert!(hub.violations()[0].contains("token"));
    assert!(announce(&hub, b"hi")["actions"].is_null());
}

#[tokio::test]
async fn parts_are_joined_only_with_their_etags() {
    let hub = hub_with_repo().await;
    let bytes = vec![7; CHUNK_BYTES + 1];
    let oid = sha256(&bytes);
    assert_eq!(announce(&hub, &bytes)["actions"]["upload"]["header"]["chunk_size"], "65536");
    let mut parts = Vec::new();
    for (part, number) in bytes.chunks(CHUNK_BYTES).zip(1..) {
        let reply = storage(&hub, &Request::for_test(&format!("PUT /objects/{oid}/{number}"), &[], part));
        let (_, etag) = &reply.headers[0];
        parts.push(json!({"partNumber": number, "etag": etag}));
    }
    let complete = |parts: &[Value]| {
        let body = json!({"oid": oid, "parts": parts}).to_string();
        storage(&hub, &Request::for_test(&format!("POST /objects/{oid}"), &[], body)).status
    };
    assert_eq!(complete(&parts[..1]), 400);
    assert_eq!(complete(&parts), 200);
}

#[tokio::test]
async fn only_the_dropped_commit_lands() {
    let hub = hub_with_repo().await;
    hub.fail(HubFault::Commit500, 1);
    hub.fail(HubFault::CommitLandsThenDrops, 1);
    assert_eq!(commit(&hub, None, "file", inline("a.txt")).status, 500);
    assert_eq!(hub.commits(REPO), 2);
    assert!(commit(&hub, None, "file", inline("a.txt")).body.is_empty());
    assert_eq!(hub.files(REPO)["a.txt"], b"hi");
}

#[tokio::test]
async fn corruption_spares_older_files() {
    let hub = hub_with_repo().await;
    hub.fail(HubFault::ReadBackCorrupt, 1);
    commit(&hub, None, "file", inline("a.txt"));
    let get = |path| api(&hub, &Request::for_test(&format!("GET /datasets/{REPO}/resolve/main/{path}"), &[], "")).body;
    assert_eq!(get("old.txt"), b"old");
    assert_eq!(get("a.txt"), b"hh");
    assert_eq!(get("a.txt"), b"hi");
}
