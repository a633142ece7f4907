//! Each stand-in has the limits and oddities of the API that it copies.

use std::io::Read;

use flate2::read::GzDecoder;
use serde_json::{Value, json};

use super::*;
use crate::{Corpus, registry_rows};

/// Asks one of the providers, with no socket in between.
struct Client {
    providers: Providers,
    provider: Provider,
}

impl Client {
    async fn of(provider: Provider, holdings: Holdings) -> Client {
        Client { providers: Providers::start(holdings).await.unwrap(), provider }
    }

    fn get(&self, target: &str) -> Reply {
        self.providers.api(self.provider).answer(&Request::for_test(
            &format!("GET {target}"),
            &[("user-agent", "test")],
            "",
        ))
    }

    fn json(&self, target: &str) -> Value {
        serde_json::from_slice(&self.get(target).body).unwrap()
    }

    fn fail_once(&self, fault: ProviderFault) {
        self.providers.fail(self.provider, 0, 1, fault);
    }
}

fn header<'a>(reply: &'a Reply, name: &str) -> Option<&'a str> {
    reply.headers.iter().find(|(key, _)| *key == name).map(|(_, value)| value.as_str())
}

fn length(rows: &Value) -> usize {
    rows.as_array().unwrap().len()
}

async fn demo_holdings() -> Holdings {
    Holdings::of(&Corpus::start_only(|specimen| specimen.name == "modern").await.unwrap())
}

#[tokio::test]
async fn spaces_are_paged_by_link_and_show_only_what_is_expanded() {
    let spaces = (0..1001).map(|n| json!({"id": format!("a/{n}"), "sdk": "docker", "runtime": {}})).collect();
    let client = Client::of(Provider::HfSpaces, Holdings { spaces, ..Holdings::default() }).await;
    let target = "/api/spaces?filter=mcp-server&limit=5000&expand[]=runtime";
    let next = |origin: Provider| {
        let reply = client.get(target);
        let link = header(&reply, "link").unwrap().strip_suffix(">; rel=\"next\"").unwrap();
        link[1..].strip_prefix(&client.providers.url(origin)).unwrap().to_owned()
    };
    let second = next(Provider::HfSpaces);
    assert_eq!(client.json(&second), json!([{"id": "a/1000", "runtime": {}}]));
    assert_eq!(header(&client.get(&second), "link"), None);
    assert_eq!(client.json("/api/spaces?limit=1"), json!([{"id": "a/0", "sdk": "docker"}]));
    for query in ["expand=host", "expand=sdk&full=true", "sort=likes&direction=1", "cursor=1000"] {
        assert_eq!(client.get(&format!("/api/spaces?{query}")).status, 400, "{query}");
    }
    client.fail_once(ProviderFault::RepeatedPage);
    assert_eq!(next(Provider::HfSpaces), target);
    client.fail_once(ProviderFault::ForeignNextLink);
    assert_eq!(next(Provider::DepsDev), second);
}

#[tokio::test]
async fn the_agents_limit_is_cut_silently_and_a_fault_waits_its_turn() {
    let agents = (0..150).map(|id| json!({"id": id})).collect();
    let client = Client::of(Provider::A2aRegistry, Holdings { agents, ..Holdings::default() }).await;
    assert_eq!(length(&client.json("/api/agents?limit=500")["agents"]), 100);
    assert_eq!(client.get("/api/agents?limit=all").status, 422);
    client.providers.fail(Provider::A2aRegistry, 1, 2, ProviderFault::RepeatedPage);
    for first_id in [100, 0, 0, 100] {
        assert_eq!(client.json("/api/agents?offset=100")["agents"][0]["id"], first_id);
    }
    assert_eq!(client.providers.requests(Provider::A2aRegistry).len(), 6);
}

#[tokio::test]
async fn search_stops_at_a_thousand_and_ranges_include_both_ends() {
    let made = |n: i64| jiff::Timestamp::from_second(1_767_225_600 + 3600 * n).unwrap();
    let item = |n| json!({"full_name": format!("Ann/r{n}"), "created_at": made(n), "topics": ["t"], "fork": n == 1200});
    let repositories = (0..=1200).map(item).collect();
    let client = Client::of(Provider::GitHub, Holdings { repositories, ..Holdings::default() }).await;
    let search = |rest: &str| client.json(&format!("/search/repositories?q=topic:t{rest}"));
    assert_eq!(length(&search("&per_page=500&page=10")["items"]), 100);
    assert_eq!(search("&per_page=100&page=11")["status"], "422");
    assert_eq!(search("")["total_count"], 1200);
    assert_eq!(search("+fork:true")["total_count"], 1201);
    assert_eq!(search("+created:2026-01-01..2026-01-02")["total_count"], 48);
    assert_eq!(search("+created:2026-01-01T01:00:00Z..2026-01-01T04:00:00%2B01:00")["total_count"], 3);
    assert_eq!(search("+created:<2026-01-02")["total_count"], 24);
    assert_eq!(search("+created:2026-01-01T01:00:00.5Z..*")["status"], "422");
    assert_eq!(client.json("/repos/ann/R7")["full_name"], "Ann/r7");

    let nameless = Request::for_test("GET /repos/ann/r7", &[], "");
    assert_eq!(client.providers.api(Provider::GitHub).answer(&nameless).status, 403);
    client.fail_once(ProviderFault::RateLimited);
    let refusal = client.get("/repos/ann/r7");
    assert_eq!(refusal.status, 403);
    assert_eq!(header(&refusal, "x-ratelimit-remaining"), Some("0"));
}

#[tokio::test]
async fn the_tarball_holds_the_files_of_the_tree() {
    let client = Client::of(Provider::GitHub, demo_holdings().await).await;
    let sha = client.json("/repos/docker/mcp-registry/commits/main")["sha"].as_str().unwrap().to_owned();
    let tree = client.json(&format!("/repos/docker/mcp-registry/git/trees/{sha}?recursive=1"));
    let blobs = tree["tree"].as_array().unwrap().iter().filter(|entry| entry["type"] == "blob");
    let listed =
        blobs.map(|blob| (format!("mcp-registry-{sha}/{}", blob["path"].as_str().unwrap()), blob["sha"].clone()));

    let archive_client = Client { provider: Provider::GitHubArchive, ..client };
    let tarball = archive_client.get(&format!("/docker/mcp-registry/tar.gz/{sha}")).body;
    let mut found = Vec::new();
    for member in tar::Archive::new(GzDecoder::new(&tarball[..])).entries().unwrap() {
        let mut member = member.unwrap();
        let mut text = String::new();
        member.read_to_string(&mut text).unwrap();
        if member.header().entry_type().is_file() {
            found.push((member.path().unwrap().display().to_string(), json!(github_archive::object_id("blob", &text))));
        }
    }
    assert_eq!(found.len(), 7);
    assert_eq!(found, listed.collect::<Vec<_>>());
}

#[tokio::test]
async fn smithery_pages_deeply_only_with_a_seed() {
    let smithery = (0..620).map(|n| json!({"qualifiedName": format!("a/{n}"), "deploymentUrl": "u"})).collect();
    let client = Client::of(Provider::Smithery, Holdings { smithery, ..Holdings::default() }).await;
    let pagination = json!({"currentPage": 6, "pageSize": 100, "totalPages": 5, "totalCount": 620});
    assert_eq!(client.json("/servers?pageSize=100&page=6"), json!({"servers": [], "pagination": pagination}));
    assert_eq!(client.json("/servers?pageSize=100&page=7&seed=1")["servers"][19], json!({"qualifiedName": "a/619"}));
    assert_eq!(client.json("/servers/a%2F619")["deploymentUrl"], "u");
    assert_eq!(client.get("/servers?pageSize=101").status, 400);
}

#[tokio::test]
async fn npm_batches_have_their_traps() {
    let npm_downloads = [("a".to_owned(), 0), ("@s/b".to_owned(), 2)].into();
    let client = Client::of(Provider::NpmDownloads, Holdings { npm_downloads, ..Holdings::default() }).await;
    let a = json!({"downloads": 0, "package": "a", "start": "2025-01-01", "end": "2025-12-31"});
    assert_eq!(client.json("/downloads/point/2025-01-01:2025-12-31/a"), a);
    assert_eq!(client.json("/downloads/point/2025-01-01:2025-12-31/a,z"), json!({"a": a, "z": null}));
    assert_eq!(client.get("/downloads/point/2025-01-01:2026-01-01/a,z").status, 400);
    let status = |names: &str| client.get(&format!("/downloads/point/last-week/{names}")).status;
    for (names, expected) in [("@s/b", 200), ("a,@s/b", 400), ("z", 404), ("a%2Cz", 404)] {
        assert_eq!(status(names), expected, "{names}");
    }
    assert_eq!(status(&["a"; 128].join(",")), 200);
    assert_eq!(status(&["a"; 129].join(",")), 400);
}

#[tokio::test]
async fn names_must_be_spelt_as_each_provider_wants() {
    let mut client = Client::of(Provider::PyPiStats, demo_holdings().await).await;
    for (provider, target, status) in [
        (Provider::PyPiStats, "/api/packages/lab_example.charts/recent", 200),
        (Provider::PyPiStats, "/api/packages/Lab_Example.Charts/recent", 404),
        (Provider::DockerHub, "/v2/namespaces/mcp/repositories/lab-example-files", 200),
        (Provider::DockerHub, "/v2/repositories/mcp/lab-example-files/", 200),
        (Provider::DockerHub, "/v2/namespaces/mcp/repositories/lab-example-files:1.0.0", 404),
        (Provider::DepsDev, "/v3/systems/npm/packages/%40lab-example%2Fnotes", 200),
        (Provider::DepsDev, "/v3/systems/npm/packages/@lab-example/notes", 404),
        (Provider::DepsDev, "/v3/systems/npm/packages/lab-example-withdrawn", 404),
        (Provider::DepsDev, "/v3/systems/PYPI/packages/Lab_Example.Charts", 200),
    ] {
        client.provider = provider;
        assert_eq!(client.get(target).status, status, "{target}");
    }
}

#[tokio::test]
async fn the_holdings_of_a_corpus_name_no_other_endpoint() {
    let corpus = Corpus::start().await.unwrap();
    let text = format!("{:?}", Holdings::of(&corpus));
    for (start, _) in text.match_indices("http://").chain(text.match_indices("https://")) {
        let url = text[start..].split(['"', '\\']).next().unwrap();
        let is_known = corpus.servers().iter().any(|server| server.url == url);
        let is_aside = url.starts_with("https://github.com/lab-example/") || url.contains("lab.test/");
        assert!(is_known || is_aside, "{url}");
    }
    let rows = registry_rows(&corpus);
    assert_eq!(rows.len(), 251);
    assert_eq!(rows.iter().filter(|row| row["server"]["repository"].is_object()).count(), 8);
}
