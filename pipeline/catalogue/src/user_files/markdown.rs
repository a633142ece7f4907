//! The little of Markdown that lists and tables of servers are written in: bullets, links, code spans and rulers.

use super::looks_like_url;

/// What may stand right before a URL, and what then ends it.
const BRACKETS: [(char, char); 6] = [('(', ')'), ('<', '>'), ('[', ']'), ('`', '`'), ('"', '"'), ('*', '*')];

/// What follows the bullet or the number of a list's item.
pub(super) fn list_item(line: &str) -> Option<&str> {
    let (marker, rest) = line.split_once([' ', '\t'])?;
    let is_number = marker.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u32>().is_ok());
    if is_number || matches!(marker, "-" | "*" | "+" | "•") { Some(rest.trim_start()) } else { None }
}

/// A line that only draws: a rule, the line under a table's header, or a code fence.
pub(super) fn is_ruler(line: &str) -> bool {
    line.starts_with("```") || (line.contains(['-', '=']) && line.chars().all(|sign| "-=:|+ ".contains(sign)))
}

/// The distinct URLs in running text. One that is the value of a setting, as in `HOOK=https://…`, is left out.
pub(super) fn urls_in(text: &str) -> Vec<&str> {
    let mut urls = Vec::new();
    let mut read_to = 0;
    for (start, _) in text.match_indices(['h', 'H']) {
        if start < read_to || !looks_like_url(&text[start..]) {
            continue;
        }
        let word = text[start..].split(char::is_whitespace).next().unwrap_or_default();
        let before = text[..start].chars().next_back().unwrap_or(' ');
        let url = match BRACKETS.into_iter().find(|(open, _)| *open == before) {
            Some((_, close)) => word.split(close).next().unwrap_or(word),
            None if before.is_whitespace() => word.trim_end_matches(['.', ',', ';', ':']),
            None => continue,
        };
        read_to = start + url.len();
        if !urls.contains(&url) {
            urls.push(url);
        }
    }
    urls
}

/// A value without the marks around it. Of a link, that is its target, unless its text is a URL too.
pub(super) fn unmarked(value: &str) -> &str {
    let mut value = value;
    for mark in ["**", "`"] {
        value = between(value, mark, mark).unwrap_or(value);
    }
    if let Some((text, target)) = between(value, "[", ")").and_then(|link| link.split_once("](")) {
        if target.contains("](") {
            return value;
        }
        let text = text.trim_matches('`');
        return if looks_like_url(text) { text } else { target };
    }
    between(value, "<", ">").filter(|inner| looks_like_url(inner)).unwrap_or(value)
}

fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

/// Whether some line is the one under a table's header.
pub(super) fn has_table(text: &str) -> bool {
    text.lines().any(is_under_header)
}

pub(super) fn is_under_header(line: &str) -> bool {
    line.contains('|') && is_ruler(line.trim())
}

/// The cells of a table's row. Quotes mean nothing there, and `\|` is no separator.
pub(super) fn cells(line: &str) -> Vec<String> {
    let line = line.trim().replace("\\|", "\0");
    let line = line.strip_prefix('|').unwrap_or(&line);
    let line = line.strip_suffix('|').unwrap_or(line);
    line.split('|').map(|cell| cell.replace('\0', "|")).collect()
}
