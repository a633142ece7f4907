//! `--inventory`: what it asks, and that nothing which happens in it changes a row.

use census_lab::{Offer, Quota, Tailored};
use serde_json::json;

use crate::harness::{Scratch, assert_fleet_rows};

const RESOURCE: &str = "/.well-known/oauth-protected-resource/mcp";
const ISSUER: &str = "/.well-known/oauth-authorization-server";

fn asked(lab: &Tailored, what: &str) -> usize {
    lab.requests().iter().filter(|seen| seen.target == what || seen.rpc.as_deref() == Some(what)).count()
}

#[test]
fn only_declared_lists_are_asked_for_and_a_list_that_fails_is_unknown() {
    let (scratch, lab) = Scratch::with_tailored();
    let tools = || Offer::of_tools(r#"[{"name":"a"}]"#);
    let full = tools()
        .with("prompts", &[r#"[{"name":"p1","arguments":[{"name":"x"}]}]"#, r#"[{"name":"p2"},7]"#])
        .with("resources", &[r#"[{"name":"r","uri":"file:///r","mimeType":"text/plain"}]"#]);
    lab.serve("full", full.clone().with("resourceTemplates", &[r#"[{"name":"t","uriTemplate":"file:///{x}"}]"#]));
    lab.serve("legacy", Offer { is_legacy: true, ..full });
    lab.serve("bare", tools());
    lab.serve("broken", tools().with("prompts", &[]));
    lab.serve("endless", tools().with("prompts", &["[{}]"; 11]));
    scratch.list(&lab, &["full", "legacy", "bare", "broken", "endless"]);

    scratch.census("plain", "");
    assert_eq!(asked(&lab, "prompts/list") + asked(&lab, "resources/list"), 0);
    scratch.census("taken", "--inventory");
    assert_eq!(asked(&lab, "resources/list"), 2);
    assert_eq!(scratch.verdicts("run-taken"), scratch.verdicts("run-plain"));
    let says_so =
        |id| scratch.json(&format!("{id}/record.json"))["wording"]["sent"].to_string().contains("prompts/list");
    assert!(says_so("taken") && !says_so("plain"));

    scratch.ok("export taken --out tables --format csv");
    let counts = ["bare|0|0", "broken||0", "endless||0", "full|2|2", "legacy|2|1"];
    assert_eq!(scratch.csv("tables/servers.csv", "endpoint n_prompts n_resources"), counts);
    let prompts = scratch.csv("tables/prompts.csv", "endpoint name arguments");
    assert_eq!(prompts[10..], [r#"full|p1|["x"]"#, "full|p2|[]", r#"legacy|p1|["x"]"#, "legacy|p2|[]"]);
    let resources = ["full|file:///r|false", "full|file:///{x}|true", "legacy|file:///r|false"];
    assert_eq!(scratch.csv("tables/resources.csv", "endpoint uri is_template"), resources);
}

#[test]
fn an_issuer_is_asked_once_and_a_bad_document_costs_only_its_own_row() {
    let (scratch, lab) = Scratch::with_tailored();
    let issuer = lab.origin("issuer");
    let metadata = json!({"registration_endpoint": "https://a.example", "code_challenge_methods_supported": ["S256"]});
    lab.publish("issuer", ISSUER, metadata);
    let names = ["forbidden", "garbled", "huge", "named", "placed", "robots", "silent", "unlisted"];
    for name in names {
        lab.ask_for_login(name, "bearer scope=\"a b\"");
    }
    lab.ask_for_login("named", &format!("Bearer resource_metadata=\"{}/about\"", lab.origin("named")));
    lab.publish("named", "/about", json!({"authorization_servers": [issuer], "scopes_supported": ["read"]}));
    lab.publish("placed", RESOURCE, json!({"authorization_servers": [issuer]}));
    // Only 127.0.0.1 is allowed.
    lab.publish("forbidden", RESOURCE, json!({"authorization_servers": ["http://127.0.0.2:9"]}));
    lab.publish("garbled", RESOURCE, "{\"authorization_servers\":");
    lab.publish("huge", RESOURCE, json!({"authorization_servers": [issuer], "more": "x".repeat(1 << 20)}));
    lab.publish("robots", "/robots.txt", "User-agent: *\nDisallow: /.well-known/");
    lab.publish("silent", RESOURCE, json!({"authorization_servers": [lab.origin("failing")]}));
    lab.answer("failing", ISSUER, 500, None, "");
    scratch.list(&lab, &names);

    scratch.census("taken", "--inventory");
    assert!(scratch.outcomes("run-taken").values().all(|row| row["state"] == "AUTH_REQUIRED"));
    assert_eq!(lab.requests().iter().filter(|seen| seen.host == "issuer.test" && seen.target == ISSUER).count(), 1);
    scratch.ok("export taken --out tables --format csv");
    let expected = [
        r#"forbidden|Bearer|not_allowed|||["a","b"]|"#,
        r#"garbled|Bearer|no_resource_metadata|||["a","b"]|"#,
        r#"huge|Bearer|no_resource_metadata|||["a","b"]|"#,
        r#"named|Bearer|issuer_metadata|true|false|["read"]|["S256"]"#,
        r#"placed|Bearer|issuer_metadata|true|false|["a","b"]|["S256"]"#,
        r#"robots|Bearer|not_allowed|||["a","b"]|"#,
        r#"silent|Bearer|no_issuer_metadata|||["a","b"]|"#,
        r#"unlisted|Bearer|no_resource_metadata|||["a","b"]|"#,
    ];
    assert_eq!(scratch.csv("tables/auth.csv", "endpoint scheme discovery dcr cimd scopes pkce_methods"), expected);
}

#[test]
fn a_quota_that_stays_spent_during_the_inventory_costs_no_row() {
    // The third endpoint is alone on its host, and asks for a credential.
    let (scratch, fleet) = Scratch::with_fleet(&[2, 1], 0);
    fleet.set_quota(1, Some(Quota { requests: 2, closed_for: std::time::Duration::from_secs(3600) }));
    scratch.ok("probe run --inventory");
    assert!(fleet.requests().iter().any(|seen| seen.target.starts_with("/.well-known/")));
    assert_fleet_rows(&scratch, "run", &fleet);
    scratch.ok("keygen keys");
    scratch.ok("publish run --out release --key keys/signing-key.pem");
}
