//! What a package's own words say: which tools it has, and whether it is meant to attack.

use std::collections::{BTreeSet, HashSet};

use census_model::json::Json;
use census_toolset::Tool;

/// Further down, a README speaks of other things than the package itself.
const SELF_DESCRIPTION_CHARACTERS: usize = 1500;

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
    let mut section = None;
    let mut is_code = false;
    let mut is_optional = false;
    for line in readme.lines() {
        is_code ^= line.trim_start().starts_with("```");
        let level = line.bytes().take_while(|byte| *byte == b'#').count();
        if level > 0 && !is_code {
            let is_about_tools = line.to_lowercase().split(|c| !is_name_character(c)).any(|word| word == "tools");
            section = section.filter(|own| level > *own).or((level > 1 && is_about_tools).then_some(level));
        }
        if !is_code && (line.contains("<summary") || (level > 0 && !line.contains('`'))) {
            is_optional = ["opt-in", "opt in", "optional", "planned", "deprecated"]
                .iter()
                .any(|word| line.to_lowercase().contains(word));
        }
        let rest = line.trim_start_matches(|c: char| c.is_ascii_digit() || "#-*|.".contains(c));
        let is_item = rest.len() < line.len() && rest.starts_with([' ', '`']);
        let marked = rest.trim_start().trim_start_matches(['*', '`']);
        let (name, after) = marked.split_at(marked.find(|c| !is_name_character(c)).unwrap_or(marked.len()));
        let stands_alone =
            after.starts_with(['`', '*', '(']) || after.trim_start().chars().next().is_none_or(|c| c == '|');
        if section.is_some() && !is_code && !is_optional && is_item && stands_alone && (2..=128).contains(&name.len()) {
            names.insert(name);
        }
    }
    names
}

pub(super) fn compare(readme: &str, tools: &[Tool]) -> Documented {
    let served: HashSet<_> = tools.iter().map(Tool::name).collect();
    let properties = tools.iter().filter_map(|tool| tool.json().get("inputSchema")?.get("properties"));
    let arguments: HashSet<_> = properties.flat_map(Json::members).map(|(name, _)| name).collect();
    // Such lists also hold arguments, variables and plain words, none of which may count against a package.
    let separators: String = ['_', '-'].into_iter().filter(|it| served.iter().any(|name| name.contains(*it))).collect();
    let is_like_a_tool = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.contains(|c| separators.contains(c))
            && !arguments.contains(name)
    };
    let (kept, others): (Vec<_>, Vec<_>) = listed_tools(readme).into_iter().partition(|name| served.contains(name));
    let unserved: Vec<_> = others.into_iter().filter(|name| is_like_a_tool(name)).map(String::from).collect();
    let words: HashSet<_> = readme.split(|c| !is_name_character(c)).collect();
    Documented {
        is_accurate: (kept.len() + unserved.len() > 0).then_some(unserved.is_empty()),
        unnamed: served.iter().filter(|name| !name.split('.').all(|part| words.contains(part))).count() as u32,
        unserved,
    }
}

pub(super) fn calls_itself_hostile(text: &str) -> bool {
    const PHRASES: &str = "malicious mcp server|malicious server|intentionally malicious|deliberately malicious|\
        intentionally vulnerable|deliberately vulnerable|damn vulnerable|red team|redteam|offensive security|\
        penetration testing|pentest|exploit framework|exploitation framework|exploit development|c2 framework|\
        reverse shell|attack tool";
    const DEFENCES: &str = "detect|protect|prevent|against|block|scan|defen|guard|not a|avoid";
    let start: String = text.chars().take(SELF_DESCRIPTION_CHARACTERS).collect();
    start.to_lowercase().replace(['-', '_'], " ").split(['.', '\n']).any(|sentence| {
        let before = PHRASES.split('|').filter_map(|phrase| sentence.find(phrase)).min().map(|at| &sentence[..at]);
        before.is_some_and(|before| !DEFENCES.split('|').any(|word| before.contains(word)))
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
