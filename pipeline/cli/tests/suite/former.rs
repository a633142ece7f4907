//! The old addresses of moved servers are probed, and count in no figure of the record.

use serde_json::json;

use crate::{
    forgery::{RESULTS, steps},
    generated::assert_fits_the_schemas,
    trend::{Lab, counts},
};

const PLAN: &str = "plan/plan.jsonl.gz";

#[test]
fn an_old_address_fills_the_table_of_successors_and_moves_no_figure() {
    let lab = Lab::start();
    let scratch = &lab.scratch;
    lab.publish(1, "a", "");
    let alone = lab.publish(2, "plain", "");
    let beside = lab.publish(2, "b", "--former a --with-evidence");
    for figure in ["/probe/planned", "/probe/states", "/tools", "/plan/planned", "/plan/candidates", "/plan/hosts"] {
        assert_eq!(beside.pointer(figure).unwrap(), alone.pointer(figure).unwrap(), "{figure}");
    }
    assert_eq!(beside["plan"]["cohorts"], json!({"current": 10, "former": 1}));
    assert_eq!(steps(&scratch.verify("b")), "ppppppp-");
    assert_fits_the_schemas(scratch, "b");
    assert!(scratch.holding("b", "**Old addresses.**").contains(&"README.md".to_owned()));

    let with = lab.trend("a b");
    let without = lab.trend("a plain");
    assert_eq!(counts(&with["periods"][0]["successors"]["table"]), json!({"only_new_live": 1}));
    for figure in ["/periods/0/drift", "/releases/1/cohorts/0/states"] {
        assert_eq!(with.pointer(figure).unwrap(), without.pointer(figure).unwrap(), "{figure}");
    }

    let cohorts = |flags| scratch.ok(&format!("plan run-plain --json {flags}")).json()["plan"]["cohorts"].clone();
    assert_eq!(cohorts("--former a --control a"), json!({"current": 2, "both": 8, "control": 1}));
    assert_eq!(cohorts("--former b"), json!({"current": 10}), "nothing has moved since");
}

#[test]
fn verify_catches_a_row_that_is_passed_off_as_an_old_address() {
    let lab = Lab::start();
    let scratch = &lab.scratch;
    lab.publish(1, "a", "");
    lab.publish(2, "b", "--former a --with-evidence");
    for file in [PLAN, RESULTS] {
        scratch.edit_rows(&format!("b/{file}"), |rows| {
            let is_steady = |row: &&mut serde_json::Value| row["host"] == "mcp.steady.test";
            rows.iter_mut().find(is_steady).unwrap()["cohort"] = json!("former");
        });
    }
    scratch.forge("b", |_| {});
    scratch.verify("b").exits(1).stdout_has("its former cohort is not the one that the rule names");
    scratch.run("plan run-b --former b").exits(2).stderr_has("cannot give old addresses: it does not verify");
}
