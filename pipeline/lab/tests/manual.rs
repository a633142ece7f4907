//! The list of specimens is well formed, and `docs/lab.md` shows it as it is.

use std::{collections::HashSet, path::Path};

use mcp_census_lab::{Specimen, specimens};
use serde_json::{Map, Value};

const TABLE_HEAD: &str = "| name | what it does | row |\n|---|---|---|\n";

fn expected(specimen: &Specimen) -> Map<String, Value> {
    serde_json::from_str(specimen.expected).unwrap_or_else(|error| panic!("{}: {error}", specimen.name))
}

fn table_line(specimen: &Specimen) -> String {
    let mut fields = expected(specimen);
    fields.sort_keys();
    let state = fields.remove("state").unwrap_or("not_attempted".into());
    let mut parts = vec![state.to_string()];
    if let Some(Value::String(reason)) = fields.remove("reason") {
        parts.push(reason);
    }
    if fields.get("tools_list_status").is_some_and(|status| status == "ok") {
        fields.remove("tools_list_status");
    }
    fields.remove("tools_complete");
    parts.extend(fields.iter().map(|(field, value)| format!("{field}={value}")));
    let row: Vec<_> = parts.iter().map(|part| format!("`{}`", part.replace('"', ""))).collect();
    let heavy = if specimen.heavy { " (heavy)" } else { "" };
    format!("| `{}`{heavy} | {} | {} |\n", specimen.name, specimen.about, row.join(" "))
}

#[test]
fn the_manual_lists_every_specimen() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/lab.md");
    let manual = std::fs::read_to_string(&path).unwrap();
    let (prose, _) = manual.split_once(TABLE_HEAD).unwrap();
    let current = format!("{prose}{TABLE_HEAD}{}", specimens().iter().map(table_line).collect::<String>());
    if std::env::var_os("UPDATE_GOLDEN").is_some_and(|value| value == "1") {
        std::fs::write(&path, current).unwrap();
    } else {
        assert!(manual == current, "docs/lab.md is stale: run this test with UPDATE_GOLDEN=1");
    }
}

#[test]
fn names_are_distinct_dns_labels() {
    let mut names = HashSet::new();
    for Specimen { name, .. } in specimens() {
        assert!(name.len() < 64 && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')), "{name}");
        assert!(names.insert(name), "{name} is used twice");
    }
}

#[test]
fn the_light_specimens_cover_every_state_era_and_transport() {
    let rows: Vec<_> = specimens().iter().filter(|specimen| !specimen.heavy).map(expected).collect();
    let distinct = |field| rows.iter().filter_map(|row| row.get(field)?.as_str()).collect::<HashSet<_>>().len();
    assert_eq!(distinct("state"), 7);
    assert_eq!(distinct("era"), 2);
    assert_eq!(distinct("transport"), 2);
}
