//! `trend` and the site, over remote censuses of two methods.

use std::time::Duration;

use census_lab::{Corpus, Quota};
use serde_json::{Value, json};

use crate::{
    forgery::{KEY, REGRADE, pack, steps},
    harness::{Scratch, serve, unpack},
    trend::{Lab, counts},
};

const STEADY: &str = "modern";
/// Method 1 takes its 402 for a server that wants payment.
const STOPPED: &str = "deployment-disabled";
/// Method 1 never sent it `initialize`.
const OLD_VERSIONS: &str = "discovery-lists-old-versions";
/// Method 1 takes its answer to `tools/list` for an error.
const NO_TOOLS: &str = "resources-only";

struct World {
    scratch: Scratch,
    _corpus: Corpus,
}

impl World {
    fn of(names: &[&str]) -> Self {
        let corpus = serve(Corpus::start_only(|specimen| names.contains(&specimen.name)));
        assert_eq!(corpus.servers().len(), names.len());
        let scratch = Scratch::new();
        scratch.configure(corpus.dns_server(), "");
        let urls: Vec<_> = corpus.servers().iter().map(|server| server.url.as_str()).collect();
        scratch.write("urls.txt", urls.join("\n"));
        scratch.ok("keygen keys");
        Self { scratch, _corpus: corpus }
    }

    fn probe_under_method_1(&self, name: &str) {
        self.scratch.ok(&format!("frame run-{name} --from urls.txt"));
        self.scratch.date_back(&format!("run-{name}"));
        self.scratch.ok(&format!("plan run-{name}"));
        self.scratch.ok(&format!("probe run-{name}"));
    }

    /// Seals the probe again, as if the servers had said `new` in place of `old`.
    fn replace_in_journal(&self, name: &str, old: &str, new: &str) {
        let journal = format!("run-{name}/journal/probe.jsonl.gz");
        let events = String::from_utf8(unpack(&self.scratch.read(&journal))).unwrap();
        assert!(events.contains(old), "{events}");
        // Each event is a gzip member of its own.
        let members: Vec<_> =
            events.replace(old, new).split_inclusive('\n').map(|line| pack(line.as_bytes())).collect();
        self.scratch.write(&journal, members.concat());
        for written_by_sealing in ["probe", "evidence/probe"] {
            std::fs::remove_dir_all(self.scratch.path(&format!("run-{name}/{written_by_sealing}"))).unwrap();
        }
        self.scratch.ok(&format!("probe run-{name}"));
    }

    fn publish(&self, name: &str, flags: &str) {
        self.scratch.ok(&format!("publish run-{name} --out {name} --id {name} {KEY} {flags}"));
    }

    fn run_under_latest(&self, name: &str) {
        self.scratch.ok(&format!("run run-{name} --from urls.txt --out {name} --id {name} --with-evidence {KEY}"));
    }

    fn trend(&self, releases: &str) -> Value {
        self.scratch.ok(&format!("trend --json {releases}")).json()
    }

    /// Builds the site, and gives its changes.
    fn changes(&self, releases: &str) -> Value {
        self.scratch.ok(&format!("site {releases} --out site"));
        self.scratch.json("site/api/v1/remote/changes.json")
    }

    fn history(&self, name: &str) -> Value {
        self.scratch.server_on_site("remote", &format!("//mcp.{name}.test"))["history"].take()
    }
}

fn cohort(trend: &Value, release: usize) -> &Value {
    &trend["releases"][release]["cohorts"][0]
}

/// `old` and `new` are of the four servers above.
#[track_caller]
fn assert_nothing_changed(world: &World) {
    let trend = world.trend("old new");
    for release in [0, 1] {
        let figures = cohort(&trend, release);
        assert_eq!(counts(&figures["states"]), json!({"RESPONDED": 2, "UNREACHABLE": 1}));
        assert_eq!(figures["left_out"], json!({"not_observed": 1}));
    }
    for figure in ["states", "platforms", "output_schemas", "annotations"] {
        assert_eq!(cohort(&trend, 0)[figure], cohort(&trend, 1)[figure]);
    }
    let period = &trend["periods"][0];
    assert_eq!(json!([period["drift"][0]["compared"], period["changed"]]), json!([2, []]));
    assert_eq!(period["drift"][0]["left_out"], json!({"not_observed": 1, "never_read": 1}));

    let changes = world.changes("old new");
    assert_eq!(json!([changes["changed"], changes["left_out"]]), json!([[], {"not_observed": 1}]));
    assert!(world.scratch.page("changes.html").contains("This leaves out 1 server"));
    assert!(!world.scratch.page("changes.atom").contains("went from"));
    assert_eq!(world.history(STOPPED)[1]["reason"], "hosting_stopped");
    assert_eq!(world.history(OLD_VERSIONS)[1]["left_out"], "not_observed");
}

#[test]
fn the_same_servers_show_no_change_whether_or_not_the_old_release_is_regraded() {
    let world = World::of(&[STEADY, STOPPED, OLD_VERSIONS, NO_TOOLS]);
    let scratch = &world.scratch;
    world.probe_under_method_1("old");
    world.publish("old", "--with-evidence");
    world.run_under_latest("new");
    assert_nothing_changed(&world);

    // What was signed still shows as signed.
    let trend = world.trend("old new");
    assert_eq!(json!([trend["releases"][0]["method_version"], trend["releases"][0]["compared_under"]]), json!([1, 2]));
    assert_eq!(cohort(&trend, 0)["signed"]["states"], scratch.json("old/record.json")["probe"]["states"]);
    assert_eq!(cohort(&trend, 0)["signed"]["states"]["AUTH_REQUIRED"], 1);
    let signed = json!({"method_version": 1, "state": "AUTH_REQUIRED", "reason": "payment_required"});
    assert_eq!(world.history(STOPPED)[1]["signed"], signed);
    scratch
        .ok("trend old new")
        .stdout_has("graded again under method 2, which changes 3 rows")
        .stdout_has("3 of 4 attempted, and 1 left out as not_observed")
        .stdout_has("as signed, under method 1: 4 attempted");

    scratch.ok(&format!("correct old {REGRADE} {KEY}"));
    assert_nothing_changed(&world);
}

#[test]
fn a_release_without_its_evidence_is_compared_only_under_its_own_method() {
    let world = World::of(&[STEADY, STOPPED]);
    for name in ["first", "second"] {
        world.probe_under_method_1(name);
        world.publish(name, "");
    }
    world.run_under_latest("new");

    let trend = world.trend("first second new");
    assert_eq!(trend["periods"][0]["drift"][0]["compared"], 1);
    assert_eq!(trend["periods"][1]["drift"][0]["left_out"], json!({"evidence_withheld": 2}));
    let withheld = cohort(&trend, 1);
    assert_eq!(json!([withheld["left_out"], counts(&withheld["states"])]), json!([{"evidence_withheld": 2}, {}]));
    assert_eq!(withheld["signed"]["attempted"], 2);
    assert_eq!(counts(&cohort(&trend, 2)["states"]), json!({"RESPONDED": 1, "UNREACHABLE": 1}));
    world
        .scratch
        .ok("trend second new --out trend")
        .stdout_has("second is signed under method 1, and its evidence is withheld");

    let changes = world.changes("first second new");
    assert_eq!(json!([changes["changed"], changes["left_out"]]), json!([[], {"evidence_withheld": 2}]));
    let past = &world.history(STOPPED)[1];
    assert_eq!(json!([past["state"], past["signed"]["state"]]), json!([null, "AUTH_REQUIRED"]));

    world.scratch.copy("run-second/evidence", "second/evidence");
    let changes = world.changes("second new");
    assert_eq!(json!([changes["changed"], changes["left_out"]]), json!([[], {}]));
}

#[test]
fn the_newest_release_is_graded_again_if_it_has_the_older_method() {
    let world = World::of(&[STEADY, STOPPED]);
    world.run_under_latest("first");
    world.probe_under_method_1("second");
    world.publish("second", "--with-evidence");
    assert_eq!(world.changes("first second")["changed"], json!([]));
    assert_eq!(world.scratch.server_on_site("remote", STOPPED)["state"], "AUTH_REQUIRED");
}

#[test]
fn a_header_that_the_old_probe_did_not_keep_is_no_change() {
    let world = World::of(&[STEADY, STOPPED]);
    world.probe_under_method_1("old");
    world.replace_in_journal("old", "x-vercel-error", "x-other");
    world.publish("old", "--with-evidence");
    world.run_under_latest("new");

    let changes = world.changes("old new");
    assert_eq!(json!([changes["changed"], changes["left_out"]]), json!([[], {"not_observed": 1}]));
    let trend = world.trend("old new");
    assert_eq!(cohort(&trend, 0)["states"], cohort(&trend, 1)["states"]);
}

/// Method 1 sent the request again at once, and got its answer. Method 2 would have come back later.
#[test]
fn a_second_try_that_only_the_newer_method_would_make_is_not_observed() {
    let world = World::of(&["503-once"]);
    world.probe_under_method_1("old");
    let suspended = r#""status":503,"headers":{"x-render-routing":"suspend-by-user","#;
    world.replace_in_journal("old", r#""status":503,"headers":{"#, suspended);
    world.publish("old", "--with-evidence");
    world.scratch.ok(&format!("correct old {REGRADE} {KEY}"));
    assert_eq!(world.scratch.json("old/record.json")["probe"]["states"]["RESPONDED"], 1);
    assert_eq!(world.scratch.json("old/record.v1.0.1.json")["probe"]["not_attempted"], json!({"not_observed": 1}));
}

#[test]
fn a_regrade_that_leaves_no_row_measured_still_verifies_and_is_shown() {
    let world = World::of(&["header-mismatch"]);
    world.probe_under_method_1("old");
    world.publish("old", "--with-evidence");
    world.run_under_latest("new");
    world.scratch.ok(&format!("correct old {REGRADE} {KEY}"));
    assert_eq!(world.scratch.json("old/record.v1.0.1.json")["probe"]["not_attempted"], json!({"not_observed": 1}));
    assert_eq!(steps(&world.scratch.verify("old")), "ppppppp-");
    assert_eq!(world.changes("new old")["from"]["release"], "old");
}

#[test]
fn what_did_change_is_told_as_it_is_under_one_method() {
    let lab = Lab::start();
    lab.publish(1, "first", "--with-evidence");
    lab.scratch.ok("frame run-old");
    lab.scratch.date_back("run-old");
    lab.publish(1, "old", "--with-evidence");
    lab.publish(2, "new", "--with-evidence");

    let across = lab.trend("old new");
    let within = lab.trend("first new");
    assert_eq!(across["periods"][0]["same_method"], false);
    assert_eq!(across["periods"][0]["changed"].as_array().unwrap().len(), 3);
    for part in ["drift", "changed", "turnover", "successors"] {
        let within = within["periods"][0][part].to_string().replace(r#""since":"first""#, r#""since":"old""#);
        assert_eq!(across["periods"][0][part].to_string(), within);
    }
}

#[test]
fn endpoints_that_method_1_lost_to_a_quota_are_left_out_of_both_releases() {
    let (scratch, fleet) = Scratch::with_fleet(&[12, 1], 0);
    scratch.ok("keygen keys");
    scratch.ok("frame run-old --from urls.txt");
    scratch.date_back("run-old");
    fleet.set_quota(0, Some(Quota { requests: 8, closed_for: Duration::from_secs(3600) }));
    scratch.ok(&format!("run run-old --out old --id old --with-evidence --allow-partial {KEY}"));
    fleet.set_quota(0, None);
    scratch.ok(&format!("run run --out new --id new --with-evidence {KEY}"));
    assert!(scratch.json("old/record.json")["probe"]["not_attempted"]["host_rate_limited"].is_u64());

    let trend = scratch.ok("trend --json old new").json();
    assert!(cohort(&trend, 1)["left_out"]["not_observed"].is_u64());
    for figure in ["left_out", "attempted", "states"] {
        assert_eq!(cohort(&trend, 0)[figure], cohort(&trend, 1)[figure]);
    }
}
