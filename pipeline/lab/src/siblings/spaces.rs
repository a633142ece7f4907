//! Spaces in each stage, and some that change between the listing and the probe.

use serde_json::{Value, json};

use crate::{
    SECRET,
    wire::{reply::Reply, request::Request},
};

/// Names, each served at `NAME.spaces.test`.
const RUNNING: [&str; 5] = ["running", "no-mcp", "robots", "redirects", "locked"];
/// Stages, each with a Space that is named after it.
const NOT_RUNNING: [&str; 5] = ["SLEEPING", "PAUSED", "BUILD_ERROR", "RUNTIME_ERROR", "HIBERNATING"];

fn space(name: &str, sdk: &str, stage: &str) -> Value {
    json!({
        "id": format!("lab/{name}"),
        "sdk": sdk,
        "subdomain": name,
        "likes": 40 - name.len(),
        "runtime": {"stage": stage},
    })
}

/// A Space that is listed as running. When it is read alone, the hub gives `afterwards`: another row, or a status.
fn changing_space(name: &str, afterwards: Value) -> Value {
    let mut row = space(name, "gradio", "RUNNING");
    row["afterwards"] = afterwards;
    row
}

/// The rows of the hub's list.
pub(super) fn rows() -> Vec<Value> {
    let mut rows = Vec::new();
    for name in RUNNING {
        rows.push(space(name, "gradio", "RUNNING"));
    }
    for stage in NOT_RUNNING {
        let name = stage.to_lowercase().replace('_', "-");
        rows.push(space(&name, "gradio", stage));
    }
    rows.push(space("docker", "docker", "RUNNING"));
    rows.push(changing_space("fell-asleep", space("fell-asleep", "gradio", "SLEEPING")));
    rows.push(changing_space("removed", json!(404)));
    rows.push(changing_space("private", json!(401)));

    let mut long_row = space("long-reply", "gradio", "RUNNING");
    long_row["runtime"]["domains"] = "x".repeat(2 << 20).into();
    rows.push(changing_space("long-reply", long_row));
    rows
}

pub(super) fn answer(name: &str, request: &Request, port: u16) -> Reply {
    match (name, request.seen.path()) {
        ("redirects", _) => Reply::redirect(307, format!("https://sleeping.spaces.test:{port}/mcp?token={SECRET}")),
        ("locked", _) => Reply::empty(401),
        ("no-mcp", _) => Reply::empty(404),
        (_, "/gradio_api/mcp/") => super::answer_mcp(request),
        _ => Reply::empty(404),
    }
}
