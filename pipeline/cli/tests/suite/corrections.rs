//! Corrections add files, stay within their scope, and quote truly.

use census_lab::Site;
use serde_json::json;

use crate::{
    forgery::{KEY, RESULTS, REWORD, published, steps},
    harness::{Scratch, serve},
};

fn card(scratch: &Scratch) -> String {
    String::from_utf8(scratch.read("release/README.md")).unwrap()
}

#[test]
fn a_correction_of_wording_keeps_its_source_and_changes_no_signed_byte() {
    let (scratch, _fleet) = published();
    scratch.write("www/note.html", "<p>It ran on one machine.</p>");
    let site = serve(Site::start(scratch.path("www")));
    let before = scratch.files("release");
    let correct = |more: &str| {
        scratch.run(&format!(
            "correct release {REWORD} {KEY} {}",
            more.replace("URL", &format!("{}/note.html?k=hunter2", site.url()))
        ))
    };
    correct("--cite URL on~two~machines").exits(2).stderr_has("does not say \"on two machines\"");
    correct("--cite URL one~machine --quote every~vantage~point").exits(2).stderr_has("record.json does not say");
    correct("--cite URL one~machine --replace RESPONDED ALIVE").exits(2).stderr_has("is not in the record's `wording`");
    scratch.ok("keygen other");
    scratch
        .run(&format!("correct release {REWORD} --key other/signing-key.pem"))
        .exits(2)
        .stderr_has("must come from did:web:census.example");
    assert!(scratch.files("release") == before);

    correct("--cite URL one~machine").exits(0).stdout_has("record.v1.0.1.json");
    let after = scratch.files("release");
    let changed: Vec<_> =
        before.iter().filter(|(name, content)| after[*name] != **content).map(|(name, _)| name).collect();
    assert_eq!(changed, ["CITATION.cff", "README.md", "croissant.json"]);
    assert_eq!(
        steps(&scratch.verify("release/record.signed.json").exits(0).stdout_has("record.v1.0.1.json supersedes")),
        "ppppppp-"
    );
    scratch.run("show release").exits(0).stdout_has("Corrected (wording) by record.v1.0.1.json");
    assert!(
        card(&scratch).contains("**Corrected.**")
            && card(&scratch).contains("from loopback")
            && scratch.holding("release", "hunter2").is_empty()
    );

    scratch.sign_again("release/record.v1.0.1.json", "keys", |record| {
        record["correction"]["sources"][0]["quotes"] = json!(["two machines"])
    });
    assert_eq!(steps(&scratch.verify("release")), "ppppppF-");
}

#[test]
fn a_regrade_derives_new_rows_and_lists_each_change() {
    let (scratch, _fleet) = published();
    let regrade = format!("correct release --scope regrade --wrong A~miscount. --right Counted~again. {KEY}");
    scratch.run(&regrade).exits(2).stderr_has("nothing to regrade");

    // A release that miscounted one list.
    scratch.edit_rows(&format!("release/{RESULTS}"), |rows| {
        rows.iter_mut().find(|row| row["era"] == "legacy").unwrap()["n_tools"] = 99.into()
    });

    scratch.forge("release", |_| {});
    scratch.verify("release").exits(1);

    scratch.ok(&regrade);
    assert_eq!(steps(&scratch.verify("release")), "ppppppp-");
    let rows = scratch.rows(&format!("release/v1.0.1/{RESULTS}"));
    let record = scratch.json("release/record.v1.0.1.json");
    assert!(rows.iter().all(|row| row["n_tools"] != 99));
    let changed = record["correction"]["changed_rows"].as_array().unwrap();
    assert_eq!(changed.iter().map(|row| &row["fields"]).collect::<Vec<_>>(), [&json!(["n_tools"])]);
    assert!(card(&scratch).contains("v1.0.1/data/results.parquet"));
    crate::generated::assert_fits_the_schemas(&scratch, "release");

    scratch.sign_again("release/record.v1.0.1.json", "keys", |record| {
        drop(record["correction"]["changed_rows"].as_array_mut().unwrap().pop())
    });
    scratch.verify("release").exits(1).stdout_has("changed_rows");

    let table = "v1.0.1/data/results.parquet";
    scratch.write(&format!("release/{table}"), "a false table");
    let source = json!({
        "url": "", "fetched_at": "2026-01-01T00:00:00.000Z", "path": table,
        "sha256": census_model::Digest::of("a false table"), "quotes": []
    });
    scratch
        .sign_again("release/record.v1.0.1.json", "keys", |record| record["correction"]["sources"] = json!([source]));
    scratch.verify("release").exits(1).stdout_has("results.parquet: it is altered");
}

#[test]
fn a_withdrawal_is_final_and_a_fork_fails() {
    let (scratch, _fleet) = published();
    scratch.copy("release", "fork");
    scratch.ok(&format!("correct release {REWORD} {KEY}"));
    scratch.ok(&format!("correct release --scope withdrawn --wrong Bad~vantage. --right Nothing. {KEY}"));
    scratch.run("verify release").exits(1).stdout_has("WITHDRAWN");
    assert!(card(&scratch).contains("**Withdrawn.** Bad vantage."));
    scratch.run(&format!("correct release {REWORD} {KEY}")).exits(2).stderr_has("final");

    scratch.ok(&format!("correct fork --scope wording --wrong Other. --right Other. {KEY}"));
    for name in ["record.v1.0.2.json", "record.v1.0.2.signed.json"] {
        scratch.write(&format!("fork/{name}"), scratch.read(&format!("release/{name}")));
    }
    scratch.verify("fork").exits(1).stdout_has("it pins record.v1.0.1.json, which is missing or has another hash");
    scratch.write("release/record.v1.0.1-b.json", "{}");
    scratch.verify("release").exits(1).stdout_has("forks the chain");
}
