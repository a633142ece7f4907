//! Stamping, upgrading, and checking blocks.

use census_lab::{Calendar, CalendarFault, Explorer};
use census_release::timestamp::Header;

use crate::{
    forgery::{KEY, REWORD, published, steps},
    harness::{Scratch, serve},
};

/// The header of the main chain's first block.
pub const GENESIS: &str = "0100000000000000000000000000000000000000000000000000000000000000000000003ba3edfd7a7b12b27ac72c3e\
                           67768f617fc81bc3888a51323a9fb8aa4b1e5e4a29ab5f49ffff001d1dac2b7c";

fn calendars() -> ([Calendar; 2], String) {
    let calendars = [serve(Calendar::start()), serve(Calendar::start())];
    let flags = calendars.each_ref().map(|calendar| format!("--calendar {}", calendar.url())).join(" ");
    (calendars, flags)
}

#[test]
fn two_calendars_must_accept_and_learn_nothing_of_the_file() {
    let (scratch, _fleet) = published();
    let ([first, second], flags) = calendars();
    for fault in [CalendarFault::Status500, CalendarFault::Garbage, CalendarFault::Oversized] {
        second.set_fault(Some(fault));
        scratch.run(&format!("stamp release {flags}")).exits(2).stderr_has("1 of the 2 calendars");
    }
    scratch
        .run(&format!("stamp release --calendar {0} --calendar {0}", first.url()))
        .exits(2)
        .stderr_has("--min-calendars");
    assert!(!scratch.path("release/record.json.ots").exists());
    let digests = first.digests();
    assert!(digests[0] != digests[1] && digests[0] != census_model::Digest::of(scratch.read("release/record.json")).0);

    second.set_fault(None);
    scratch.ok(&format!("stamp release {flags}"));
    let stamped = scratch.files("release");
    scratch.ok(&format!("stamp release {flags}"));
    assert!(scratch.files("release") == stamped);
    scratch.edit_json("release/record.ots.json", |note| {
        note["proofs"]["record.json.ots"]["state"] = "BITCOIN_ATTESTED".into()
    });
    scratch.verify("release").exits(1).stdout_has("record.ots.json");
}

#[test]
fn an_upgrade_adds_files_and_asks_only_the_calendars_given() {
    let (scratch, _fleet) = published();
    let ([first, second], flags) = calendars();
    scratch.ok(&format!("stamp release {flags}"));
    let pending = scratch.files("release");
    scratch.run(&format!("upgrade release {flags}")).exits(0).stdout_has("PENDING_CALENDAR_COMMITMENT");
    second.mine(0);
    scratch.run("upgrade release").exits(2).stderr_has("was not asked");
    scratch.run(&format!("upgrade release --calendar {}", first.url())).exits(0).stdout_has("was not asked");
    assert!(scratch.files("release") == pending);

    scratch.run(&format!("upgrade release {flags}")).exits(0).stdout_has("record.json.bitcoin.ots");
    assert!(pending.iter().all(|(name, content)| scratch.read(&format!("release/{name}")) == *content));
    assert_eq!(steps(&scratch.verify("release").exits(0).stdout_has("BITCOIN_CLAIMED")), "ppppppp-");
    scratch.run("verify release/record.json.bitcoin.ots").exits(0).stdout_has("BITCOIN_CLAIMED");

    let real: Header = GENESIS.parse().unwrap();
    let [a, b, liar] = [real.0, real.0, [1; 80]].map(|header| serve(Explorer::start(vec![(0, header)])));
    let online = |x: &Explorer, y: &Explorer| {
        scratch.run(&format!(
            "verify release/record.json.bitcoin.ots --online --explorer {} --explorer {}",
            x.url(),
            y.url()
        ))
    };
    online(&a, &b).exits(1).stdout_has("another Merkle root");
    online(&a, &liar).exits(0).stdout_has("disagree about block 0");
    online(&a, &a).exits(0).stdout_has("two different explorers");

    scratch.ok(&format!("correct release {REWORD} {KEY}"));
    assert_eq!(scratch.json("release/record.v1.0.1.json")["correction"]["supersedes"].as_object().unwrap().len(), 6);
}

#[test]
fn a_plan_is_stamped_before_the_probe_and_its_release_carries_the_proof() {
    let (scratch, _fleet) = Scratch::with_fleet(&[2], 0);
    let (_calendars, flags) = calendars();
    scratch.copy("run", "late");
    scratch.ok("probe late");
    scratch.run(&format!("stamp late {flags}")).exits(2).stderr_has("probing has begun");

    scratch.ok(&format!("stamp run {flags}"));
    scratch.ok("keygen keys");
    scratch.ok(&format!("run run --from urls.txt --out release {KEY}"));
    assert!(scratch.json("release/record.json")["published_files"]["plan/summary.json.ots"].is_object());
    assert_eq!(scratch.verify("release").json()["proofs"][0]["of"], "plan/summary.json");
}
