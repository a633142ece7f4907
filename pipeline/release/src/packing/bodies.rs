//! Finds the large bodies in a line of evidence, which are what is worth keeping only once.

use std::ops::Range;

use census_model::json::{Json, quoted};

/// A shorter answer or row saves little beside the two hashes that would stand for it.
const LEAST_ANSWER_BYTES: usize = 1024;
const LEAST_ROW_BYTES: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Evidence {
    /// A body is a row of a catalogue, since pages shift from night to night.
    Frame,
    /// A body is a member of a result, such as its tools, or else a whole answer.
    Probe,
}

/// A string of a line, with the bodies in it.
pub(super) struct LargeString {
    /// In the line, with its quotes.
    pub place: Range<usize>,
    pub text: String,
    /// In `text`, and in order.
    pub bodies: Vec<Range<usize>>,
}

/// In the order of the line.
pub(super) fn large_strings(line: Json<'_>, evidence: Evidence) -> Vec<LargeString> {
    let least = if evidence == Evidence::Frame { LEAST_ROW_BYTES } else { LEAST_ANSWER_BYTES };
    let mut strings = Vec::new();
    collect_strings(line, least, &mut strings);

    let mut large = Vec::new();
    for string in strings {
        // Expanding must give back the same bytes, and it writes a string in only one way.
        let Ok(text) = serde_json::from_str::<String>(string.text()) else { continue };
        if quoted(&text) != string.text() {
            continue;
        }
        let mut bodies = if evidence == Evidence::Frame { rows_in(&text) } else { results_in(&text) };
        bodies.retain(|body| body.len() >= least);
        let bodies: Vec<_> = bodies.into_iter().map(|body| place_in(&text, body)).collect();
        if !bodies.is_empty() {
            large.push(LargeString { place: place_in(line.text(), string.text()), text, bodies });
        }
    }
    large
}

/// Only those that hold what a server or a catalogue wrote. An event nests no deeper than its format.
fn collect_strings<'a>(value: Json<'a>, least: usize, strings: &mut Vec<Json<'a>>) {
    for item in value.items() {
        collect_strings(item, least, strings);
    }
    for (key, member) in value.members().filter(|(_, member)| member.text().len() >= least) {
        if member.is_string() && matches!(&*key, "body" | "text" | "readme") {
            strings.push(member);
        } else if key != "request" {
            collect_strings(member, least, strings);
        }
    }
}

/// The rows of a page, or the text itself if it is one row.
fn rows_in(text: &str) -> Vec<&str> {
    let Ok(page) = Json::parse(text) else { return vec![text] };
    let mut lists = page.members().map(|(_, member)| member).chain([page]);
    match lists.find(|list| list.is_array() && 2 * list.text().len() > text.len()) {
        Some(rows) => rows.items().map(Json::text).collect(),
        None => vec![text],
    }
}

/// The members of each JSON-RPC result, alone or in an event stream, or else the whole text.
fn results_in(text: &str) -> Vec<&str> {
    let messages: Vec<_> = match Json::parse(text) {
        Ok(message) => vec![message],
        Err(_) => text.lines().filter_map(|line| Json::parse(line.strip_prefix("data:")?).ok()).collect(),
    };
    let results = messages.into_iter().filter_map(|message| message.get("result"));
    let members: Vec<_> = results.flat_map(Json::members).map(|(_, member)| member.text()).collect();
    if members.is_empty() { vec![text] } else { members }
}

/// `part` is a slice of `whole`.
fn place_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}
