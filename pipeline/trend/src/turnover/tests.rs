use census_model::frame::SourceFormat;

use super::*;
use crate::listings::{
    Server, Source,
    Status::{self, Active, Deleted, Deprecated},
};

/// A server's name, its status, and the first label of its URL's host if it has a URL.
type Listed = (&'static str, Status, Option<&'static str>);

const BEFORE: [Listed; 7] = [
    ("a", Active, Some("a")),
    ("b", Active, Some("b")),
    ("c", Active, Some("c")),
    ("d", Active, Some("d")),
    ("e", Active, Some("e")),
    ("f", Active, Some("f")),
    ("old-name", Active, Some("g")),
];
const AFTER: [Listed; 7] = [
    ("a", Active, Some("a")),
    ("b", Deprecated, Some("b")),
    ("c", Active, Some("x")),
    ("d", Active, None),
    ("e", Deleted, Some("e")),
    ("new-name", Active, Some("g")),
    ("y", Active, Some("y")),
];

fn whole(name: &str, listed: &[Listed]) -> Source {
    let mut servers = BTreeMap::new();
    for (name, status, host) in listed {
        let endpoints = host.iter().map(|host| format!("https://{host}.test")).collect();
        servers.insert(name.to_string(), Server { version: None, status: *status, endpoints });
    }
    Source { name: name.into(), format: SourceFormat::RegistryDump, is_file: true, is_whole: true, servers }
}

fn partial(name: &str, listed: &[Listed]) -> Source {
    Source { is_whole: false, ..whole(name, listed) }
}

fn between(before: Vec<Source>, after: Vec<Source>) -> Turnover {
    Turnover::between(&Listings { sources: before }, &Listings { sources: after })
}

/// Each as the first label of its host and its fate.
fn fates(turnover: &Turnover) -> Vec<String> {
    let label = |url: &UrlFate| url.endpoint.trim_start_matches("https://").trim_end_matches(".test").to_owned();
    turnover.urls.iter().map(|url| format!("{} {}", label(url), url.fate)).collect()
}

#[test]
fn every_fate_is_told_apart_and_a_renamed_server_keeps_its_url() {
    let turnover = between(vec![whole("may", &BEFORE)], vec![whole("june", &AFTER)]);
    assert_eq!(
        fates(&turnover),
        ["b deprecated", "c superseded", "d dropped", "e removed", "f removed", "x successor", "y new"]
    );
    let source = &turnover.sources[0];
    assert_eq!(source.added, Some(2));
    assert_eq!(source.removed, Some(3));
    assert_eq!(source.deprecated, 1);
    assert_eq!(source.moved, 1);
    assert_eq!(turnover.shares[&Fate::Removed].per_url.of, 7);
    assert_eq!(turnover.shares[&Fate::New].per_url.of, 5);
}

#[test]
fn a_partial_read_shows_no_absence() {
    let turnover = between(vec![partial("registry", &BEFORE)], vec![partial("registry", &AFTER)]);
    assert_eq!(fates(&turnover)[3..], ["e removed", "f unseen", "x successor", "y first_seen"]);
    assert_eq!(turnover.sources[0].added, None);
    assert_eq!(turnover.sources[0].removed, None);
    assert!(turnover.shares.is_empty());
}

#[test]
fn a_source_that_only_one_frame_read_is_left_out() {
    let before = vec![whole("same", &BEFORE[..1]), whole("one", &BEFORE), whole("two", &[])];
    let after = vec![whole("same", &BEFORE[..1]), whole("three", &AFTER)];
    let turnover = between(before, after);
    assert!(turnover.urls.is_empty());
    assert!(turnover.sources_left_out.iter().eq(["one", "three", "two"]));
}
