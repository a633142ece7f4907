//! Reads files of every format as `frame` does, and checks the frame or the evidence.

use std::io::Write;

use census_model::{ReadState, evidence::FrameEvent, files::FileError};

use crate::{Frame, SourceReader, user_files::WantedUrl};

const BOTH: [&str; 2] = ["https://a.example/mcp", "https://b.example/sse"];

fn events(bytes: &[u8]) -> Result<Vec<FrameEvent>, FileError> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    let mut events = Vec::new();
    super::read(WantedUrl::Endpoint, "file", file.path(), |event| {
        events.push(event);
        Ok(())
    })?;
    Ok(events)
}

fn frame(bytes: impl AsRef<[u8]>) -> Frame {
    let mut reader = SourceReader::new(crate::FrameRules::PLAIN);
    for event in events(bytes.as_ref()).unwrap() {
        reader.take(&event).unwrap();
    }
    Frame::join(crate::FrameRules::PLAIN, vec![reader.finish().unwrap()])
}

fn endpoints(frame: &Frame) -> Vec<&str> {
    frame.endpoints.iter().map(|framed| framed.endpoint.as_str()).collect()
}

#[test]
fn every_format_in_every_encoding_gives_the_same_endpoints() {
    let files = [
        "name,token_endpoint,url\na,https://a.example/token,https://a.example/mcp\nb,,https://b.example/sse\n",
        "name,href,kind\na,https://a.example/mcp,endpoint\nb,https://b.example/sse,x.y\n",
        "name,type,href\na,npm,https://a.example/mcp\nb,npm,https://b.example/sse\n",
        "Name,Link,MCP Server URL\na,https://home.example,https://a.example/mcp\nb,,https://b.example/sse\n",
        "https://a.example/mcp\nhttps://a.example/mcp\nhttps://a.example/mcp,https://b.example/sse\n",
        r#"[{"name": "a", "url": "https://a.example/mcp"}, "https://b.example/sse"]"#,
        "https://a.example/mcp?tools=a,b\nhttps://b.example/sse?tools=c,d\n",
        "# mine\n\n  \"https://a.example/mcp\"  # first\nHTTPS://B.example:443/sse;\n",
        "My servers\nURL\nhttps://a.example/mcp\nhttps://b.example/sse",
        "name,homepage,url\nä,https://home.example,https://a.example/mcp\n\"b,\n2\",,https://b.example/sse\n",
        "sep=;\nServers, 2026;;\n;;\n#;Name;Endpoint URL\n1;a; https://a.example/mcp\n\n2;b;https://b.example/sse\n",
        "name,url\n#1,https://a.example/mcp\n# c,https://c.example\n#2,https://b.example/sse\n",
        r#"{"mcpServers":{"a":{"url":"https://a.example/mcp"}},"servers":{"b":{"url":"https://b.example/sse"}}}"#,
        "# Ours\n\n| Name | Note | URL |\n|:--|---|---|\n| a | \"x, a\\|b | `https://a.example/mcp` |\n\n## More\n\nURL | Home\n---|---\n[b](https://b.example/sse) | https://home.example",
        "# Ours\n- [A](https://a.example/mcp) - one, and more\n\n---\n2. **B**: https://b.example/sse.",
        "[A](https://a.example/mcp)\n```\n<https://b.example/sse>\n```",
        "url,home\nhttps://a.example/mcp,https://home.example\nhome,url\nhttps://home.example,https://b.example/sse",
        r#"{"servers": [{"name": "a", "url": "https://a.example/mcp"}, {"url": "https://b.example/sse"}]}"#,
        "a\thttps://a.example/mcp\nb\thttps://b.example/sse\n",
        "Dienst,Adresse\na,https://a.example/mcp\nb,https://b.example/sse\n",
        "https://a.example/mcp,first\nhttps://b.example/sse,second\n",
        r#"["https://a.example/mcp", "https://b.example/sse"]"#,
        r#"{"mcpServers":{"a":{"url":"https://a.example/mcp"},"b":{"serverUrl":"https://b.example/sse"},"c":{"command":"x"}}}"#,
        "// mine\n{\"servers\":{\"a\":{\"url\":\"https://a.example/mcp\",}, /* } \
         */\n\"b\":{\"url\":\"https://b.example/sse\"},},}",
        r#"{"servers":[{"server":{"name":"x/a","remotes":[{"url":"https://a.example/mcp"},{"url":"https://b.example/sse"}]}}]}"#,
        "{\"name\":\"x/a\",\"remotes\":[{\"url\":\"https://a.example/mcp\"}]}\n\n{\"name\":\"x/b\",\"remotes\":[{\"url\":\"https://b.example/sse\"}]}",
    ];
    for text in files {
        let crlf = text.replace('\n', "\r\n");
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(text.as_bytes()).unwrap();
        for saved in [
            text.into(),
            format!("\u{feff}{crlf}").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            format!("\u{feff}{crlf}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
            gzip.finish().unwrap(),
        ] {
            let frame = frame(saved);
            assert_eq!((endpoints(&frame), frame.rejected.len()), (BOTH.to_vec(), 0), "{text}");
        }
    }
}

#[test]
fn an_unusable_line_is_kept_with_its_place_and_reason() {
    let list = frame("https://a.example/mcp\n\nb.example/mcp\nhttps://c.example/x and more\n");
    let table = frame("name,url\na,https://a.example/mcp\n\nb,\n");
    let rejected: Vec<_> =
        list.rejected.iter().chain(&table.rejected).map(|line| format!("{}: {}", line.place, line.reason)).collect();
    assert_eq!(
        rejected,
        ["line 3: it is not an http or https URL", "line 4: the URL holds white space", "line 4: there is no URL"]
    );
}

#[test]
fn each_row_is_used_or_counted() {
    for (text, used, rejected) in [
        ("A,a.example/mcp\nC,\nB,https://b.example/sse", 1, 2),
        ("A,n/a\nB,https://b.example/sse", 1, 1),
        ("Dienst,Adresse\nA,bald\nB,https://b.example/sse", 1, 1),
        ("a.example/mcp\nURL\nhttps://b.example/sse", 1, 1),
        ("name,home,url\nA, Inc,https://home.example,https://a.example/mcp\nB,,https://b.example/sse", 1, 1),
        ("name,home,url\nA,https://home.example,a.example/mcp", 0, 1),
        ("- [A](https://home.example): https://a.example/mcp\n- https://b.example/sse\n- HOOK=https://c.example", 1, 2),
        ("|url|\n|-|\n|https://b.example/sse|\n\n|docs|\n|-|\n|https://home.example|", 1, 1),
        (r#"[{"url": "https://b.example/sse"}, {"name": "a", "command": "x"}]"#, 1, 1),
        ("memory\n- `npm:a`", 1, 1),
        ("repo,stars,license\na/b,1,234,MIT", 0, 1),
    ] {
        let frame = frame(text);
        assert_eq!((frame.entries.len(), frame.rejected.len()), (used, rejected), "{text}");
    }
}

#[test]
fn no_secret_reaches_the_evidence() {
    for text in [
        "https://me:SECRET@a.example/mcp?key=SECRET#SECRET\nnot a URL?key=SECRET",
        "url,notes\nhttps://a.example/mcp?SECRET,SECRET",
        r#"[{"name":"https://a.example/?k=SECRET","url":"https://a.example/?k=SECRET"}]"#,
        r#"{"mcpServers":{"a":{"url":"https://a.example/?k=SECRET","headers":{"A":"SECRET"},"env":{"K":"SECRET"},"args":["SECRET"]}}}"#,
        "{\"name\":\"a\",\"remotes\":[{\"u\\u0072l\" : \
         \"https:\\/\\/a.example?k=SECRET\"}]}\n{\"remotes\":[{\"url\":\"https://a?k=SECRET",
    ] {
        let kept = format!("{:?}", events(text.as_bytes()).unwrap());
        assert!(kept.contains("MASKED-1") && !kept.contains("SECRET"), "{kept}");
    }
}

#[test]
fn a_listing_that_quotes_a_config_is_still_a_listing() {
    let remotes = [serde_json::json!({"type": "streamable-http", "url": "https://a.example/mcp"})];
    let dump = serde_json::json!([{"server": {"name": "a/b", "remotes": remotes, "_meta": {"mcpServers": {}}}}]);
    assert_eq!(endpoints(&frame(format!("{dump:#}"))), ["https://a.example/mcp"]);
}

#[test]
fn a_dump_that_goes_on_elsewhere_has_no_total() {
    let row = r#"{"name":"a","remotes":[{"url":"https://a.example/mcp"}]}"#;
    for text in [format!(r#"{{"servers":[{row}],"metadata":{{"nextCursor":"a:1"}}}}"#), format!("{row}\n{{\"name\":")] {
        let figures = frame(text).figures;
        assert_eq!((figures.read_state, figures.endpoints, figures.total_endpoints), (ReadState::Partial, 1, None));
    }
}

#[test]
fn what_cannot_be_read_says_why() {
    for (bytes, cause) in [
        (&b"[\n{\"name\":\"a\"},\n{\"na"[..], "ends in the middle of its JSON on line 3"),
        (b"url,note\nhttps://a.example,\"5 inch\nhttps://b.example,b\n", "line 2: a quote is not closed"),
        (b"https://a.example/mcp,https://b.example/mcp", "several columns"),
        (b"PK\x03\x04", "spreadsheet"),
        (b"PAR1\0", "it is a Parquet file"),
        (b"<!DOCTYPE html>\nhttps://a.example", "it is HTML or XML"),
        (b"[tool]\nlinks = [\n\"https://a.example\",\n]", "it is sound TOML"),
        (b"services:\n  a:\n    image: b", "it is sound YAML"),
        (b"// Ours\n{\"theme\": \"dark\", /* */}", "it is sound JSON"),
        (b"[mcp_servers.a]\nargs = [\n\"https://a.example\",\n= 1", "it stops being TOML"),
        (b"url,url\nhttps://a.example,https://b.example", "several columns"),
        (b"name,repository\na,https://a.example", "a heading for other links"),
        (b"type,package\nnpm,\"a\nnpm,b", "line 2: a quote is not closed"),
        (b"repo,stars\na/b,\"1\na/c,2", "line 2: a quote is not closed"),
        (b"\x7fELF\x02\0\0\0", "not text"),
        (b"name,url\nM\xfcller,https://a.example/mcp\n", "line 2: it is not text in UTF-8"),
        (b"a,https://a.example,https://b.example\n", "several columns"),
    ] {
        assert!(events(bytes).unwrap_err().to_string().contains(cause), "{cause}");
    }
}

#[test]
fn a_url_above_the_header_is_reported_and_not_probed() {
    let frame = frame("Exported from,https://list.example\nname,url\na,https://a.example/mcp\n");
    assert_eq!((endpoints(&frame), frame.rejected[0].place.as_str()), (vec![BOTH[0]], "line 1"));
}

#[test]
fn the_kind_of_census_chooses_between_a_card_and_an_endpoint() {
    let table = "Name,Card URL,Endpoint\na,https://a.example/card.json,https://a.example/mcp\n";
    let url_for = |wanted| super::read_text(table, wanted).unwrap().items.next().unwrap().text.unwrap();
    assert_eq!(url_for(WantedUrl::AgentCard), "https://a.example/card.json");
    assert_eq!(url_for(WantedUrl::Endpoint), BOTH[0]);
}
