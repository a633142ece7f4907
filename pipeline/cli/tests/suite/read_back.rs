//! Reading one server's listings back from the lab's catalogues.

use std::{io::ErrorKind, net::TcpListener};

use census_lab::{Corpus, Holdings, PageFault, Provider, ProviderFault, Providers, Registry};
use serde_json::{Value, json};

use crate::harness::{Ran, Scratch, serve};

struct World {
    scratch: Scratch,
    corpus: Corpus,
    registry: Registry,
    providers: Providers,
}

fn url(corpus: &Corpus, specimen: &str) -> String {
    corpus.servers().iter().find(|server| server.specimen.name == specimen).unwrap().url.clone()
}

fn world(listings: impl FnOnce(&Corpus) -> (Vec<Value>, Holdings)) -> World {
    let corpus = serve(Corpus::start_only(|specimen| {
        ["modern", "legacy", "forbidden", "unauthorized"].contains(&specimen.name)
    }));
    let (rows, mut holdings) = listings(&corpus);
    holdings.docker_servers.push(("other".to_owned(), "name: other\n".to_owned()));
    let scratch = Scratch::new();
    let registry = serve(Registry::start(rows));
    let providers = serve(Providers::start(holdings));
    let services =
        Provider::ALL.map(|provider| format!("{} = '{}'\n", provider.name(), providers.url(provider))).concat();
    scratch.configure(corpus.dns_server(), &format!("[services]\n{services}mcp-registry = '{}'", registry.url()));
    World { scratch, corpus, registry, providers }
}

impl World {
    fn read(&self, arguments: &str) -> Ran {
        self.scratch.run(&format!("read-back --json {arguments}"))
    }
}

fn row(name: &str, version: &str, status: &str, is_latest: bool, remote: Value) -> Value {
    json!({"server": {"name": name, "version": version, "remotes": [remote]},
           "_meta": {"io.modelcontextprotocol.registry/official": {"status": status, "isLatest": is_latest}}})
}

fn remote(url: &str) -> Value {
    json!({"type": "streamable-http", "url": url})
}

fn active(name: &str, remote: Value) -> Value {
    row(name, "1.0.0", "active", true, remote)
}

fn pairs(ran: &Ran, list: &str, field: &str) -> String {
    let report = ran.json();
    let pair = |item: &Value| format!("{}:{}", item["source"].as_str().unwrap(), item[field].as_str().unwrap());
    report[list].as_array().unwrap().iter().map(pair).collect::<Vec<_>>().join(" ")
}

fn problems(ran: &Ran) -> String {
    pairs(ran, "findings", "problem")
}

#[test]
fn a_sound_listing_is_found_with_one_request_and_has_no_finding() {
    let world = world(|corpus| {
        let listed = remote(&format!("{}?key=hush", url(corpus, "legacy")));
        (vec![active("io.github.ann/demo", listed)], Holdings::default())
    });
    let ran = world.read("io.github.ann/demo").exits(0).stdout_has("mcp-census.read-back/1");
    let others = "docker:missing smithery:missing hf-spaces:missing a2aregistry:missing github:missing";
    assert_eq!(pairs(&ran, "catalogues", "presence"), format!("mcp-registry:listed {others}"));
    assert_eq!((&ran.json()["endpoints"][0]["version"], ran.out.contains("hush")), (&json!("1.0.0"), false));
    let asked: Vec<_> = world.registry.requests().into_iter().map(|seen| seen.target).collect();
    assert_eq!(asked, ["/v0.1/servers/io.github.ann%2Fdemo/versions?include_deleted=true"]);
    world.scratch.ok("read-back demo").stdout_has("0 findings");
    assert_eq!(problems(&world.read("ann/demo --source smithery").exits(1)), "smithery:not-listed");
    assert_eq!(
        problems(&world.read("com.nobody/x").exits(1)),
        "mcp-registry:not-listed docker:not-listed a2aregistry:not-listed"
    );
}

#[test]
fn each_fault_of_a_registry_entry_is_named() {
    let world = world(|corpus| {
        let legacy = url(corpus, "legacy");
        let modern = url(corpus, "modern");
        let secret = json!([{"name": "Authorization", "isRequired": true, "isSecret": true}]);
        let rows = vec![
            row("x/deleted", "1.0.0", "deleted", true, remote(&legacy)),
            row("x/deprecated", "1.0.0", "deprecated", true, remote(&legacy)),
            row("x/not-latest", "1.0.0", "active", false, remote(&legacy)),
            active("x/url-dead", remote("http://nowhere.test/mcp")),
            active("x/url-unusable", remote("mcp.example")),
            active("x/transport-differs", json!({"type": "sse", "url": legacy})),
            active("x/version-differs", remote(&modern)),
            active("x/secret-undeclared", remote(&url(corpus, "forbidden"))),
            active("x/secret-unneeded", json!({"url": legacy, "headers": secret})),
            active("x/declared", json!({"url": url(corpus, "forbidden"), "headers": secret})),
            active("x/oauth", remote(&url(corpus, "unauthorized"))),
        ];
        (rows, Holdings::default())
    });
    for problem in [
        "deleted",
        "deprecated",
        "not-latest",
        "url-dead",
        "url-unusable",
        "transport-differs",
        "version-differs",
        "secret-undeclared",
        "secret-unneeded",
    ] {
        let ran = world.read(&format!("x/{problem} --source mcp-registry")).exits(1);
        assert_eq!(problems(&ran), format!("mcp-registry:{problem}"));
    }
    for sound in ["x/declared", "x/oauth", "x/version-differs --ignore version-differs"] {
        world.read(&format!("{sound} --source mcp-registry")).exits(0);
    }
}

#[test]
fn a_url_is_searched_for_first_and_walked_to_only_then() {
    let world = world(|corpus| {
        let mut rows: Vec<_> = (0..150).map(|n| active(&format!("a/n{n}"), remote("http://nowhere.test"))).collect();
        rows.extend([
            row("test.legacy/mcp", "0.9.0", "active", false, remote(&url(corpus, "legacy"))),
            row("test.legacy/mcp", "1.0.0", "active", true, remote(&url(corpus, "unauthorized"))),
            row("z/gone", "2.0.0", "deleted", true, remote(&url(corpus, "modern"))),
        ]);
        (rows, Holdings::default())
    });
    let by_url = |name, more| world.read(&format!("{} --source mcp-registry {more}", url(&world.corpus, name)));
    let searched = by_url("legacy", "");
    assert_eq!((problems(&searched).as_str(), searched.err.as_str()), ("mcp-registry:not-latest", ""));
    assert_eq!(problems(&by_url("modern", "").exits(1).stderr_has("its list is walked")), "mcp-registry:deleted");
    by_url("modern", "--no-walk").exits(2).stdout_has("not_read");
    world.registry.fail(2, 9, PageFault::ErrorObjectWith200);
    assert_eq!(problems(&by_url("modern", "").exits(2).stdout_has("not_read")), "");
}

#[test]
fn the_other_catalogues_are_asked_by_what_the_registry_told() {
    let world = world(|corpus| {
        let legacy = url(corpus, "legacy");
        let mut entry = active("com.example/demo", remote(&legacy));
        entry["server"]["repository"] = json!({"url": "https://github.com/ann/demo"});
        let tools = json!([{"name": "get_tides"}, {"name": "old"}]);
        let yaml =
            format!("name: weather\nsource: {{project: 'https://github.com/ann/gone'}}\nremote: {{url: '{legacy}'}}");
        let holdings = Holdings {
            docker_servers: vec![("weather".to_owned(), yaml), ("demo".to_owned(), "name: demo".to_owned())],
            smithery: vec![
                json!({"qualifiedName": "ann/demo", "isDeployed": false, "deploymentUrl": legacy, "tools": tools}),
            ],
            spaces: vec![json!({"id": "ann/demo", "private": true, "tags": [], "runtime": {"stage": "PAUSED"}})],
            agents: vec![
                json!({"id": "1", "name": "Demo", "url": legacy, "is_healthy": false}),
                json!({"id": "2", "name": "Demo"}),
            ],
            repositories: vec![json!({"full_name": "ann/demo", "archived": true, "topics": []})],
            ..Holdings::default()
        };
        (vec![entry], holdings)
    });
    let ran = world
        .read("com.example/demo")
        .exits(1)
        .stdout_has("only listed: old; only served: describe_station, get_forecast");
    assert_eq!(
        problems(&ran),
        "smithery:not-deployed smithery:tools-differ hf-spaces:private hf-spaces:stopped hf-spaces:untagged \
         a2aregistry:unhealthy github:repository-gone github:repository-archived"
    );
    let moved = world.read(&format!("weather --source docker --url {}", url(&world.corpus, "modern")));
    assert_eq!(problems(&moved), "docker:url-differs");
}

#[test]
fn a_catalogue_that_fails_is_not_read_and_never_missing() {
    use ProviderFault::*;
    let world = world(|_| {
        let smithery = vec![json!({"qualifiedName": "ann/demo"})];
        let spaces = vec![json!({"id": "ann/demo"})];
        (
            Vec::new(),
            Holdings { smithery, spaces, repositories: vec![json!({"full_name": "ann/demo"})], ..Holdings::default() },
        )
    });
    for fault in [Status500, HtmlWith200, CutBody, UnknownShape] {
        for provider in [Provider::Smithery, Provider::HfSpaces, Provider::GitHub] {
            world.providers.fail(provider, 0, 99, fault);
        }
        let ran = world.read("ann/demo --source smithery --source hf-spaces --source github --source docker").exits(2);
        let wanted = "docker:not_read smithery:not_read hf-spaces:not_read github:not_read";
        assert_eq!(
            (pairs(&ran, "catalogues", "presence").as_str(), problems(&ran).as_str()),
            (wanted, ""),
            "{fault:?}"
        );
    }
    world.providers.fail(Provider::Smithery, 0, 1, RateLimited);
    world.read("ann/demo --source smithery").exits(0);
}

#[test]
fn a_space_is_asked_only_while_it_runs() {
    for (stage, is_asked) in [("SLEEPING", false), ("RUNNING", true)] {
        let world = world(|corpus| {
            let runtime = json!({"stage": stage, "domains": [{"domain": "mcp.legacy.test"}]});
            let space = json!({"id": "ann/demo", "subdomain": "ann-demo", "runtime": runtime});
            (
                vec![active("io.github.ann/demo", remote(&url(corpus, "legacy")))],
                Holdings { spaces: vec![space], ..Holdings::default() },
            )
        });
        world.read("io.github.ann/demo").exits(0).stdout_has(if is_asked { "RESPONDED" } else { "hf_space" });
        assert_eq!(world.corpus.servers().iter().all(|server| server.requests().is_empty()), !is_asked);
        if !is_asked {
            let ran = world
                .read("https://ann-demo.hf.space/mcp --source hf-spaces")
                .exits(0)
                .stderr_has("its list is walked");
            assert_eq!(ran.json()["endpoints"][0]["not_measured"], "hf_space");
        }
    }
}

#[test]
fn a_typed_localhost_opens_no_door_for_a_listed_one() {
    let inside = TcpListener::bind("127.0.0.2:0").unwrap();
    inside.set_nonblocking(true).unwrap();
    let listed = remote(&format!("http://{}/mcp", inside.local_addr().unwrap()));
    let world = world(|_| (vec![active("x/inside", listed)], Holdings::default()));
    let typed =
        world.corpus.servers().iter().find(|server| server.specimen.name == "legacy").unwrap().direct_url.as_ref();
    let ran = world
        .read(&format!("x/inside --source mcp-registry --url {}", typed.unwrap()))
        .exits(1)
        .stdout_has("RESPONDED");
    assert_eq!(problems(&ran), "mcp-registry:url-differs mcp-registry:url-unusable");
    assert_eq!(inside.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}
