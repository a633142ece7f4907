//! A list of packages, and what npm's search prints.

use census_model::{frame::SourceFormat, json::Json};
use serde_json::json;

use super::{Contents, item, table};
use crate::text::listed_lines;

/// npm gives no more for one search.
pub const SEARCH_LIMIT: usize = 250;

/// `None` unless some line names a package.
pub(super) fn read(text: &str) -> Option<Contents<'_>> {
    let first = listed_lines(text).position(|(_, line)| row(line).is_some())?;
    // What stands above the first package is a title, unless it looks like a mistyped one.
    let lines = listed_lines(text)
        .enumerate()
        .filter(move |(index, (_, line))| *index >= first || line.contains([':', '@', '=']));
    let filled = lines.filter(|(_, (_, line))| line.chars().any(char::is_alphanumeric));
    let items = filled.map(|(_, (number, line))| {
        item(format!("line {number}"), &row(line).unwrap_or_else(|| json!({"line": line}).to_string()))
    });
    Some(Contents { format: SourceFormat::PackageList, is_cut_short: false, items: Box::new(items) })
}

/// `npm:NAME@VERSION ARGUMENT...`, `pypi:NAME==VERSION`, a purl, or cells with the type, the name and the version.
fn row(line: &str) -> Option<String> {
    let line = line.trim_start_matches('"').trim_start_matches("pkg:");
    let (kind, rest) = line.split_once([':', '/', ',', ';', '\t'])?;
    // Outside a table, a comma after a space is an argument's own.
    let has_cells =
        !line[kind.len()..].starts_with([':', '/']) || !rest.trim().trim_end_matches([',', ';']).contains(' ');
    let kind = Some(table::squeezed(kind))
        .filter(|kind| ["npm", "pypi", "oci", "nuget", "mcpb", "cargo"].contains(&kind.as_str()))?;
    let mut cells = rest.split(|c| has_cells && ",;\t".contains(c)).map(|cell| cell.trim().trim_matches('"'));
    let mut words = cells.next()?.split_whitespace();
    let spec = words.next()?.replace("%40", "@");
    let at_version = || spec.rfind('@').filter(|at| *at > 0).map(|at| (&spec[..at], &spec[at + 1..]));
    let (name, version) = spec.split_once("==").or_else(at_version).unzip();
    let version = version.or(cells.next()).filter(|version| !version.is_empty());
    Some(json!({"type": kind, "name": name.unwrap_or(&spec), "version": version, "arguments": words.collect::<Vec<_>>()}).to_string())
}

/// Keeps nothing of who published a package.
pub(super) fn of_search(text: &str) -> Result<Contents<'_>, String> {
    let found = Json::parse(text).ok().filter(|found| found.is_array()).ok_or("npm printed no list")?;
    let items = found.items().zip(1..).map(|(package, number)| {
        let [name, version, description] = package.pick(["name", "version", "description"]).map(|it| it?.as_str());
        let repository = package.get("links").and_then(|links| links.string("repository"));
        let repository = repository.and_then(|url| crate::repository::github_name(&url)).map(|name| format!("https://github.com/{name}"));
        let row = json!({"type": "npm", "name": name, "version": version, "description": description, "repository": repository});
        item(format!("row {number}"), &row.to_string())
    });
    Ok(Contents {
        format: SourceFormat::NpmSearch,
        is_cut_short: found.items().count() >= SEARCH_LIMIT,
        items: Box::new(items),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_row() {
        let expected = row("npm:@a/b@1.0");
        assert_eq!(expected.as_deref(), Some(r#"{"arguments":[],"name":"@a/b","type":"npm","version":"1.0"}"#));
        for line in ["NPM: @a/b==1.0", "pkg:npm/%40a/b@1.0", "npm,@a/b,1.0", r#""npm";"@a/b";"1.0";"#, "npm\t@a/b\t1.0"]
        {
            assert_eq!(row(line), expected, "{line}");
        }
        assert!(
            row("npm:a --ports 80,443")
                .unwrap()
                .contains(r#"["--ports","80,443"],"name":"a","type":"npm","version":null"#)
        );
        assert_eq!(row("https://a.example/npm"), None);
    }
}
