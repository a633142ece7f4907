//! Answers that are large, and answers that are too large.

use std::{
    io::{self, Write},
    time::Duration,
};

use flate2::{Compression, write::GzEncoder};

use crate::{
    corpus::{
        call::Call,
        peers::{legacy_except, listing},
        specimen::Specimen,
    },
    mcp,
    wire::reply::{Delivery, EVENT_STREAM, JSON, Reply, event},
};

const MEBIBYTE: usize = 1 << 20;

/// Half a gibibyte of blanks. Compressing them all would be slow, so one flushed block is repeated; the stream
/// has no trailer, which no client with a size limit gets far enough to miss.
fn gzip_bomb() -> io::Result<Reply> {
    let blanks = vec![b' '; MEBIBYTE];
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    let mut next_block = || -> io::Result<Vec<u8>> {
        encoder.write_all(&blanks)?;
        encoder.flush()?;
        Ok(std::mem::take(encoder.get_mut()))
    };
    let body = [next_block()?, next_block()?.repeat(511)].concat();
    Ok(Reply::new(200, JSON, body).header("content-encoding", "gzip"))
}

fn huge_list(call: &Call<'_>) -> Reply {
    let description = "Reads the wind, the swell and the tide at a buoy. ".repeat(50);
    let rest = format!(r#""description":"{description}","inputSchema":{{"type":"object"}}"#);
    let tools: Vec<_> = (0..800).map(|number| format!(r#"{{"name":"buoy_{number}",{rest}}}"#)).collect();
    mcp::result(call, &format!(r#"{{"tools":[{}]}}"#, tools.join(","))).reframed(EVENT_STREAM, event)
}

fn flood(content_type: &str, opening: &str) -> Reply {
    let delivery = Delivery::Endless { filler: vec![b'a'; MEBIBYTE], pause: Duration::ZERO };
    Reply::new(200, content_type, opening).delivered(delivery)
}

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new(
            "huge-list",
            "Lists 800 tools, 2 MB in all, on one line of an event.",
            listed!(800 tools),
            |call| listing(call, huge_list),
        )
        .heavy(),
        Specimen::new(
            "gzip-bomb",
            "Answers `tools/list` with gzip that inflates to 512 MiB.",
            unlisted!("too_large", null),
            |call| listing(call, |_| gzip_bomb().unwrap_or_else(|_| Reply::empty(500))),
        )
        .heavy(),
        Specimen::new(
            "endless-event",
            "Answers `tools/list` with a `data` line that never ends.",
            unlisted!("too_large", null),
            |call| listing(call, |_| flood(EVENT_STREAM, "data: \"")),
        )
        .heavy(),
        Specimen::new(
            "endless-handshake",
            "Answers `initialize` with a JSON string that never ends.",
            ends!("NOT_MCP", "too_large"),
            |call| legacy_except(call, "initialize", flood(JSON, "{\"result\":\"")),
        )
        .heavy(),
        Specimen::new(
            "deep-schema",
            "Lists a tool whose schema is nested 20,000 deep.",
            unlisted!("too_large", null),
            |call| {
                listing(call, |call| {
                    let schema = r#"{"not":"#.repeat(20_000) + "true" + &"}".repeat(20_000);
                    mcp::result(call, &format!(r#"{{"tools":[{{"name":"abyss","inputSchema":{schema}}}]}}"#))
                })
            },
        ),
    ]
}
