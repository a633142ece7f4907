//! Files that are generated from the code stay current. `UPDATE_GOLDEN=1 cargo test` writes them anew.

use std::fs;

use census_kinds::{AnyKind, remote::Remote};
use census_model::{
    columns::Column,
    files::pretty_json,
    row::{ListStatus, Quirk, Reason, Skip, State},
};
use census_tables::Table;
use serde_json::json;

use crate::harness::{Scratch, repository};

pub fn assert_current(name: &str, content: &[u8]) {
    let path = repository().join(name);
    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
    }
    assert!(
        fs::read(path).is_ok_and(|stored| stored == content),
        "{name} is stale; run the tests with UPDATE_GOLDEN=1"
    );
}

/// Every JSON file and line under `folder`, but for those in other people's formats, fits one schema.
pub fn assert_fits_the_schemas(scratch: &Scratch, folder: &str) {
    let summary = format!("{folder}/frame/summary.json");
    let is_sibling = scratch.path(&summary).exists() && scratch.json(&summary)["kind"] != "remote";
    let unfit = if is_sibling { "result" } else { "sibling-result" };
    let schemas = crate::schemas::all().into_iter().map(|(name, schema)| {
        let paths = jsonschema::validator_for(
            &json!({"pattern": schema.get("x-paths").filter(|_| name != unfit).unwrap_or(&json!("^$"))}),
        )
        .unwrap();
        (paths, jsonschema::options().should_validate_formats(true).build(schema.as_value()).unwrap())
    });
    let schemas: Vec<_> = schemas.collect();
    let is_ours = |name: &String| {
        name.contains(".json") && !name.ends_with(".ots") && !name.starts_with("did.") && name != "croissant.json"
    };
    for name in scratch.files(folder).into_keys().filter(is_ours) {
        let fitting: Vec<_> = schemas.iter().filter(|(paths, _)| paths.is_valid(&json!(name))).collect();
        assert_eq!(fitting.len(), 1, "{name}");
        let path = format!("{folder}/{name}");
        for value in if name.ends_with(".gz") { scratch.rows(&path) } else { vec![scratch.json(&path)] } {
            assert_eq!(fitting[0].1.validate(&value).map_err(|why| why.to_string()), Ok(()), "{name}");
        }
        assert!(!fitting[0].1.is_valid(&json!({})));
    }
}

#[test]
fn the_schemas_are_current() {
    let all = crate::schemas::all();
    all.iter().for_each(|(name, schema)| assert_current(&format!("schemas/{name}.schema.json"), &pretty_json(schema)));
    assert_eq!(repository().join("schemas").read_dir().unwrap().count(), all.len());
}

#[test]
fn the_page_of_commands_is_current() {
    let scratch = Scratch::new();
    let top = scratch.ok("-h").out;
    let listed = top.lines().skip_while(|line| *line != "To begin:").take_while(|line| *line != "Options:");
    let names = listed
        .filter(|line| line.starts_with("  ") && !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    let section = |name: &str| {
        let help = scratch.ok(&format!("{name} -h")).out;
        let schemas =
            crate::schemas::OUTPUTS.iter().find(|(command, _)| *command == name).map_or(&[][..], |(_, names)| names);
        assert!(!help.contains("--json") || !schemas.is_empty(), "{name} --json has no schema");
        let links: Vec<_> =
            schemas.iter().map(|schema| format!("[{schema}](../schemas/{schema}.schema.json)")).collect();
        let output =
            if links.is_empty() { String::new() } else { format!("\nSchema of `--json`: {}.\n", links.join(" or ")) };
        format!("\n## {name}\n\n```text\n{help}```\n{output}")
    };
    let sections: String = names.map(section).collect();
    let opening = "# Commands\n\nThis page is the output of `-h`. Exit status: 0 done; 1 a finding, such as a failed verification; 2 bad usage, bad \
                   input\nor an I/O failure; 130 interrupted. Results go to stdout, and progress to stderr.\n";
    assert_current("docs/commands.md", format!("{opening}\n```text\n{top}```\n{sections}").as_bytes());
}

#[test]
fn the_page_of_change_rules_is_current() {
    let section =
        |rule: &census_contract::diff::Rule| format!("| `{rule}` | {} | {} |\n", rule.meaning(), rule.explanation());
    let rows: String = census_contract::diff::Rule::ALL.iter().map(section).collect();
    let opening = "# Rules of `diff`\n\nGenerated from the code. `diff --explain ID` prints one.\n\n| id | when | \
        class, and what to do |\n|---|---|---|\n";
    assert_current("docs/change-rules.md", format!("{opening}{rows}").as_bytes());
}

#[test]
fn the_page_of_conformance_rules_is_current() {
    let section = |rule: &census_protocol::conformance::Rule| {
        format!(
            "\n## {}\n\nLevel: {}. To pass: {}.\n\nSource: {}.\n\nFix: {}\n",
            rule.id, rule.level, rule.about, rule.source, rule.fix
        )
    };
    let rules = census_protocol::conformance::rules(census_model::Method::LATEST);
    let sections: String = rules.chain([census_protocol::conformance::STRAY_OUTPUT]).map(section).collect();
    let opening = "# Rules of `check`\n\nGenerated from the code. `check --explain ID` prints one.\n";
    assert_current("docs/conformance-rules.md", format!("{opening}{sections}").as_bytes());
}

const CLIENTS_OPENING: &str = "# Client profiles

Generated from the code. A schema can be legal and still be refused by a client, often along with every other tool of its
server. `check` reports each breach as a convention, `diff --client NAME` fails on a new one, and the table `tools` has
`refused_by`. Only input schemas are looked at. A client may have lifted a limit since its date, and no live client has been
tried. Sources are on GitHub.

| client | name | refuses | source | as of | since method |
|---|---|---|---|---|--:|
";

#[test]
fn the_page_of_client_profiles_is_current() {
    let mut page = CLIENTS_OPENING.to_owned();
    for limit in census_toolset::clients::LIMITS {
        let (client, method) = (limit.client, limit.since.version);
        page += &format!(
            "| {} | `{client}` | {} | {} | {} | {method} |\n",
            client.meaning(),
            limit.refuses,
            limit.source,
            limit.as_of
        );
    }
    assert_current("docs/clients.md", page.as_bytes());
}

const SIGNATURES_OPENING: &str = "# Signatures

Generated from the code. These answers come from a hosting platform, a Host guard or a bot wall, and make a row
`UNREACHABLE` with the reason of their section. [The method](method.md#who-answered) says when they apply.

An answer needs one of the statuses and one of the marks, and the first row that matches decides. A *page* is HTML or XML,
and *text* is any other body that is neither JSON nor an event stream. A *message* is such a text, or the message of a JSON
error that is not JSON-RPC. Case matters only after \"is\". Where a maker documents no answer, a search of public code for the
mark finds the reports that it rests on. None has been tried against the live service.
";

#[test]
fn the_page_of_signatures_is_current() {
    let mut page = SIGNATURES_OPENING.to_owned();
    let mut section = None;
    for signature in census_protocol::signatures::all(census_model::Method::LATEST) {
        if section != Some(signature.reason) {
            section = Some(signature.reason);
            page += &format!("\n## {}\n\n", signature.reason);
            page += "| maker | status | marks | since method | source |\n|---|---|---|--:|---|\n";
        }
        let statuses: Vec<_> = signature.statuses.iter().map(ToString::to_string).collect();
        let statuses = if statuses.is_empty() { "any".to_owned() } else { statuses.join(", ") };
        let marks: Vec<_> = signature.marks.iter().map(ToString::to_string).collect();
        let marks = marks.join("<br>").replace('|', "\\|");
        let since = signature.since.version;
        page += &format!("| {} | {statuses} | {marks} | {since} | {} |\n", signature.maker, signature.source);
    }
    assert_current("docs/signatures.md", page.as_bytes());
}

fn column_rows(columns: &[Column]) -> String {
    columns
        .iter()
        .map(|column| format!("| `{}` | {} | {} |\n", column.name, column.holds.name(), column.about))
        .collect()
}

#[test]
fn the_data_dictionary_is_current() {
    let fields = column_rows(&AnyKind::of(&Remote).columns());
    let words = |heading: &str, rows: Vec<(String, &str)>| {
        let rows: String = rows.iter().map(|(word, meaning)| format!("| {word} | {meaning} |\n")).collect();
        format!("\n## {heading}\n\n| word | meaning |\n|---|---|\n{rows}")
    };
    let mut reasons = Reason::ALL.to_vec();
    reasons.retain(|reason| !reason.is_of_a_document());
    reasons.sort_by_key(|reason| reason.state());
    let page = [
        "# Data dictionary\n\nGenerated from the code. `schemas/` describes every other file. Null means unknown or \
         not applicable, never zero.\n"
            .to_owned(),
        format!(
            "\n## A row of results\n\nIn `probe/results.public.jsonl.gz` and `data/results.parquet`. The table also has `release`,\nand has every column whatever the census asked.\n\n| field | \
            type | meaning |\n|---|---|---|\n{fields}"
        ),
        words("state", State::ALL.iter().map(|word| (format!("`{word}`"), word.meaning())).collect()),
        words("reason", reasons.iter().map(|word| (format!("`{word}` ({})", word.state()), word.meaning())).collect()),
        words("tools_list_status", ListStatus::ALL.iter().map(|word| (format!("`{word}`"), word.meaning())).collect()),
        words("quirks", Quirk::ALL.iter().map(|word| (format!("`{word}`"), word.meaning())).collect()),
        words(
            "reason, in a row of not_attempted",
            Skip::ALL.iter().map(|word| (format!("`{word}`"), word.meaning())).collect(),
        ),
    ];
    assert_current("docs/data-dictionary.md", page.concat().as_bytes());
}

#[test]
fn the_dictionary_of_the_tables_is_current() {
    let mut page =
        "# Data dictionary of the tables\n\nGenerated from the code. [Tables](tables.md) says which release has \
        which, and [the main dictionary](data-dictionary.md) has `results`.\n"
            .to_owned();
    let remote = AnyKind::of(&Remote);
    let of_releases = Table::all(remote).into_iter().skip(1).map(|table| (table.name(), table.unit(), table.columns()));
    for (name, unit, columns) in of_releases.chain(census_trend::export::comparing_tables()) {
        page += &format!("\n## {name}\n\nOne row for each {unit}.\n\n| column | type | meaning |\n|---|---|---|\n");
        page += &column_rows(&columns);
        for column in columns.iter().filter(|column| ["discovery", "surface", "class"].contains(&column.name)) {
            page += &format!("\n| {} | meaning |\n|---|---|\n", column.name);
            page.extend(column.words.iter().map(|term| format!("| `{term}` | {} |\n", term.meaning)));
        }
    }
    assert_current("docs/data-dictionary-tables.md", page.as_bytes());
}

#[test]
fn the_page_of_the_other_kinds_fields_is_current() {
    let mut page = "# Data dictionary of the other kinds\n\nGenerated from the code. [The remote \
        census's](data-dictionary.md) has the words that all kinds share.\n"
        .to_owned();
    let remote = AnyKind::of(&Remote);
    let is_shared = |word: &str| {
        State::ALL.iter().any(|state| state.as_str() == word)
            || Reason::ALL.iter().any(|reason| reason.as_str() == word && !reason.is_of_a_document())
    };
    for kind in census_kinds::ALL.iter().filter(|kind| **kind != remote) {
        let columns = kind.columns();
        page += &format!("\n## {kind}\n\n| field | type | meaning |\n|---|---|---|\n{}", column_rows(&columns));
        page += "\n| field | word | meaning |\n|---|---|---|\n";
        let mut explained = Vec::new();
        for column in &columns {
            if ["ranked_by", "tools_list_status"].contains(&column.name) || explained.contains(&&column.words) {
                continue;
            }
            explained.push(&column.words);
            let may_be_shared = ["state", "reason", "live_state"].contains(&column.name);
            for term in column.words.iter().filter(|term| !(may_be_shared && is_shared(term.word))) {
                page += &format!("| `{}` | `{term}` | {} |\n", column.name, term.meaning);
            }
        }
    }
    assert_current("docs/data-dictionary-kinds.md", page.as_bytes());
}

#[test]
fn the_table_of_methods_is_current() {
    let mut methods: Vec<_> = census_kinds::ALL.iter().flat_map(|kind| kind.methods).collect();
    methods.sort_by_key(|method| method.version);
    methods.dedup();
    let mut table = "| method | what it changed |\n|--:|---|\n".to_owned();
    let mut earlier_libraries = String::new();
    for method in methods {
        for change in method.changes {
            table += &format!("| {} | {change} |\n", method.version);
        }
        let libraries = format!("Suffix list: {}. Tokenizer: {}.", method.suffix_list.name(), method.tokenizer.name());
        if libraries != earlier_libraries {
            table += &format!("| {} | {libraries} |\n", method.version);
        }
        earlier_libraries = libraries;
    }
    let page = fs::read_to_string(repository().join("docs/method.md")).unwrap();
    let (before, rest) = page.split_once("| method | what it changed |").unwrap();
    let after = rest.find("\n\n").map_or("", |end| &rest[end + 1..]);
    assert_current("docs/method.md", format!("{before}{table}{after}").as_bytes());
}
