//! What hosts see of the prober.

use std::time::Duration;

use census_lab::Corpus;

use crate::harness::{Scratch, assert_fleet_rows, serve};

#[test]
fn a_host_hears_one_conversation_at_a_time_and_no_spare_request() {
    let (scratch, fleet) = Scratch::with_fleet(&[8, 4, 1], 1);
    scratch.run("probe run --host-interval 20ms").exits(0).stdout_has("Probe EXHAUSTED: 13 of 13");
    assert_fleet_rows(&scratch, "run", &fleet);
    let requests = fleet.requests();
    let needed = |url: &String| {
        [("/legacy/", 5), ("/gone/", 3)].into_iter().find(|(kind, _)| url.contains(kind)).map_or(2, |(_, n)| n)
    };
    assert_eq!(requests.len(), 3 + fleet.urls().iter().map(needed).sum::<usize>());

    let busiest: Vec<_> = requests.iter().filter(|seen| fleet.urls()[0].contains(&seen.host)).collect();
    let mut targets: Vec<_> = busiest.iter().map(|seen| seen.target.as_str()).collect();
    targets.dedup();
    assert_eq!((targets[0], targets.len()), ("/robots.txt", 9));
    // The first arrival may be noticed late on a busy machine, so one interval in ten is forgiven.
    assert!(busiest[busiest.len() - 1].at - busiest[0].at >= Duration::from_millis(18) * (busiest.len() as u32 - 1));
}

#[test]
fn opt_outs_spaces_and_private_addresses_get_no_request() {
    let (scratch, fleet) = Scratch::with_fleet(&[2, 2], 0);
    let urls = fleet.urls();
    let port = urls[0].split([':', '/']).nth(4).unwrap();
    let decoys = [
        "https://ann-demo.hf.space/mcp".to_owned(),
        format!("http://0x7f.9.0.1:{port}/a"),
        format!("http://[::ffff:127.9.0.1]:{port}/b"),
    ];
    scratch.write("urls.txt", [&urls[..], &decoys].concat().join("\n"));
    scratch.ok("frame run --from urls.txt");
    scratch.ok("plan run");
    let host = |url: &str| url.split([':', '/']).nth(3).unwrap().to_owned();
    scratch
        .write("out.txt", format!("\u{feff}# asked by mail\r\n{}\r\n{}/\r\n", host(&urls[0]).to_uppercase(), urls[2]));
    scratch.write("bad.txt", "two words");
    scratch.run("probe run --exclusions absent.txt").exits(2).stderr_has("absent.txt");
    scratch.run("probe run --exclusions bad.txt").exits(2).stderr_has("line 1");
    assert!(fleet.requests().is_empty());

    let proxied = scratch
        .command("probe run --json --exclusions out.txt")
        .env("http_proxy", "http://127.0.0.1:1")
        .output()
        .unwrap();
    let skipped = &crate::harness::Ran::from(proxied).json()["probe"]["not_attempted"];
    assert_eq!(*skipped, serde_json::json!({"hf_space": 1, "non_public_address": 2, "opted_out": 3}));
    assert!(fleet.requests().iter().all(|seen| seen.target == "/robots.txt" || urls[3].ends_with(&seen.target)));

    scratch.write("out.txt", &urls[3]);
    scratch.ok("probe run --exclusions out.txt");
    let opted_out: Vec<_> =
        scratch.outcomes("run").into_iter().filter(|(_, row)| row["reason"] == "opted_out").collect();
    assert!(opted_out.len() == 1 && opted_out[0].0 == urls[3], "a later sitting follows the new list");
}

#[test]
fn a_host_that_stops_us_is_left_alone() {
    let corpus = serve(Corpus::start_only(|specimen| ["503-for-an-hour", "stuck-cursor"].contains(&specimen.name)));
    let urls: Vec<_> = corpus
        .servers()
        .iter()
        .flat_map(|server| ["", "/b", "/c"].map(|path| format!("{}{path}", server.url)))
        .collect();
    let scratch = Scratch::planned(&urls, corpus.dns_server());
    let probe = &scratch.ok("probe run --json").json()["probe"];
    assert_eq!(
        (&probe["reasons"]["rate_limited"], &probe["not_attempted"]["host_rate_limited"]),
        (&1.into(), &2.into())
    );
    let stopped = corpus.servers().iter().find(|server| server.specimen.name == "503-for-an-hour").unwrap();
    assert_eq!(stopped.requests().len(), 2);
    let probe = &scratch.ok("probe run --json").json()["probe"];
    assert_eq!(probe["not_attempted"]["host_rate_limited"], 1, "the next sitting takes up those that waited");
}

#[test]
fn robots_is_read_once_though_it_redirects_and_any_long_wait_ends_the_turn() {
    let corpus = serve(Corpus::start_only(|specimen| ["robots-elsewhere", "goodbye-429"].contains(&specimen.name)));
    let urls: Vec<_> =
        corpus.servers().iter().flat_map(|server| (0..5).map(|n| format!("{}/{n}", server.url))).collect();
    let probe = &Scratch::planned(&urls, corpus.dns_server()).ok("probe run --json").json()["probe"];
    assert_eq!((&probe["states"]["RESPONDED"], &probe["not_attempted"]["host_rate_limited"]), (&6.into(), &4.into()));
    let redirecting = corpus.servers().iter().find(|server| server.specimen.name == "robots-elsewhere").unwrap();
    assert_eq!(redirecting.requests().iter().filter(|seen| seen.target == "/robots.txt").count(), 2);
}
