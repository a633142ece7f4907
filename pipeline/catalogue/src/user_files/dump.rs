//! A dump of the registry: a page, several pages, a bare array, or JSON Lines.

use census_model::{evidence::Item, frame::SourceFormat, json::Json, text::line_at};

use super::{Contents, item};
use crate::{registry, text::is_comment};

pub(super) fn read(text: &str) -> Result<Contents<'_>, String> {
    let values = values(text)?;
    if let [Ok(only)] = values[..] {
        if super::client_config::groups(only).is_some() {
            return Err("it is a client's configuration".to_owned());
        }
        if only.items().next().is_some() && only.items().all(|it| plain_url(it).is_some()) {
            let urls = only.items().zip(1..).map(|(listed, number)| Item {
                name: listed.string("name").filter(|name| !name.contains("://")).map(Into::into),
                transport: listed.string("type").or(listed.string("transport")).map(|it| it.to_lowercase()),
                ..item(format!("item {number}"), &plain_url(listed).unwrap_or_default())
            });
            return Ok(Contents { format: SourceFormat::UrlList, is_cut_short: false, items: Box::new(urls) });
        }
    }
    let names_next_page =
        values.last().is_some_and(|last| last.is_ok_and(|page| registry::next_cursor(page).is_some()));
    let is_cut_short = names_next_page || values.iter().any(Result::is_err);
    let rows = values.into_iter().flat_map(|value| match value {
        Ok(value) => match value.get("servers").unwrap_or(value) {
            rows if rows.is_array() => rows.items().map(Json::text).collect(),
            _ => vec![value.text()],
        },
        Err(line) => vec![line],
    });
    let items = rows.zip(1..).map(|(row, number)| item(format!("row {number}"), row));
    Ok(Contents { format: SourceFormat::RegistryDump, is_cut_short, items: Box::new(items) })
}

/// A string, or the `url` of an object that is no row of a registry.
fn plain_url(listed: Json<'_>) -> Option<String> {
    let is_row = listed.pick(["server", "remotes", "packages"]).iter().any(Option::is_some);
    let url = listed.get("url").filter(|_| !is_row).map(|url| url.as_str().unwrap_or_default());
    listed.as_str().or(url).map(Into::into)
}

/// The top-level values. In JSON Lines, a line that is not JSON costs no other line.
fn values(text: &str) -> Result<Vec<Result<Json<'_>, &str>>, String> {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !is_comment(line));
    let is_record = |line: &str| line.starts_with('{') && Json::parse(line).is_ok();
    if lines.clone().next().is_some_and(|first| first.len() > 1 && first.starts_with('{'))
        && lines.clone().nth(1).is_some()
        && lines.clone().take(2).any(is_record)
    {
        return Ok(lines.by_ref().map(|line| Json::parse(line).map_err(|_| line)).collect());
    }
    let mut values = Vec::new();
    let mut rest = text;
    while !rest.trim_start().is_empty() {
        if is_comment(rest.trim_start()) {
            rest = rest.trim_start().split_once('\n').map_or("", |(_, after)| after);
            continue;
        }
        let (value, after) = Json::parse_prefix(rest).map_err(|offset| {
            let line = line_at(text, text.len() - rest.len() + offset);
            let fault = if offset == rest.len() { "it ends in the middle of its JSON" } else { "it stops being JSON" };
            format!("{fault} on line {line}; mend it, or download it again")
        })?;
        values.push(Ok(value));
        rest = after;
    }
    Ok(values)
}
