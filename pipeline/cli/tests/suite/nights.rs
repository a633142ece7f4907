//! A census every night: evidence that is stored once, and views that go on from a checkpoint.

use std::{collections::BTreeSet, fs, os::unix::fs::MetadataExt as _};

use census_lab::{Hub, Offer, Tailored};
use census_model::Digest;
use serde_json::json;

use crate::{
    forgery::{ATTEMPTS, REWORD, pack, steps},
    generated::assert_fits_the_schemas,
    harness::{Scratch, serve},
};

const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

/// A list that is long enough to go into a pack.
fn offer(name: &str, version: usize) -> Offer {
    let description = format!("Text of {name} in version {version}. ").repeat(60);
    Offer::of_tools(json!([{"name": "read", "description": description, "inputSchema": {"type": "object"}}]))
}

fn first_night() -> (Scratch, Tailored) {
    let (scratch, lab) = Scratch::with_tailored();
    for name in NAMES {
        lab.serve(name, offer(name, 1));
    }
    scratch.list(&lab, &NAMES);
    scratch.census("n1", "--without-tables");
    (scratch, lab)
}

/// One server changes.
fn next_night(scratch: &Scratch, lab: &Tailored, night: usize, flags: &str) {
    let name = NAMES[night % NAMES.len()];
    lab.serve(name, offer(name, night));
    scratch.census(&format!("n{night}"), &format!("--without-tables --previous n{} {flags}", night - 1));
}

fn packs(scratch: &Scratch, release: &str) -> BTreeSet<String> {
    scratch.files(release).into_keys().filter(|name| name.starts_with("evidence/packs/")).collect()
}

#[test]
fn a_night_takes_over_the_packs_of_the_last_and_adds_only_what_is_new() {
    let (scratch, lab) = first_night();
    next_night(&scratch, &lab, 2, "");
    let (first, second) = (packs(&scratch, "n1"), packs(&scratch, "n2"));
    let old = first.first().unwrap();
    assert_eq!(scratch.rows(&format!("n1/{old}")).len(), 6);
    let added: Vec<_> = second.difference(&first).map(|name| scratch.rows(&format!("n2/{name}")).len()).collect();
    assert_eq!(added, [1]);
    assert_eq!(fs::metadata(scratch.path(&format!("n2/{old}"))).unwrap().nlink(), 2);
    assert_eq!(&scratch.holding("n2", "Text of a"), std::slice::from_ref(old));
    assert_fits_the_schemas(&scratch, "n2");

    // By the fifth night, four of its six bodies are out of use.
    (3..=5).for_each(|night| next_night(&scratch, &lab, night, ""));
    assert!(packs(&scratch, "n4").contains(old) && !packs(&scratch, "n5").contains(old));
    scratch.ok(&format!("show n5 {}", lab.url("a"))).stdout_has("Text of a in version 1.");
}

#[test]
fn the_text_of_a_server_that_has_opted_out_is_in_no_later_release() {
    let (scratch, lab) = first_night();
    scratch.write("opt-outs.txt", lab.url("a"));
    next_night(&scratch, &lab, 2, "--exclusions opt-outs.txt");
    assert_eq!(scratch.holding("n2", "Text of a"), [""; 0]);
    assert_eq!(scratch.holding("n2", "Text of b").len(), 1);

    lab.answer("b", "/robots.txt", 200, Some(("content-type", "text/plain")), "User-agent: *\nDisallow: /\n");
    next_night(&scratch, &lab, 3, "");
    assert_eq!(scratch.holding("n3", "Text of b"), [""; 0]);
}

#[test]
fn a_pack_that_is_missing_altered_or_untrue_fails_by_name() {
    let (scratch, _lab) = first_night();
    let name = packs(&scratch, "n1").pop_first().unwrap();
    let path = format!("x/{name}");
    scratch.copy("n1", "x");
    fs::remove_file(scratch.path(&path)).unwrap();
    scratch.verify("x").exits(1).stdout_has(&name);

    scratch.copy("n1", "x");
    scratch.edit_rows(&path, |bodies| bodies[0]["body"] = "[]".into());
    scratch.verify("x").exits(1).stdout_has(&name);

    // The key's holder gives the altered pack its new name everywhere.
    let (old, new) = (Digest::of(scratch.read(&format!("n1/{name}"))), Digest::of(scratch.read(&path)));
    let renamed = |text: &str| text.replace(&old.to_string(), &new.to_string());
    fs::rename(scratch.path(&path), scratch.path(&renamed(&path))).unwrap();
    let attempts: String = scratch.rows(&format!("x/{ATTEMPTS}")).iter().map(|row| format!("{row}\n")).collect();
    scratch.write(&format!("x/{ATTEMPTS}"), pack(renamed(&attempts).as_bytes()));
    scratch.write("x/record.json", renamed(str::from_utf8(&scratch.read("x/record.json")).unwrap()));
    scratch.sign_again("x/record.json", "keys", |record| scratch.mend_manifest("x", &mut record["published_files"]));
    scratch.verify("x").exits(1).stdout_has(&renamed(&name)).stdout_has("holds another body than the hash");
}

#[test]
fn a_cache_that_is_warm_damaged_or_stale_changes_no_byte_of_a_view() {
    let (scratch, lab) = first_night();
    (2..=5).for_each(|night| next_night(&scratch, &lab, night, ""));
    for view in ["trend", "site"] {
        let build = |releases: &str, flags: &str| {
            fs::remove_dir_all(scratch.path("out")).ok();
            let log = scratch.ok(&format!("{view} {releases} --did keys/did.json --out out {flags}")).err;
            (scratch.files("out"), log)
        };
        let all = "n1 n2 n3 n4 n5";
        let (cold, log) = build(all, "--no-cache");
        assert!(log.contains("n1"), "{log}");
        build("n1 n2 n3 n4", "--cache cache");
        let (warm, log) = build(all, "--cache cache");
        assert!(warm == cold && !log.contains("n3") && log.contains("n4"), "{log}");

        for (name, mut bytes) in scratch.files("cache") {
            let middle = bytes.len() / 2;
            bytes[middle] ^= 1;
            scratch.write(&format!("cache/{name}"), bytes);
        }
        assert!(build(all, "--cache cache").0 == cold);

        scratch.ok(&format!(
            "correct n2 {}",
            if view == "trend" { REWORD } else { "--scope wording --wrong A. --right B. --replace loopback here" }
        ));
        assert!(build(all, "--cache cache").0 == build(all, "--no-cache").0);
    }

    scratch.write("n1/plan/summary.json", "{}");
    scratch.run("trend n1 n2 n3 n4 n5 --cache cache").exits(1).stderr_has("plan/summary.json");
}

#[test]
fn a_hub_receives_each_pack_of_thirty_nights_once_and_any_night_verifies_alone() {
    let (scratch, lab) = first_night();
    let hub = serve(Hub::start());
    let mut all_packs = BTreeSet::new();
    for night in 1..=30 {
        if night > 1 {
            next_night(&scratch, &lab, night, "");
        }
        let upload = format!("upload n{night} --repo lab/census --hub-url {}", hub.url());
        scratch.run_with_env(&[("HF_TOKEN", Hub::TOKEN)], &upload).exits(0);
        all_packs.extend(packs(&scratch, &format!("n{night}")));
    }
    let received = hub.received();
    for name in &all_packs {
        assert_eq!(received.iter().filter(|sha256| name.contains(*sha256)).count(), 1, "{name}");
    }
    assert!(all_packs.len() >= 30 && hub.violations().is_empty());

    for (path, bytes) in hub.files("lab/census") {
        if let Some(name) = path.strip_prefix("releases/n17/") {
            scratch.write(&format!("alone/{name}"), bytes);
        }
    }
    assert_eq!(steps(&scratch.verify("alone")), "ppppppp-");

    let url = format!("{}/datasets/lab/census/resolve/main/releases/n17/", hub.url());
    scratch.ok(&format!("export {url} --out by-url"));
    scratch.ok("export alone --out by-folder");
    assert!(scratch.files("by-url") == scratch.files("by-folder"));
    scratch.run(&format!("trend {url} alone")).exits(2).stderr_has("takes folders");

    let nights: Vec<_> = (1..=30).map(|night| format!("n{night}")).collect();
    let text = scratch.ok(&format!("trend {} --out trend", nights.join(" "))).out;
    assert!(text.lines().count() < 100 && text.contains("n17"), "{text}");
    let lifetime = &scratch.json("trend/trend.json")["endpoints"][0];
    let expected = json!({"endpoint": lab.url("a"), "live": 30, "failed": 0, "uptime_per_million": 1_000_000,
        "first_answer": "n1", "last_answer": "n30", "last_change": "n30"});
    assert_eq!(*lifetime, expected);
}
