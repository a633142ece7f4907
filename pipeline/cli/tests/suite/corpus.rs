//! Every specimen of the lab gets its row, and sees the prober behave.

use census_lab::{Corpus, Registry, SECRET, SESSION_ID, registry_rows};
use serde_json::Value;

use crate::harness::{Scratch, serve};

#[test]
fn every_specimen_gets_its_row() {
    let corpus = serve(Corpus::start());
    let registry = serve(Registry::start(registry_rows(&corpus)));
    let scratch = Scratch::new();
    scratch.configure(corpus.dns_server(), "");
    scratch.write("ca.pem", corpus.ca_pem());
    scratch.ok(&format!("frame run --registry-url {}", registry.url()));
    scratch.ok("plan run");
    let probe = scratch.ok("probe run --ca-cert ca.pem --host-interval 5ms --connect-timeout 4s --read-timeout 4s");

    let rows = scratch.outcomes("run");
    let mut wrong = Vec::new();
    for server in corpus.servers() {
        let row = &rows[&census_model::endpoint::identify(&server.url).unwrap().endpoint];
        let mut expected: Value = serde_json::from_str(server.specimen.expected).unwrap();
        expected.as_object_mut().unwrap().entry("state").or_insert(Value::Null);
        let fields = expected.as_object().unwrap().iter().filter(|(field, value)| row[field] != **value);
        let faults = fields
            .map(|(field, value)| format!("{field} is {}, not {value}", row[field]))
            .chain(server.conduct().err().map(|why| why.to_string()));
        wrong.extend(faults.map(|fault| format!("{}: {fault}", server.specimen.name)));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));

    for secret in [SECRET, SESSION_ID] {
        assert_eq!(scratch.holding("run", secret), [""; 0]);
        assert!(!probe.out.contains(secret) && !probe.err.contains(secret));
    }
    scratch.ok("keygen keys");
    scratch.ok("publish run --out release --with-evidence --key keys/signing-key.pem");
    assert_eq!(crate::forgery::steps(&scratch.verify("release")), "ppppppp-", "replay gives what the live probe did");

    let readings = |name: &str| {
        let row = rows.iter().find(|(endpoint, _)| endpoint.contains(&format!("//mcp.{name}.test"))).unwrap().1;
        ["reachable", "negotiated", "auth", "contract_read"].map(|reading| row[reading].as_str().unwrap()).join(" ")
    };
    assert_eq!(readings("https"), "yes yes no yes");
    assert_eq!(readings("quota-before-list"), "yes yes no yes");
    assert_eq!(readings("handshake-silent"), "unknown unknown unknown unknown");
}
