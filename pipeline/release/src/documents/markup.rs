//! Keeps other people's text as text in Markdown and YAML.

use census_model::{json, text::one_line};

const LONGEST: usize = 2000;

/// Plain text inside a Markdown paragraph or table cell: no markup, and no link either.
pub fn text(raw: &str) -> String {
    let mut escaped = String::new();
    let line = one_line(raw, LONGEST);
    for (at, character) in line.char_indices() {
        let starts_link = line[at..].starts_with("://") || (character == '.' && line[..at].ends_with("www"));
        match character {
            '<' | '>' | '&' | '@' | '`' | '\\' | '|' => escaped += &format!("&#{};", u32::from(character)),
            '*' | '_' | '[' | ']' | '~' | '$' | '#' | '{' | '}' => escaped.extend(['\\', character]),
            '-' | '+' | '=' if at == 0 => escaped.extend(['\\', character]),
            _ if starts_link => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// A YAML string, which JSON's quoting gives once the characters that YAML treats as line breaks are gone.
pub(super) fn yaml(raw: &str) -> String {
    json::quoted(&one_line(raw, LONGEST))
}

/// `header` has cells divided by `|`; one that ends in `:` heads numbers. Cells are Markdown already.
pub fn table<const N: usize>(header: &str, rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rule: Vec<_> = header.split('|').map(|cell| if cell.ends_with(':') { "--:" } else { "---" }).collect();
    let names: Vec<_> = header.split('|').map(|cell| cell.trim_end_matches(':')).collect();
    let rows: String = rows.into_iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    if rows.is_empty() { rows } else { format!("| {} |\n|{}|\n{rows}\n", names.join(" | "), rule.join("|")) }
}

pub(super) fn bullets<'a>(lines: impl IntoIterator<Item = &'a String>) -> String {
    lines.into_iter().map(|line| format!("- {}\n", text(line))).collect::<String>() + "\n"
}

/// The YAML that a hub reads: each config is a name and a Parquet file, and the first is the default.
pub(super) fn front_matter(title: &str, configs: &[(String, String)]) -> String {
    let config = |(index, (name, path)): (usize, &(String, String))| {
        let default = if index == 0 { "  default: true\n" } else { "" };
        format!("- config_name: {}\n{default}  data_files:\n  - split: train\n    path: {}\n", yaml(name), yaml(path))
    };
    let listed: String = configs.iter().enumerate().map(config).collect();
    let configs = if listed.is_empty() { listed } else { format!("configs:\n{listed}") };
    format!(
        "---\nlicense: cc-by-4.0\npretty_name: {}\ntags: [mcp, model-context-protocol, census, \
         measurement]\n{configs}---\n\n",
        yaml(title)
    )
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
