//! Spaces in each stage, and some that change between the listing and the probe.

use serde_json::{Value, json};

use crate::{
    SECRET,
    wire::{reply::Reply, request::Request},
};

const RUNNING: [&str; 5] = ["running", "no-mcp", "robots", "redirects", "locked"];
const NOT_RUNNING: [&str; 5] = ["SLEEPING", "PAUSED", "BUILD_ERROR", "RUNTIME_ERROR", "HIBERNATING"];

fn space(name: &str, sdk: &str, stage: &str) -> Value {
    json!({
        "id": format!("lab/{name}"), "sdk": sdk, "subdomain": name, "likes": 40 - name.len(),
        "runtime": {"stage": stage}
    })
}

pub(super) fn rows() -> Vec<Value> {
    let changing = |name: &str, afterwards: Value| {
        let mut row = space(name, "gradio", "RUNNING");
        row["afterwards"] = afterwards;
        row
    };
    let mut long = space("long-reply", "gradio", "RUNNING");
    long["runtime"]["domains"] = "x".repeat(2 << 20).into();
    let running = RUNNING.map(|name| space(name, "gradio", "RUNNING"));
    let others = NOT_RUNNING.map(|stage| space(&stage.to_lowercase().replace('_', "-"), "gradio", stage));
    let odd = [
        space("docker", "docker", "RUNNING"),
        changing("fell-asleep", space("fell-asleep", "gradio", "SLEEPING")),
        changing("removed", 404.into()),
        changing("private", 401.into()),
        changing("long-reply", long),
    ];
    [running, others, odd].concat()
}

pub(super) fn answer(name: &str, request: &Request, port: u16) -> Reply {
    match (name, request.seen.path()) {
        ("redirects", _) => Reply::redirect(307, format!("https://sleeping.spaces.test:{port}/mcp?token={SECRET}")),
        ("locked", _) => Reply::empty(401),
        ("no-mcp", _) => Reply::empty(404),
        (_, "/gradio_api/mcp/") => super::converse(request),
        _ => Reply::empty(404),
    }
}
