//! Walking each of the other catalogues, when it behaves and when it does not.

use census_lab::{Holdings, Provider, ProviderFault, Providers};
use serde_json::{Value, json};

use crate::harness::{Ran, Scratch, serve};

const SERVERS: usize = 230;
const SPACES: usize = 1100;

/// Enough rows for several pages of each catalogue.
pub fn holdings(repositories: usize) -> Holdings {
    let space = |n| {
        json!({
            "id": format!("ann/S{n}"), "sdk": "gradio", "subdomain": format!("ann-s{n}"), "runtime": {"stage": "SLEEPING"}
        })
    };
    let agent = |n| json!({"id": format!("id-{n}"), "url": format!("https://a{n}.example/a2a?key=secret-{n}")});
    let yaml = |n| {
        let remote =
            format!("{{url: 'https://d{n}.example/mcp?key=secret-{n}', headers: {{A: secret-h, B: '${{B}}'}}}}");
        (format!("d{n}"), format!("name: d{n}\nremote: {remote}\nrun: {{env: {{KEY: secret-e}}}}\n"))
    };
    let repository = |n: usize| {
        let created = format!("2025-{:02}-{:02}T10:00:00Z", n % 12 + 1, n % 28 + 1);
        json!({
            "full_name": format!("ann/r{n}"), "stargazers_count": n, "created_at": created, "fork": n.is_multiple_of(2),
            "permissions": "secret-p"
        })
    };
    Holdings {
        spaces: (0..SPACES).map(space).collect(),
        agents: (0..SERVERS).map(agent).collect(),
        docker_servers: (0..SERVERS).map(yaml).collect(),
        smithery: (0..SERVERS).map(|n| json!({"qualifiedName": format!("ann/s{n}"), "useCount": n})).collect(),
        repositories: (0..repositories).map(repository).collect(),
        ..Holdings::default()
    }
}

/// A folder whose `census.toml` names these providers, and that has a list of one URL.
pub fn with_providers(holdings: Holdings) -> (Scratch, Providers) {
    let scratch = Scratch::new();
    let providers = serve(Providers::start(holdings));
    let services =
        Provider::ALL.map(|provider| format!("{} = '{}'\n", provider.name(), providers.url(provider))).concat();
    let settings = "[network]\nallow_net = ['127.0.0.1']\n[frame]\npage_interval = '1ms'\n[services]\n";
    scratch.write("census.toml", format!("{settings}{services}"));
    scratch.write("urls.txt", "http://127.0.0.1:9/mcp");
    (scratch, providers)
}

fn source(ran: &Ran, name: &str) -> Value {
    let frame = ran.json();
    frame["frame"]["sources"].as_array().unwrap().iter().find(|source| source["name"] == name).unwrap().clone()
}

#[track_caller]
fn assert_whole(ran: &Ran, name: &str, servers: usize) {
    let source = source(ran, name);
    assert!(source["read_state"] == "EXHAUSTED" && source["total"] == servers, "{source}\n{}", ran.err);
}

#[test]
fn each_catalogue_is_read_whole_past_its_caps_and_keeps_no_secret() {
    let mut holdings = holdings(2400);
    holdings.smithery.extend((0..400).map(|n| json!({"qualifiedName": format!("more{n}")})));
    holdings.spaces.push(json!({"id": "ann/secret-space", "private": true}));
    let (scratch, _providers) = with_providers(holdings);
    let ran = scratch.ok(
        "frame run --json --source hf-spaces --source a2aregistry --source docker --source smithery --source github",
    );
    for (name, servers) in
        [("hf-spaces", SPACES), ("a2aregistry", SERVERS), ("docker", SERVERS), ("smithery", 630), ("github", 2400)]
    {
        assert_whole(&ran, name, servers);
    }
    assert_eq!(ran.json()["frame"]["total_endpoints"], SPACES + 2 * SERVERS);
    assert_eq!(scratch.holding("run", "secret-"), [""; 0]);
    assert_eq!(scratch.files("run/journal").len(), 0);
    let entries = scratch.rows("run/frame/entries.jsonl.gz");
    let remote = |name: &str| &entries.iter().find(|entry| entry["name"] == name).unwrap()["remotes"][0];
    assert_eq!(remote("ann/S7")["endpoint"], "https://ann-s7.hf.space/gradio_api/mcp/");
    let header = |name, secret| json!({"name": name, "required": null, "secret": secret});
    assert_eq!(remote("d7")["headers"], json!([header("A", false), header("B", true)]));
}

#[test]
fn no_fault_reads_as_the_end_or_costs_another_source_and_the_same_command_mends_it() {
    use ProviderFault::*;
    let shared = [Status500, HtmlWith200, CutBody, UnknownShape, EmptyPage];
    for (name, provider, after, servers, own) in [
        ("hf-spaces", Provider::HfSpaces, 1, SPACES, &[RepeatedPage, ForeignNextLink][..]),
        ("a2aregistry", Provider::A2aRegistry, 1, SERVERS, &[RepeatedPage, InflatedTotal, RateLimited]),
        ("smithery", Provider::Smithery, 1, SERVERS, &[RepeatedPage, InflatedTotal]),
        ("github", Provider::GitHub, 1, SERVERS, &[InflatedTotal, IncompleteResults]),
        ("docker", Provider::GitHub, 1, SERVERS, &[InflatedTotal]),
        ("docker", Provider::GitHubArchive, 0, SERVERS, &[]),
    ] {
        let (scratch, providers) = with_providers(holdings(SERVERS));
        let frame = format!("frame run --json --from urls.txt --source {name}");
        for &fault in shared.iter().chain(own) {
            providers.fail(provider, after, usize::MAX, fault);
            let ran = scratch.ok(&frame);
            let short = source(&ran, name);
            let figures = &ran.json()["frame"];
            let is_short = short["read_state"] != "EXHAUSTED" && short["shortfall"].is_string();
            assert!(is_short && short["total"].is_null(), "{name} with {fault:?}: {short}");
            assert_eq!(json!([figures["read_state"], figures["total_endpoints"]]), json!(["PARTIAL", null]));
            assert_whole(&ran, "file:urls.txt", 1);
            providers.fail(provider, 0, 0, fault);
            assert_whole(&scratch.ok(&frame), name, servers);
        }
        assert!(providers.requests(Provider::DepsDev).is_empty(), "a link to another origin was followed");
    }
}

#[test]
fn a_search_whose_pages_repeat_is_narrowed_until_one_page_holds_each_part() {
    let (scratch, providers) = with_providers(holdings(SERVERS));
    providers.fail(Provider::GitHub, 1, usize::MAX, ProviderFault::RepeatedPage);
    assert_whole(&scratch.ok("frame run --json --source github"), "github", SERVERS);
}

#[test]
fn a_list_that_shifts_once_is_read_again_and_a_stated_wait_is_kept() {
    let (scratch, providers) = with_providers(holdings(SERVERS));
    providers.fail(Provider::A2aRegistry, 1, 1, ProviderFault::RepeatedPage);
    for provider in [Provider::HfSpaces, Provider::GitHub] {
        providers.fail(provider, 1, 1, ProviderFault::RateLimited);
    }
    let ran = scratch.ok("frame run --json --source hf-spaces --source a2aregistry --source github");
    assert_eq!(ran.json()["frame"]["read_state"], "EXHAUSTED");
    assert_eq!(source(&ran, "a2aregistry")["pages"], 6);
    for asked in [Provider::HfSpaces, Provider::GitHub].map(|provider| providers.requests(provider)) {
        assert!((asked[2].at - asked[1].at).as_secs() >= 1);
    }
}

#[test]
fn going_on_asks_only_for_what_is_missing_and_a_dead_host_is_one_failed_source() {
    let (scratch, providers) = with_providers(holdings(SERVERS));
    let frame = "frame run --json --source smithery --source docker";
    let ran = scratch.ok(&format!("{frame} --service github-archive=http://127.0.0.2:9"));
    assert_eq!(source(&ran, "docker")["read_state"], "FAILED");
    assert!(source(&ran, "docker")["shortfall"].as_str().unwrap().contains("not a public address"));
    assert_whole(&scratch.ok(frame), "smithery", SERVERS);
    assert_eq!(providers.requests(Provider::Smithery).len(), 3);
}

#[test]
fn a_malformed_row_is_flagged_and_costs_no_other() {
    let mut holdings = holdings(SERVERS);
    for rows in [&mut holdings.spaces, &mut holdings.agents, &mut holdings.smithery, &mut holdings.repositories] {
        rows.insert(5, json!({"unexpected": "row"}));
    }
    holdings.docker_servers.push(("broken".into(), "name: [".into()));
    let (scratch, _providers) = with_providers(holdings);
    for (name, servers) in [
        ("hf-spaces", SPACES),
        ("a2aregistry", SERVERS),
        ("docker", SERVERS),
        ("smithery", SERVERS),
        ("github", SERVERS),
    ] {
        assert_whole(&scratch.ok(&format!("frame {name} --json --source {name}")), name, servers);
        assert_eq!(scratch.rows(&format!("{name}/frame/rejected.jsonl.gz")).len(), 1, "{name}");
    }
}

#[test]
fn each_token_goes_to_its_own_api_alone_and_is_never_written() {
    let (scratch, providers) = with_providers(holdings(1));
    let mut frame =
        scratch.command("frame run --source hf-spaces --source a2aregistry --source docker --source smithery");
    frame.envs([("HF_TOKEN", "token-hf"), ("GH_TOKEN", "token-gh"), ("SMITHERY_API_KEY", "token-sm")]);
    Ran::from(frame.output().unwrap()).exits(0).stdout_has("Frame EXHAUSTED");
    for (provider, token) in [
        (Provider::HfSpaces, Some("Bearer token-hf")),
        (Provider::GitHub, Some("Bearer token-gh")),
        (Provider::Smithery, Some("Bearer token-sm")),
        (Provider::GitHubArchive, None),
        (Provider::A2aRegistry, None),
    ] {
        let headers = providers.requests(provider).remove(0).headers;
        let sent = headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("authorization"));
        assert_eq!(sent.map(|(_, value)| value.as_str()), token, "{provider:?}");
    }
    assert_eq!(scratch.holding("run", "token-"), [""; 0]);
}
