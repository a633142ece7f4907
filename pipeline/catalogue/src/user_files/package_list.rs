//! Reads a list or a table of packages.
//!
//! A census may install and run what is listed, so a line that could be read in two ways is rejected and not guessed.

use census_model::{evidence::Item, frame::SourceFormat, json::Json, token::looks_like_token};
use serde_json::json;

use super::{
    Contents, item, markdown,
    records::{Record, TOO_WIDE, normalized, open_quote, records, sample, separators},
    table::{self, TableError},
    unusable_item,
};
use crate::text::listed_lines;

const PACKAGE_TYPES: [&str; 6] = ["npm", "pypi", "oci", "nuget", "mcpb", "cargo"];

// Headings, in order of preference. Beside a `package`, a `name` is a title for people.
const TYPE_HEADINGS: &[&str] = &["registrytype", "packagetype", "type", "registry", "ecosystem"];
const NAME_HEADINGS: &[&str] =
    &["package", "packagename", "packageid", "npmpackage", "pypipackage", "pkg", "identifier", "name"];
const VERSION_HEADINGS: &[&str] = &["version", "packageversion", "pinnedversion", "latestversion", "ver"];
const ARGUMENT_HEADINGS: &[&str] = &["arguments", "args"];
/// A URL under one of these is about the package, and is no endpoint.
const LINK_HEADINGS: &[&str] = &["homepage", "repository", "repo"];

/// How the name of an option ends if its value is a secret.
const SECRET_OPTIONS: [&str; 6] = ["apikey", "accesskey", "privatekey", "token", "password", "secret"];

/// What divides the type, the name and the version on a line that has no header above it.
const CELL_SEPARATORS: [char; 3] = [',', ';', '\t'];

/// Reads a package from each line. `None` unless some line names one.
pub(super) fn read_lines(text: &str) -> Option<Contents<'_>> {
    let lines = || {
        listed_lines(text).map(|(number, line)| (number, markdown::unmarked(markdown::list_item(line).unwrap_or(line))))
    };
    let (first_package, _) = lines().find(|(_, line)| parse_line(line).is_some())?;
    let items = lines().filter_map(move |(number, line)| {
        let is_title = number < first_package && !looks_like_package(line);
        let is_ruler = markdown::is_ruler(line) || !line.chars().any(char::is_alphanumeric);
        if is_title || is_ruler { None } else { Some(line_item(number, line)) }
    });
    Some(Contents::whole(SourceFormat::PackageList, items))
}

/// Tells a mistyped package, which is reported, from a title, which is not.
fn looks_like_package(line: &str) -> bool {
    let is_heading = NAME_HEADINGS.contains(&normalized(line).trim_end_matches('s'));
    let is_name_alone = !is_heading && !line.contains([' ', ',', ';', '\t']);
    is_name_alone
        || line.contains([':', '@', '='])
        || line.split(CELL_SEPARATORS).any(|cell| package_type(cell).is_some())
}

/// Reads a package from each row. `None` unless a header names a type and a name, a row below it has a type of
/// package, and no column could hold endpoints.
pub(super) fn read_table(text: &str) -> Result<Option<Contents<'_>>, TableError> {
    for &separator in separators(text) {
        let Some(layout) = Layout::find(text, separator)? else { continue };
        if let Some(line) = open_quote(text, separator, |cell| package_type(cell).is_some()) {
            return Err(TableError::OpenQuote { line });
        }
        let rows = records(text, separator).skip(layout.first_row);
        return Ok(Some(Contents::whole(SourceFormat::PackageList, rows.map(move |record| layout.item(&record)))));
    }
    Ok(None)
}

/// Where a table has its rows and columns.
#[derive(Clone, Copy)]
struct Layout {
    /// The index of the record after the header.
    first_row: usize,
    width: usize,
    package_type: usize,
    name: usize,
    version: Option<usize>,
    arguments: Option<usize>,
}

impl Layout {
    fn find(text: &str, separator: u8) -> Result<Option<Self>, TableError> {
        let sample = sample(text, separator);
        let found = (0..sample.len()).find_map(|index| Some((index, type_column(&sample, index)?)));
        let Some((index, package_type)) = found else { return Ok(None) };
        let header = &sample[index];
        Ok(Some(Self {
            first_row: index + 1,
            width: header.cells.len(),
            package_type,
            name: best_column(header, NAME_HEADINGS).ok_or(TableError::NoPackageColumn { line: header.line })?,
            version: best_column(header, VERSION_HEADINGS),
            arguments: best_column(header, ARGUMENT_HEADINGS),
        }))
    }

    /// Writes the row as a line of a list, so that both are parsed and reported alike.
    fn item(&self, record: &Record) -> Item {
        if record.is_wider_than(self.width) {
            return unusable_item(format!("line {}", record.line), record.cell(self.name), TOO_WIDE);
        }
        let package_type = record.cell(self.package_type);
        let name = record.cell(self.name);
        let version = self.version.map_or("", |column| record.cell(column));
        let arguments = self.arguments.map_or("", |column| record.cell(column));
        let pin = if version.is_empty() { "" } else { "==" };
        let line = format!("{package_type}:{name}{pin}{version} {arguments}");
        // On a line, the words after a space would pass for arguments.
        if name.contains(char::is_whitespace) || version.contains(char::is_whitespace) {
            return no_package(record.line, line.trim());
        }
        line_item(record.line, line.trim())
    }
}

fn best_column(header: &Record, headings: &[&str]) -> Option<usize> {
    headings.iter().find_map(|heading| header.column(&[heading]))
}

/// The column of types, if the record at `index` is the header of a table of packages.
fn type_column(sample: &[Record], index: usize) -> Option<usize> {
    let header = &sample[index];
    let column = best_column(header, TYPE_HEADINGS)?;
    let has_package = sample[index + 1..].iter().any(|row| package_type(row.cell(column)).is_some());
    let is_link = |column: usize| LINK_HEADINGS.contains(&normalized(header.cell(column)).as_str());
    if has_package && table::url_columns(sample).into_iter().all(is_link) { Some(column) } else { None }
}

fn line_item(number: usize, line: &str) -> Item {
    let Some(row) = parse_line(line) else { return no_package(number, line) };
    let place = format!("line {number}");
    let arguments = Json::parse(&row).ok().and_then(|row| row.get("arguments")).into_iter().flat_map(Json::items);
    if arguments.filter_map(Json::as_str).any(|argument| is_secret_argument(&argument)) {
        return unusable_item(place, line, "an argument looks like a secret, and a census gives a package none");
    }
    item(place, &row)
}

/// An option that is named like a secret, a token, or a URL with a login or a query.
fn is_secret_argument(argument: &str) -> bool {
    let name = normalized(argument.split('=').next().unwrap_or(argument));
    let is_option = argument.starts_with('-') || argument.contains('=');
    (is_option && SECRET_OPTIONS.iter().any(|ending| name.ends_with(ending)))
        || argument.split(['=', '/']).any(looks_like_token)
        || (argument.contains("://") && argument.contains(['@', '?']))
}

/// A row with no package in it, which the frame rejects with its reason.
fn no_package(number: usize, line: &str) -> Item {
    item(format!("line {number}"), &json!({"line": line}).to_string())
}

fn package_type(cell: &str) -> Option<&'static str> {
    let name = normalized(cell);
    PACKAGE_TYPES.into_iter().find(|known| *known == name)
}

/// The row, as JSON, of `npm:NAME@VERSION ARGUMENT...`, `pypi:NAME==VERSION`, a purl, or cells with the type, the name
/// and the version.
fn parse_line(line: &str) -> Option<String> {
    let line = line.trim_start_matches('"').trim_start_matches("pkg:").replacen(" == ", "==", 1);
    let (written_type, rest) = line.split_once([':', '/', ',', ';', '\t'])?;
    let package_type = package_type(written_type)?;
    let is_table_row = line[written_type.len()..].starts_with(CELL_SEPARATORS);
    // Outside a table, a comma after a space belongs to an argument.
    let has_cells = is_table_row || !rest.trim().trim_end_matches([',', ';']).contains(' ');
    let cells: Vec<&str> =
        if has_cells { rest.split(CELL_SEPARATORS).map(unquoted).collect() } else { vec![unquoted(rest)] };
    let (first_cell, later_cells) = cells.split_first()?;
    if later_cells.iter().any(|cell| starts_with_package_type(cell)) {
        return None;
    }
    // The first word of a title may well be somebody else's package.
    if is_table_row && first_cell.contains(char::is_whitespace) {
        return None;
    }
    let has_quoted_argument = !has_cells && (rest.contains(" \"") || rest.contains(" '"));
    let words: Vec<String> = if has_quoted_argument {
        shell_words(rest)?
    } else {
        first_cell.split_whitespace().map(String::from).collect()
    };
    let (spec, arguments) = words.split_first()?;
    // A purl escapes the `@` of an npm scope.
    let spec = spec.replace("%40", "@");
    let (name, version) = match split_version(&spec) {
        Some((name, version)) => (name, Some(version)),
        None => (spec.as_str(), version_among(later_cells)?),
    };
    let version = version.filter(|version| !version.is_empty());
    Some(json!({"type": package_type, "name": name, "version": version, "arguments": arguments}).to_string())
}

/// With no header, a cell is known only by what it holds. `None` if one is no version, since it may be the real name.
fn version_among<'a>(cells: &[&'a str]) -> Option<Option<&'a str>> {
    let is_version =
        |cell: &str| cell == "latest" || cell.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit());
    let filled: Vec<_> = cells.iter().copied().filter(|cell| !cell.is_empty()).collect();
    match filled[..] {
        [] => Some(None),
        [version] if is_version(version) => Some(Some(version)),
        _ => None,
    }
}

fn unquoted(cell: &str) -> &str {
    cell.trim().trim_matches('"')
}

fn starts_with_package_type(cell: &str) -> bool {
    cell.split_once(':').is_some_and(|(start, _)| package_type(start).is_some())
}

/// Splits as a shell does. A quote that ended the line has been trimmed off, so each kind is tried in its place.
fn shell_words(text: &str) -> Option<Vec<String>> {
    ["", "\"", "'"].into_iter().find_map(|quote| shlex::split(&format!("{text}{quote}")))
}

/// Splits `NAME==VERSION` or `NAME@VERSION`. An `@` at the start begins an npm scope.
fn split_version(spec: &str) -> Option<(&str, &str)> {
    spec.split_once("==").or_else(|| spec.rsplit_once('@').filter(|(name, _)| !name.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(contents: Option<Contents<'_>>) -> Vec<String> {
        contents.unwrap().items.map(|item| item.text.unwrap()).collect()
    }

    #[test]
    fn every_spelling_gives_the_same_row() {
        let expected = r#"{"arguments":[],"name":"@a/b","type":"npm","version":"1.0"}"#;
        let lines = [
            "npm:@a/b@1.0",
            "NPM: @a/b==1.0",
            "pkg:npm/%40a/b@1.0",
            "npm,@a/b,1.0",
            r#""npm";"@a/b";"1.0";"#,
            "npm\t@a/b\t1.0",
        ];
        for line in lines {
            assert_eq!(parse_line(line).unwrap(), expected, "{line}");
        }
        let table = "Ours\nName|About|Version|Type|Homepage\n@a/b|A server|1.0|npm|https://a.example";
        assert_eq!(rows(read_table(table).unwrap()), [expected]);
    }

    #[test]
    fn arguments_are_split_as_in_a_shell() {
        let with_comma = parse_line("npm:a --ports 80,443").unwrap();
        assert!(with_comma.contains(r#"["--ports","80,443"],"name":"a","type":"npm","version":null"#));
        let quoted = parse_line("pypi:a == 2 --root \"/my dir\"").unwrap();
        assert!(quoted.contains(r#"["--root","/my dir"],"name":"a","type":"pypi","version":"2""#));
        let quoted_to_the_end = rows(read_lines("npm:a@1 --x \"b c\""));
        assert!(quoted_to_the_end[0].contains(r#"["--x","b c"]"#));
    }

    #[test]
    fn a_url_or_two_packages_on_a_line_are_no_package() {
        assert_eq!(parse_line("https://a.example/npm"), None);
        assert_eq!(parse_line("npm:a@1,npm:b@2"), None);
    }

    #[test]
    fn a_title_is_never_taken_for_a_package() {
        let both = rows(read_table("Name,Type,Package\nOurs,other,b\nMemory,npm,@a/memory").unwrap());
        assert_eq!(both, [r#"{"line":"other:b"}"#.to_owned(), parse_line("npm:@a/memory").unwrap()]);
        let spaced = rows(read_table("Type,Name,Version\nnpm,Memory Server,1\nnpm,a,1 or 2").unwrap());
        assert_eq!(spaced, [r#"{"line":"npm:Memory Server==1"}"#, r#"{"line":"npm:a==1 or 2"}"#]);
        assert_eq!(parse_line("npm,Memory Server,1"), None);
        assert_eq!(parse_line("npm,Notes,notes-mcp,1"), None);
        let headed = rows(read_table("type,server,npm package,version\nnpm,Notes,notes-mcp,1").unwrap());
        assert_eq!(headed, [parse_line("npm:notes-mcp@1").unwrap()]);
        assert!(read_table("type,server,version\nnpm,Notes,1").is_err());
    }
}
