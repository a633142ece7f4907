//! Providers under strain, the further catalogues, and static hosts.

use census_lab::{Holdings, Provider, ProviderFault, Providers, Site};
use serde_json::{Value, json};

use crate::{
    forgery::{KEY, published, steps},
    harness::{Scratch, serve},
};

const KEYS: [(&str, &str); 2] = [("PULSEMCP_API_KEY", Providers::KEY), ("GLAMA_API_KEY", Providers::KEY)];

fn lab(holdings: Holdings) -> (Scratch, Providers) {
    let providers = serve(Providers::start(holdings));
    let services = Provider::ALL.map(|provider| format!("{} = '{}'\n", provider.name(), providers.url(provider)));
    let scratch = Scratch::new();
    let tables = format!("[plan]\ncache = 'cache'\nlookup_interval = '1ms'\n[services]\n{}", services.concat());
    scratch.configure("127.0.0.1:9".parse().unwrap(), &tables);
    (scratch, providers)
}

fn source(scratch: &Scratch, name: &str) -> Value {
    let sources = scratch.json("run/frame/summary.json")["frame"]["sources"].take();
    sources.as_array().unwrap().iter().find(|source| source["name"] == name).unwrap().clone()
}

#[test]
fn the_further_catalogues_are_read_whole_and_replay_and_glama_gets_its_credit() {
    let listed_elsewhere = (0..130).map(|n| (format!("s{n}"), format!("http://127.0.0.1:9/{n}"))).collect();
    let (scratch, providers) = lab(Holdings { listed_elsewhere, ..Holdings::default() });
    scratch.run("frame run --source anthropic --source glama").exits(2).stderr_has("set GLAMA_API_KEY");
    assert!(providers.requests(Provider::Anthropic).is_empty());

    let sources = "--source github-registry --source anthropic --source pulsemcp --source glama";
    scratch.run_with_env(&[KEYS[0], KEYS[1], ("PULSEMCP_TENANT_ID", "s1")], &format!("frame run {sources}")).exits(0);
    for (name, servers) in [("github-registry", 130), ("anthropic", 130), ("pulsemcp", 130), ("glama", 260)] {
        let source = source(&scratch, name);
        assert_eq!([&source["total"], &source["endpoints"]], [servers, 130], "{name}");
    }
    assert!(providers.requests(Provider::PulseMcp)[0].headers.contains(&("x-tenant-id".into(), "s1".into())));
    let entries = scratch.rows("run/frame/entries.jsonl.gz");
    assert!(entries.iter().filter(|entry| entry["source"] == "pulsemcp").all(|entry| entry["status"] == "active"));

    scratch.ok("keygen keys");

    scratch.ok(&format!("run run --top 1 --out release --with-evidence --outage-wait 1ms {KEY}"));
    assert_eq!(steps(&scratch.verify("release")), "ppppppp-");
    assert!(scratch.holding("run", Providers::KEY).is_empty());
    scratch.ok("site release --out site");
    assert!(scratch.holding("site", r#"href="https://glama.ai">"#).contains(&"index.html".to_owned()));
    assert_eq!(scratch.holding("site/servers", r#"href="https://glama.ai/mcp/connectors/"#).len(), 130);
}

#[test]
fn a_registry_that_states_more_than_it_gives_has_no_total() {
    let listed_elsewhere = (0..70).map(|n| (format!("s{n}"), format!("https://h{n}.test/mcp"))).collect();
    let (scratch, providers) = lab(Holdings { listed_elsewhere, ..Holdings::default() });
    providers.fail(Provider::GitHubRegistry, 0, 3, ProviderFault::RepeatedPage);
    scratch.ok("frame run --source github-registry");
    let shortfall = "its pages gave 30 distinct rows of a stated total of 70";
    assert_eq!(source(&scratch, "github-registry")["shortfall"], shortfall);
}

#[test]
fn a_search_whose_ties_shift_is_narrowed_until_it_is_whole() {
    let repository = |n: u32| {
        let created = format!("2025-{:02}-{:02}T09:00:00Z", n % 12 + 1, n / 12 + 1);
        json!({"full_name": format!("ann/r{n}"), "stargazers_count": 0, "created_at": created})
    };
    let (scratch, providers) =
        lab(Holdings { repositories: (0..250).map(repository).collect(), ..Holdings::default() });
    providers.fail(Provider::GitHub, 0, usize::MAX, ProviderFault::ShuffledTies);
    scratch.ok("frame run --source github");
    let source = source(&scratch, "github");
    assert_eq!([&source["total"], &source["rows"]], [250, 250]);
}

/// Plans one server for each subject by the signal, and gives those that stay unknown.
fn unknown(scratch: &Scratch, signal: &str, subjects: &[String]) -> Vec<String> {
    let row = |(n, subject)| {
        json!({
            "name": format!("s{n}"),
            "remotes": [{"url": format!("https://h{n}.test/mcp")}],
            "packages": [{"registryType": "npm", "identifier": subject}],
            "repository": {"url": format!("https://github.com/{subject}")},
        })
    };
    scratch.write("dump.json", Value::from_iter(subjects.iter().enumerate().map(row)).to_string());
    scratch.ok("frame run --from dump.json");
    scratch.ok(&format!("plan run --signal {signal}"));
    let rows = scratch.rows("run/plan/signals.jsonl.gz");
    let unknown = rows.iter().filter(|row| row["finding"] == "unknown");
    unknown.map(|row| row["subject"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_refused_subject_costs_no_other_and_a_ban_is_noticed() {
    let names = |prefix: &str, count: usize| Vec::from_iter((0..count).map(|n| format!("{prefix}{n:03}")));
    let by_firewall = [names("@bad/p", 35), names("p", 1)].concat();
    let taken_down = names("ann/gone", 35);
    let (scratch, providers) = lab(Holdings {
        blocked: [by_firewall.clone(), taken_down.clone()].concat().into_iter().collect(),
        ..Holdings::default()
    });
    providers.fail(Provider::NpmDownloads, 3, 1, ProviderFault::RetryAfterAsMoment);
    let packages = [names("@bad/p", 35), names("@good/p", 5), names("p", 128)].concat();
    assert_eq!(unknown(&scratch, "npm", &packages), by_firewall);
    assert_eq!(unknown(&scratch, "github-stars", &[names("ann/gone", 35), names("bo/r", 2)].concat()), taken_down);

    let before = providers.requests(Provider::NpmDownloads).len();
    providers.fail(Provider::NpmDownloads, 0, usize::MAX, ProviderFault::Banned);
    assert_eq!(unknown(&scratch, "npm", &names("q", 300)).len(), 300);
    assert_eq!(providers.requests(Provider::NpmDownloads).len() - before, 30);
}

#[test]
fn a_release_verifies_whatever_its_host_gives_for_a_missing_file() {
    let (scratch, _fleet) = published();
    scratch.ok("site release --out site");
    assert!(scratch.path("site/404.html").exists());
    scratch.copy("release", "site/r");
    let host = serve(Site::start(scratch.path("site")));
    for missing in ["404", "403", "home page"] {
        scratch.write("site/.missing", missing);
        scratch.verify(&format!("{}/r/", host.url())).exits(0);
    }
    std::fs::remove_file(scratch.path("site/r/plan/plan.jsonl.gz")).unwrap();
    scratch.verify(&format!("{}/r/", host.url())).exits(1).stdout_has("missing");
    scratch.verify(&format!("{}/elsewhere/", host.url())).exits(2).stderr_has("there is no record.json");
}

#[test]
fn a_request_for_a_name_goes_to_the_proxy_with_no_lookup() {
    let (scratch, _fleet) = published();
    let host = serve(Site::start(scratch.path("release")));

    let closed = [("HTTPS_PROXY", "http://me:hunter-two@127.0.0.1:9")];
    let refused =
        scratch.run_with_env(&closed, "verify https://outside.test/").exits(2).stderr_has("the proxy gave no");
    assert!(!refused.err.contains("hunter-two"));
    let everything = [("ALL_PROXY", "http://127.0.0.1:9")];
    scratch.run_with_env(&everything, &format!("verify {}/", host.url())).exits(0);
}
