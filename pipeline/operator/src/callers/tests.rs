//! Reads small logs, and checks the report.

use census_catalogue::text_lines::Line;

use super::{Stage::*, *};

fn settings(columns: &[(Field, &str)]) -> Settings {
    Settings {
        columns: Columns(columns.iter().map(|(field, name)| (*field, (*name).to_owned())).collect()),
        key: Key::new(&[7; 16]).unwrap(),
        own_addresses: Vec::new(),
        own_agents: Vec::new(),
        probe_agents: Vec::new(),
    }
}

fn read_with(settings: &Settings, log: &str) -> Result<Report, Error> {
    let mut tally = Tally::new(settings);
    tally.read("log".to_owned(), log.lines().map(|line| Line::Text(line.to_owned())));
    tally.finish()
}

fn read(log: &str) -> Report {
    read_with(&settings(&[]), log).unwrap()
}

fn flaws(report: &Report) -> Vec<(Flaw, u64, u64)> {
    report.logs[0].unreadable.iter().map(|flaw| (flaw.reason, flaw.lines, flaw.first_line)).collect()
}

#[test]
fn each_handshake_ends_at_its_furthest_stage() {
    let report = read(
        "ua,rpc_method,status,protocol_version\n\
         a,server/discover,400,\na,initialize,200,\na,notifications/initialized,202,\na,tools/list,200,\n\
         b,initialize,307,\nb,initialize,200,\nb,initialize,200,\nb,notifications/initialized,202,\n\
         c,server/discover,200,\nc,tools/call,200,\nc,tools/list,200,\n\
         d,initialize,200,\nd,tools/list,401,\ne,server/discover,401,\nf,tools/list,200,2026-07-28\ng,tools/list,200,",
    );
    assert_eq!(report.handshakes.modern, [(Refused, 1), (FellBack, 1), (Listed, 1), (Called, 1)].into());
    assert_eq!(report.handshakes.legacy, [(Opened, 1), (Initialized, 1), (RefusedLater, 1), (Listed, 1)].into());
    assert_eq!((report.handshakes.total(), report.requests_without_opening), (7, 1));
}

#[test]
fn session_ids_keep_concurrent_handshakes_apart() {
    let report = read("rpc_method,session\ninitialize,\ninitialize,\ntools/list,x\ntools/list,y\ntools/call,x");
    assert_eq!(report.handshakes.legacy, [(Listed, 1), (Called, 1)].into());
}

#[test]
fn a_log_may_have_its_newest_line_first() {
    let report = read("time,rpc_method\n1790329000,tools/call\n1790320040,tools/list\n1790320040,initialize");
    assert_eq!((report.handshakes.legacy, report.requests_without_opening), ([(Listed, 1)].into(), 1));
}

#[test]
fn a_bad_row_costs_no_other() {
    let table = read(
        "Requests\nPath;Status;UA\n/a;200;\"open\n/b;200;x\n/c;200;\"two\nlines\"\n/d;many;x\n/e\n;;\nPath;Status;UA\n/f;200.0;x;",
    );
    assert_eq!(table.requests, 3);
    assert_eq!(flaws(&table), [(Flaw::NoHeader, 1, 1), (Flaw::WrongCells, 2, 3), (Flaw::BadStatus, 1, 7)]);
    let lines =
        read("th\":\"/cut\"}\n{\"path\":\"/\"}\n{\"path\n{\"msg\":1}\n[1]\n{\"path\":\"/\",\"method\":\"a/b\"}");
    let wanted = [(Flaw::NoHeader, 1, 1), (Flaw::NotJson, 2, 3), (Flaw::NoRequest, 1, 4), (Flaw::BadMethod, 1, 6)];
    assert_eq!((lines.requests, flaws(&lines)), (1, wanted.to_vec()));
    let indented = read("[\n{\n\"rpc_method\": \"ping\",\n\"address\": \"192.0.2.3\",\n}\n]\n{\"path\":\"/\"}");
    assert_eq!(indented.requests, 1);
}

#[test]
fn a_banner_is_no_header_and_a_blank_status_is_no_answer() {
    let report = read("Listening, URL\n{\"path\":\"/robots.txt\",\"status\":null}");
    assert_eq!((report.documents[0].missing, report.documents[0].unknown), (0, 1));
}

#[test]
fn columns_are_mapped_into_nested_objects() {
    let log = r#"{"request":{"uri":"/mcp","headers":{"User-Agent":["x"]}},"a.b":{"c":"{\"method\":\"ping\"}"}}"#;
    let columns =
        [(Field::Path, "request.uri"), (Field::UserAgent, "request.headers.user-agent"), (Field::Body, "a.b.c")];
    let report = read_with(&settings(&columns), log).unwrap();
    assert_eq!((report.clients[0].user_agent.as_str(), report.clients[0].methods["ping"]), ("x", 1));
    let typo = read_with(&settings(&[columns[0], (Field::Status, "code")]), log).unwrap_err().to_string();
    assert!(typo.starts_with("--column status=code"), "{typo}");
}

#[test]
fn each_usual_log_is_read_with_no_column_named() {
    let combined = r#"192.0.2.9 - - [25/Sep/2026:07:07:20 +0000] "GET /llms.txt?a HTTP/1.1" 404 9 "-" "a \"b\" c""#;
    let logs = [
        combined.to_owned(),
        combined.replace("\\\"", "\\x22"),
        format!("a.example:443 {} \"-\" 0.002", combined.replace("\\\"", "\\x22")),
        r#"{"remote_addr":"192.0.2.9","time_local":"25/Sep/2026:07:07:20 +0000","request":"GET /llms.txt HTTP/2.0",
            "status":"404","http_user_agent":"a \"b\" c"}"#
            .replace('\n', ""),
        r#"{"ts":1790320040.0,"status":404,"request":{"remote_ip":"192.0.2.9","method":"GET","uri":"/llms.txt",
            "headers":{"User-Agent":["a \"b\" c"]}}}"#
            .replace('\n', ""),
        r#"{"ClientIP":"192.0.2.9","ClientRequestMethod":"GET","ClientRequestURI":"/llms.txt","EdgeResponseStatus":404,
            "ClientRequestUserAgent":"a \"b\" c","EdgeStartTimestamp":1790320040000000000}"#
            .replace('\n', ""),
    ];
    let plain = read("ip,time,method,path,status,ua\n192.0.2.9,1790320040,GET,/llms.txt,404,a \"b\" c");
    assert_eq!((plain.documents[0].missing, plain.clients[0].user_agent.as_str()), (1, "a \"b\" c"));
    let figures = |report: &Report| serde_json::json!([report.requests, report.clients, report.documents]);
    for log in logs {
        assert_eq!(figures(&read(&log)), figures(&plain), "{log}");
    }
    let with_noise =
        read(&format!("{combined}\n{}\ncut off", combined.replace("GET /llms.txt?a HTTP/1.1", "\\x16\\x03")));
    assert_eq!(flaws(&with_noise), [(Flaw::NoRequest, 1, 2), (Flaw::NotCombined, 1, 3)]);
}

#[test]
fn a_token_in_a_path_is_not_shown() {
    let report = read("path\n/s/k7Qe2Lx9Vb4Tn8Rw1Zc6/.well-known/mcp.json");
    assert_eq!(report.documents[0].path, "/s/TOKEN/.well-known/mcp.json");
}

#[test]
fn documents_are_told_apart_by_spelling() {
    let name = "oauth-protected-resource";
    for (path, wanted) in [
        (format!("/.well-known/{name}/"), Some((name, Spelling::Root))),
        (format!("/.well-known/{name}/a/mcp"), Some((name, Spelling::Inserted))),
        (format!("/a/mcp/.well-known/{name}"), Some((name, Spelling::Appended))),
        (format!("/mcp/.well-known/{name}/mcp"), Some((name, Spelling::Both))),
        ("/.well-known/mcp/server-card.json".to_owned(), Some(("mcp/server-card.json", Spelling::Root))),
        ("/.well-known/acme-challenge/token".to_owned(), None),
        ("/mcp".to_owned(), None),
    ] {
        assert_eq!(documents::document_at(&path), wanted, "{path}");
    }
}

#[test]
fn only_what_a_user_agent_says_makes_a_probe() {
    let agents = ["mcpi/probe", "SmitheryBot/1.0", "x/0.2 (+https://x.example)", "node", "bottle/1", "my-chatbot"];
    assert_eq!(agents.map(agents::declares_a_probe), [true, true, true, false, false, false]);
}

#[test]
fn made_up_user_agents_fill_no_table_without_end() {
    let rows: Vec<_> = (0..10_050).map(|number| format!("/,a{number}")).collect();
    let report = read(&format!("path,ua\n{}", rows.join("\n")));
    assert_eq!((report.clients.len(), report.clients[0].requests, report.requests), (10_001, 50, 10_050));
}

#[test]
fn an_unclear_own_mark_is_counted_and_not_guessed() {
    let report = read("path,own\n/,TRUE\n/,1\n/,false\n/,0\n/,\n/,FALSCH\n/,WAHR\n/,our-token");
    assert_eq!(report.own_requests, 2);
    assert_eq!(report.requests, 3);
    assert_eq!(flaws(&report), [(Flaw::BadOwn, 3, 7)]);
}

#[test]
fn a_line_that_is_not_text_is_counted() {
    let settings = settings(&[]);
    let mut tally = Tally::new(&settings);
    let lines = [Line::Text("path,ua".to_owned()), Line::NotText, Line::Text("/,curl".to_owned())];
    tally.read("log".to_owned(), lines.into_iter());
    let report = tally.finish().unwrap();
    assert_eq!(report.requests, 1);
    assert_eq!(flaws(&report), [(Flaw::NotText, 1, 2)]);
}
