//! `prove`, and `verify` of a proof. To make `records/vectors/proofs` anew, delete it and run with `UPDATE_GOLDEN=1`.

use std::fs;

use census_lab::{Calendar, Hub, Offer, Site};
use census_model::{Digest, canonical};
use serde_json::{Value, json};

use crate::{
    forgery::{KEY, REWORD, published, steps},
    harness::{Scratch, repository, serve},
};

const PROVED: &str = "ppp--pp-";

fn text(scratch: &Scratch, name: &str) -> String {
    String::from_utf8(scratch.read(name)).unwrap()
}

/// The holder of the key signs a tree of one leaf, whose row says what its evidence does not.
fn with_false_row(scratch: &Scratch) -> Value {
    let mut proof = scratch.json("0-unchanged.json");
    proof["row"]["http_status"] = 418.into();
    let lines = [&proof["planned"], &proof["row"]].into_iter().chain(proof["evidence"].as_array().unwrap());
    let content: Vec<u8> = [0].into_iter().chain(lines.flat_map(|line| Digest::of(line.to_string()).0)).collect();
    scratch.copy("release", "x");
    scratch.sign_again("x/record.json", "keys", |record| {
        record["tree"] = json!({"leaves": 1, "root": Digest::of(content)})
    });
    proof["path"] = json!([]);
    proof["records"] = json!([scratch.json("x/record.json")]);
    proof["documents"]["record.signed.json"] = text(scratch, "x/record.signed.json").into();
    proof
}

/// Each file's name starts with the step at which it must first fail, or with 0.
fn generate(vectors: &str) {
    let (scratch, _fleet) = published();
    let first = &scratch.rows("release/plan/plan.jsonl.gz")[0]["endpoint"];
    scratch.ok(&format!("prove release {} --out 0-unchanged.json", first.as_str().unwrap()));
    let honest = text(&scratch, "0-unchanged.json");
    let sibling = scratch.json("0-unchanged.json")["path"][0].as_str().unwrap().to_owned();
    let edits = [
        ("0-unchanged", "", ""),
        ("1-other-record", r#""lab_data": true"#, r#""lab_data": false"#),
        ("3-other-row", r#""had_query":false,"state":""#, r#""had_query":false,"state":"X"#),
        ("3-other-evidence", r#""status":"#, r#""status":1"#),
        ("3-other-path", &sibling, &"0".repeat(64)),
    ];
    for (name, from, to) in edits {
        assert!(honest.contains(from), "{name}");
        scratch.write(&format!("{vectors}/{name}.json"), honest.replacen(from, to, 1));
    }
    scratch.write(&format!("{vectors}/6-false-row.json"), canonical::to_bytes(&with_false_row(&scratch)).unwrap());
    scratch.write(&format!("{vectors}/did.json"), scratch.read("keys/did.json"));
}

#[test]
fn each_tampered_proof_fails_first_at_its_step() {
    let scratch = Scratch::new();
    let vectors = repository().join("records/vectors/proofs").display().to_string();
    if std::env::var_os("UPDATE_GOLDEN").is_some() && !scratch.path(&vectors).exists() {
        generate(&vectors);
    }
    scratch.copy(&vectors, "v");
    let names: Vec<_> = scratch.files("v").into_keys().filter(|name| name != "did.json").collect();
    assert_eq!(names.len(), 6);
    for name in names {
        let report = scratch.run(&format!("verify v/{name} --json --did v/did.json"));
        assert_eq!(
            steps(&report).find('F').map_or(0, |index| index + 1).to_string(),
            name[..1],
            "{name}: {}",
            report.out
        );
    }
}

#[test]
fn every_row_can_be_proved_and_without_evidence_only_as_signed() {
    let (scratch, fleet) = published();
    let calendar = serve(Calendar::start());
    scratch.ok(&format!("stamp release --min-calendars 1 --calendar {}", calendar.url()));
    for url in fleet.urls() {
        scratch.ok(&format!("prove release {url} --out claim.json"));
        let report = scratch.verify("claim.json").exits(0).stdout_has("PENDING_CALENDAR_COMMITMENT");
        assert_eq!(steps(&report), PROVED);
        assert_eq!(report.json()["row"], scratch.outcomes("release")[&url]);
    }

    let url = &fleet.urls()[0];
    scratch.run(&format!("prove release {url} --out census.toml")).exits(2).stderr_has("is no proof");
    scratch.run("prove release https://other.example/mcp").exits(2).stderr_has("does not have");

    scratch.ok(&format!("publish run --out bare {KEY}"));
    scratch.ok(&format!("prove bare {url} --out claim.json")).stdout_has("only that the row was signed");
    assert_eq!(steps(&scratch.verify("claim.json").exits(0).stdout_has("only that the row was signed")), "ppp---p-");
    scratch.verify("claim.json --require replay").exits(1);
    let old = repository().join("records/lab-example");
    scratch.run(&format!("prove {} {url}", old.display())).exits(2).stderr_has("format 1");
}

#[test]
fn a_proof_is_the_same_however_it_is_indented_and_escaped() {
    let (scratch, fleet) = published();
    scratch.ok(&format!("prove release {} --out claim.json", fleet.urls()[0]));
    let respelt =
        text(&scratch, "claim.json").replace(r#""rank":"#, "\"rank\" :\r\n ").replace("http://", r"http:\/\/");
    scratch.write("claim.json", format!("\u{feff}{respelt}"));
    assert_eq!(steps(&scratch.verify("claim.json")), PROVED);
}

#[test]
fn a_row_of_any_kind_is_proved_before_and_after_a_regrade() {
    for frozen in repository().join("pipeline/cli/tests/stored/method-1").read_dir().unwrap().flatten() {
        if !frozen.path().join("run").exists() {
            continue;
        }
        let scratch = Scratch::new();
        scratch.copy(&frozen.path().join("run").display().to_string(), "run");
        scratch.ok("keygen keys");
        scratch.ok(&format!(
            "publish run --out release --with-evidence --without-tables --allow-partial --publish-private {KEY}"
        ));
        let endpoint =
            scratch.rows("release/probe/results.public.jsonl.gz")[0]["endpoint"].as_str().unwrap().replace(' ', "~");
        scratch.ok(&format!("prove release {endpoint} --out claim.json"));
        assert_eq!(steps(&scratch.verify("claim.json")), PROVED, "{endpoint}");
        scratch.ok(&format!("correct release --scope regrade --wrong Old. --right New. {KEY}"));
        scratch.ok(&format!("prove release {endpoint} --out claim.json"));
        assert_eq!(steps(&scratch.verify("claim.json")), "ppp--p--", "{endpoint}");
    }
}

#[test]
fn proving_by_url_needs_neither_the_rows_nor_the_frame() {
    let (scratch, lab) = Scratch::with_tailored();
    lab.serve("a", Offer::of_tools(json!([{"name": "a", "description": "Packed. ".repeat(200)}])));
    scratch.list(&lab, &["a", "b"]);
    scratch.census("release", "");
    let local = scratch.ok(&format!("prove release {}", lab.url("a"))).out;
    for folder in ["frame", "probe", "data", "evidence/frame"] {
        fs::remove_dir_all(scratch.path(&format!("release/{folder}"))).unwrap();
    }
    let site = serve(Site::start(scratch.path("release")));
    assert_eq!(scratch.ok(&format!("prove {} {}", site.url(), lab.url("a"))).stdout_has("Packed.").out, local);
    fs::remove_dir_all(scratch.path("release/evidence/packs")).unwrap();
    scratch.run(&format!("prove {} {}", site.url(), lab.url("a"))).exits(2).stderr_has("lacks evidence/packs/");
}

#[test]
fn online_a_proof_learns_that_its_release_was_corrected_or_withdrawn() {
    let (scratch, fleet) = published();
    let hub = serve(Hub::start());
    let home = format!("{}/datasets/lab/census/resolve/main", hub.url());
    scratch.configure(
        fleet.dns_server(),
        &format!("[publisher]\nhome = '{home}'\n[hub]\nrepo = 'lab/census'\nhub_url = '{}'\n", hub.url()),
    );
    fs::remove_dir_all(scratch.path("keys")).unwrap();
    scratch.ok("keygen keys");
    scratch.ok(&format!("publish run --out a --with-evidence {KEY}"));
    let prove = format!("prove a {} --out claim.json", fleet.urls()[0]);
    for (correction, scope) in [(REWORD, "(wording)"), ("--scope withdrawn --wrong All. --right None.", "(withdrawn)")]
    {
        scratch.ok(&prove);
        scratch.ok(&format!("correct a {correction} {KEY}"));
        scratch.run_with_env(&[("HF_TOKEN", Hub::TOKEN)], &format!("upload a {KEY}")).exits(0);
        scratch.verify("claim.json").exits(0);
        scratch.verify("claim.json --online").exits(1).stdout_has(scope);
    }
    scratch.run(&prove).exits(2).stderr_has("withdrawn");
}

#[test]
fn a_release_whose_tree_is_not_that_of_its_rows_fails() {
    let (scratch, _fleet) = published();
    scratch.ok(&format!("publish run --out bare {KEY}"));
    for (release, expected) in [("release", "pppppFp-"), ("bare", "pppFp-p-")] {
        scratch.forge(release, |record| record["tree"]["root"] = json!(Digest::of("")));
        assert_eq!(steps(&scratch.verify(release).stdout_has("its tree is not that of the rows")), expected);
    }
}
