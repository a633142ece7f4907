//! A list of packages, and what npm's search prints.

use census_model::{evidence::Item, frame::SourceFormat, json::Json};
use serde_json::json;

use super::{
    Contents, item,
    records::{SAMPLE_RECORDS, SEPARATORS, records, squeezed},
    table,
};
use crate::text::listed_lines;

/// npm gives no more for one search.
pub const SEARCH_LIMIT: usize = 250;

/// In order of preference: beside a `package`, a `name` is a title for people.
const HEADINGS: [&[&str]; 4] = [
    &["registrytype", "type", "registry", "ecosystem"],
    &["package", "packagename", "identifier", "name"],
    &["version"],
    &["arguments", "args"],
];

/// `None` unless some line names a package.
pub(super) fn read(text: &str) -> Option<Contents<'_>> {
    let first = listed_lines(text).position(|(_, line)| row(line).is_some())?;
    // What stands above the first package is a title, unless it looks like a mistyped one.
    let lines = listed_lines(text)
        .enumerate()
        .filter(move |(index, (_, line))| *index >= first || line.contains([':', '@', '=']) || is_bare_name(line));
    let filled = lines.filter(|(_, (_, line))| line.chars().any(char::is_alphanumeric));
    let items = filled.map(|(_, (number, line))| item_of(number, line));
    Some(Contents { format: SourceFormat::PackageList, is_cut_short: false, items: Box::new(items) })
}

fn is_bare_name(line: &str) -> bool {
    line.contains('-') && !line.contains([' ', ',', ';', '\t'])
}

fn type_of(cell: &str) -> Option<String> {
    Some(squeezed(cell)).filter(|kind| ["npm", "pypi", "oci", "nuget", "mcpb", "cargo"].contains(&kind.as_str()))
}

/// `None` unless a header names a type and a name, a row below it has a type of package there, and no
/// column could hold endpoints.
pub(super) fn of_table(text: &str) -> Option<Contents<'_>> {
    let (separator, skipped, columns) = SEPARATORS.into_iter().find_map(|separator| {
        let sample: Vec<_> = records(text, separator).take(SAMPLE_RECORDS).collect();
        sample.iter().zip(1..).find_map(|(header, skipped)| {
            let columns = HEADINGS.map(|names| names.iter().find_map(|name| header.column(&[name])));
            let kind = columns[1].and(columns[0])?;
            sample[skipped..].iter().find_map(|row| type_of(row.cells.get(kind)?))?;
            let is_about = |column: &usize| {
                header.cells.get(*column).is_some_and(|it| ["homepage", "repository", "repo"].contains(&&*squeezed(it)))
            };
            table::url_columns(&sample).iter().all(is_about).then_some((separator, skipped, columns))
        })
    })?;
    let items = records(text, separator).skip(skipped).map(move |record| {
        let [kind, name, version, arguments] =
            columns.map(|it| it.and_then(|it| record.cells.get(it)).map_or("", |it| it));
        let line = format!("{kind}:{name}{}{version} {arguments}", if version.is_empty() { "" } else { "==" });
        let is_spaced = [name, version].iter().any(|cell| cell.contains(char::is_whitespace));
        if is_spaced { unusable(record.line, line.trim()) } else { item_of(record.line, line.trim()) }
    });
    Some(Contents { format: SourceFormat::PackageList, is_cut_short: false, items: Box::new(items) })
}

fn item_of(number: usize, line: &str) -> Item {
    row(line).map_or_else(|| unusable(number, line), |row| item(format!("line {number}"), &row))
}

fn unusable(number: usize, line: &str) -> Item {
    item(format!("line {number}"), &json!({"line": line}).to_string())
}

/// `npm:NAME@VERSION ARGUMENT...`, `pypi:NAME==VERSION`, a purl, or cells with the type, the name and the version.
fn row(line: &str) -> Option<String> {
    let line = line.trim_start_matches('"').trim_start_matches("pkg:").replacen(" == ", "==", 1);
    let (kind, rest) = line.split_once([':', '/', ',', ';', '\t'])?;
    // Outside a table, a comma after a space is an argument's own.
    let is_table_row = !line[kind.len()..].starts_with([':', '/']);
    let has_cells = is_table_row || !rest.trim().trim_end_matches([',', ';']).contains(' ');
    let kind = type_of(kind)?;
    let mut cells = rest.split(|c| has_cells && ",;\t".contains(c)).map(|cell| cell.trim().trim_matches('"'));
    if cells.clone().skip(1).any(|cell| cell.split_once(':').is_some_and(|(kind, _)| type_of(kind).is_some())) {
        return None;
    }
    // The first word of a title may well be somebody else's package.
    let first = cells.next().filter(|name| !(is_table_row && name.contains(char::is_whitespace)))?;
    // Quotes hold an argument together, as in a shell. One that ends the line has been trimmed off.
    let mut closed = ["", "\"", "'"].into_iter().map(|quote| format!("{rest}{quote}"));
    let quoted = !has_cells && (rest.contains(" \"") || rest.contains(" '"));
    let words = if quoted {
        closed.find_map(|line| shlex::split(&line))?
    } else {
        first.split_whitespace().map(String::from).collect()
    };
    let mut words = words.into_iter();
    let spec = words.next()?.replace("%40", "@");
    let at_version = || spec.rfind('@').filter(|at| *at > 0).map(|at| (&spec[..at], &spec[at + 1..]));
    let (name, version) = spec.split_once("==").or_else(at_version).unzip();
    let version = version.or(cells.next()).filter(|version| !version.is_empty());
    Some(
        json!({
            "type": kind, "name": name.unwrap_or(&spec), "version": version, "arguments": words.collect::<Vec<_>>()
        })
        .to_string(),
    )
}

/// Keeps nothing of who published a package.
pub(super) fn of_search(text: &str) -> Result<Contents<'_>, String> {
    let found = Json::parse(text).ok().filter(|found| found.is_array()).ok_or("npm printed no list")?;
    let items = found.items().zip(1..).map(|(package, number)| {
        let [name, version, description] = package.pick(["name", "version", "description"]).map(|it| it?.as_str());
        let repository = package.get("links").and_then(|links| links.string("repository"));
        let repository = repository
            .and_then(|url| crate::repository::github_name(&url))
            .map(|name| format!("https://github.com/{name}"));
        let row = json!({
            "type": "npm", "name": name, "version": version, "description": description, "repository": repository
        });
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
        assert!(
            row("pypi:a == 2 --root \"/my dir\"")
                .unwrap()
                .contains(r#"["--root","/my dir"],"name":"a","type":"pypi","version":"2""#)
        );
        assert_eq!([row("https://a.example/npm"), row("npm:a@1,npm:b@2")], [None, None]);
        let last_quoted = read("npm:a@1 --x \"b c\"").unwrap().items.next().unwrap().text.unwrap();
        assert!(last_quoted.contains(r#"["--x","b c"]"#));
        let table = "Ours\nName|About|Version|Type|Homepage\n@a/b|A server|1.0|npm|https://a.example";
        assert_eq!(of_table(table).unwrap().items.map(|item| item.text).collect::<Vec<_>>(), [expected]);
    }

    #[test]
    fn a_title_is_never_taken_for_a_package() {
        let rows = |table| of_table(table).unwrap().items.map(|item| item.text.unwrap()).collect::<Vec<_>>();
        let both = rows("Name,Type,Package\nOurs,other,b\nMemory,npm,@a/memory");
        assert_eq!(both, [r#"{"line":"other:b"}"#.to_owned(), row("npm:@a/memory").unwrap()]);
        let spaced = rows("Type,Name,Version\nnpm,Memory Server,1\nnpm,a,1 or 2");
        assert_eq!(spaced, [r#"{"line":"npm:Memory Server==1"}"#, r#"{"line":"npm:a==1 or 2"}"#]);
        assert_eq!(row("npm,Memory Server,1"), None);
    }
}
