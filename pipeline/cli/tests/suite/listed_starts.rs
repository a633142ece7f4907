//! Packages are started as their listings say, and a regrade claims no start that was never tried.

use serde_json::json;

use crate::{
    forgery::{RESULTS, steps},
    harness::{Scratch, repository},
    packages::{Lab, RUN, can_sandbox, name_of, sound},
    siblings::{assert_rows, released},
};

#[test]
fn a_package_gets_what_its_listing_fixes_and_is_judged_on_that_start() {
    if !can_sandbox(&["npm", "uv", "python3"], "starting packages as they are listed") {
        return;
    }
    let lab = Lab::new();
    lab.scratch.write("dump.json", json!(lab.index.publish_listed(&sound())).to_string());
    lab.run(&format!("run run --from dump.json --out packages {RUN}")).exits(0);
    assert_rows(
        &released(&lab.scratch, "packages", name_of),
        "state reason started_with resolved",
        "variable RUNS - listing -
         secret-variable NEEDS_CREDENTIALS credential_declared listing -
         environment RUNS - listing -
         reserved-name NEEDS_ARGUMENTS arguments_declared listing -
         subcommand RUNS - listing -
         broken-subcommand START_FAILED exited listing -
         command RUNS - listing -
         runner-option NEEDS_ARGUMENTS arguments_declared listing -
         extra RUNS - listing six@1.0.0
         module RUNS - listing -",
    );
}

#[test]
fn a_regraded_row_says_that_its_start_was_that_of_the_first_method() {
    let scratch = Scratch::new();
    let frozen = repository().join("pipeline/cli/tests/stored/method-1/packages-run/run");
    scratch.copy(frozen.to_str().unwrap(), "run");
    scratch.ok("keygen keys");
    let key = "--key keys/signing-key.pem";
    scratch.ok(&format!("publish run --out packages --with-evidence --publish-private {key}"));
    scratch.ok(&format!("correct packages --scope regrade --wrong Method~1. --right Method~2. {key}"));
    assert_eq!(steps(&scratch.verify("packages")), "ppppppp-");

    let old_rows = scratch.rows(&format!("packages/{RESULTS}"));
    assert!(old_rows.iter().all(|row| row.get("started_with").is_none()));
    let rows = scratch.rows(&format!("packages/v1.0.1/{RESULTS}"));
    let started_with = |name: &str| &rows.iter().find(|row| row["name"] == name).unwrap()["started_with"];
    // The first is from a registry, and the others from a list, which says no more than its arguments.
    assert_eq!(
        ["runs", "takes-arguments", "absent"].map(started_with),
        [&json!("fixed_arguments"), &json!("listing"), &json!("not_started")]
    );
}
