//! Checks against real catalogues, tool lists and test vectors, which the repository does not ship.
//! Run with `MCP_CENSUS_DATA=FOLDER cargo test -- --ignored`. The URLs in them are parsed, never requested.

use std::path::PathBuf;

use census_contract::{Tool, names_sha256, token_cost};
use census_lab::Registry;
use census_model::{canonical, json::Json};
use serde_json::{Value, json};

use crate::harness::{Scratch, serve, unpack};

pub fn data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("MCP_CENSUS_DATA").expect("MCP_CENSUS_DATA names the data folder")).join(name)
}

fn read(name: &str) -> Vec<u8> {
    std::fs::read(data(name)).unwrap()
}

#[test]
#[ignore = "needs MCP_CENSUS_DATA"]
fn registry_dumps_frame_to_their_independent_counts_from_a_file_and_page_by_page() {
    for (dump, rows, counts) in [
        ("2026-03-01", 2861, [2861, 1055, 21]),
        ("2026-02-20", 2235, [2235, 880, 17]),
        ("2025-12-12-all-versions", 2628, [1055, 571, 0]),
        ("2025-09-15-snake-case", 301, [210, 121, 0]),
    ] {
        let (scratch, name) = (Scratch::new(), format!("catalogues/registry-{dump}.json.gz"));
        let text = String::from_utf8(unpack(&read(&name))).unwrap();
        let parsed: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap();
        let registry = serve(Registry::start(parsed.get("servers").unwrap_or(&parsed).as_array().unwrap().clone()));
        let from_pages = format!("--allow-net 127.0.0.1 --page-interval 0s --registry-url {}", registry.url());
        for (run, source, rows) in
            [("file", format!("--from {}", data(&name).display()), rows), ("pages", from_pages, counts[0])]
        {
            let frame = &scratch.ok(&format!("frame {run} --json {source}")).json()["frame"];
            let found =
                ["read_state", "rows", "servers", "listed_urls", "templated_urls"].map(|key| &frame["sources"][0][key]);
            assert_eq!(json!(found), json!(["EXHAUSTED", rows, counts[0], counts[1], counts[2]]), "{dump} from {run}");
            scratch.ok(&format!("plan {run}"));
            let planned_or_excluded =
                ["plan", "excluded"].map(|file| scratch.rows(&format!("{run}/plan/{file}.jsonl.gz")).len());
            assert_eq!(frame["endpoints"], planned_or_excluded.iter().sum::<usize>());
        }
        assert!(scratch.read("file/plan/plan.jsonl.gz") == scratch.read("pages/plan/plan.jsonl.gz"));
    }
}

#[test]
#[ignore = "needs MCP_CENSUS_DATA"]
fn real_tool_lists_have_the_counts_hashes_and_costs_that_javascript_gives() {
    let expected: serde_json::Map<_, _> = serde_json::from_slice(&read("tool-lists/expected.json")).unwrap();
    assert_eq!(expected.len(), 32);
    for (name, expected) in expected {
        let text = String::from_utf8(read(&format!("tool-lists/{name}"))).unwrap();
        let tools: Vec<_> = Json::parse(&text).unwrap().get("tools").unwrap().items().filter_map(Tool::read).collect();
        let found = json!({"n_tools": tools.len(), "tool_names_sha256": names_sha256(&tools), "tool_tokens": token_cost(&tools)});
        assert_eq!(found, expected, "{name}");
    }
}

#[test]
#[ignore = "needs MCP_CENSUS_DATA"]
fn canonical_json_matches_the_rfc_8785_vectors() {
    for name in ["arrays", "french", "structures", "unicode", "values", "weird"] {
        let value = canonical::parse(&read(&format!("jcs/input/{name}.json"))).unwrap();
        assert!(canonical::to_bytes(&value).unwrap() == read(&format!("jcs/output/{name}.json")), "{name}");
    }
}
