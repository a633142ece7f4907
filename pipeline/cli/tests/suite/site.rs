//! `site` and `serve`. What needs a browser is in `scripts/checks/site.py`.

use std::{
    collections::BTreeSet,
    io::{BufRead as _, BufReader, Read as _, Write as _},
    net::TcpStream,
    process::{Child, Stdio},
};

use census_lab::Corpus;
use serde_json::{Value, json};

use crate::{
    forgery::{KEY, RESULTS, REWORD, published},
    harness::{Scratch, serve},
};

/// Ends the server with the test.
struct Serving(Child);

impl Serving {
    /// Serves the folder `site`, and gives its address too.
    fn start(scratch: &Scratch, flags: &str) -> (Self, String) {
        let mut server = Self(scratch.command(&format!("serve site --listen 127.0.0.1:0 {flags}")).spawn().unwrap());
        let greeting = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        (server, greeting.split('/').nth(2).unwrap().to_owned())
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

#[test]
fn only_what_was_measured_to_fail_is_down() {
    let scratch = Scratch::new();
    let corpus = serve(Corpus::start_only(|specimen| !specimen.heavy));
    let url = |expected: &str| {
        let found = corpus
            .servers()
            .iter()
            .find(|server| server.specimen.expected.contains(expected) && server.url.starts_with("http:"));
        found.unwrap_or_else(|| panic!("{expected}")).url.clone()
    };
    let secret = json!([{"name": "Authorization", "isRequired": true, "isSecret": true}]);
    let cases = [
        ("alive", json!({"url": url("\"tools_complete\"")})),
        ("needs_login", json!({"url": url("unauthorized")})),
        ("needs_login_as_declared", json!({"url": "https://{tenant}.lab.test/mcp"})),
        ("needs_login_as_declared", json!({"url": url("\"html\""), "headers": secret})),
        ("down", json!({"url": url("\"dns\""), "headers": secret})),
        ("down", json!({"url": url("not_json_rpc")})),
        ("unscored", json!({"url": url("http_error") + "?key=value"})),
        ("unscored", json!({"url": url("bot_challenge")})),
        ("left out", json!({"url": url("robots_disallow")})),
    ];
    let rows =
        cases.iter().enumerate().map(|(index, (_, remote))| json!({"name": index.to_string(), "remotes": [remote]}));
    let local =
        json!({"name": "local", "description": "Runs here.", "packages": [{"registryType": "npm", "identifier": "a"}]});
    scratch.write("dump.json", rows.chain([local]).collect::<Value>().to_string());
    scratch.configure(corpus.dns_server(), "");
    scratch.ok("keygen keys");
    scratch.ok(&format!("run run --from dump.json --out release --with-evidence {KEY}"));
    let index = scratch.ok("site release --out site --max-pages 6 --json").json();
    assert_eq!(json!([index["populations"][0]["servers"], index["populations"][0]["pages"]]), json!([9, 6]));
    let list = scratch.json("site/api/v1/remote/list.json");
    let servers = list["servers"].as_array().unwrap();
    let mut paged = BTreeSet::new();
    for server in servers {
        let expected = server["name"].as_str().unwrap().parse().map_or("not_executed", |index: usize| cases[index].0);
        assert_eq!(server["standing"], expected, "{server}");
        let key = server["key"].as_str().unwrap();
        assert_eq!(server["has_page"], scratch.path(&format!("site/servers/{key}.html")).exists());
        if server["has_page"] == true {
            paged.insert(expected);
        }
        let points = &scratch.json(&format!("site/api/v1/servers/{}.json", &key[..2]))["servers"][key]["points"];
        let sum = points.as_array().unwrap().iter().map(|point| point["points"].as_i64().unwrap()).reduce(|a, b| a + b);
        assert_eq!(server["score"].as_i64(), sum);
        assert!(expected != "not_executed" || sum == Some(22), "20, and 2 for its description");
    }
    assert_eq!(paged.len(), 6, "each standing keeps a page");
    for (name, file) in
        [("index", "index"), ("method", "method"), ("list", "remote/list"), ("changes", "remote/changes")]
    {
        let schema = scratch.json(&format!("site/api/v1/schemas/{name}.json"));
        let value = scratch.json(&format!("site/api/v1/{file}.json"));
        jsonschema::validate(&schema, &value).unwrap();
    }
}

#[test]
fn the_same_releases_give_the_same_bytes_and_a_broken_one_gives_none() {
    let (scratch, _fleet) = published();
    scratch.ok(&format!("correct release {REWORD} {KEY}"));
    scratch.write("site/CNAME", "census.example");
    scratch.ok("site release --out site");
    scratch.copy("release", "elsewhere/copy");
    scratch.write("again/CNAME", "census.example");
    for _ in 0..2 {
        scratch.ok("site elsewhere/copy --out again");
    }
    assert!(scratch.files("site") == scratch.files("again"));
    assert_eq!(
        scratch.holding("site", "It named no place.").iter().filter(|name| *name == "corrections.html").count(),
        1
    );
    let id = scratch.json("release/record.json")["id"].as_str().unwrap().to_owned();
    assert_eq!(crate::forgery::steps(&scratch.verify(&format!("site/releases/{id}"))), "ppppppp-");

    scratch.ok("site release --out small");
    scratch.write("small/servers/mine.txt", "mine");
    scratch.write("small/.mcp-census-tmp-site/index.html", "");
    scratch.ok("site release --out small --max-pages 0");
    assert!(!scratch.path("small/.mcp-census-tmp-site").exists());
    assert_eq!(scratch.files("small/servers").into_keys().collect::<Vec<_>>(), ["mine.txt"]);
    scratch.run(&format!("site small/releases/{id} --out small")).exits(2).stderr_has("holds one of the releases");
    scratch.run("site release --out keys").exits(2).stderr_has("holds files that are no site");
    scratch.run("site release elsewhere/copy --out twice").exits(2).stderr_has("has the id of another release");
    scratch.write(&format!("release/{RESULTS}"), "altered");
    scratch.run("site release --out none").exits(1).stderr_has("does not verify");
    scratch.run("site release --out site").exits(1).stderr_has("does not verify");
    assert!(!scratch.path("none").exists() && scratch.files("site") == scratch.files("again"));
}

#[test]
fn a_sample_is_said_to_be_one_and_those_not_drawn_are_counted_and_found() {
    let (scratch, fleet) = Scratch::with_fleet(&[1; 12], 0);
    let row = |name: String, url: &String| json!({"name": name, "remotes": [{"url": url}]});
    let urls = fleet.urls();
    let rows = urls.iter().enumerate().flat_map(|(at, url)| ["a", "b"].map(|owner| row(format!("{owner}/{at}"), url)));
    scratch.write("dump.json", rows.collect::<Value>().to_string());
    scratch.ok("keygen keys");
    scratch.ok(&format!("run first --from dump.json --top 9 --out old {KEY}"));
    scratch.ok(&format!("run second --from dump.json --sample 3 --seed s --control old --out release {KEY}"));
    let found = scratch.ok("site release --out site --json").json()["populations"][0].take();
    assert_eq!(json!([found["servers"], found["is_whole"]]), json!([12, false]));
    assert!(
        found["standings"]
            .as_array()
            .unwrap()
            .iter()
            .any(|group| group["standing"] == "unscored" && group["servers"] == 9)
    );
    let home = String::from_utf8(scratch.read("site/index.html")).unwrap();
    assert!(
        home.contains("random sample of 3 of 12") && home.contains("95% intervals") && !home.contains("% of 12 listed")
    );
    let servers = scratch.json("site/api/v1/remote/list.json")["servers"].take();
    assert!(servers.as_array().unwrap().iter().all(|server| server["aliases"][0].as_str().unwrap().starts_with("b/")));
}

#[test]
fn the_server_conforms_checks_origins_and_limits_each_client() {
    let (scratch, _fleet) = published();
    scratch.ok("site release --out site");
    let (_server, address) = &Serving::start(&scratch, "");
    let report = scratch.ok(&format!("check http://{address}/mcp --fail-on should --json")).json();
    assert!(report.to_string().contains("2026-07-28") && report.to_string().contains("2025-06-18"));
    let id = scratch.json("release/record.json")["id"].take();
    scratch.run(&format!("show http://{address}/releases/{}/", id.as_str().unwrap())).exits(0).stdout_has("Cite as");
    let status = |path: &str, headers: &str| get(address, path, headers)[9..12].to_owned();
    let own = format!("Host: {address}");
    assert_eq!(
        ["/", "/../keys/signing-key.pem", "/%2e%2e/keys/signing-key.pem"].map(|path| status(path, &own)),
        ["200", "404", "404"]
    );
    assert_eq!(
        [status("/", "Host: rebound.example"), status("/mcp", &format!("{own}\r\nOrigin: https://else.example"))],
        ["403", "403"]
    );
    let mut answers = (0..1000).map(|_| get(address, "/api/v1/index.json", &own));
    let refusal = answers.find(|answer| &answer[9..12] != "200").unwrap();
    assert!(refusal.contains(" 429 ") && refusal.ends_with("At most 60 requests a minute.\n"), "{refusal}");
}

#[test]
fn the_api_and_the_mcp_server_share_one_rate_and_pages_have_none() {
    let (scratch, _fleet) = published();
    scratch.ok("site release --out site");
    let (_server, address) = &Serving::start(&scratch, "--rate 1");
    let status = |path: &str| get(address, path, &format!("Host: {address}"))[9..12].to_owned();
    assert_eq!(status("/api/v1/index.json"), "200");
    assert_eq!(status("/api/v1/index.json"), "429");
    assert_eq!(status("/mcp"), "429");
    assert_eq!(status("/"), "200");
}

#[test]
fn clients_that_send_half_a_header_do_not_stop_the_server() {
    let (scratch, _fleet) = published();
    scratch.ok("site release --out site");
    let (_server, address) = &Serving::start(&scratch, "");
    let mut stalled: Vec<_> = (0..600).map(|_| TcpStream::connect(address).unwrap()).collect();
    for stream in &mut stalled {
        stream.write_all(b"GET / HTTP/1.1\r\nHo").ok();
    }
    assert_eq!(&get(address, "/", &format!("Host: {address}"))[9..12], "200");
    assert_eq!(stalled[0].read(&mut [0]).unwrap_or(0), 0, "the oldest has made room");
}

/// The whole answer, from its status line on.
fn get(address: &str, path: &str, headers: &str) -> String {
    let mut stream = TcpStream::connect(address).unwrap();
    let mut answer = String::new();
    write!(stream, "GET {path} HTTP/1.0\r\n{headers}\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

#[test]
fn over_stdio_each_answer_cites_its_record_and_sets_other_peoples_text_apart() {
    let (scratch, fleet) = published();
    scratch.ok("site release --out site");
    let mut server = Serving(scratch.command("serve site --stdio").stdin(Stdio::piped()).spawn().unwrap());
    let mut input = server.0.stdin.take().unwrap();
    let mut output = BufReader::new(server.0.stdout.take().unwrap()).lines();
    let mut call = |name: &str, arguments: Value| {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}
        });
        let params = json!({"name": name, "arguments": arguments, "_meta": meta});
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})).unwrap();
        serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()["result"].take()
    };
    let hash = json!(census_model::Digest::of(scratch.read("release/record.json")));
    let alive = call("list_by_state", json!({"state": "Alive", "limit": 1}))["structuredContent"].take();
    assert!(alive["cite"]["record_sha256"] == hash && alive["of"] == fleet.urls().len(), "{alive}");
    let query = &alive["servers"][0]["untrusted"]["endpoint"];
    let found = call("check_server", json!({"query": query}))["structuredContent"]["servers"][0].take();
    assert!(
        found["cite"]["record_sha256"] == hash
            && found["untrusted"]["tools"].is_array()
            && found.get("tools").is_none(),
        "{found}"
    );
    assert_eq!(call("check_server", json!({"query": "nobody"}))["structuredContent"]["servers"], json!([]));
    assert_eq!(call("latest_changes", json!({}))["structuredContent"]["cite"]["record_sha256"], hash);
    assert_eq!(call("list_by_state", json!({"state": "deadd"}))["isError"], true);
    assert_eq!(call("latest_changes", json!({"kind": "spaces"}))["isError"], true);
    assert_eq!(call("read_method", json!({}))["structuredContent"]["method"]["score_rubric"]["bands"][0]["floor"], 64);
}

#[test]
fn a_file_of_over_20_mb_is_served_in_pieces_and_verifies_by_its_url() {
    let (scratch, _fleet) = published();
    let large: Vec<u8> = (0..41_000_000_u32).map(|index| (index % 251) as u8).collect();
    scratch.write("release/large.txt", &large);
    let entry = json!({"bytes": large.len(), "sha256": census_model::Digest::of(&large)});
    scratch.sign_again("release/record.json", "keys", |record| record["published_files"]["large.txt"] = entry);
    scratch.ok("site release --out site");
    assert!(scratch.files("site").values().all(|bytes| bytes.len() <= 20_000_000));
    let (_server, address) = Serving::start(&scratch, "");
    let id = scratch.json("release/record.json")["id"].take();
    assert_eq!(
        crate::forgery::steps(&scratch.verify(&format!("http://{address}/releases/{}/", id.as_str().unwrap()))),
        "ppppppp-"
    );
}

#[test]
fn room_goes_to_pages_then_badges_then_feeds_and_serve_has_every_badge() {
    let (scratch, _fleet) = published();
    let index = scratch.ok("site release --out site --json").json();
    let servers = index["populations"][0]["servers"].as_u64().unwrap() as usize;
    let own_files =
        |folder: &str| scratch.files("site").keys().filter(|name| name.starts_with(folder) && name.len() > 20).count();
    assert_eq!(["servers/", "badges/", "feeds/"].map(own_files), [servers; 3]);
    let shared = 3400 + index["releases"][0]["files"].as_array().unwrap().len();
    scratch.ok(&format!("site release --out site --max-pages 2 --max-files {}", shared + 3));
    assert_eq!(["servers/", "badges/", "feeds/"].map(own_files), [2, 1, 0]);

    let (_server, address) = Serving::start(&scratch, "");
    for server in scratch.json("site/api/v1/remote/list.json")["servers"].as_array().unwrap() {
        let badge =
            get(&address, &format!("/badges/{}.svg", server["key"].as_str().unwrap()), &format!("Host: {address}"));
        assert!(badge.contains(server["label"].as_str().unwrap()) && !badge.contains("see the directory"), "{badge}");
    }
    let from_elsewhere = format!("Host: {address}\r\nOrigin: https://else.example");
    assert!(get(&address, "/api/v1/index.json", &from_elsewhere).contains("access-control-allow-origin: *"));
}
