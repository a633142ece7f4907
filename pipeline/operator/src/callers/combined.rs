//! Reads a line of the common or the combined log format, which nginx and Apache write by default.
//!
//! ```text
//! 203.0.113.9 - - [25/Sep/2026:07:07:20 +0000] "GET /mcp HTTP/1.1" 405 9 "-" "node"
//! ```

use super::columns::{Field, Values};

/// `None` unless the line has that form. A virtual host or a container's name may come before it, and more after it.
pub(super) fn values_in(line: &str) -> Option<Values<'_>> {
    let (before_request, rest) = line.split_once("] \"")?;
    let (client, time) = before_request.rsplit_once(" [")?;
    // The client's identity and user name stand between its address and the time.
    let address = client.split_whitespace().nth_back(2)?;
    let (request, rest) = until_closing_quote(rest)?;
    let status = rest.split_whitespace().next()?;
    let mut values = Values::default();
    values.set(Field::Time, time);
    values.set(Field::Address, address);
    values.set(Field::Status, status);
    values.set(Field::Request, request);
    if let Some((_referrer, rest)) = next_quoted(rest)
        && let Some((agent, _)) = next_quoted(rest)
    {
        // Apache and nginx each have their own way to write a quote.
        values.set(Field::UserAgent, agent.replace("\\\"", "\"").replace("\\x22", "\""));
    }
    Some(values.with_request_line())
}

/// The next quoted text, and what follows it.
fn next_quoted(text: &str) -> Option<(&str, &str)> {
    let (_, opened) = text.split_once('"')?;
    until_closing_quote(opened)
}

fn until_closing_quote(text: &str) -> Option<(&str, &str)> {
    let mut is_escaped = false;
    for (place, byte) in text.bytes().enumerate() {
        if byte == b'"' && !is_escaped {
            return Some((&text[..place], &text[place + 1..]));
        }
        is_escaped = !is_escaped && byte == b'\\';
    }
    None
}
