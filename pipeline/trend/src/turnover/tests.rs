use census_model::frame::SourceFormat;

use super::*;

/// Each server is its name, its status and the hosts of its URLs, such as `a active x y`.
fn source(name: &str, is_whole: bool, servers: &[&str]) -> Source {
    let server = |line: &&str| {
        let words: Vec<_> = line.split(' ').collect();
        let status = match words[1] {
            "deleted" => Status::Deleted,
            "deprecated" => Status::Deprecated,
            _ => Status::Active,
        };
        let endpoints = words[2..].iter().map(|host| format!("https://{host}.test")).collect();
        (words[0].to_owned(), Server { version: None, status, endpoints })
    };
    let servers = servers.iter().map(server).collect();
    Source { name: name.into(), format: SourceFormat::RegistryDump, is_file: true, is_whole, servers }
}

fn between(before: Vec<Source>, after: Vec<Source>) -> (Turnover, Vec<String>) {
    let turnover = Turnover::between(&Listings { sources: before }, &Listings { sources: after });
    let fates = turnover.urls.iter().map(|url| format!("{} {}", &url.endpoint[8..9], url.fate)).collect();
    (turnover, fates)
}

const BEFORE: [&str; 7] =
    ["a active a", "b active b", "c active c", "d active d", "e active e", "f active f", "old-name active g"];
const AFTER: [&str; 7] =
    ["a active a", "b deprecated b", "c active x", "d active", "e deleted e", "new-name active g", "y active y"];

#[test]
fn every_fate_is_told_apart_and_a_renamed_server_keeps_its_url() {
    let (turnover, fates) = between(vec![source("may", true, &BEFORE)], vec![source("june", true, &AFTER)]);
    assert_eq!(fates, ["b deprecated", "c superseded", "d dropped", "e removed", "f removed", "x successor", "y new"]);
    let SourceTurnover { added, removed, deprecated, moved, .. } = turnover.sources[0];
    assert_eq!((added, removed, deprecated, moved), (Some(2), Some(3), 1, 1));
    assert_eq!([Fate::Removed, Fate::New].map(|fate| turnover.shares[&fate].per_url.of), [7, 5]);
}

#[test]
fn a_partial_read_shows_no_absence() {
    let (turnover, fates) = between(vec![source("r", false, &BEFORE)], vec![source("r", false, &AFTER)]);
    assert_eq!(fates[3..], ["e removed", "f unseen", "x successor", "y first_seen"]);
    assert_eq!((turnover.sources[0].added, turnover.sources[0].removed), (None, None));
    assert!(turnover.shares.is_empty());
}

#[test]
fn a_source_that_only_one_frame_read_is_left_out() {
    let before = vec![source("same", true, &["a active a"]), source("one", true, &BEFORE), source("two", true, &[])];
    let (turnover, fates) = between(before, vec![source("same", true, &["a active a"]), source("three", true, &AFTER)]);
    assert!(fates.is_empty());
    assert!(turnover.sources_left_out.iter().eq(["one", "three", "two"]));
}
