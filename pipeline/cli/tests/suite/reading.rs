//! Nothing unchecked is shown as genuine: `show`, `verify`, `serve` and the views over several releases.

use std::{fs, process::Stdio};

use serde_json::json;

use crate::{
    forgery::{ATTEMPTS, KEY, RESULTS, REWORD, published, steps},
    harness::{Ran, Scratch},
    trend::Lab,
};

const WITHDRAW: &str = "--scope withdrawn --wrong Bad~vantage. --right Nothing.";

fn last_line(ran: &Ran) -> &str {
    ran.out.lines().last().unwrap()
}

fn did_in(scratch: &Scratch, keys: &str) -> String {
    scratch.json(&format!("{keys}/did.json"))["id"].as_str().unwrap().to_owned()
}

#[test]
fn show_gives_nothing_of_an_altered_release() {
    let (scratch, fleet) = published();
    let url = &fleet.urls()[0];
    let read_by_show = ["record.json", RESULTS, ATTEMPTS, "frame/endpoints.jsonl.gz", "plan/plan.jsonl.gz"];
    for name in read_by_show {
        scratch.copy("release", "x");
        let path = format!("x/{name}");
        if name == "record.json" {
            scratch.edit_json(&path, |record| record["lab_data"] = false.into());
        } else {
            scratch.edit_rows(&path, |rows| drop(rows.pop()));
        }
        for arguments in [String::new(), "--json".to_owned(), url.clone(), format!("{url} --tools")] {
            let shown = scratch.run(&format!("show x {arguments}")).exits(1).stderr_has(name);
            assert_eq!(shown.out, "");
        }
    }

    scratch.ok(&format!("publish run --out withheld {KEY}"));
    scratch.ok(&format!("show withheld {url} --evidence run"));
    scratch.edit_rows(&format!("run/{ATTEMPTS}"), |rows| drop(rows.pop()));
    scratch.run(&format!("show withheld {url} --evidence run")).exits(1).stderr_has("it is altered");
}

#[test]
fn show_takes_a_partial_copy_as_far_as_it_goes() {
    let (scratch, fleet) = published();
    let explain = format!("show release {}", fleet.urls()[0]);
    fs::remove_dir_all(scratch.path("release/frame")).unwrap();
    fs::remove_dir_all(scratch.path("release/evidence")).unwrap();
    scratch.ok(&explain);
    fs::remove_file(scratch.path(&format!("release/{RESULTS}"))).unwrap();
    scratch.run(&explain).exits(1).stderr_has("it is missing");
    scratch.ok("show release").stdout_has("Cite as");
    fs::remove_file(scratch.path("release/record.signed.json")).unwrap();
    scratch.run("show release").exits(1).stderr_has("record.signed.json");
    scratch.run("show run").exits(2).stderr_has("it has no record.json");
}

#[test]
fn a_signer_is_unconfirmed_until_something_outside_the_release_vouches() {
    let (scratch, _fleet) = published();
    scratch.ok("keygen impostor --did-web census.example");
    for command in ["verify", "show"] {
        for flags in ["", "--signer did:web:census.example"] {
            let ran = scratch.ok(&format!("{command} release {flags}"));
            assert!(last_line(&ran).contains("The signer did:web:census.example is unconfirmed"), "{}", ran.out);
            assert!(!ran.out.contains("Verified"));
        }
        assert!(!scratch.ok(&format!("{command} release --did keys/did.json")).out.contains("unconfirmed"));
        scratch.run(&format!("{command} release --did impostor/did.json")).exits(1);
        scratch.run(&format!("{command} release --signer did:web:other.example")).exits(1);
    }
    assert_eq!(scratch.ok("show release --json").stderr_has("unconfirmed").json(), scratch.json("release/record.json"));
}

#[test]
fn a_required_step_must_pass_and_a_withdrawn_release_never_does() {
    let (scratch, fleet) = published();
    scratch.ok("verify release --require replay");
    scratch.ok("verify release --require identity,replay --did keys/did.json");
    scratch.run("verify release --require identity,replay").exits(1).stdout_has("are required: identity.");
    scratch.run("verify release --require replays").exits(2);

    scratch.ok(&format!("correct release {WITHDRAW} {KEY}"));
    let report = scratch.verify("release").exits(1);
    assert_eq!(steps(&report), "ppp---p-");
    assert_eq!(report.json()["ok"], false);
    for command in ["verify release", "show release", &format!("show release {}", fleet.urls()[0])] {
        assert!(last_line(&scratch.run(command).exits(1)).starts_with("WITHDRAWN"), "{command}");
    }
    scratch.run("show release --json").exits(1).stderr_has("WITHDRAWN");
}

#[test]
fn a_record_that_is_signed_before_its_probe_ended_fails_and_can_be_withdrawn() {
    let (scratch, _fleet) = published();
    let sign_at = |time: &str| {
        scratch.edit_json("release/record.signed.json", |envelope| envelope["payload"]["signed_at"] = json!(time));
        scratch.sign_bytes("release/record.json", "keys");
    };
    let finished = scratch.json("release/record.json")["probe"]["window"]["finished"].take();
    let finished: census_model::Timestamp = finished.as_str().unwrap().parse().unwrap();
    sign_at(&census_model::Timestamp::from_millis(finished.seconds() * 1000).to_the_second());
    scratch.verify("release").exits(0);

    let in_2001 = [("SOURCE_DATE_EPOCH", "1000000000")];
    let backdated = scratch.run_with_env(&in_2001, &format!("correct release {REWORD} {KEY}"));
    backdated.exits(2).stderr_has("before its probe ended");

    sign_at("yesterday");
    scratch.verify("release").exits(1).stdout_has("is not a time");
    sign_at(&census_model::Timestamp::from_millis((finished.seconds() - 1) * 1000).to_the_second());
    assert_eq!(steps(&scratch.verify("release").stdout_has("before its probe ended")), "Fpppppp-");
    scratch.run("show release").exits(1);
    scratch.ok(&format!("correct release {WITHDRAW} {KEY}"));
}

#[test]
fn several_signers_must_each_be_named() {
    let lab = Lab::start();
    let scratch = &lab.scratch;
    lab.publish(1, "a", "");
    scratch.ok("keygen other");
    scratch.ok("run run-b --out b --id b --key other/signing-key.pem");
    let ours = did_in(scratch, "keys");
    let theirs = did_in(scratch, "other");
    for command in ["trend a b", "site a b --out site"] {
        scratch.run(command).exits(2).stderr_has(&ours).stderr_has(&theirs);
        scratch.run(&format!("{command} --signer {ours}")).exits(1).stderr_has("b does not verify");
        assert!(!scratch.path("site").exists());
        scratch.ok(&format!("{command} --signer {ours} --signer {theirs}"));
        scratch.ok(&format!("{command} --did keys/did.json --signer {theirs}"));
    }
    scratch.run(&format!("trend a --did keys/did.json --signer {theirs}")).exits(1);

    for name in ["c", "d"] {
        scratch.ok(&format!("keygen keys-{name} --did-web census.example"));
        scratch.ok(&format!("run run-{name} --out {name} --id {name} --key keys-{name}/signing-key.pem"));
    }
    scratch.run("trend c d").exits(2).stderr_has("different keys");
    scratch.run("trend c d --did keys-c/did.json").exits(1);

    scratch.edit_json("b/record.json", |record| record["did"] = json!(ours));
    scratch.run("trend a b").exits(1).stderr_has("it is altered");
    scratch.write("b/record.json", "garbled");
    scratch.run("trend a b").exits(1).stderr_has("it is altered");
}

#[test]
fn a_missing_predecessor_is_named() {
    let lab = Lab::start();
    let scratch = &lab.scratch;
    lab.publish(1, "a", "");
    lab.publish(2, "b", "--previous a");
    lab.publish(3, "c", "--previous b");
    let note = "c pins a predecessor that is missing";
    scratch.ok("trend a c").stdout_has(note);
    scratch.ok("site a c --out site").stderr_has(note);
    assert!(scratch.holding("site", note).contains(&"trends.html".to_owned()));

    scratch.ok(&format!("correct b {REWORD} {KEY}"));
    assert!(!scratch.ok("trend a b c").out.contains("predecessor"));
    scratch.ok(&format!("correct b {WITHDRAW} {KEY}"));
    assert!(!scratch.ok("site a b c --out site").err.contains("predecessor"));
}

#[test]
fn a_change_is_found_against_the_last_list_that_was_read() {
    let lab = Lab::start();
    lab.scratch.write("quiet.txt", "breaking.test");
    lab.publish(1, "a", "--with-evidence");
    lab.publish(2, "b", "--exclusions quiet.txt");
    lab.publish(2, "c", "--with-evidence --exclusions quiet.txt");
    lab.publish(2, "d", "--with-evidence");
    let period = lab.trend("a b c d")["periods"][2].take();
    let [changed] = &period["changed"].as_array().unwrap()[..] else { panic!("{}", period["changed"]) };
    assert_eq!(changed["endpoint"], lab.changing.url("breaking"));
    assert_eq!([&changed["since"], &changed["changes"][0]["rule"]], ["a", "required-added"]);
    assert_eq!(period["drift"][0]["compared_with_older"], 1);
    assert_eq!(period["drift"][0]["classes"]["breaking"]["per_url"]["count"], 1);

    lab.scratch.ok("site a b c d --out site");
    assert!(lab.scratch.holding("site/servers", "a property is now required").len() == 1);
}

#[test]
fn serve_checks_the_releases_of_its_site() {
    let (scratch, _fleet) = published();
    scratch.ok("site release --out site").stderr_has("is unconfirmed");
    // With no input, a server that has started ends at once.
    let serve = |flags: &str| -> Ran {
        scratch.command(&format!("serve site --stdio {flags}")).stdin(Stdio::null()).output().unwrap().into()
    };
    serve("").exits(0).stderr_has("is unconfirmed");
    assert_eq!(serve("--did keys/did.json").exits(0).err, "");
    serve("--signer did:web:other.example").exits(1).stderr_has("does not verify");

    let id = scratch.json("release/record.json")["id"].take();
    let copy = format!("site/releases/{}", id.as_str().unwrap());
    scratch.edit_rows(&format!("{copy}/{RESULTS}"), |rows| drop(rows.pop()));
    serve("").exits(1).stderr_has("it is altered");
    scratch.ok(&format!("correct release {WITHDRAW} {KEY}"));
    scratch.copy("release", &copy);
    serve("").exits(1).stderr_has("not the one that the site was built from");
    fs::remove_dir_all(scratch.path(&copy)).unwrap();
    serve("").exits(1).stderr_has("is missing");
}
