//! Uploading a series to the lab's strict hub.

use census_lab::{Calendar, Fleet, Hub, HubFault};

use crate::{
    forgery::{KEY, REWORD, published, steps},
    harness::{Ran, Scratch, serve},
};

const REPO: &str = "lab/census";

/// Releases `a` and `b`, whose home is the hub. Their did:key needs no look-up.
fn series() -> (Scratch, Hub, Fleet) {
    let (scratch, fleet) = published();
    let hub = serve(Hub::start());
    let home = format!("{}/datasets/{REPO}/resolve/main", hub.url());
    scratch.configure(
        fleet.dns_server(),
        &format!("[publisher]\nhome = '{home}'\n[hub]\nrepo = '{REPO}'\nhub_url = '{}'\n", hub.url()),
    );
    std::fs::remove_dir_all(scratch.path("keys")).unwrap();
    scratch.ok("keygen keys");
    for id in ["a", "b"] {
        scratch.ok(&format!("publish run --out {id} --id {id} --with-evidence {KEY}"));
    }
    (scratch, hub, fleet)
}

fn upload(scratch: &Scratch, arguments: &str) -> Ran {
    scratch.command(&format!("upload {arguments}")).env("HF_TOKEN", Hub::TOKEN).output().unwrap().into()
}

#[test]
fn only_the_index_and_the_root_card_are_ever_replaced_and_an_old_copy_learns_of_a_correction() {
    let (scratch, hub, _fleet) = series();
    let calendar = serve(Calendar::start());
    scratch.ok(&format!("stamp a --min-calendars 1 --calendar {}", calendar.url()));
    scratch.write("a/private-notes.txt", "");
    scratch.run(&format!("upload a {KEY}")).exits(2).stderr_has("HF_TOKEN");
    upload(&scratch, &format!("a --dry-run {KEY}")).exits(0).stdout_has("Would send");
    upload(&scratch, "a").exits(2).stderr_has("must be signed again");
    assert!(hub.files(REPO).is_empty());

    upload(&scratch, &format!("a {KEY}")).exits(0).stdout_has("Sent and read back");
    let first = hub.files(REPO);
    let commits = hub.commits(REPO);
    upload(&scratch, &format!("a {KEY}")).exits(0).stdout_has("read back 0 files");
    assert!(hub.commits(REPO) == commits && !first.keys().any(|path| path.contains("private")));
    scratch.copy("a", "old");
    assert_eq!(steps(&scratch.verify("old --online").exits(0).stdout_has("has no later one")), "ppppppp-");

    upload(&scratch, &format!("b {KEY}")).exits(0);
    scratch.ok(&format!("correct a {REWORD} {KEY}"));
    upload(&scratch, &format!("a {KEY}")).exits(0).stdout_has("stays as it was first published");
    scratch.verify("old").exits(0);
    scratch.verify("old --online").exits(1).stdout_has("superseded by record 1.0.1 (wording)");
    scratch
        .verify(&format!("{}/datasets/{REPO}/tree/main/releases/a", hub.url()))
        .exits(0)
        .stdout_has("record.v1.0.1.json supersedes");

    calendar.mine(1);
    scratch.ok(&format!("upgrade a --calendar {}", calendar.url()));
    upload(&scratch, "a").exits(0).stdout_has("read back 2 files");
    upload(&scratch, &format!("old {KEY}")).exits(0).stdout_has("read back 0 files");
    let last = hub.files(REPO);
    let replaced: Vec<_> =
        first.iter().filter(|(path, content)| last[*path] != **content).map(|(path, _)| path).collect();
    assert_eq!(replaced, ["README.md", "index.json", "index.signed.json"]);
    assert_eq!(hub.violations(), [""; 0]);
    for name in ["index.json", "index.signed.json"] {
        scratch.write(&format!("top/{name}"), &last[name]);
    }
    crate::generated::assert_fits_the_schemas(&scratch, "top");

    hub.put(REPO, "index.json", first["index.json"].clone());
    scratch.verify("old --online").exits(1).stdout_has("is not the publisher's");
}

#[test]
fn an_upload_is_safe_to_repeat_after_any_failure() {
    use HubFault::*;
    let (scratch, ..) = series();
    for fault in [LfsObjectError, ReadBackCorrupt, CreateForbidden, RecordRefused] {
        let hub = serve(Hub::start());
        let command = format!("a --hub-url {} {KEY}", hub.url());
        hub.fail(fault, 1);
        upload(&scratch, &command).exits(2);
        assert!(!hub.files(REPO).keys().any(|path| path.contains("record.") || path.contains("index.")));
        hub.fail(CreateConflictInProgress, 1);
        upload(&scratch, &command).exits(0);
        let there = hub.files(REPO);
        assert!(scratch.files("a").iter().all(|(name, content)| there[&format!("releases/a/{name}")] == *content));
    }
}

#[test]
fn a_large_file_goes_in_parts_and_a_signed_file_is_never_replaced() {
    let (scratch, hub, _fleet) = series();
    let noise = (0..6000_u32).map(|n| format!("https://{{{}}}.example/\n", census_model::Digest::of(n.to_le_bytes())));
    scratch.write("noise.txt", noise.collect::<String>());
    scratch.ok(&format!("run large --from urls.txt --from noise.txt --out twin --id a {KEY}"));
    upload(&scratch, &format!("twin {KEY}")).exits(0);
    let there = hub.files(REPO);
    assert!(there["releases/a/frame/entries.jsonl.gz"].len() > 128 << 10 && hub.violations().is_empty());
    upload(&scratch, &format!("a {KEY}")).exits(2).stderr_has("never replaced");
    scratch.write("b/plan/summary.json", "{}");
    upload(&scratch, &format!("b {KEY}")).exits(1).stderr_has("does not verify");
    assert!(hub.files(REPO) == there);
}

#[test]
fn an_upload_and_a_download_outlast_faults_that_pass() {
    use HubFault::*;
    let (scratch, hub, _fleet) = series();
    for fault in [Throttled, Unavailable, Commit500, CommitLandsThenDrops, StoragePut500] {
        hub.fail(fault, 1);
    }
    upload(&scratch, &format!("a {KEY}")).exits(0);
    let there = hub.files(REPO);
    assert!(scratch.files("a").iter().all(|(name, content)| there[&format!("releases/a/{name}")] == *content));

    hub.fail(Unavailable, 1);
    scratch.verify(&format!("{}/datasets/{REPO}/blob/main/releases/a/record.json", hub.url())).exits(0);
    assert_eq!(hub.violations(), [""; 0]);
}

#[test]
fn an_abandoned_upload_gives_way_and_a_long_list_of_files_hides_no_release() {
    let (scratch, hub, _fleet) = series();
    for number in 0..1000 {
        hub.put(REPO, &format!("archive/{number}.txt"), Vec::new());
    }
    upload(&scratch, &format!("b {KEY}")).exits(0);
    hub.fail(HubFault::RecordRefused, 1);
    upload(&scratch, &format!("a {KEY}")).exits(2).stderr_has("may write");

    scratch.ok(&format!("run again --from urls.txt --out twin --id a {KEY}"));
    upload(&scratch, &format!("twin {KEY}")).exits(0);
    let there = hub.files(REPO);
    let under_a = there
        .iter()
        .filter_map(|(path, content)| Some((path.strip_prefix("releases/a/")?.to_owned(), content.clone())));
    assert!(under_a.eq(scratch.files("twin")));
    let index: serde_json::Value = serde_json::from_slice(&there["index.json"]).unwrap();
    assert_eq!([&index["releases"][0]["id"], &index["releases"][1]["id"]], ["b", "a"]);
}
