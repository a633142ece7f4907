//! Results against what the official schema of their revision demands of them.

use std::ops::RangeInclusive;

use census_model::{Method, json::Json, text::one_line};

use crate::{
    conformance::{Answer, Decision, Facts, Level, Rule, Status, Test, TestResult},
    conversation::ItemKind,
    request::Call,
    versions::{LEGACY, MODERN, NEWEST_LEGACY, OLDEST_LEGACY},
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "opening-result",
        since: Method::V1,
        level: Level::Must,
        about: "the result of discovery or initialize fits the schema of its revision",
        source: "MCP schema, DiscoverResult and InitializeResult",
        fix: "Add or mend the member that is named.",
        test: Test::Function(opening_result),
    },
    Rule {
        id: "tool-list-result",
        since: Method::V1,
        level: Level::Must,
        about: "each page of tools fits the schema of its revision",
        source: "MCP schema, ListToolsResult and Tool",
        fix: "Add or mend the member that is named. Leave an optional one out, and do not send null.",
        test: Test::Function(tool_list_result),
    },
    Rule {
        id: "prompts-listed",
        since: Method::V2,
        level: Level::Must,
        about: "a server that declares prompts lists them, each with a name",
        source: "MCP 2026-07-28, Prompts, Capabilities; MCP schema, ListPromptsResult",
        fix: "Answer prompts/list, or take prompts out of your capabilities.",
        test: Test::Function(prompts_listed),
    },
    Rule {
        id: "resources-listed",
        since: Method::V2,
        level: Level::Must,
        about: "a server that declares resources lists them, each with a name and a URI",
        source: "MCP 2026-07-28, Resources, Capabilities; MCP schema, ListResourcesResult",
        fix: "Answer resources/list, or take resources out of your capabilities.",
        test: Test::Function(resources_listed),
    },
];

#[derive(Clone, Copy)]
enum JsonType {
    String,
    Boolean,
    Count,
    Object,
    Array,
    OneOf(&'static [&'static str]),
}

/// What the schema says of one place in a result.
struct Expectation {
    /// Member names joined by dots. `*` is every item or value, and `!` marks a member that must be present.
    path: &'static str,
    json_type: JsonType,
    /// The revisions that say so. They are dates, so text order is time order.
    revisions: RangeInclusive<&'static str>,
}

const fn expect(path: &'static str, json_type: JsonType, revisions: RangeInclusive<&'static str>) -> Expectation {
    Expectation { path, json_type, revisions }
}

/// Of every result.
const RESULT: &[Expectation] = &[
    expect("_meta", JsonType::Object, OLDEST_LEGACY..=MODERN),
    expect("resultType!", JsonType::String, MODERN..=MODERN),
    expect("ttlMs!", JsonType::Count, MODERN..=MODERN),
    expect("cacheScope!", JsonType::OneOf(&["public", "private"]), MODERN..=MODERN),
];

const OPENING: &[Expectation] = &[
    expect("capabilities!", JsonType::Object, OLDEST_LEGACY..=MODERN),
    expect("capabilities.tools", JsonType::Object, OLDEST_LEGACY..=MODERN),
    expect("capabilities.prompts", JsonType::Object, OLDEST_LEGACY..=MODERN),
    expect("capabilities.resources", JsonType::Object, OLDEST_LEGACY..=MODERN),
    expect("capabilities.logging", JsonType::Object, OLDEST_LEGACY..=MODERN),
    expect("capabilities.experimental", JsonType::Object, OLDEST_LEGACY..=MODERN),
    expect("capabilities.experimental.*", JsonType::Object, OLDEST_LEGACY..=MODERN),
    expect("capabilities.tools.listChanged", JsonType::Boolean, OLDEST_LEGACY..=MODERN),
    expect("capabilities.prompts.listChanged", JsonType::Boolean, OLDEST_LEGACY..=MODERN),
    expect("capabilities.resources.listChanged", JsonType::Boolean, OLDEST_LEGACY..=MODERN),
    expect("capabilities.resources.subscribe", JsonType::Boolean, OLDEST_LEGACY..=MODERN),
    expect("instructions", JsonType::String, OLDEST_LEGACY..=MODERN),
    expect("serverInfo!", JsonType::Object, OLDEST_LEGACY..=NEWEST_LEGACY),
    expect("protocolVersion!", JsonType::String, OLDEST_LEGACY..=NEWEST_LEGACY),
    expect("serverInfo.name!", JsonType::String, OLDEST_LEGACY..=NEWEST_LEGACY),
    expect("serverInfo.version!", JsonType::String, OLDEST_LEGACY..=NEWEST_LEGACY),
    expect("serverInfo.title", JsonType::String, "2025-06-18"..=NEWEST_LEGACY),
    expect("supportedVersions!", JsonType::Array, MODERN..=MODERN),
    expect("supportedVersions.*", JsonType::String, MODERN..=MODERN),
];

const TOOL_LIST: &[Expectation] = &[
    expect("tools!", JsonType::Array, OLDEST_LEGACY..=MODERN),
    expect("tools.*", JsonType::Object, OLDEST_LEGACY..=MODERN),
    expect("tools.*.inputSchema!", JsonType::Object, OLDEST_LEGACY..=MODERN),
    expect("nextCursor", JsonType::String, OLDEST_LEGACY..=MODERN),
    expect("tools.*.name!", JsonType::String, OLDEST_LEGACY..=MODERN),
    expect("tools.*.description", JsonType::String, OLDEST_LEGACY..=MODERN),
    expect("tools.*.inputSchema.type!", JsonType::OneOf(&["object"]), OLDEST_LEGACY..=MODERN),
    expect("tools.*.inputSchema.properties", JsonType::Object, OLDEST_LEGACY..=NEWEST_LEGACY),
    expect("tools.*.inputSchema.properties.*", JsonType::Object, OLDEST_LEGACY..=NEWEST_LEGACY),
    expect("tools.*.inputSchema.required", JsonType::Array, OLDEST_LEGACY..=NEWEST_LEGACY),
    expect("tools.*.inputSchema.required.*", JsonType::String, OLDEST_LEGACY..=NEWEST_LEGACY),
    expect("tools.*.annotations", JsonType::Object, "2025-03-26"..=MODERN),
    expect("tools.*.annotations.title", JsonType::String, "2025-03-26"..=MODERN),
    expect("tools.*.annotations.readOnlyHint", JsonType::Boolean, "2025-03-26"..=MODERN),
    expect("tools.*.annotations.destructiveHint", JsonType::Boolean, "2025-03-26"..=MODERN),
    expect("tools.*.annotations.idempotentHint", JsonType::Boolean, "2025-03-26"..=MODERN),
    expect("tools.*.annotations.openWorldHint", JsonType::Boolean, "2025-03-26"..=MODERN),
    expect("tools.*.title", JsonType::String, "2025-06-18"..=MODERN),
    expect("tools.*.outputSchema", JsonType::Object, "2025-06-18"..=MODERN),
    expect("tools.*._meta", JsonType::Object, "2025-06-18"..=MODERN),
    expect("tools.*.outputSchema.type!", JsonType::OneOf(&["object"]), "2025-06-18"..=NEWEST_LEGACY),
    expect("tools.*.icons", JsonType::Array, NEWEST_LEGACY..=MODERN),
    expect("tools.*.icons.*.src!", JsonType::String, NEWEST_LEGACY..=MODERN),
    expect(
        "tools.*.execution.taskSupport",
        JsonType::OneOf(&["forbidden", "optional", "required"]),
        NEWEST_LEGACY..=NEWEST_LEGACY,
    ),
];

const PROMPT_LIST: &[Expectation] = &[
    expect("prompts!", JsonType::Array, OLDEST_LEGACY..=MODERN),
    expect("nextCursor", JsonType::String, OLDEST_LEGACY..=MODERN),
    expect("prompts.*", JsonType::Object, OLDEST_LEGACY..=MODERN),
    expect("prompts.*.name!", JsonType::String, OLDEST_LEGACY..=MODERN),
    expect("prompts.*.description", JsonType::String, OLDEST_LEGACY..=MODERN),
    expect("prompts.*.arguments", JsonType::Array, OLDEST_LEGACY..=MODERN),
    expect("prompts.*.arguments.*.name!", JsonType::String, OLDEST_LEGACY..=MODERN),
    expect("prompts.*.arguments.*.description", JsonType::String, OLDEST_LEGACY..=MODERN),
    expect("prompts.*.arguments.*.required", JsonType::Boolean, OLDEST_LEGACY..=MODERN),
];

const RESOURCE_LIST: &[Expectation] = &[
    expect("resources!", JsonType::Array, OLDEST_LEGACY..=MODERN),
    expect("nextCursor", JsonType::String, OLDEST_LEGACY..=MODERN),
    expect("resources.*", JsonType::Object, OLDEST_LEGACY..=MODERN),
    expect("resources.*.name!", JsonType::String, OLDEST_LEGACY..=MODERN),
    expect("resources.*.uri!", JsonType::String, OLDEST_LEGACY..=MODERN),
    expect("resources.*.description", JsonType::String, OLDEST_LEGACY..=MODERN),
    expect("resources.*.mimeType", JsonType::String, OLDEST_LEGACY..=MODERN),
];

const TEMPLATE_LIST: &[Expectation] = &[
    expect("resourceTemplates!", JsonType::Array, OLDEST_LEGACY..=MODERN),
    expect("resourceTemplates.*.name!", JsonType::String, OLDEST_LEGACY..=MODERN),
    expect("resourceTemplates.*.uriTemplate!", JsonType::String, OLDEST_LEGACY..=MODERN),
];

fn prompts_listed(facts: &Facts) -> TestResult<'_> {
    items_listed(facts, ItemKind::Prompts, PROMPT_LIST)
}

/// Many servers have resources and no method for templates, which clients take.
fn resources_listed(facts: &Facts) -> TestResult<'_> {
    let resources = items_listed(facts, ItemKind::Resources, RESOURCE_LIST)?;
    match items_listed(facts, ItemKind::Templates, TEMPLATE_LIST) {
        Ok(templates)
            if resources.status == Status::Pass && templates.by.is_some_and(|page| page.reply.result().is_some()) =>
        {
            Ok(templates)
        }
        _ => Ok(resources),
    }
}

fn items_listed<'a>(facts: &'a Facts, kind: ItemKind, expected: &[Expectation]) -> TestResult<'a> {
    facts.handshake()?;
    if !facts.finding.declares(kind.capability()) {
        return Err(Decision::not_applicable("it does not declare them"));
    }
    let is_page = |answer: &&Answer| matches!(answer.request.call, Call::ListItems { list, .. } if list == kind);
    let mut decision = Err(Decision::not_checked("they were not asked for", None));
    for page in facts.conversation.iter().filter(is_page) {
        let fault = match page.reply.result() {
            Some(result) => first_fault(result, expected, revision(facts)?),
            None if page.has_timed_out() => Some("no answer came in time".to_owned()),
            None if matches!(page.status(), 401 | 403) => {
                return Err(Decision::not_checked("it needs a credential", Some(page)));
            }
            None => match page.why_unusable(facts.method) {
                Some(why) => return Err(Decision::not_checked(why, Some(page))),
                None => Some(page.summary()),
            },
        };
        if let Some(fault) = fault {
            return Ok(Decision::fail(page, fault));
        }
        decision = Ok(Decision::pass(page));
    }
    decision
}

fn opening_result(facts: &Facts) -> TestResult<'_> {
    let handshake = facts.handshake()?;
    let fault = first_fault(handshake.result, OPENING, revision(facts)?);
    Ok(Decision::of_fault(fault, handshake.answer))
}

fn tool_list_result(facts: &Facts) -> TestResult<'_> {
    facts.handshake()?;
    let revision = revision(facts)?;
    let mut first_page = None;
    for page in facts.tool_pages() {
        let Some(result) = page.reply.result() else { continue };
        if let Some(fault) = first_fault(result, TOOL_LIST, revision) {
            return Ok(Decision::fail(page, fault));
        }
        first_page.get_or_insert(page);
    }
    match first_page {
        Some(page) => Ok(Decision::pass(page)),
        None => Ok(Decision::pass(facts.tool_list()?.first_page)),
    }
}

fn revision(facts: &Facts) -> Result<&'static str, Decision<'_>> {
    let known: &[&'static str] = if facts.is_modern() { &[MODERN] } else { &LEGACY };
    match known.iter().find(|revision| facts.finding.version.as_deref() == Some(revision)) {
        Some(revision) => Ok(revision),
        None => Err(Decision::not_checked("it named a revision that is not known for its era", None)),
    }
}

fn first_fault(result: Json<'_>, own: &[Expectation], revision: &'static str) -> Option<String> {
    let mut in_force = RESULT.iter().chain(own).filter(|expectation| expectation.revisions.contains(&revision));
    let fault = in_force.find_map(|expectation| fault_at(result, expectation.path, expectation.json_type))?;
    Some(format!("under {revision}, result{}", one_line(&fault, 200)))
}

/// The way from `value` to the first fault under `path`, and the fault, as in `.tools.3.name is missing`.
fn fault_at(value: Json<'_>, path: &str, json_type: JsonType) -> Option<String> {
    if path.is_empty() {
        return json_type.fault(value);
    }
    let (step, rest) = path.split_once('.').unwrap_or((path, ""));
    let fault_in = |name: &str, part| fault_at(part, rest, json_type).map(|fault| format!(".{name}{fault}"));
    if step == "*" {
        let in_item = value.items().enumerate().find_map(|(index, item)| fault_in(&index.to_string(), item));
        return in_item.or_else(|| value.members().find_map(|(name, member)| fault_in(&name, member)));
    }
    let is_required = step.ends_with('!');
    let name = step.trim_end_matches('!');
    match value.get(name) {
        Some(member) => fault_in(name, member),
        None if is_required && value.is_object() => Some(format!(".{name} is missing")),
        None => None,
    }
}

impl JsonType {
    fn fault(self, value: Json<'_>) -> Option<String> {
        if self.fits(value) {
            return None;
        }
        let wanted = match self {
            Self::String => "a string",
            Self::Boolean => "true or false",
            Self::Count => "a whole number",
            Self::Object => "an object",
            Self::Array => "an array",
            Self::OneOf(words) => &format!("\"{}\"", words.join("\" or \"")),
        };
        Some(format!(" is not {wanted}"))
    }

    fn fits(self, value: Json<'_>) -> bool {
        match self {
            Self::String => value.is_string(),
            Self::Boolean => value.as_bool().is_some(),
            Self::Count => value.as_number().is_some_and(|number| number >= 0.0 && number.fract() == 0.0),
            Self::Object => value.is_object(),
            Self::Array => value.is_array(),
            Self::OneOf(words) => value.as_str().is_some_and(|word| words.contains(&&*word)),
        }
    }
}
