//! `life` and the site, over a package that only method 2 starts with the argument that it needs.

use serde_json::{Value, json};

use crate::{
    forgery::{KEY, REGRADE, steps},
    packages::{Lab, RUN, can_sandbox, sound},
};

/// Method 1 gave no argument that had a variable in it.
fn drop_arguments(value: &mut Value) {
    match value {
        Value::Object(members) => {
            if let Some(arguments) = members.get_mut("arguments") {
                *arguments = json!([]);
            }
            members.values_mut().for_each(drop_arguments);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_arguments),
        _ => {}
    }
}

#[test]
fn a_failure_for_want_of_an_argument_that_method_2_gives_is_not_held_against_a_package() {
    if !can_sandbox(&["npm"], "life states across methods") {
        return;
    }
    let lab = Lab::new();
    let scratch = &lab.scratch;
    lab.publish("npm:plain", &sound(), json!({}));
    lab.publish("npm:picky", &format!("[ \"$1\" = serve ] || exit 1\n{}", sound()), json!({}));
    let argument = json!({"type": "positional", "value": "{mode}", "variables": {"mode": {"default": "serve"}}});
    let rows = json!([
        {"name": "a/plain", "packages": [{"registryType": "npm", "identifier": "plain"}]},
        {"name": "a/picky", "packages": [{"registryType": "npm", "identifier": "picky", "packageArguments": [argument]}]},
    ]);
    scratch.write("dump.json", rows.to_string());
    scratch.ok("frame run-old --kind packages --from dump.json");
    for name in ["entries", "endpoints"] {
        scratch.edit_rows(&format!("run-old/frame/{name}.jsonl.gz"), |rows| rows.iter_mut().for_each(drop_arguments));
    }
    scratch.date_back("run-old");
    lab.run(&format!("run run-old --out old --id old {RUN}")).exits(0);
    lab.run(&format!("run run-new --from dump.json --out new --id new {RUN}")).exits(0);
    assert_eq!(scratch.outcomes("old")["npm:picky"]["state"], "START_FAILED");
    scratch.ok(&format!("publish run-old --out withheld --id withheld {KEY}"));

    let assert_both_alive = |old: &str, left_out: Value| {
        let lives = scratch.ok(&format!("life {old} new --json")).json();
        assert_eq!(json!([lives["packages"][0]["life"], lives["packages"][1]["life"]]), json!(["alive", "alive"]));
        assert_eq!(lives["packages"][0]["left_out"][0]["release"], old);
        assert_eq!(lives["releases"][0]["left_out"], left_out);
        scratch.ok(&format!("site {old} new --out site"));
        let changes = scratch.json("site/api/v1/packages/changes.json");
        assert_eq!(json!([changes["changed"], changes["left_out"]]), json!([[], left_out]));
    };
    assert_both_alive("withheld", json!({"evidence_withheld": 2}));
    assert_both_alive("old", json!({"not_observed": 1}));
    assert_eq!(scratch.server_on_site("packages", "picky")["history"][1]["signed"]["state"], "START_FAILED");
    scratch.ok("life old new").stdout_has("old is left out for 1 package");

    scratch.ok(&format!("correct old {REGRADE} {KEY}"));
    assert_eq!(steps(&scratch.verify("old")), "ppppppp-");
    let rows = scratch.outcomes("old/v1.0.1");
    assert_eq!(json!([rows["npm:picky"]["reason"], rows["npm:plain"]["state"]]), json!(["not_observed", "RUNS"]));
    assert_both_alive("old", json!({"not_observed": 1}));
    assert_eq!(scratch.ok("life old --json").json()["packages"][0]["life"], Value::Null);
}
