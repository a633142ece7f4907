//! Who signed, and how a stranger can know.

use census_lab::Site;

use crate::{
    forgery::{KEY, REWORD, published, steps},
    harness::{Ran, serve},
};

#[test]
fn identity_passes_only_against_something_outside_the_release() {
    let (scratch, _fleet) = published();
    let identity = |arguments: &str| steps(&scratch.run(&format!("verify --json {arguments}")))[..2].to_owned();
    assert_eq!(identity("release"), "p-");
    assert_eq!(identity("release --signer did:web:census.example"), "p-");
    assert_eq!(identity("release --signer did:web:other.example"), "pF");
    scratch.ok("keygen plain");
    scratch.ok("publish run --out by-key --key plain/signing-key.pem");
    std::fs::remove_file(scratch.path("by-key/did.json")).unwrap();
    assert_eq!(identity(&format!("by-key --signer {}", scratch.json("plain/did.json")["id"].as_str().unwrap())), "pp");
    scratch.edit_json("keys/did.json", |document| document["assertionMethod"] = serde_json::json!([]));
    assert_eq!(identity("release --did keys/did.json"), "pF");
}

#[test]
fn a_did_web_is_resolved_online_and_a_release_can_be_given_by_url() {
    let (scratch, _fleet) = published();
    scratch.write("www/index.html", "");
    let site = serve(Site::start(scratch.path("www")));
    scratch.configure(site.dns_server(), "");
    scratch.write("ca.pem", site.ca_pem());
    for folder in ["web", "impostor"] {
        scratch.ok(&format!("keygen {folder} --did-web {}", site.tls_host()));
    }
    scratch.ok("publish run --out www/r --with-evidence --key web/signing-key.pem");
    scratch.ok(&format!("correct www/r {REWORD} --key web/signing-key.pem"));
    let online = |path: &str| scratch.run(&format!("verify --json --ca-cert ca.pem {path}"));
    assert_eq!(steps(&online("www/r --online")), "p-ppppp-");
    scratch.write("www/.well-known/did.json", scratch.read("web/did.json"));
    assert_eq!(steps(&online("www/r")), "p-ppppp-");
    assert_eq!(
        steps(&online(&format!("{}/r", site.url())).exits(0).stdout_has("record.v1.0.1.json supersedes")),
        "ppppppp-"
    );
    online(&format!("{}/elsewhere", site.url())).exits(2).stderr_has("there is no record.json");
    scratch.write("www/.well-known/did.json", scratch.read("impostor/did.json"));
    assert!(steps(&online("www/r --online")).starts_with("FF"));
}

#[test]
fn rotation_keeps_old_releases_and_revocation_ends_them() {
    let (scratch, _fleet) = published();
    let first_key = scratch.read("keys/signing-key.pem");
    scratch.run("keygen keys").exits(2).stderr_has("never replaced");
    scratch.run("keygen keys --rotate").exits(0).stdout_has("#key-2");
    assert_eq!(scratch.read("keys/signing-key.before-2.pem"), first_key);
    scratch.ok(&format!("correct release {REWORD} {KEY}"));
    scratch.ok(&format!("publish run --out later {KEY}"));
    scratch.verify("release").exits(0).stdout_has("#key-2");
    assert!(steps(&scratch.run("verify release --json")).starts_with("p-"), "the correction brought the new document");

    scratch.ok("keygen keys --revoke key-1");
    scratch.verify("release").exits(1).stdout_has("its key was revoked");
    scratch.verify("later").exits(0);
    scratch.run("publish run --out never --key keys/signing-key.before-2.pem").exits(2).stderr_has("is revoked");
    scratch.ok(&format!("correct release --scope withdrawn --wrong Stolen. --right Nothing. {KEY}"));
    scratch.ok("keygen plain");
    scratch.run("keygen plain --rotate").exits(2).stderr_has("cannot rotate");
}

#[test]
fn a_key_can_come_from_the_environment_and_a_wrong_one_is_named() {
    let (scratch, _fleet) = published();
    let pem = String::from_utf8(scratch.read("keys/signing-key.pem")).unwrap();
    let signed = scratch
        .command("publish run --out ci --did keys/did.json")
        .env("MCP_CENSUS_SIGNING_KEY", pem)
        .output()
        .unwrap();
    Ran::from(signed).exits(0).stdout_has("did:web:census.example");
    scratch.verify("ci").exits(0);
    scratch.ok("keygen other");
    scratch.write("other/did.json", scratch.read("keys/did.json"));
    scratch
        .run("publish run --out never --key other/signing-key.pem")
        .exits(2)
        .stderr_has("is not a signing key in other/did.json");
    scratch.run("publish run --out never --key urls.txt").exits(2).stderr_has("urls.txt is not an Ed25519 private key");
}
