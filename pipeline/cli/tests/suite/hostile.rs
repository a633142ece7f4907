//! `verify` on releases made to hurt it: each fails clearly, and none crashes it.

use std::{fs, os::unix::fs::symlink, process::Command};

use census_model::Digest;
use serde_json::json;

use crate::{
    forgery::{RESULTS, pack, published, steps},
    harness::Scratch,
};

fn replace_with_link(scratch: &Scratch, name: &str, target: &str) {
    fs::remove_file(scratch.path(name)).unwrap();
    symlink(scratch.path(target), scratch.path(name)).unwrap();
}

#[test]
fn any_file_cut_short_or_removed_is_named() {
    let (scratch, _fleet) = published();
    let listed = scratch.json("release/record.json")["published_files"].as_object().unwrap().clone();
    for name in listed.keys().map(String::as_str).chain(["record.json", "record.signed.json"]) {
        let path = format!("release/{name}");
        let whole = scratch.read(&format!("release/{name}"));
        scratch.write(&path, &whole[..whole.len() / 2]);
        scratch.verify("release --allow-missing").exits(1).stdout_has(&format!("{name}: it is"));
        fs::remove_file(scratch.path(&path)).unwrap();
        scratch.verify("release").exits(1).stdout_has(&format!("{name}: it is missing"));
        scratch.write(&path, whole);
    }
    fs::remove_file(scratch.path(&format!("release/{RESULTS}"))).unwrap();
    assert_eq!(steps(&scratch.verify("release --allow-missing")), "pp----p-");
}

#[test]
fn links_are_read_as_files_but_devices_pipes_and_pointers_are_not() {
    let (scratch, _fleet) = published();
    let results = format!("release/{RESULTS}");
    scratch.write("cache/blob", scratch.read(&results));
    replace_with_link(&scratch, &results, "cache/blob");
    scratch.write("release/notes.txt", "");
    assert!(scratch.verify("release").exits(0).json()["uncovered"].as_array().unwrap().contains(&json!("notes.txt")));
    scratch.write("cache/blob", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n");
    scratch.verify("release").exits(1).stdout_has("Git LFS pointer");

    assert!(Command::new("mkfifo").arg(scratch.path("pipe")).status().unwrap().success());
    for name in [results.as_str(), "release/record.json", "release/record.signed.json"] {
        for target in ["/dev/zero", "pipe"] {
            replace_with_link(&scratch, name, target);
            scratch.verify("release").exits(1).stdout_has("not a regular file");
        }
    }
}

#[test]
fn a_signed_record_cannot_be_read_two_ways_or_carry_unchecked_figures() {
    let (scratch, _fleet) = published();
    let record = String::from_utf8(scratch.read("release/record.json")).unwrap();
    for (forged, complaint) in [
        (record.replace(r#""RESPONDED":"#, r#""RESPONDED":99,"RESPONDED":"#), "comes twice"),
        (record.replace(r#""attempted":"#, r#""alive":99,"attempted":"#), "/probe/alive is not part of the format"),
        (format!("{record}\n"), "not canonical"),
        ("[".repeat(100_000), "recursion limit"),
    ] {
        scratch.write("release/record.json", forged);
        scratch.sign_bytes("release/record.json", "keys");
        scratch.verify("release").exits(1).stdout_has(complaint);
    }
    scratch.write("release/record.json", &record);
    scratch.sign_again("release/record.json", "keys", |record| {
        drop(record["published_files"].as_object_mut().unwrap().remove(RESULTS))
    });
    scratch.verify("release").exits(1).stdout_has("it does not list probe/results");
}

#[test]
fn signed_bombs_and_garbled_tables_and_proofs_fail() {
    let (scratch, _fleet) = published();
    scratch.copy("release", "bomb");
    let bomb = pack(&vec![b' '; 1 << 20]).repeat(4096);
    scratch.write(&format!("bomb/{RESULTS}"), &bomb);
    scratch.sign_again("bomb/record.json", "keys", |record| {
        let entry = &mut record["published_files"][RESULTS];
        (entry["sha256"], entry["bytes"]) = (json!(Digest::of(&bomb)), json!(bomb.len()));
    });
    scratch.verify("bomb").exits(1).stdout_has("longer than the limit");

    let table = scratch.read("release/data/results.parquet");
    let name = table.windows(6).rposition(|window| window == b"Polars").unwrap();
    scratch.write("release/data/results.parquet", [&table[..name], b"Others", &table[name + 6..]].concat());
    scratch.forge("release", |_| {});
    assert_eq!(steps(&scratch.verify("release")), "ppppppp-", "another writer's bytes for the same rows are read");
    for start in [4, 40, 1000, table.len() - 2000, table.len() - 300] {
        let mut garbled = table.clone();
        garbled[start..table.len().min(start + 600) - 4].fill(0xff);
        scratch.write("release/data/results.parquet", garbled);
        scratch.forge("release", |_| {});
        assert!(!scratch.verify("release").exits(1).stdout_has("data/results.parquet").err.contains("panicked"));
    }
    scratch.write("release/record.json.ots", "not a proof");
    scratch.verify("release").exits(1).stdout_has("record.json.ots: it is not an OpenTimestamps proof");
}

#[test]
fn a_key_holder_cannot_switch_a_check_off_or_add_to_a_row() {
    let (scratch, _fleet) = published();
    let forged = |edit: &dyn Fn(&mut serde_json::Value)| {
        scratch.forge("x", edit);
        let report = scratch.verify("x");
        scratch.copy("release", "x");
        report
    };
    scratch.copy("release", "x");
    forged(&|record| record["schema"] = "mcp-census.record/3".into()).exits(1).stdout_has("needs a newer mcp-census");
    forged(&|record| record["withheld_files"]["evidence/x"] = record["published_files"]["probe/summary.json"].clone())
        .exits(1)
        .stdout_has("cannot withhold");
    scratch.edit_rows(&format!("x/{RESULTS}"), |rows| rows[0]["certified_safe"] = true.into());
    forged(&|_| {}).exits(1).stdout_has("certified_safe");
    scratch.edit_json("x/probe/summary.json", |summary| summary["alive"] = 99.into());
    forged(&|_| {}).exits(1).stdout_has("/alive is 99");
    scratch.edit_rows("x/frame/endpoints.jsonl.gz", |rows| drop(rows.pop()));
    forged(&|_| {}).exits(1).stdout_has("the entries give");
}

#[test]
fn the_signature_of_another_file_does_not_stand_for_the_record() {
    let (scratch, _fleet) = published();
    scratch.write("release/note.json", "{}");
    let mut envelope = scratch.json("release/record.signed.json");
    envelope["payload"]["artifact"]["path"] = json!("note.json");
    envelope["payload"]["schema"] = json!("another-publisher/1");
    scratch.write("release/note.signed.json", envelope.to_string());
    scratch.sign_bytes("release/note.json", "keys");
    scratch.write("release/record.signed.json", scratch.read("release/note.signed.json"));
    scratch.verify("release").exits(1).stdout_has("it is the signature of another file, note.json");
}
