//! The tampered releases in `records/vectors/`, which any verifier can be run against.
//! To make them anew, delete that folder and run the tests with `UPDATE_GOLDEN=1`.

use std::fs;

use census_lab::Calendar;
use serde_json::{Value, json};

use crate::{
    forgery::{ATTEMPTS, KEY, REWORD, published, steps},
    harness::{Scratch, repository, serve},
    timestamps::GENESIS,
};

type Tamper = fn(&Scratch);

const CASES: &[(&str, Option<u8>, &str, Tamper)] = &[
    ("0-unchanged", None, "Nothing is changed.", |_| {}),
    ("0-corrected", None, "An honest correction of wording is added.", correct),
    ("1-record-altered", Some(1), "The record is edited and not signed again.", |s| {
        s.edit_json("x/record.json", |r| r["lab_data"] = false.into())
    }),
    ("1-other-key", Some(1), "Another key signs under the publisher's key id, and ships its own document.", |s| {
        s.ok("keygen impostor --did-web census.example");
        s.write("x/did.json", s.read("impostor/did.json"));
        s.sign_bytes("x/record.json", "impostor");
    }),
    ("2-other-signer", Some(2), "A stranger signs the release under their own DID.", |s| {
        s.ok("keygen stranger");
        s.write("x/did.json", s.read("stranger/did.json"));
        s.sign_again("x/record.json", "stranger", |r| r["did"] = s.json("stranger/did.json")["id"].clone());
    }),
    ("3-file-altered", Some(3), "A row is taken out, and the record is left as it was.", |s| {
        s.edit_rows("x/plan/plan.jsonl.gz", |rows| drop(rows.pop()))
    }),
    ("3-file-missing", Some(3), "A published file is deleted.", |s| {
        fs::remove_file(s.path("x/frame/entries.jsonl.gz")).unwrap()
    }),
    ("3-path-outside", Some(3), "The signed record lists a path that leaves the release.", |s| {
        s.forge("x", |r| r["published_files"]["../did.json"] = r["published_files"]["probe/summary.json"].clone());
    }),
    ("4-false-count", Some(4), "The signed record and its summary claim a count that the rows do not give.", |s| {
        let inflate = |figures: &mut Value| figures["probe"]["states"]["RESPONDED"] = 6.into();
        s.edit_json("x/probe/summary.json", inflate);
        s.forge("x", inflate);
    }),
    ("4-parquet-differs", Some(4), "A signed table does not hold the rows.", |s| {
        s.write("x/data/results.parquet", s.read("x/data/not_attempted.parquet"));
        s.forge("x", |_| {});
    }),
    ("5-other-seed", Some(5), "The signed record names a seed that does not give its plan.", |s| {
        let reseed = |figures: &mut Value| figures["plan"]["rule"]["seed"] = "another".into();
        s.edit_json("x/plan/summary.json", reseed);
        s.forge("x", reseed);
    }),
    (
        "6-evidence-differs",
        Some(6),
        "In the signed evidence, a server that the rows call AUTH_REQUIRED answers 402.",
        |s| {
            s.edit_rows(&format!("x/{ATTEMPTS}"), |events| {
                let exchanges =
                    events.iter_mut().filter_map(|event| event.get_mut("observations")?.as_array_mut()).flatten();
                for status in exchanges.filter_map(|seen| seen.pointer_mut("/exchange/status")) {
                    if *status == 401 {
                        *status = 402.into();
                    }
                }
            });
            s.forge("x", |_| {});
        },
    ),
    ("7-beyond-scope", Some(7), "A correction of wording also takes away the mark of lab data.", |s| {
        correct(s);
        s.sign_again("x/record.v1.0.1.json", "keys", |r| r["lab_data"] = false.into());
    }),
    ("7-false-quote", Some(7), "A correction quotes what the old record does not say.", |s| {
        correct(s);
        s.sign_again("x/record.v1.0.1.json", "keys", |r| {
            r["correction"]["quotes"] = json!(["from every vantage point"])
        });
    }),
    ("7-gap", Some(7), "The first of two corrections is deleted.", |s| {
        correct(s);
        s.ok(&format!("correct x --scope withdrawn --wrong All. --right Nothing. {KEY}"));
        for ending in ["json", "signed.json"] {
            fs::remove_file(s.path(&format!("x/record.v1.0.1.{ending}"))).unwrap();
        }
    }),
    ("8-false-block", Some(8), "The proofs claim a block whose real header contradicts them.", |s| {
        let calendar = serve(Calendar::start());
        s.ok(&format!("stamp x --min-calendars 1 --calendar {}", calendar.url()));
        calendar.mine(0);
        s.ok(&format!("upgrade x --calendar {}", calendar.url()));
    }),
];

fn correct(scratch: &Scratch) {
    scratch.ok(&format!("correct x {REWORD} {KEY}"));
}

fn generate(vectors: &str) {
    let (scratch, _fleet) = published();
    for_readers_only(&scratch, "release");
    scratch.copy("release", &format!("{vectors}/base"));
    scratch.write(&format!("{vectors}/did.json"), scratch.read("keys/did.json"));
    scratch.write(&format!("{vectors}/headers.txt"), format!("0 {GENESIS}\n"));
    for (name, step, about, tamper) in CASES {
        scratch.copy("release", "x");
        tamper(&scratch);
        for_readers_only(&scratch, "x");
        let base = scratch.files("release");
        let tampered = scratch.files("x");
        let removed: Vec<_> = base.keys().filter(|path| !tampered.contains_key(*path)).collect();
        let vector = json!({"schema": "mcp-census.vector/1", "about": about, "fails_at_step": step, "remove": removed});
        scratch.write(&format!("{vectors}/cases/{name}/vector.json"), format!("{vector:#}\n"));
        for (path, content) in tampered.iter().filter(|(path, content)| base.get(*path) != Some(content)) {
            scratch.write(&format!("{vectors}/cases/{name}/files/{path}"), content);
        }
    }
}

/// Deletes what no step reads.
fn for_readers_only(scratch: &Scratch, release: &str) {
    let is_unread = |path: &String| {
        [".md", ".cff", ".svg", "croissant.json", "LICENSE-DATA"].iter().any(|ending| path.ends_with(ending))
    };
    for path in scratch.files(release).into_keys().filter(is_unread) {
        fs::remove_file(scratch.path(&format!("{release}/{path}"))).unwrap();
    }
}

#[test]
fn each_vector_fails_first_at_its_step() {
    let scratch = Scratch::new();
    let vectors = repository().join("records/vectors").display().to_string();
    if std::env::var_os("UPDATE_GOLDEN").is_some() && !scratch.path(&vectors).exists() {
        generate(&vectors);
    }
    scratch.copy(&vectors, "v");
    for (name, step, ..) in CASES {
        let vector = scratch.json(&format!("v/cases/{name}/vector.json"));
        scratch.copy("v/base", "x");
        for (path, content) in scratch.files(&format!("v/cases/{name}")) {
            if let Some(path) = path.strip_prefix("files/") {
                scratch.write(&format!("x/{path}"), &content);
            }
        }
        for path in vector["remove"].as_array().unwrap() {
            fs::remove_file(scratch.path("x").join(path.as_str().unwrap())).unwrap();
        }
        let report = scratch.run("verify x --json --did v/did.json --headers v/headers.txt");
        let failed = steps(&report).find('F').map(|index| index + 1);
        assert_eq!(
            (json!(failed), json!(step)),
            (vector["fails_at_step"].clone(), vector["fails_at_step"].clone()),
            "{name}: {}",
            report.out
        );
    }
}
