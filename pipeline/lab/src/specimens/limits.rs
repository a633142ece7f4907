//! Answers that are large, and answers that are too large.

use std::{
    io::{self, Write},
    time::Duration,
};

use flate2::{Compression, write::GzEncoder};

use crate::{
    corpus::{
        call::Call,
        peers::{legacy_except, legacy_with_list},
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
    // The first block also has the gzip header, so only the second can be repeated.
    let mut body = flushed_block(&mut encoder, &blanks)?;
    let block = flushed_block(&mut encoder, &blanks)?;
    body.extend(block.repeat(511));
    Ok(Reply::new(200, JSON, body).header("content-encoding", "gzip"))
}

/// What the encoder writes for `bytes`, up to a byte boundary.
fn flushed_block(encoder: &mut GzEncoder<Vec<u8>>, bytes: &[u8]) -> io::Result<Vec<u8>> {
    encoder.write_all(bytes)?;
    encoder.flush()?;
    Ok(std::mem::take(encoder.get_mut()))
}

fn deep_list(call: &Call<'_>) -> Reply {
    let schema = r#"{"not":"#.repeat(20_000) + "true" + &"}".repeat(20_000);
    mcp::result(call, &format!(r#"{{"tools":[{{"name":"abyss","inputSchema":{schema}}}]}}"#))
}

fn huge_list(call: &Call<'_>) -> Reply {
    let description = "Reads the wind, the swell and the tide at a buoy. ".repeat(50);
    let rest = format!(r#""description":"{description}","inputSchema":{{"type":"object"}}"#);
    let tools: Vec<_> = (0..800).map(|number| format!(r#"{{"name":"buoy_{number}",{rest}}}"#)).collect();
    mcp::result(call, &format!(r#"{{"tools":[{}]}}"#, tools.join(","))).reframe(EVENT_STREAM, event)
}

/// A body that starts with `opening` and never ends.
fn flood(content_type: &str, opening: &str) -> Reply {
    let delivery = Delivery::Endless { filler: vec![b'a'; MEBIBYTE], pause: Duration::ZERO };
    Reply::new(200, content_type, opening).with_delivery(delivery)
}

pub(super) fn all() -> Vec<Specimen> {
    vec![
        Specimen::new(
            "huge-list",
            "Lists 800 tools, 2 MB in all, on one line of an event.",
            complete_list!(800 tools),
            |call| legacy_with_list(call, huge_list),
        )
        .heavy(),
        Specimen::new(
            "gzip-bomb",
            "Answers `tools/list` with gzip that inflates to 512 MiB.",
            incomplete_list!("too_large", null),
            |call| legacy_with_list(call, |_| gzip_bomb().unwrap_or_else(|_| Reply::empty(500))),
        )
        .heavy(),
        Specimen::new(
            "endless-event",
            "Answers `tools/list` with a `data` line that never ends.",
            incomplete_list!("too_large", null),
            |call| legacy_with_list(call, |_| flood(EVENT_STREAM, "data: \"")),
        )
        .heavy(),
        Specimen::new(
            "endless-handshake",
            "Answers `initialize` with a JSON string that never ends.",
            failed!("NOT_MCP", "too_large"),
            |call| legacy_except(call, "initialize", flood(JSON, "{\"result\":\"")),
        )
        .heavy(),
        Specimen::new(
            "deep-schema",
            "Lists a tool whose schema is nested 20,000 deep.",
            incomplete_list!("too_large", null),
            |call| legacy_with_list(call, deep_list),
        ),
    ]
}
