//! Writes Markdown and YAML in which other people's text stays text.

use census_model::{json, text::one_line};

const MAX_TEXT_CHARS: usize = 2000;

/// Plain text inside a Markdown paragraph or table cell: no markup, and no link either.
pub fn text(raw: &str) -> String {
    let line = one_line(raw, MAX_TEXT_CHARS);
    let mut escaped = String::new();
    for (offset, character) in line.char_indices() {
        // A backslash does not hold for these everywhere, as in a table cell or before a mention.
        if matches!(character, '<' | '>' | '&' | '@' | '`' | '\\' | '|') {
            escaped += &format!("&#{};", u32::from(character));
            continue;
        }
        let is_inline_markup = matches!(character, '*' | '_' | '[' | ']' | '~' | '$' | '#' | '{' | '}');
        let starts_block = offset == 0 && matches!(character, '-' | '+' | '=');
        let starts_link = line[offset..].starts_with("://") || (character == '.' && line[..offset].ends_with("www"));
        if is_inline_markup || starts_block || starts_link {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// One of our own words, such as a state, as inline code.
pub(super) fn code(word: impl std::fmt::Display) -> String {
    format!("`{word}`")
}

/// A YAML string, which JSON's quoting gives once the characters that YAML treats as line breaks are gone.
pub(super) fn yaml(raw: &str) -> String {
    json::quoted(&one_line(raw, MAX_TEXT_CHARS))
}

/// A column's heading. Numbers are aligned to the right.
#[derive(Clone, Copy)]
pub enum Heading {
    Text(&'static str),
    Number(&'static str),
}

/// Cells are Markdown already. With no rows there is no table, and the result is empty.
pub fn table<const N: usize>(headings: [Heading; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let body: String = rows.into_iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    if body.is_empty() {
        return body;
    }
    let names = headings.map(|(Heading::Text(name) | Heading::Number(name))| name);
    let alignments = headings.map(|heading| match heading {
        Heading::Text(_) => "---",
        Heading::Number(_) => "--:",
    });
    format!("| {} |\n|{}|\n{body}\n", names.join(" | "), alignments.join("|"))
}

pub(super) fn bullets(lines: &[String]) -> String {
    let items: String = lines.iter().map(|line| format!("- {}\n", text(line))).collect();
    items + "\n"
}

/// A table that a data hub's loader can open by name.
pub(super) struct DatasetConfig {
    pub name: String,
    pub parquet: String,
}

/// The YAML that a data hub reads at the top of a card. The first config is the default.
pub(super) fn front_matter(title: &str, configs: &[DatasetConfig]) -> String {
    let mut lines = vec![
        "---".to_owned(),
        "license: cc-by-4.0".to_owned(),
        format!("pretty_name: {}", yaml(title)),
        "tags: [mcp, model-context-protocol, census, measurement]".to_owned(),
    ];
    if !configs.is_empty() {
        lines.push("configs:".to_owned());
    }
    for (index, config) in configs.iter().enumerate() {
        lines.push(format!("- config_name: {}", yaml(&config.name)));
        if index == 0 {
            lines.push("  default: true".to_owned());
        }
        lines.push(format!("  data_files:\n  - split: train\n    path: {}", yaml(&config.parquet)));
    }
    lines.join("\n") + "\n---\n\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        assert_eq!(text("<b>[a](https://x)|`c`\n# d"), r"&#60;b&#62;\[a\](https\://x)&#124;&#96;c&#96;&#92;n\# d");
        assert_eq!(yaml("a\"\n---\u{2028}"), r#""a\"\\n---\\u{2028}""#);
    }
}
