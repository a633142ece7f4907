//! Reads a list or a table of packages.
//!
//! A census may install and run what is listed, so a line that could be read in two ways is rejected and not guessed.

use census_model::{evidence::Item, frame::SourceFormat};
use serde_json::json;

use super::{
    Contents, item,
    records::{Record, SEPARATORS, normalized, records, sample},
    table,
};
use crate::text::listed_lines;

const PACKAGE_TYPES: [&str; 6] = ["npm", "pypi", "oci", "nuget", "mcpb", "cargo"];

// Headings, in order of preference. Beside a `package`, a `name` is a title for people.
const TYPE_HEADINGS: &[&str] = &["registrytype", "type", "registry", "ecosystem"];
const NAME_HEADINGS: &[&str] = &["package", "packagename", "identifier", "name"];
const VERSION_HEADINGS: &[&str] = &["version"];
const ARGUMENT_HEADINGS: &[&str] = &["arguments", "args"];
/// A URL under one of these is about the package, and is no endpoint.
const LINK_HEADINGS: &[&str] = &["homepage", "repository", "repo"];

/// What divides the type, the name and the version on a line that has no header above it.
const CELL_SEPARATORS: [char; 3] = [',', ';', '\t'];

/// Reads a package from each line. `None` unless some line names one.
pub(super) fn read_lines(text: &str) -> Option<Contents<'_>> {
    let (first_package, _) = listed_lines(text).find(|(_, line)| parse_line(line).is_some())?;
    let items = listed_lines(text).filter_map(move |(number, line)| {
        let is_title = number < first_package && !looks_like_package(line);
        let is_ruler = !line.chars().any(char::is_alphanumeric);
        if is_title || is_ruler { None } else { Some(line_item(number, line)) }
    });
    Some(Contents::whole(SourceFormat::PackageList, items))
}

/// Tells a mistyped package, which is reported, from a title, which is not.
fn looks_like_package(line: &str) -> bool {
    let is_name_alone = line.contains('-') && !line.contains([' ', ',', ';', '\t']);
    is_name_alone || line.contains([':', '@', '='])
}

/// Reads a package from each row. `None` unless a header names a type and a name, a row below it has a type of
/// package, and no column could hold endpoints.
pub(super) fn read_table(text: &str) -> Option<Contents<'_>> {
    let layout = SEPARATORS.into_iter().find_map(|separator| Layout::find(text, separator))?;
    let rows = records(text, layout.separator).skip(layout.first_row);
    Some(Contents::whole(SourceFormat::PackageList, rows.map(move |record| layout.item(&record))))
}

/// Where a table has its rows and columns.
#[derive(Clone, Copy)]
struct Layout {
    separator: u8,
    /// The index of the record after the header.
    first_row: usize,
    package_type: usize,
    name: usize,
    version: Option<usize>,
    arguments: Option<usize>,
}

impl Layout {
    fn find(text: &str, separator: u8) -> Option<Self> {
        let sample = sample(text, separator);
        (0..sample.len()).find_map(|index| Self::with_header_at(index, &sample, separator))
    }

    fn with_header_at(index: usize, sample: &[Record], separator: u8) -> Option<Self> {
        let header = &sample[index];
        let column = |headings: &[&str]| headings.iter().find_map(|heading| header.column(&[heading]));
        let layout = Self {
            separator,
            first_row: index + 1,
            package_type: column(TYPE_HEADINGS)?,
            name: column(NAME_HEADINGS)?,
            version: column(VERSION_HEADINGS),
            arguments: column(ARGUMENT_HEADINGS),
        };
        let rows = &sample[layout.first_row..];
        if !rows.iter().any(|row| package_type(row.cell(layout.package_type)).is_some()) {
            return None;
        }
        let is_link = |column: usize| LINK_HEADINGS.contains(&normalized(header.cell(column)).as_str());
        if !table::url_columns(sample).into_iter().all(is_link) {
            return None;
        }
        Some(layout)
    }

    /// Writes the row as a line of a list, so that both are parsed and reported alike.
    fn item(&self, record: &Record) -> Item {
        let package_type = record.cell(self.package_type);
        let name = record.cell(self.name);
        let version = self.version.map_or("", |column| record.cell(column));
        let arguments = self.arguments.map_or("", |column| record.cell(column));
        let pin = if version.is_empty() { "" } else { "==" };
        let line = format!("{package_type}:{name}{pin}{version} {arguments}");
        // On a line, the words after a space would pass for arguments.
        if name.contains(char::is_whitespace) || version.contains(char::is_whitespace) {
            return unusable_item(record.line, line.trim());
        }
        line_item(record.line, line.trim())
    }
}

fn line_item(number: usize, line: &str) -> Item {
    match parse_line(line) {
        Some(row) => item(format!("line {number}"), &row),
        None => unusable_item(number, line),
    }
}

/// A row with no package in it, which the frame rejects with its reason.
fn unusable_item(number: usize, line: &str) -> Item {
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
        None => (spec.as_str(), later_cells.first().copied()),
    };
    let version = version.filter(|version| !version.is_empty());
    Some(json!({"type": package_type, "name": name, "version": version, "arguments": arguments}).to_string())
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
        assert_eq!(rows(read_table(table)), [expected]);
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
        let both = rows(read_table("Name,Type,Package\nOurs,other,b\nMemory,npm,@a/memory"));
        assert_eq!(both, [r#"{"line":"other:b"}"#.to_owned(), parse_line("npm:@a/memory").unwrap()]);
        let spaced = rows(read_table("Type,Name,Version\nnpm,Memory Server,1\nnpm,a,1 or 2"));
        assert_eq!(spaced, [r#"{"line":"npm:Memory Server==1"}"#, r#"{"line":"npm:a==1 or 2"}"#]);
        assert_eq!(parse_line("npm,Memory Server,1"), None);
    }
}
