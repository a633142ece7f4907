//! Whether a server lists its tools, and whether clients can use them as they are listed.

use census_model::{
    Method,
    row::ListStatus,
    text::{one_line, thousands},
};
use census_toolset::{Tool, token_cost};

use crate::{
    conformance::{Decision, Facts, Level, Rule, Test, TestResult},
    versions::NEWEST_LEGACY,
};

const MAX_TOKENS: u32 = 10_000;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "tools-listed",
        since: Method::V1,
        level: Level::Must,
        about: "a server that declares tools lists them",
        source: "MCP 2026-07-28, Tools, Capabilities",
        fix: "Answer tools/list with every tool, and with cursors that come to an end.",
        test: Test::Function(tools_listed),
    },
    Rule {
        id: "tools-declared",
        since: Method::V1,
        level: Level::Must,
        about: "a server that lists tools declares the capability",
        source: "MCP 2026-07-28, Tools, Capabilities",
        fix: "Add tools to your capabilities. Clients that find none there do not ask.",
        test: Test::Function(tools_declared),
    },
    Rule {
        id: "tool-names",
        since: Method::V1,
        level: Level::Should,
        about: "tool names have 1 to 128 letters, digits, underscores, hyphens and dots",
        source: "MCP 2026-07-28, Tools, Tool Names",
        fix: "Rename the tool, and keep the old name for a while if it has callers.",
        test: Test::Function(tool_names),
    },
    Rule {
        id: "tool-schema-valid",
        since: Method::V1,
        level: Level::Must,
        about: "input and output schemas are valid in their dialect",
        source: "MCP 2026-07-28, Basic, JSON Schema Usage",
        fix: "Mend the schema, or name its dialect in $schema. With none, it is read as 2020-12.",
        test: Test::Function(tool_schema_valid),
    },
    Rule {
        id: "tool-schema-hollow",
        since: Method::V1,
        level: Level::Convention,
        about: "an input schema says something about its arguments",
        source: "the official clients, which refuse a list with such a schema",
        fix: "Check that your schema library and your SDK agree. A schema with only $schema in it often comes of zod \
            4 under an SDK for zod 3.",
        test: Test::Function(tool_schema_hollow),
    },
    Rule {
        id: "token-cost",
        since: Method::V1,
        level: Level::Convention,
        about: "the tool list takes at most 10,000 tokens",
        source: "this project's own threshold, about a twentieth of a common context window",
        fix: "Shorten descriptions, or serve fewer tools. Every conversation pays for all of them.",
        test: Test::Function(within_token_budget),
    },
];

fn tools_listed(facts: &Facts) -> TestResult<'_> {
    if !facts.declares_tools()? {
        return Err(Decision::not_applicable("it declares no tools"));
    }
    let last_page = facts.tool_pages().next_back();
    let Some(list) = &facts.finding.tools else { return Err(Decision::not_checked("it was not asked", last_page)) };
    match (list.status, last_page) {
        (ListStatus::Ok, Some(page)) => Ok(Decision::pass(page)),
        (ListStatus::Error | ListStatus::Malformed | ListStatus::RepeatedCursor, Some(page))
            if !page.is_gateway_failure() =>
        {
            Ok(Decision::fail(page, list.status.meaning()))
        }
        (ListStatus::Timeout | ListStatus::Unreachable, Some(page))
            if facts.method.conforms_to_clients && !page.is_gateway_failure() && !page.was_turned_away() =>
        {
            Ok(Decision::fail(page, list.status.meaning()))
        }
        _ => Err(Decision::not_checked(list.status.meaning(), last_page)),
    }
}

fn tools_declared(facts: &Facts) -> TestResult<'_> {
    facts.tool_list()?;
    let answer = facts.handshake()?.answer;
    if !facts.declares_tools()? {
        return Ok(Decision::fail(answer, "its capabilities have no tools"));
    }
    Ok(Decision::pass(answer))
}

fn tool_names(facts: &Facts) -> TestResult<'_> {
    test_each_tool(facts, name_fault)
}

fn name_fault(tool: &Tool) -> Option<String> {
    if !tool.name().chars().all(|character| character.is_ascii_alphanumeric() || "_-.".contains(character)) {
        return Some("it has other characters".to_owned());
    }
    if !(1..=128).contains(&tool.name().len()) {
        return Some("it is empty or too long".to_owned());
    }
    None
}

fn tool_schema_valid(facts: &Facts) -> TestResult<'_> {
    // Revisions are dates, and 2020-12 became the default with the newest of the legacy era.
    let has_no_default_dialect = facts.finding.version.as_deref().is_some_and(|version| version < NEWEST_LEGACY);
    if facts.method.conforms_to_clients && has_no_default_dialect {
        return test_each_tool(facts, |tool| {
            ["inputSchema", "outputSchema"].iter().find_map(|field| tool.schema_fault_in_any_dialect(field))
        });
    }
    test_each_tool(facts, Tool::any_schema_fault)
}

fn tool_schema_hollow(facts: &Facts) -> TestResult<'_> {
    test_each_tool(facts, hollow_schema_fault)
}

fn hollow_schema_fault(tool: &Tool) -> Option<String> {
    if tool.is_hollow() { Some("its input schema is empty".to_owned()) } else { None }
}

/// A failure names the first tool with a fault, and counts the others.
pub(super) fn test_each_tool(facts: &Facts, fault_of: impl Fn(&Tool) -> Option<String>) -> TestResult<'_> {
    let list = facts.tool_list()?;
    let mut faults = list.tools.iter().filter_map(|tool| Some((tool, fault_of(tool)?)));
    let Some((tool, fault)) = faults.next() else { return Ok(Decision::pass(list.first_page)) };
    let name = one_line(tool.name(), 80);
    let detail = match faults.count() {
        0 => format!("{name}: {fault}"),
        others => format!("{name}: {fault} (and {others} more)"),
    };
    Ok(Decision::fail(list.first_page, detail))
}

fn within_token_budget(facts: &Facts) -> TestResult<'_> {
    let list = facts.tool_list()?;
    let Some(tokens) = token_cost(list.tools, facts.method.tokenizer) else {
        return Err(Decision::not_checked("the tokenizer gave up", Some(list.first_page)));
    };
    let detail = format!("{} tokens", thousands(tokens.into()));
    if tokens > MAX_TOKENS {
        return Ok(Decision::fail(list.first_page, detail));
    }
    Ok(Decision { detail, ..Decision::pass(list.first_page) })
}
