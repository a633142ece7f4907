//! Secrets in a catalogue's listings, read from its pages or from a dump.

use census_lab::{Corpus, Registry};
use serde_json::{Value, json};

use super::{PLANTED, assert_census_keeps_no_secret, publisher, search::findings, with_full_log};
use crate::harness::{Scratch, serve};

/// Each way in which a header, an environment variable or an argument can have a secret.
fn inputs(place: &str) -> Value {
    let secret = |name: &str| format!("planted-{place}-{name}");
    json!([
        {"name": "A", "isSecret": true, "value": secret("value")},
        {"name": "B", "default": secret("default"), "isRequired": true, "is_secret": true},
        {"name": "C", "isSecret": true, "choices": [secret("choice")], "placeholder": secret("placeholder")},
        {"name": "D", "value": "Bearer {t}", "variables": {"t": {"isSecret": true, "default": secret("variable")}}},
        {"name": "E", "isSecret": true, "value": "{t}", "variables": {"t": {"default": secret("inherited")}}},
        {"name": "API_KEY", "value": secret("unmarked")},
        {"name": "F", "value": format!("postgres://me:{}@db.test/a", secret("login"))},
    ])
}

fn url_with_secrets(url: &str, place: &str) -> String {
    let with_login = url.replace("://", &format!("://me:planted-{place}-login@"));
    format!("{with_login}?key=planted-{place}-query#planted-{place}-fragment")
}

pub fn rows(corpus: &Corpus) -> Vec<Value> {
    let url = &corpus.servers()[0].url;
    let remote = |url: String, variables: Value| json!({"type": "streamable-http", "url": url, "variables": variables});
    let server = json!({
        "name": "test.a/all",
        "version": "1.0.0",
        "websiteUrl": url_with_secrets("https://a.test/", "website"),
        "repository": {"url": url_with_secrets("https://code.test/a/b", "repository")},
        "icons": [{"src": url_with_secrets("https://a.test/icon", "icon")}],
        "remotes": [
            {"type": "streamable-http", "url": url_with_secrets(url, "remote"), "headers": inputs("header")},
            remote(format!("{url}/{{a}}"), json!({"a": {"isSecret": true, "default": "planted-path"}})),
            remote(format!("{url}/{{api_key}}"), json!({"api_key": {"value": "planted-unmarked"}})),
            remote(format!("{url}/[YOUR_TOKEN]"), json!({})),
        ],
        "packages": [{
            "registryType": "npm",
            "identifier": "a",
            "version": "1.0.0",
            "registryBaseUrl": url_with_secrets("https://index.test/", "index"),
            "transport": {"type": "stdio", "url": url_with_secrets("http://a.test/", "local"), "headers": inputs("local")},
            "environmentVariables": inputs("environment"),
            "packageArguments": inputs("argument"),
            "runtimeArguments": inputs("runtime"),
        }],
        "_meta": {"test.a/own": {"env": {"GITHUB_TOKEN": "planted-meta"}}},
    });
    let unusable = json!({"remotes": [{"headers": inputs("unusable")}]});
    vec![json!({"server": server}), json!({"server": unusable})]
}

#[track_caller]
fn assert_only_the_plain_url_was_asked(scratch: &Scratch, corpus: &Corpus) {
    let url = &corpus.servers()[0].url;
    assert_eq!(scratch.outcomes("out/run").into_keys().collect::<Vec<_>>(), [url.as_str()]);
    assert_eq!(scratch.json("out/release/record.json")["frame"]["sources"][0]["templated_urls"], 3);
    let requests = corpus.servers()[0].requests();
    assert!(requests.iter().all(|seen| seen.target == "/robots.txt" || url.ends_with(&seen.target)));
}

#[test]
fn the_pages_of_a_registry_keep_no_secret() {
    let (scratch, corpus) = publisher();
    let registry = serve(Registry::start(rows(&corpus)));
    let stderr = assert_census_keeps_no_secret(&scratch, &corpus, &format!("--registry-url {}", registry.url()));
    assert!(!stderr.contains(PLANTED), "{stderr}");
    assert_only_the_plain_url_was_asked(&scratch, &corpus);
}

#[test]
fn a_dump_keeps_no_secret_for_either_kind() {
    let (scratch, corpus) = publisher();
    scratch.write("dump.json", json!({"servers": rows(&corpus)}).to_string());
    assert_census_keeps_no_secret(&scratch, &corpus, "--from dump.json");
    assert_only_the_plain_url_was_asked(&scratch, &corpus);

    with_full_log(&scratch, "frame packages --kind packages --from dump.json").exits(0);
    assert_eq!(findings(&scratch, "packages", PLANTED), [""; 0]);
    let entry = &scratch.rows("packages/frame/entries.jsonl.gz")[0];
    let text = entry.to_string();
    assert!(text.contains(r#""requires_secret":true"#) && !text.contains(r#""arguments":["MASKED"#), "{text}");
}
