//! What a frame makes of several sources: the join by repository, overlap and second reads, and their replay.

use census_lab::{Provider, ProviderFault, Registry};
use serde_json::{Value, json};

use crate::{
    catalogues::{holdings, with_providers},
    forgery::{KEY, steps},
    harness::{Scratch, serve},
};

fn row(name: &str, version: &str, repository: &str, url: &str) -> Value {
    json!({"name": name, "version": version, "repository": {"url": repository}, "remotes": [{"url": url}]})
}

fn dump() -> Vec<Value> {
    vec![
        row("a/1", "1", "https://github.com/Ann/R1.git", "https://d1.example/mcp"),
        row("a/2", "1", "https://github.com/ann/gone/tree/main", "https://server.smithery.ai/@ann/s229/mcp"),
        row("a/3", "1", "https://github.com/ann/unknown", "http://127.0.0.1:9/mcp"),
    ]
}

const TABLE: &str = "Repositories\r\n\r\nRepo;Repo_State;Stars;Archived;Pushed At\r\n\
                     ann/r1;PRESENT;99;TRUE;2026-01-02\r\nann/gone;ABSENT;;;\r\nann/odd;PRESENT;many;;\r\n";

/// Every endpoint but the one on loopback has opted out.
fn release() -> Scratch {
    let mut holdings = holdings(3);
    (holdings.spaces, holdings.agents) = (holdings.spaces[..2].to_vec(), holdings.agents[..2].to_vec());
    holdings.docker_servers.truncate(2);
    let (scratch, providers) = with_providers(holdings);
    let registry = serve(Registry::start(dump()));
    providers.fail(Provider::Smithery, 1, usize::MAX, ProviderFault::Status500);
    let theirs = [row("a/1", "1", "", "http://a.example"), row("a/2", "2", "", ""), row("b/9", "1", "", "")];
    scratch.write("theirs.json", json!(theirs).to_string());
    scratch.write("repos.csv", TABLE);
    scratch.write("out.txt", "d0.example\nd1.example\nsmithery.ai");
    let sources = format!("--source all --registry-url {} --from repos.csv --second-read theirs.json", registry.url());
    scratch
        .run(&format!("frame run {sources}"))
        .exits(0)
        .stderr_has("repos.csv, line 6: a cell is not of its column's kind");
    scratch.ok("plan run --top 4");
    scratch.ok("probe run --exclusions out.txt --dns-server 127.0.0.1:9 --host-interval 1ms");
    scratch.ok("keygen keys");
    scratch.ok(&format!("publish run --out release --with-evidence --allow-partial {KEY}"));
    scratch
}

#[test]
fn sources_are_joined_and_compared_and_all_of_it_replays() {
    let scratch = release();
    let frame = &scratch.json("release/record.json")["frame"];
    let shared = |with, [endpoints, repositories, smithery_names]: [u64; 3]| {
        let mut sources = [with, "mcp-registry"];
        sources.sort_unstable();
        json!({
            "sources": sources, "endpoints": endpoints, "repositories": repositories, "packages": 0,
            "smithery_names": smithery_names
        })
    };
    assert_eq!(
        frame["overlap"],
        json!([shared("docker", [1, 0, 0]), shared("github", [0, 1, 0]), shared("smithery", [0, 0, 1])])
    );
    assert_eq!(frame["repositories"], json!({"named": 6, "joined": 5, "absent": 1, "archived": 0}));
    let counts = ["in_both", "other_version", "only_in_frame", "only_in_second_read"];
    assert_eq!(counts.map(|count| &frame["second_reads"][0][count]), [2, 1, 1, 1]);
    assert_eq!(scratch.holding("release/frame", "b/9"), ["second_reads.jsonl.gz"]);
    let entries = scratch.rows("release/frame/entries.jsonl.gz");
    let state = |name: &str| &entries.iter().find(|entry| entry["name"] == name).unwrap()["repository_state"];
    assert_eq!(json!([state("a/1")["source"], state("a/1")["stars"]]), json!(["github", 1]));
    assert_eq!(json!([state("a/2")["exists"], state("a/2")["stars"], state("a/3")]), json!([false, null, null]));
    assert_eq!(steps(&scratch.verify("release")), "ppppppp-");
    let plan = &scratch.json("release/record.json")["plan"];
    assert_eq!(plan["tiers"], json!({"smithery_uses": 1, "github_stars": 1, "seeded_hash": 2}));
    assert_eq!(plan["excluded"], json!({"a2a_agent": 2, "hf_space": 2}));

    scratch.write("again.json", json!(dump()[..2]).to_string());
    scratch
        .run("frame other --from again.json --second-read file:again.json=run/frame/entries.jsonl.gz")
        .exits(2)
        .stderr_has("it lists no server of file:again.json");
    let registry = serve(Registry::start(dump()[..2].to_vec()));
    scratch
        .run(&format!("frame other --registry-url {} --second-read run/frame/entries.jsonl.gz", registry.url()))
        .exits(0)
        .stdout_has("2 in both (0 with another version), 0 only in the frame, 1 only there");
    assert_eq!(scratch.holding("other", "d0.example"), [""; 0], "another source of the cited frame was kept");
    scratch.run("frame other --from again.json --second-read urls.txt").exits(2).stderr_has("Give a dump");
    scratch
        .run(&format!("run run --out r {KEY} --second-read theirs.json --second-read again.json"))
        .exits(2)
        .stderr_has("run `mcp-census frame` with them");
}

#[test]
fn a_forged_figure_of_the_frame_does_not_verify() {
    let scratch = release();
    for (pointer, value, expected) in [
        ("/overlap/0/endpoints", json!(2), "pppF"),
        ("/repositories/absent", json!(0), "pppF"),
        ("/second_reads/0/other_version", json!(0), "pppF"),
        ("/second_reads/0/read_state", json!("PARTIAL"), "pppppF"),
    ] {
        scratch.copy("release", "forged");
        let edit = |file: &mut Value| *file["frame"].pointer_mut(pointer).unwrap() = value.clone();
        scratch.edit_json("forged/frame/summary.json", edit);
        scratch.forge("forged", edit);
        let report = scratch.verify("forged");
        assert!(steps(&report).starts_with(expected) && report.out.contains(pointer), "{pointer}: {}", report.out);
    }
}

#[test]
fn a_source_of_an_unknown_format_fails_before_any_evidence_is_read() {
    let scratch = release();
    let edit = |file: &mut Value| file["frame"]["sources"][0]["format"] = json!("other_api");
    scratch.edit_json("release/frame/summary.json", edit);
    scratch.forge("release", edit);
    let report = scratch.verify("release");
    assert!(steps(&report).starts_with("pppF") && report.out.contains("`other_api` is no format"), "{}", report.out);
}

#[test]
fn another_registry_is_a_source_of_its_own() {
    let official = serve(Registry::start(dump()));
    let other = serve(Registry::start(dump()[2..].to_vec()));
    let scratch = Scratch::new();
    let sources = format!("--source mcp-registry --source {}", other.url());
    let ran = scratch.ok(&format!("frame run --allow-net 127.0.0.1 --registry-url {} {sources}", official.url()));
    ran.exits(0)
        .stdout_has("4 rows > 4 servers > 3 endpoints > 3 hosts > 3 operators")
        .stdout_has("1 endpoint, 1 repository URL");
    scratch.run("frame run --source smitery").exits(2).stderr_has("use one of: mcp-registry, hf-spaces");
}
