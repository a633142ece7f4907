//! The tools themselves.

use census_model::{
    Method,
    row::ListStatus,
    text::{one_line, thousands},
};
use census_toolset::{Tool, token_cost};

use crate::conformance::{Decided, Judgement, Level, Rule, facts::Facts};

const MOST_TOKENS: u32 = 10_000;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "tools-listed",
        since: Method::V1,
        level: Level::Must,
        about: "a server that declares tools lists them",
        source: "MCP 2026-07-28, Tools, Capabilities",
        fix: "Answer tools/list with every tool, and with cursors that come to an end.",
        judge: tools_listed,
    },
    Rule {
        id: "tools-declared",
        since: Method::V1,
        level: Level::Must,
        about: "a server that lists tools declares the capability",
        source: "MCP 2026-07-28, Tools, Capabilities",
        fix: "Add tools to your capabilities. Clients that find none there do not ask.",
        judge: tools_declared,
    },
    Rule {
        id: "tool-names",
        since: Method::V1,
        level: Level::Should,
        about: "tool names have 1 to 128 letters, digits, underscores, hyphens and dots",
        source: "MCP 2026-07-28, Tools, Tool Names",
        fix: "Rename the tool, and keep the old name for a while if it has callers.",
        judge: |facts| each_tool(facts, odd_name),
    },
    Rule {
        id: "tool-schema-valid",
        since: Method::V1,
        level: Level::Must,
        about: "input and output schemas are valid in their dialect",
        source: "MCP 2026-07-28, Basic, JSON Schema Usage",
        fix: "Mend the schema, or name its dialect in $schema. With none, it is read as 2020-12.",
        judge: |facts| each_tool(facts, Tool::any_schema_fault),
    },
    Rule {
        id: "tool-schema-hollow",
        since: Method::V1,
        level: Level::Convention,
        about: "an input schema says something about its arguments",
        source: "the official clients, which refuse a list with such a schema",
        fix: "Check that your schema library and your SDK agree. A schema with only $schema in it often comes of zod \
            4 under an SDK for zod 3.",
        judge: |facts| each_tool(facts, |tool| tool.is_hollow().then(|| "its input schema is empty".to_owned())),
    },
    Rule {
        id: "token-cost",
        since: Method::V1,
        level: Level::Convention,
        about: "the tool list takes at most 10,000 tokens",
        source: "this project's own threshold, about a twentieth of a common context window",
        fix: "Shorten descriptions, or serve fewer tools. Every conversation pays for all of them.",
        judge: within_token_budget,
    },
];

fn tools_listed(facts: &Facts) -> Judgement<'_> {
    if !facts.declares_tools()? {
        return Err(Decided::not_applicable("it declares no tools"));
    }
    let last_page = facts.tool_pages().next_back();
    match (facts.finding.tools.as_ref().map(|list| list.status), last_page) {
        (Some(ListStatus::Ok), Some(page)) => Ok(Decided::unless(None, page)),
        (Some(status @ (ListStatus::Error | ListStatus::Malformed | ListStatus::RepeatedCursor)), Some(page))
            if !matches!(page.status(), 502..=504) =>
        {
            Ok(Decided::unless(Some(status.meaning().to_owned()), page))
        }
        (status, _) => Err(Decided::not_checked(status.map_or("it was not asked", ListStatus::meaning), last_page)),
    }
}

fn tools_declared(facts: &Facts) -> Judgement<'_> {
    facts.tools()?;
    let fault = (!facts.declares_tools()?).then(|| "its capabilities have no tools".to_owned());
    Ok(Decided::unless(fault, facts.opening()?.0))
}

fn each_tool(facts: &Facts, fault_of: fn(&Tool) -> Option<String>) -> Judgement<'_> {
    let (tools, page) = facts.tools()?;
    let mut faults =
        tools.iter().filter_map(|tool| Some(format!("{}: {}", one_line(tool.name(), 80), fault_of(tool)?)));
    let fault = faults.next().map(|first| match faults.count() {
        0 => first,
        others => format!("{first} (and {others} more)"),
    });
    Ok(Decided::unless(fault, page))
}

fn odd_name(tool: &Tool) -> Option<String> {
    let is_plain = tool.name().chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    let fault = if is_plain { "it is empty or too long" } else { "it has other characters" };
    (!is_plain || !(1..=128).contains(&tool.name().len())).then(|| fault.to_owned())
}

fn within_token_budget(facts: &Facts) -> Judgement<'_> {
    let (tools, page) = facts.tools()?;
    let tokens = token_cost(tools).ok_or_else(|| Decided::not_checked("the tokenizer gave up", Some(page)))?;
    let detail = format!("{} tokens", thousands(tokens.into()));
    Ok(Decided { detail: detail.clone(), ..Decided::unless((tokens > MOST_TOKENS).then_some(detail), page) })
}
