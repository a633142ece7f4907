//! Stops each command that writes a release or a site at each of its writes in turn, by a kill and by a full disk.
//!
//! The faults come from `faults.c`, which is built with the C compiler that Rust links with, and preloaded.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::{collections::BTreeMap, fs, process::Command};

use census_lab::Calendar;
use walkdir::WalkDir;

use crate::{
    forgery::{KEY, REGRADE, RESULTS, REWORD},
    harness::{Ran, Scratch, serve},
};

/// With the time of signing fixed, a command writes the same bytes each time.
const FIXED_TIME: (&str, &str) = ("SOURCE_DATE_EPOCH", "4000000000");

/// The files of a folder that are not hidden.
type State = BTreeMap<String, Vec<u8>>;

/// A probed `run` of one endpoint with no tools, and its release in `before/release`.
fn tiny_release() -> Scratch {
    let (scratch, fleet) = Scratch::with_fleet(&[4], 0);
    scratch.write("urls.txt", &fleet.urls()[3]);
    for command in ["frame run --from urls.txt", "plan run", "probe run", "keygen keys"] {
        scratch.ok(command);
    }
    scratch.ok(&format!("publish run --out before/release --with-evidence {KEY}"));
    scratch.write("faults.c", include_str!("faults.c"));
    let mut compile = Command::new("cc");
    compile.args(["-shared", "-fPIC", "-o", "faults.so", "faults.c", "-ldl"]).current_dir(scratch.path("."));
    Ran::from(compile.output().unwrap()).exits(0);
    scratch
}

/// A command that changes the folder `work`, which is a copy of `before` each time.
struct Trial<'a> {
    scratch: &'a Scratch,
    command: &'a str,
    /// Proofs have a random nonce, and each is added by itself.
    adds_proofs: bool,
}

impl Trial<'_> {
    fn stop_at_each_write(&self) {
        self.scratch.copy("before", "work");
        let old = self.state();
        self.finish();
        let new = self.state();
        assert!(old != new);
        self.scratch.verify("work/release").exits(0);
        for fault in ["kill", "full"] {
            let mut write = 1;
            while self.stop_at(fault, write) {
                let place = format!("{fault} at write {write}");
                self.assert_is_sound(&old, &new, &place);
                self.finish();
                self.assert_is_finished(&new, &place);
                write += 1;
            }
            assert!(write > 4, "the faults were not injected");
        }
    }

    /// False if the command has fewer writes.
    fn stop_at(&self, fault: &str, write: u32) -> bool {
        self.scratch.copy("before", "work");
        let library = self.scratch.path("faults.so");
        let write = write.to_string();
        let variables = [FIXED_TIME, ("LD_PRELOAD", library.to_str().unwrap()), ("FAULT", fault), ("FAULT_AT", &write)];
        let ran = self.scratch.run_with_env(&variables, self.command);
        if ran.code == Some(0) {
            return false;
        }
        if fault == "kill" {
            assert_eq!(ran.code, None, "{}", ran.err);
        } else {
            ran.exits(2).stderr_has("No space left on device").stderr_has("free some space");
            assert_eq!(self.hidden(), [""; 0], "after a full disk at write {write}");
        }
        true
    }

    fn finish(&self) {
        self.scratch.run_with_env(&[FIXED_TIME], self.command).exits(0);
    }

    /// The old state and the new are known to verify.
    fn assert_is_sound(&self, old: &State, new: &State, place: &str) {
        let state = self.state();
        if self.adds_proofs {
            assert!(old.iter().all(|(name, bytes)| state.get(name) == Some(bytes)), "{place}");
            self.scratch.verify("work/release").exits(0);
        } else {
            assert!(state == *old || state == *new, "{place}: {:?}", state.keys());
        }
    }

    fn assert_is_finished(&self, new: &State, place: &str) {
        assert_eq!(self.hidden(), [""; 0], "{place}");
        let state = self.state();
        assert!(state.keys().eq(new.keys()), "{place}: {:?}", state.keys());
        if self.adds_proofs {
            self.scratch.verify("work/release").exits(0);
        } else {
            assert!(state == *new, "{place}");
        }
    }

    fn state(&self) -> State {
        let mut files = self.scratch.files("work");
        files.retain(|name, _| !name.split('/').any(|part| part.starts_with('.')));
        files
    }

    fn hidden(&self) -> Vec<String> {
        let entries = WalkDir::new(self.scratch.path("work")).into_iter().map(Result::unwrap);
        let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
        names.filter(|name| name.starts_with('.')).collect()
    }
}

#[test]
fn publish_leaves_no_release_or_a_whole_one() {
    let scratch = &tiny_release();
    fs::rename(scratch.path("before/release"), scratch.path("before/earlier")).unwrap();
    let command = &format!("publish run --out work/release {KEY}");
    Trial { scratch, command, adds_proofs: false }.stop_at_each_write();
}

#[test]
fn a_correction_is_made_once_or_not_at_all() {
    let scratch = &tiny_release();
    // A regrade writes all that other corrections do, and rows and tables too. It needs a row that is wrong.
    scratch.edit_rows(&format!("before/release/{RESULTS}"), |rows| rows[0]["http_status"] = 418.into());
    scratch.forge("before/release", |_| {});
    let command = &format!("correct work/release {REGRADE} {KEY}");
    Trial { scratch, command, adds_proofs: false }.stop_at_each_write();
}

#[test]
fn stamp_and_upgrade_add_only_whole_proofs() {
    let scratch = &tiny_release();
    let calendar = serve(Calendar::start());
    let flags = format!("--calendar {}", calendar.url());
    let command = &format!("stamp work/release {flags} --min-calendars 1");
    Trial { scratch, command, adds_proofs: true }.stop_at_each_write();

    scratch.copy("work", "before");
    calendar.mine(0);
    let command = &format!("upgrade work/release {flags}");
    Trial { scratch, command, adds_proofs: true }.stop_at_each_write();
}

#[test]
fn a_site_is_the_old_one_or_the_new_one() {
    let scratch = &tiny_release();
    scratch.ok("site before/release --out before/site");
    scratch.write("before/site/CNAME", "census.example");
    scratch.ok(&format!("correct before/release {REWORD} {KEY}"));
    let command = "site work/release --out work/site --max-pages 0";
    Trial { scratch, command, adds_proofs: false }.stop_at_each_write();
}

/// Where a folder cannot be exchanged, a kill can leave this.
#[test]
fn a_signature_whose_record_never_came_is_cleared_unless_it_was_stamped() {
    let scratch = &tiny_release();
    let correct = format!("correct before/release {REWORD} {KEY}");
    scratch.ok(&correct);
    fs::remove_file(scratch.path("before/release/record.v1.0.1.json")).unwrap();
    scratch.ok(&correct);
    scratch.verify("before/release").exits(0).stdout_has("record.v1.0.1.json supersedes");

    let calendar = serve(Calendar::start());
    scratch.ok(&format!("stamp before/release --calendar {} --min-calendars 1", calendar.url()));
    fs::remove_file(scratch.path("before/release/record.v1.0.1.json")).unwrap();
    scratch.run(&correct).exits(2).stderr_has("record.v1.0.1.json");
    assert!(scratch.path("before/release/record.v1.0.1.signed.json").exists());
}
