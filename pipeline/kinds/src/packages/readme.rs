//! What a package's own words say: which tools it has, and whether it is meant to attack.

use std::collections::{BTreeSet, HashSet};

use census_model::json::Json;
use census_toolset::Tool;

use super::phrases::{Phrases, says};

/// Further down, a README speaks of other things than the package itself.
const SELF_DESCRIPTION_CHARACTERS: usize = 1500;

/// Tools under a heading with these words need not be served by default.
const OPTIONAL: Phrases = &["opt-in", "opt in", "optional", "planned", "deprecated"];
const HOSTILE: Phrases = &[
    "malicious mcp server",
    "malicious server",
    "intentionally malicious",
    "deliberately malicious",
    "intentionally vulnerable",
    "deliberately vulnerable",
    "damn vulnerable",
    "red team",
    "redteam",
    "offensive security",
    "penetration testing",
    "pentest",
    "exploit framework",
    "exploitation framework",
    "exploit development",
    "c2 framework",
    "reverse shell",
    "attack tool",
];
/// Before a hostile phrase in one sentence, these make it the description of a defence.
const DEFENCES: Phrases =
    &["detect", "protect", "prevent", "against", "block", "scan", "defen", "guard", "not a", "avoid"];

/// How a README agrees with the tools that are served.
pub(super) struct Documented {
    pub is_accurate: Option<bool>,
    pub unserved: Vec<String>,
    pub unnamed: u32,
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-".contains(c)
}

/// The names that start a list item, a table row or a heading, in a section whose heading speaks of tools.
fn listed_tools(readme: &str) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    // The level of the heading of the section on tools, while inside one.
    let mut section = None;
    let mut is_code = false;
    let mut is_optional = false;
    for line in readme.lines() {
        is_code ^= line.trim_start().starts_with("```");
        if is_code {
            continue;
        }
        let level = line.bytes().take_while(|byte| *byte == b'#').count();
        if level > 0 && section.is_none_or(|own| level <= own) {
            // The title speaks of the package as a whole, whatever its words.
            section = if level > 1 && is_about_tools(line) { Some(level) } else { None };
        }
        // A heading with a name in backticks is that of one tool, and not of a group.
        if line.contains("<summary") || (level > 0 && !line.contains('`')) {
            is_optional = says(&line.to_lowercase(), OPTIONAL);
        }
        if section.is_some()
            && !is_optional
            && let Some(name) = item_name(line)
        {
            names.insert(name);
        }
    }
    names
}

fn is_about_tools(heading: &str) -> bool {
    heading.to_lowercase().split(|c| !is_name_character(c)).any(|word| word == "tools")
}

/// The name that a list item, a table row or a heading starts with, if no prose runs on from it.
fn item_name(line: &str) -> Option<&str> {
    let after_marker = line.trim_start_matches(|c: char| c.is_ascii_digit() || "#-*|.".contains(c));
    if after_marker.len() == line.len() || !after_marker.starts_with([' ', '`']) {
        return None;
    }
    let text = after_marker.trim_start().trim_start_matches(['*', '`']);
    let (name, after) = text.split_at(text.find(|c| !is_name_character(c)).unwrap_or(text.len()));
    let stands_alone = after.starts_with(['`', '*', '(']) || after.trim_start().chars().next().is_none_or(|c| c == '|');
    if stands_alone && (2..=128).contains(&name.len()) { Some(name) } else { None }
}

pub(super) fn compare(readme: &str, tools: &[Tool]) -> Documented {
    let served: HashSet<_> = tools.iter().map(Tool::name).collect();
    let properties = tools.iter().filter_map(|tool| tool.json().get("inputSchema")?.get("properties"));
    let arguments: HashSet<_> = properties.flat_map(Json::members).map(|(name, _)| name).collect();
    // Such lists also hold arguments, variables and plain words, none of which may count against a package.
    let separators: String =
        ['_', '-'].into_iter().filter(|separator| served.iter().any(|name| name.contains(*separator))).collect();
    let is_like_a_tool = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.contains(|c| separators.contains(c))
            && !arguments.contains(name)
    };
    let (kept, others): (Vec<_>, Vec<_>) = listed_tools(readme).into_iter().partition(|name| served.contains(name));
    let unserved: Vec<_> = others.into_iter().filter(|name| is_like_a_tool(name)).map(String::from).collect();
    let words: HashSet<_> = readme.split(|c| !is_name_character(c)).collect();
    Documented {
        is_accurate: if kept.is_empty() && unserved.is_empty() { None } else { Some(unserved.is_empty()) },
        unnamed: served.iter().filter(|name| !name.split('.').all(|part| words.contains(part))).count() as u32,
        unserved,
    }
}

pub(super) fn calls_itself_hostile(text: &str) -> bool {
    let start: String = text.chars().take(SELF_DESCRIPTION_CHARACTERS).collect();
    start.to_lowercase().replace(['-', '_'], " ").split(['.', '\n']).any(|sentence| {
        let first_hostile = HOSTILE.iter().filter_map(|phrase| sentence.find(phrase)).min();
        first_hostile.is_some_and(|at| !says(&sentence[..at], DEFENCES))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tools_that_a_section_on_tools_lists_are_held_against_a_package() {
        let tool = |name: &str| {
            let text = format!(r#"{{"name":"{name}","inputSchema":{{"properties":{{"time_zone":{{}}}}}}}}"#);
            Tool::read(Json::parse(&text).unwrap()).unwrap()
        };
        let readme = "# Clock\n- `not_here`\n## Available tools\n- **get_time**: now\n  - `nested_one`\n\
                      | `set_time` | sets |\n| time_zone | x |\n| API_KEY | x |\n### `add_days`\n- some_prose follows\n\
                      ```\n# comment\n- in_code\n```\n<summary>More (opt-in)</summary>\n- `extra_one`\n## Settings\n- `log_level`";
        let found = compare(readme, &[tool("get_time"), tool("other")]);
        assert_eq!(
            (found.is_accurate, found.unserved, found.unnamed),
            (Some(false), vec!["add_days".into(), "set_time".into()], 1)
        );
        assert_eq!(compare("Just prose.", &[tool("get_time")]).is_accurate, None);
    }

    #[test]
    fn a_defence_is_not_an_attack_tool() {
        assert!(["A malicious MCP server, for demos.", "mcp-red-team-kit"].into_iter().all(calls_itself_hostile));
        assert!(!["Detects a malicious MCP server.", "Exploit your data."].into_iter().any(calls_itself_hostile));
    }
}
