//! A small signed release, and what a dishonest holder of its key can do to it.

use std::io::Write as _;

use census_lab::Fleet;
use census_model::{Digest, canonical};
use ed25519_dalek::{Signer as _, SigningKey, pkcs8::DecodePrivateKey as _};
use serde_json::{Value, json};

use crate::harness::{Ran, Scratch, unpack};

pub const KEY: &str = "--key keys/signing-key.pem";
pub const RESULTS: &str = "probe/results.public.jsonl.gz";
pub const ATTEMPTS: &str = "evidence/probe/attempts-00001.jsonl.gz";
pub const REGRADE: &str = "--scope regrade --wrong Old~rules. --right New~rules.";
pub const REWORD: &str =
    "--scope wording --wrong It~named~no~place. --right It~ran~on~loopback. --replace one~vantage~point loopback";

/// A probed `run`, a did:web in `keys`, and `release` with its evidence.
pub fn published() -> (Scratch, Fleet) {
    let (scratch, fleet) = Scratch::with_fleet(&[4, 1, 1], 0);
    scratch.configure(fleet.dns_server(), "[publisher]\nlab_data = true\n");
    scratch.ok("probe run");
    scratch.ok("keygen keys --did-web census.example");
    scratch.ok(&format!("publish run --out release --with-evidence {KEY}"));
    (scratch, fleet)
}

/// One letter for each step: passed, Failed, or - for not checked.
pub fn steps(report: &Ran) -> String {
    let letter = |step: &Value| {
        [("passed", 'p'), ("failed", 'F')]
            .into_iter()
            .find(|(word, _)| step["status"] == *word)
            .map_or('-', |(_, letter)| letter)
    };
    let letters: String = report.json()["steps"].as_array().unwrap().iter().map(letter).collect();
    assert!(!letters.contains('F') || report.code == Some(1));
    letters
}

pub fn pack(content: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(content).unwrap();
    packer.finish().unwrap()
}

impl Scratch {
    pub fn verify(&self, arguments: &str) -> Ran {
        self.run(&format!("verify --json --did keys/did.json {arguments}"))
    }

    pub fn edit_json(&self, name: &str, edit: impl FnOnce(&mut Value)) {
        let mut value = self.json(name);
        edit(&mut value);
        self.write(name, canonical::to_bytes(&value).unwrap());
    }

    pub fn edit_rows(&self, name: &str, edit: impl FnOnce(&mut Vec<Value>)) {
        let mut rows = self.rows(name);
        edit(&mut rows);
        self.write(name, pack(rows.iter().map(|row| format!("{row}\n")).collect::<String>().as_bytes()));
    }

    /// Edits a record, and signs it again with the key in `keys`.
    pub fn sign_again(&self, record: &str, keys: &str, edit: impl FnOnce(&mut Value)) {
        self.edit_json(record, edit);
        self.sign_bytes(record, keys);
    }

    pub fn sign_bytes(&self, record: &str, keys: &str) {
        let key = SigningKey::from_pkcs8_pem(str::from_utf8(&self.read(&format!("{keys}/signing-key.pem"))).unwrap())
            .unwrap();
        let key_id = self.json(&format!("{keys}/did.json"))["assertionMethod"][0].clone();
        self.edit_json(&record.replace(".json", ".signed.json"), |envelope| {
            envelope["payload"]["artifact"]["sha256"] = json!(Digest::of(self.read(record)));
            envelope["payload"]["signer"] = key_id.clone();
            let signed = canonical::to_bytes(&envelope["payload"]).unwrap();
            let signature = format!("{:x}", key.sign(&signed));
            envelope["signature"] = json!({
                "did": key_id, "alg": "Ed25519", "payload_sha256": Digest::of(&signed), "sig_ed25519": signature
            });
        });
    }

    /// Gives each file of a manifest the hashes and the size that it has under `folder`.
    pub fn mend_manifest(&self, folder: &str, files: &mut Value) {
        for (name, entry) in files.as_object_mut().unwrap() {
            let bytes = self.read(&format!("{folder}/{name}"));
            entry["sha256"] = json!(Digest::of(&bytes));
            entry["bytes"] = json!(bytes.len());
            if name.ends_with(".gz") {
                let content = unpack(&bytes);
                entry["content_sha256"] = json!(Digest::of(&content));
                entry["rows"] = json!(content.iter().filter(|byte| **byte == b'\n').count());
            }
        }
    }

    fn has_other_events(&self, name: &str, sealed: &Value) -> bool {
        let Ok(stored) = std::fs::read(self.path(name)) else { return false };
        let content = String::from_utf8(unpack(&stored)).unwrap();
        !content.contains(r#"{"parts":["#) && sealed["content_sha256"] != json!(Digest::of(content))
    }

    /// Mends every hash in the summaries and the record, edits the record, and signs it.
    pub fn forge(&self, release: &str, edit: impl FnOnce(&mut Value)) {
        let mend = |files: &mut Value| self.mend_manifest(release, files);
        for (stage, input) in [("frame", None), ("plan", Some("frame")), ("probe", Some("plan"))] {
            let name = format!("{release}/{stage}/summary.json");
            let mut summary = self.json(&name);
            // A summary has evidence as the run stored it, and so before its bodies went into packs.
            let mut as_sealed = summary["files"].as_object().unwrap().clone();
            as_sealed.retain(|name, entry| {
                name.starts_with("evidence/") && !self.has_other_events(&format!("{release}/{name}"), entry)
            });
            summary["files"].as_object_mut().unwrap().retain(|name, _| !as_sealed.contains_key(name));
            mend(&mut summary["files"]);
            summary["files"].as_object_mut().unwrap().extend(as_sealed);
            if let Some(input) = input {
                summary[format!("{input}_sha256")] =
                    json!(Digest::of(self.read(&format!("{release}/{input}/summary.json"))));
            }
            if summary != self.json(&name) {
                self.write(&name, summary.to_string());
            }
        }
        self.sign_again(&format!("{release}/record.json"), "keys", |record| {
            mend(&mut record["published_files"]);
            edit(record);
        });
    }
}
