//! Checks against real catalogues, tool lists and test vectors, which the repository does not ship.
//! Run with `MCP_CENSUS_DATA=FOLDER cargo test -- --ignored`. The URLs in them are parsed, never requested.

use std::path::PathBuf;

use census_contract::diff::{Class, diff};
use census_lab::{Explorer, Offer, Registry};
use census_model::{Method, canonical, json::Json};
use census_release::timestamp::{Attestation, Header, Proof, Tree};
use census_toolset::{
    Tool,
    clients::{Client, refused_by},
    names_sha256,
    shared_digest::{self, NoDigest},
    token_cost,
};
use census_trend::{Listings, turnover::Turnover};
use serde_json::{Value, json};

use crate::{
    forgery::steps,
    harness::{Scratch, serve, unpack},
};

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
        // Of the templates, 21 have braces and one has a placeholder.
        ("2026-03-01", 2861, [2861, 1055, 22]),
        // Here and in the next, one has its placeholder in square brackets.
        ("2026-02-20", 2235, [2235, 880, 18]),
        ("2025-12-12-all-versions", 2628, [1055, 571, 1]),
        ("2025-09-15-snake-case", 301, [210, 121, 0]),
    ] {
        let scratch = Scratch::new();
        let name = format!("catalogues/registry-{dump}.json.gz");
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
fn the_turnover_between_the_two_dumps_of_2026_has_its_independent_counts() {
    let scratch = Scratch::new();
    let [before, after] = ["2026-02-20", "2026-03-01"].map(|date| {
        let dump = data(&format!("catalogues/registry-{date}.json.gz"));
        let frame = scratch.ok(&format!("frame {date} --json --from {}", dump.display())).json()["frame"].take();
        Listings::read(&scratch.path(date), &serde_json::from_value(frame).unwrap()).unwrap()
    });
    let turnover = Turnover::between(&before, &after);
    let [servers] = &turnover.sources[..] else { panic!("the dumps were not paired") };
    assert_eq!((servers.added, servers.removed, servers.new_version), (Some(626), Some(0), 166));
}

#[test]
#[ignore = "needs MCP_CENSUS_DATA"]
fn the_docker_archive_and_the_repository_table_frame_to_their_independent_counts() {
    let scratch = Scratch::new();
    let from = |name: &str| format!("--from {}", data("catalogues").join(name).display());
    let docker = &scratch.ok(&format!("frame docker --json {}", from("docker-servers-2026-07-08.tar.gz"))).json();
    assert_eq!(["servers", "endpoints", "rejected"].map(|key| &docker["frame"]["sources"][0][key]), [328, 76, 0]);
    let both = [from("registry-2026-03-01.json.gz"), from("repo-state-2026-07-27.csv.gz")].join(" ");
    let joined = &scratch.ok(&format!("frame joined --json {both}")).json()["frame"]["repositories"];
    assert_eq!(*joined, json!({"named": 2412, "joined": 2378, "absent": 407, "archived": 69}));
}

#[test]
#[ignore = "needs MCP_CENSUS_DATA"]
fn real_tool_lists_have_the_counts_hashes_and_costs_that_javascript_gives() {
    let expected: serde_json::Map<_, _> = serde_json::from_slice(&read("tool-lists/expected.json")).unwrap();
    assert_eq!(expected.len(), 32);
    for (name, expected) in expected {
        let text = String::from_utf8(read(&format!("tool-lists/{name}"))).unwrap();
        let tools: Vec<_> = Json::parse(&text).unwrap().get("tools").unwrap().items().filter_map(Tool::read).collect();
        let found = json!({
            "n_tools": tools.len(), "tool_names_sha256": names_sha256(&tools), "tool_tokens": token_cost(&tools, Method::V1.tokenizer)
        });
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

#[test]
#[ignore = "needs MCP_CENSUS_DATA"]
fn another_publishers_record_verifies_as_far_as_its_files_go() {
    let scratch = Scratch::new();
    let folder = data("signed-census").display().to_string();
    let verify = format!("verify --json {folder}/record.signed.json --did {folder}/did.json");
    assert_eq!(steps(&scratch.run(&verify)), "ppF-----");
    assert_eq!(steps(&scratch.ok(&format!("{verify} --allow-missing"))), "pp------");
}

#[test]
#[ignore = "needs MCP_CENSUS_DATA"]
fn every_real_proof_gets_its_state_and_is_written_back_byte_for_byte() {
    let scratch = Scratch::new();
    let folder = data("timestamps");
    let mut seen = 0;
    for name in folder
        .read_dir()
        .unwrap()
        .filter_map(|entry| entry.unwrap().file_name().to_str()?.strip_suffix(".ots").map(String::from))
    {
        let (code, text) = match name.as_str() {
            "hello-world.txt" => (0, "BITCOIN_ATTESTED: existed by 2015-05-28T15:41:18Z, block 358391"),
            "bad-stamp.txt" => (1, "another Merkle root"),
            "empty" => (0, "BITCOIN_CLAIMED: block 129405"),
            "different-blockchains.txt" => (0, "BITCOIN_CLAIMED: block 455605"),
            "bitcoin.pdf" => (0, "BITCOIN_CLAIMED: block 465751"),
            "gdp2q25-2nd.pdf" => (0, "BITCOIN_CLAIMED: block 912095"),
            "unknown-notary.txt" => (1, "unsupported attestation"),
            _ => (0, "PENDING_CALENDAR_COMMITMENT"),
        };
        scratch
            .run(&format!("verify {0}/{name}.ots --headers {0}/headers.txt --allow-missing", folder.display()))
            .exits(code)
            .stdout_has(text);
        let bytes = read(&format!("timestamps/{name}.ots"));
        assert!(Proof::parse(&bytes).unwrap().to_bytes() == bytes, "{name}");
        seen += 1;
    }
    assert_eq!(seen, 13);

    let [posted, promise, anchor] = ["post-digest.request", "post-digest.response", "get-timestamp.response"]
        .map(|name| read(&format!("timestamps/calendar-replies/{name}.bin")));
    let commitment = Tree::parse(&promise, &posted).unwrap().attestations(&posted).remove(0).0;
    assert!(matches!(
        Tree::parse(&anchor, &commitment).unwrap().attestations(&commitment)[..],
        [(_, Attestation::Bitcoin(_))]
    ));
    let [a, b] = [(); 2].map(|()| {
        serve(Explorer::start(vec![(
            358_391,
            String::from_utf8(read("timestamps/headers.txt")).unwrap()[7..].parse::<Header>().unwrap().0,
        )]))
    });
    let online = format!("--online --allow-net 127.0.0.1 --explorer {} --explorer {}", a.url(), b.url());
    scratch
        .run(&format!("verify {}/hello-world.txt.ots --strict {online}", folder.display()))
        .exits(0)
        .stdout_has("BITCOIN_ATTESTED")
        .stdout_has(&b.url());
}

#[test]
#[ignore = "needs MCP_CENSUS_DATA"]
fn the_sdks_signed_card_verifies_until_it_is_altered_and_real_cards_are_cards() {
    let scratch = Scratch::new();
    let card = String::from_utf8(read("agent-cards/sdk-signed-card.json")).unwrap();
    scratch.write("site/jwks.json", read("agent-cards/sdk-signed-jwks.json"));
    scratch.write("site/agents/signed.json", &card);
    scratch.write("site/agents/altered.json", card.replace("Repeats", "Deletes"));
    let archive = data("agent-cards/registry-2026-02-27.tar.gz");
    assert!(
        std::process::Command::new("tar")
            .arg("xzf")
            .arg(archive)
            .current_dir(scratch.path("site"))
            .status()
            .unwrap()
            .success()
    );
    // The signed header names this port.
    let site = serve(census_lab::Site::start_at(scratch.path("site"), 8790));
    let urls: Vec<_> =
        scratch.files("site/agents").keys().map(|name| format!("http://127.0.0.1:8790/agents/{name}")).collect();
    scratch.configure(site.dns_server(), "");
    scratch.write("cards.txt", urls.join("\n"));
    for command in ["frame run --kind agent-cards --from cards.txt", "plan run", "probe run"] {
        scratch.ok(command);
    }
    let rows = scratch.outcomes("run");
    assert_eq!(rows.values().filter(|row| row["state"] == "CARD_SERVED").count(), 22);
    let of = |name: &str| &rows[&format!("http://127.0.0.1:8790/agents/{name}.json")];
    assert_eq!(of("signed")["algs"], json!(["ES256", "EdDSA", "RS256"]));
    assert_eq!(of("signed")["verify_results"], json!(["verified", "verified", "verified"]));
    assert_eq!(of("altered")["verify_results"], json!(["failed", "failed", "failed"]));
}

#[test]
#[ignore = "needs MCP_CENSUS_DATA"]
fn the_shared_digests_are_those_of_every_vector() {
    let vectors: Value = serde_json::from_slice(&read("mtl/vectors.json")).unwrap();
    let vectors = vectors["vectors"].as_array().unwrap();
    assert_eq!(vectors.len(), 50);
    let stated = |found: Result<Option<String>, NoDigest>| match found {
        Ok(digest) => json!({"digest": digest}),
        Err(fault) => json!({"error": format!("TSD-{fault:?}").to_uppercase()}),
    };
    for vector in vectors {
        let entries: Vec<_> = Json::parse(vector["tools"].as_str().unwrap()).unwrap().items().collect();
        assert_eq!(stated(shared_digest::contract(&entries).map(Some)), vector["contract"], "{}", vector["id"]);
        assert_eq!(stated(shared_digest::extras(&entries)), vector["extras"], "{}", vector["id"]);
    }
}

#[test]
#[ignore = "needs MCP_CENSUS_DATA"]
fn a_census_of_the_real_lists_has_each_of_their_tools_in_its_table() {
    let (scratch, lab) = Scratch::with_tailored();
    let mut names = Vec::new();
    let mut expected = Vec::new();
    for (number, list) in scratch.rows(data("tool-lists/ecosystem.jsonl.gz").to_str().unwrap()).iter().enumerate() {
        lab.serve(&format!("s{number}"), Offer::of_tools(&list["tools"]));
        names.push(format!("s{number}"));
        for (position, tool) in list["tools"].as_array().unwrap().iter().enumerate() {
            expected.push(format!("s{number}|{position}|{}", tool["name"].as_str().unwrap()));
        }
    }
    assert_eq!(names.len(), 970);
    scratch.list(&lab, &names.iter().map(String::as_str).collect::<Vec<_>>());
    scratch.census("release", "");
    scratch.ok("export release --out tables --format csv");
    expected.sort();
    assert!(scratch.csv("tables/tools.csv", "endpoint position name") == expected);
}

/// Writes what another generator would: `required` and `enum` backwards, and bounds on each integer.
fn respell(schema: &mut serde_json::Value) {
    let Some(members) = schema.as_object_mut() else { return };
    for keyword in ["required", "enum"] {
        if let Some(items) = members.get_mut(keyword).and_then(|list| list.as_array_mut()) {
            items.reverse();
        }
    }
    let has_bounds = members.keys().any(|keyword| keyword.to_lowercase().ends_with("imum"));
    if members.get("type") == Some(&json!("integer")) && !has_bounds {
        members.insert("minimum".to_owned(), json!(-9_007_199_254_740_991_i64));
        members.insert("maximum".to_owned(), json!(9_007_199_254_740_991_i64));
    }
    if let Some(properties) = members.get_mut("properties").and_then(|properties| properties.as_object_mut()) {
        properties.values_mut().for_each(respell);
    }
}

#[test]
#[ignore = "needs MCP_CENSUS_DATA"]
fn no_real_list_differs_from_its_respelling_and_few_are_refused_by_a_client() {
    let read = |list: &serde_json::Value| -> Vec<Tool> {
        Json::parse(&list.to_string()).unwrap().items().filter_map(Tool::read).collect()
    };
    let mut refused = std::collections::BTreeMap::new();
    for mut list in Scratch::new().rows(data("tool-lists/ecosystem.jsonl.gz").to_str().unwrap()) {
        let tools = read(&list["tools"]);
        assert!(diff(&tools, &tools).is_empty(), "{}", list["name"]);
        let respelled = list["tools"].as_array_mut().unwrap();
        respelled.reverse();
        respelled.iter_mut().for_each(|tool| respell(&mut tool["inputSchema"]));
        let changes = diff(&tools, &read(&list["tools"]));
        assert!(changes.iter().all(|change| change.class == Class::Cosmetic), "{}: {changes:?}", list["name"]);
        for client in Client::ALL {
            let is_refused = tools.iter().any(|tool| refused_by(tool, Method::V2).unwrap().contains(client));
            *refused.entry(client.as_str()).or_insert(0) += u32::from(is_refused);
        }
    }
    assert_eq!(json!(refused), json!({"claude": 6, "gemini": 4, "openai": 28, "vscode": 21}));
}
