//! Subjects, batches and answers, without any request.

use census_model::{
    Digest, Timestamp,
    evidence::{Ending, Exchange, Headers, HttpMethod, Page, Received, Request},
    frame::Package,
};

use super::*;

const BASE: &str = "https://counts.example";

fn subject(signal: Signal, registry: &str, identifier: &str) -> Option<String> {
    let package = Package { registry_type: Some(registry.into()), identifier: Some(identifier.into()), version: None };
    subject::of_package(&package, signal)
}

fn answer(signal: Signal, subjects: &[&str], status: u16, body: &str) -> ReachAnswer {
    let subjects: Vec<_> = subjects.iter().map(ToString::to_string).collect();
    let url = url(signal, BASE, &subjects).unwrap().into();
    let request = Request { method: HttpMethod::Get, url, headers: Headers::new(), body: None };
    let started = Timestamp::EPOCH;
    let ending = Ending::Complete;
    let received = Received { started, ms: 1, body: Vec::new().into(), ending, unlabelled_gzip: false, detail: None };
    let mut exchange =
        Exchange { request, sent_twice: false, peer: None, status: Some(status), headers: Headers::new(), received };
    exchange.received.body = kept_body(signal, &exchange, body.as_bytes()).into_bytes().into();
    ReachAnswer { signal, base_url: BASE.into(), subjects, page: Page { exchange, original_sha256: Digest::of(body) } }
}

#[test]
fn names_are_given_as_their_providers_know_them() {
    let own_host = ["index", "docker", "io"].join(".");
    for (signal, registry, listed, known_as) in [
        (Signal::Npm, "npm", "@Ann/demo.js", "@Ann/demo.js"),
        (Signal::Pypi, "pypi", "Ann_.Demo", "ann-demo"),
        (Signal::PackageExists, "PyPI", "Ann_Demo", "pypi:ann-demo"),
        (Signal::DockerHub, "oci", "demo:1.0", "library/demo"),
        (Signal::DockerHub, "oci", &format!("{own_host}/ann/demo:1@sha256:00"), "ann/demo"),
    ] {
        assert_eq!(subject(signal, registry, listed).as_deref(), Some(known_as));
    }
    for image in ["images.example/ann/demo", "localhost:5000/demo", "localhost/demo", "a/b/c"] {
        assert_eq!(subject(Signal::DockerHub, "oci", image), None, "{image}");
    }
}

#[test]
fn a_name_that_could_alter_a_url_is_no_subject() {
    for listed in
        ["", "..", "a,b", "a/../b", "@a/..", "@a", "@a/b/c", "a?b", "a#b", "a b", "a%2Fb", "é", &"a".repeat(215)]
    {
        for (signal, registry) in [(Signal::Npm, "npm"), (Signal::Pypi, "pypi"), (Signal::DockerHub, "oci")] {
            assert_eq!(subject(signal, registry, listed), None, "{listed}");
        }
    }
}

#[test]
fn npm_batches_are_short_and_hold_no_scoped_name() {
    let sizes = |names: Vec<String>| batches(Signal::Npm, &names).iter().map(Vec::len).collect::<Vec<_>>();
    let scoped = ["@a/b", "@a/c"].map(String::from);
    assert_eq!(sizes(scoped.into_iter().chain((0..257).map(|n| format!("p{n}"))).collect()), [128, 128, 1, 1, 1]);
    assert_eq!(sizes((0..70).map(|n| format!("{n:0199}")).collect()), [30, 30, 10]);
}

#[test]
fn the_number_of_subjects_decides_the_shape() {
    let bulk = r#"{"downloads":{"downloads":0,"package":"downloads"},"package":null}"#;
    let read = findings(&answer(Signal::Npm, &["downloads", "package"], 200, bulk));
    assert_eq!(read, Ok(vec![Reading::found(Some(0)), Reading::ABSENT]));
    for (subjects, status, body) in [
        (&["downloads"][..], 200, bulk),
        (&["downloads", "left-out"], 200, bulk),
        (&["a", "b"], 404, r#"{"error":"package a,b not found"}"#),
        (&["a"], 404, "<html>not found</html>"),
        (&["a"], 200, r#"{"downloads":5,"package":"b"}"#),
        (&["a"], 200, r#"{"downloads":-5,"package":"a"}"#),
    ] {
        assert!(findings(&answer(Signal::Npm, subjects, status, body)).is_err(), "{subjects:?} {body}");
    }
}

#[test]
fn an_answer_counts_only_for_the_subjects_in_its_url() {
    let names = ["a", "b"].map(String::from);
    let mut readings = Readings::new(names.iter().map(|name| (Signal::Pypi, name)));
    let found = |name| answer(Signal::Pypi, &[name], 200, r#"{"data":{"last_week":7}}"#);
    assert_eq!(readings.take(&ReachAnswer { subjects: vec!["b".into()], ..found("a") }), Err(StrayAnswer::OtherUrl));
    assert_eq!(readings.take(&found("c")), Err(StrayAnswer::OtherSubject));
    assert_eq!(readings.take(&found("a")), Ok(true));
    assert_eq!(readings.take(&found("a")), Ok(false));
    assert_eq!(readings.finish().iter().map(|row| row.value).collect::<Vec<_>>(), [Some(7), None]);
}
