//! The index that `assets/search.js` reads. It is cut into files so that one search loads a few small ones.
//!
//! A server's number is its place in the lists of all kinds, one after another. So a kind, and a standing, is a range.
//!
//! | file under `search/` | holds |
//! |---|---|
//! | `index.json` | those ranges, and the first term of each file of terms |
//! | `terms-N.json` | sorted terms, each with the servers that have it, by where they have it |
//! | `servers-N.json` | the rows of the results |
//! | `by-ORDER.json` | all numbers in that order |

mod words;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    ops::RangeInclusive,
};

use census_model::files;
use serde::Serialize;
use serde_json::{Value, json};
use words::for_each_word;
pub(crate) use words::lookup_form;

use crate::{
    api::{Server, Summary},
    content::Site,
    output::Output,
};

/// All postings at once would take more memory than the servers do. So the terms are gathered in passes, each of which has
/// about a quarter of English words.
const PASSES: [Initials; 4] = ['\0'..='d', 'e'..='l', 'm'..='r', 's'..=char::MAX];
const MAX_TERM_FILES_IN_PASS: usize = 300;
const MIN_TERM_FILE_BYTES: usize = 40_000;
const MAX_SERVER_FILES: usize = 600;
const MIN_SERVERS_IN_FILE: usize = 100;
/// A term that more servers have does not say in which tool each has it.
const MAX_SERVERS_WITH_TOOLS: usize = 2000;

type Initials = RangeInclusive<char>;

/// Where a server has a term, from the best match on. The script has a phrase for each, in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    WholeName,
    WholeAlias,
    Name,
    ToolName,
    Description,
    ToolDescription,
}

#[derive(Clone, Copy)]
struct Posting {
    server: u32,
    place: Place,
    /// Its place among the server's tools, of which the site has at most 100.
    tool: u8,
}

/// Those that start with one of `initials`.
struct Terms {
    initials: Initials,
    postings: HashMap<String, Vec<Posting>>,
}

/// A place, a tool's name, and the numbers of the servers, each as its distance from the one before.
#[derive(Serialize)]
struct Group<'a>(u8, Option<&'a str>, Vec<u32>);

impl Terms {
    /// A server keeps the first place at which it has a term, so its best places must come first.
    fn add(&mut self, term: &str, posting: Posting) {
        if !term.starts_with(|first| self.initials.contains(&first)) {
            return;
        }
        match self.postings.get_mut(term) {
            Some(postings) if postings.last().is_some_and(|last| last.server == posting.server) => {}
            Some(postings) => postings.push(posting),
            None => {
                self.postings.insert(term.to_owned(), vec![posting]);
            }
        }
    }

    fn add_server(&mut self, number: u32, server: &Server) {
        let at = |place, tool| Posting { server: number, place, tool };
        let summary = &server.summary;
        let names = [(&summary.endpoint, Place::WholeName), (&summary.name, Place::WholeName)];
        let aliases = summary.aliases.iter().map(|alias| (alias, Place::WholeAlias));
        for (name, place) in names.into_iter().chain(aliases) {
            // No word starts with this sign.
            self.add(&format!("={}", lookup_form(name)), at(place, 0));
            for_each_word(name, |word| self.add(word, at(Place::Name, 0)));
        }
        let tools = server.tools.as_deref().unwrap_or_default();
        for (index, tool) in (0..).zip(tools) {
            for_each_word(&tool.name, |word| self.add(word, at(Place::ToolName, index)));
        }
        for_each_word(server.description.as_deref().unwrap_or_default(), |word| {
            self.add(word, at(Place::Description, 0))
        });
        for (index, tool) in (0..).zip(tools) {
            for_each_word(tool.description.as_deref().unwrap_or_default(), |word| {
                self.add(word, at(Place::ToolDescription, index))
            });
        }
    }
}

fn groups<'a>(postings: &[Posting], servers: &[&'a Server]) -> Vec<Group<'a>> {
    let mut numbers: BTreeMap<_, Vec<u32>> = BTreeMap::new();
    for posting in postings {
        let names_tool = matches!(posting.place, Place::ToolName | Place::ToolDescription)
            && postings.len() <= MAX_SERVERS_WITH_TOOLS;
        let tools = servers[posting.server as usize].tools.as_deref().filter(|_| names_tool);
        let tool = tools.map(|tools| tools[usize::from(posting.tool)].name.as_str());
        numbers.entry((posting.place, tool)).or_default().push(posting.server);
    }
    let distances = |numbers: Vec<u32>| {
        numbers.iter().zip([0].iter().chain(&numbers)).map(|(number, before)| number - before).collect()
    };
    numbers.into_iter().map(|((place, tool), numbers)| Group(place as u8, tool, distances(numbers))).collect()
}

pub(crate) fn write(site: &Site, output: &Output) -> files::Result<()> {
    let servers: Vec<_> = site.servers().collect();
    let mut first_terms = Vec::new();
    for initials in PASSES {
        write_terms(&servers, initials, &mut first_terms, output)?;
    }
    let servers_in_file = MIN_SERVERS_IN_FILE.max(servers.len().div_ceil(MAX_SERVER_FILES));
    for (number, servers) in servers.chunks(servers_in_file).enumerate() {
        output.json(
            &format!("search/servers-{number}.json"),
            &servers.iter().map(|server| row(server)).collect::<Value>(),
        )?;
    }
    write_orders(&servers, output)?;

    let mut ranges = Vec::new();
    for range in
        servers.chunk_by(|one, other| (one.kind, &one.summary.standing) == (other.kind, &other.summary.standing))
    {
        let Server { kind, summary, .. } = range[0];
        let standing = &summary.standing;
        ranges.push(json!({"kind": kind, "title": kind.title, "standing": standing.word, "label": standing.label, "tone": standing.tone, "servers": range.len()}));
    }
    output.json(
        "search/index.json",
        &json!({"ranges": ranges, "servers_in_file": servers_in_file, "first_terms": first_terms}),
    )
}

/// Adds the first term of each file to `first_terms`.
fn write_terms(
    servers: &[&Server],
    initials: Initials,
    first_terms: &mut Vec<String>,
    output: &Output,
) -> files::Result<()> {
    let mut terms = Terms { initials, postings: HashMap::new() };
    for (number, server) in (0..).zip(servers) {
        terms.add_server(number, server);
    }
    let mut entries: Vec<_> = terms
        .postings
        .into_iter()
        .map(|(term, postings)| {
            let entry = serde_json::to_string(&(&term, groups(&postings, servers))).expect("it has no maps");
            (term, entry)
        })
        .collect();
    // JavaScript compares strings in this way.
    entries.sort_by(|(one, _), (other, _)| one.encode_utf16().cmp(other.encode_utf16()));

    let total: usize = entries.iter().map(|(_, entry)| entry.len()).sum();
    let file_bytes = MIN_TERM_FILE_BYTES.max(total.div_ceil(MAX_TERM_FILES_IN_PASS));
    let mut entries = entries.into_iter();
    while let Some((term, mut text)) = entries.next() {
        while text.len() < file_bytes
            && let Some((_, entry)) = entries.next()
        {
            text.push(',');
            text.push_str(&entry);
        }
        output.write(&format!("search/terms-{}.json", first_terms.len()), format!("[{text}]"))?;
        first_terms.push(term);
    }
    Ok(())
}

fn row(server: &Server) -> Value {
    let summary = &server.summary;
    // Many go by their endpoint.
    let name = Some(&summary.name).filter(|name| **name != summary.endpoint);
    json!([
        summary.key,
        name,
        summary.endpoint,
        summary.score,
        summary.n_tools,
        summary.tool_tokens,
        u8::from(summary.has_page),
        u8::from(summary.self_described_hostile)
    ])
}

/// Unknown counts go last, whichever way the others are sorted.
fn write_orders(servers: &[&Server], output: &Output) -> files::Result<()> {
    fn order<K: Ord>(servers: &[&Server], key: impl Fn(&Summary) -> K) -> Vec<usize> {
        let mut numbers: Vec<_> = (0..servers.len()).collect();
        numbers.sort_by_cached_key(|number| key(&servers[*number].summary));
        numbers
    }
    output.json("search/by-name.json", &order(servers, |server| server.name.to_lowercase()))?;
    output.json("search/by-tools.json", &order(servers, |server| Reverse(server.n_tools)))?;
    output.json("search/by-cheapest.json", &order(servers, |server| server.tool_tokens.unwrap_or(u32::MAX)))?;
    output.json("search/by-dearest.json", &order(servers, |server| Reverse(server.tool_tokens)))
}
