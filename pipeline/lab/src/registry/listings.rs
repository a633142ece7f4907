//! Registry rows that list a running corpus.

use serde_json::{Value, json};

use crate::Corpus;

/// Two full pages of 100 and a part of a third.
const LATEST_ROWS: usize = 250;

/// Rows for [`Registry`](crate::Registry): `test.<name>/mcp` for each running specimen, and what else a real
/// registry holds. That is an older version of the first specimen's entry, a second entry with its URL, a
/// templated URL with no default, and package-only entries that bring the latest versions to 250.
pub fn registry_rows(corpus: &Corpus) -> Vec<Value> {
    let remote = |transport: &str, url: &str| json!([{"type": transport, "url": url}]);
    let mut rows = Vec::new();
    let mut superseded = None;
    for (index, server) in corpus.servers().iter().enumerate() {
        let name = format!("test.{}/mcp", server.specimen.name);
        let remotes = remote(server.specimen.listed_as, &server.url);
        if index == 0 {
            rows.push(row("test.lab/mirror", Age::Latest, "remotes", &remotes));
            let retired = remote("streamable-http", "https://retired.lab.test/mcp");
            superseded = Some(row(&name, Age::Superseded, "remotes", &retired));
        }
        rows.push(row(&name, Age::Latest, "remotes", &remotes));
    }

    let mut templated = remote("streamable-http", "https://{tenant}.lab.test/mcp");
    templated[0]["variables"] = json!({"tenant": {"description": "The name of your account.", "isRequired": true}});
    rows.push(row("test.lab/templated", Age::Latest, "remotes", &templated));

    for number in 1..=LATEST_ROWS.saturating_sub(rows.len()) {
        // An image under .test, because a made-up name in a public registry could be claimed by anyone.
        let image = format!("images.lab.test/local-{number:03}:1.0.0");
        let packages = json!([{"registryType": "oci", "identifier": image, "transport": {"type": "stdio"}}]);
        rows.push(row(&format!("test.lab/local-{number:03}"), Age::Latest, "packages", &packages));
    }
    rows.extend(superseded);
    rows
}

#[derive(PartialEq)]
enum Age {
    Latest,
    Superseded,
}

fn row(name: &str, age: Age, offered_as: &str, offers: &Value) -> Value {
    let (version, time) = match age {
        Age::Latest => ("1.0.0", "2026-08-01T09:00:00Z"),
        Age::Superseded => ("0.9.0", "2026-03-01T09:00:00.25Z"),
    };
    json!({
        "server": {"name": name, "description": "A made-up server of the lab.", "version": version, offered_as: offers},
        "_meta": {"io.modelcontextprotocol.registry/official": {
            "status": "active",
            "statusChangedAt": time,
            "publishedAt": time,
            "updatedAt": time,
            "isLatest": age == Age::Latest,
        }},
    })
}
