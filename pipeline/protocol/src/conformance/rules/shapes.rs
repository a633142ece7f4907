//! Results against what the official schema of their revision demands of them.

use census_model::{Method, json::Json, text::one_line};

use crate::{
    ask::{LEGACY, MODERN},
    conformance::{Decided, Judgement, Level, Rule, facts::Facts},
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "opening-result",
        since: Method::V1,
        level: Level::Must,
        about: "the result of discovery or initialize fits the schema of its revision",
        source: "MCP schema, DiscoverResult and InitializeResult",
        fix: "Add or mend the member that is named.",
        judge: opening_result,
    },
    Rule {
        id: "tool-list-result",
        since: Method::V1,
        level: Level::Must,
        about: "each page of tools fits the schema of its revision",
        source: "MCP schema, ListToolsResult and Tool",
        fix: "Add or mend the member that is named. Leave an optional one out, and do not send null.",
        judge: tool_list_result,
    },
];

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Flag,
    Count,
    Object,
    List,
    OneOf(&'static [&'static str]),
}

/// Paths, the kind of what is there, and the first and last revision that say so. In a path, `*` is every item or
/// value, and `!` marks a member that must be present.
type Demand = (&'static str, Kind, &'static str, &'static str);

const FIRST: &str = LEGACY[3];
const LAST_LEGACY: &str = LEGACY[0];

const RESULT: &[Demand] = &[
    ("_meta", Kind::Object, FIRST, MODERN),
    ("resultType!", Kind::Text, MODERN, MODERN),
    ("ttlMs!", Kind::Count, MODERN, MODERN),
    ("cacheScope!", Kind::OneOf(&["public", "private"]), MODERN, MODERN),
];

const OPENING: &[Demand] = &[
    ("capabilities! capabilities.tools capabilities.prompts capabilities.resources", Kind::Object, FIRST, MODERN),
    ("capabilities.logging capabilities.experimental capabilities.experimental.*", Kind::Object, FIRST, MODERN),
    ("capabilities.tools.listChanged capabilities.prompts.listChanged", Kind::Flag, FIRST, MODERN),
    ("capabilities.resources.listChanged capabilities.resources.subscribe", Kind::Flag, FIRST, MODERN),
    ("instructions", Kind::Text, FIRST, MODERN),
    ("serverInfo!", Kind::Object, FIRST, LAST_LEGACY),
    ("protocolVersion! serverInfo.name! serverInfo.version!", Kind::Text, FIRST, LAST_LEGACY),
    ("serverInfo.title", Kind::Text, "2025-06-18", LAST_LEGACY),
    ("supportedVersions!", Kind::List, MODERN, MODERN),
    ("supportedVersions.*", Kind::Text, MODERN, MODERN),
];

const TOOL_LIST: &[Demand] = &[
    ("tools!", Kind::List, FIRST, MODERN),
    ("tools.* tools.*.inputSchema!", Kind::Object, FIRST, MODERN),
    ("nextCursor tools.*.name! tools.*.description", Kind::Text, FIRST, MODERN),
    ("tools.*.inputSchema.type!", Kind::OneOf(&["object"]), FIRST, MODERN),
    ("tools.*.inputSchema.properties tools.*.inputSchema.properties.*", Kind::Object, FIRST, LAST_LEGACY),
    ("tools.*.inputSchema.required", Kind::List, FIRST, LAST_LEGACY),
    ("tools.*.inputSchema.required.*", Kind::Text, FIRST, LAST_LEGACY),
    ("tools.*.annotations", Kind::Object, "2025-03-26", MODERN),
    ("tools.*.annotations.title", Kind::Text, "2025-03-26", MODERN),
    ("tools.*.annotations.readOnlyHint tools.*.annotations.destructiveHint", Kind::Flag, "2025-03-26", MODERN),
    ("tools.*.annotations.idempotentHint tools.*.annotations.openWorldHint", Kind::Flag, "2025-03-26", MODERN),
    ("tools.*.title", Kind::Text, "2025-06-18", MODERN),
    ("tools.*.outputSchema tools.*._meta", Kind::Object, "2025-06-18", MODERN),
    ("tools.*.outputSchema.type!", Kind::OneOf(&["object"]), "2025-06-18", LAST_LEGACY),
    ("tools.*.icons", Kind::List, LAST_LEGACY, MODERN),
    ("tools.*.icons.*.src!", Kind::Text, LAST_LEGACY, MODERN),
    ("tools.*.execution.taskSupport", Kind::OneOf(&["forbidden", "optional", "required"]), LAST_LEGACY, LAST_LEGACY),
];

fn opening_result(facts: &Facts) -> Judgement<'_> {
    let (seen, result) = facts.opening()?;
    Ok(Decided::unless(fault(result, OPENING, revision(facts)?), seen))
}

fn tool_list_result(facts: &Facts) -> Judgement<'_> {
    facts.opening()?;
    let revision = revision(facts)?;
    let pages = facts.tool_pages().filter_map(|page| Some((fault(page.reply.result()?, TOOL_LIST, revision), page)));
    match pages.min_by_key(|(fault, _)| fault.is_none()) {
        Some((fault, page)) => Ok(Decided::unless(fault, page)),
        None => facts.tools().map(|(_, page)| Decided::unless(None, page)),
    }
}

fn revision(facts: &Facts) -> Result<&'static str, Decided<'_>> {
    let known = LEGACY.into_iter().chain([MODERN]).find(|known| facts.finding.version.as_deref() == Some(known));
    let known = known.filter(|revision| facts.is_modern() == (*revision == MODERN));
    known.ok_or_else(|| Decided::not_checked("it named a revision that is not known for its era", None))
}

fn fault(result: Json<'_>, own: &[Demand], revision: &str) -> Option<String> {
    let demands = RESULT.iter().chain(own).filter(|(.., first, last)| (*first..=*last).contains(&revision));
    let paths = demands.flat_map(|(paths, kind, ..)| paths.split(' ').map(move |path| (path, *kind)));
    let found = paths.into_iter().find_map(|(path, kind)| fault_at(result, path, kind))?;
    Some(format!("under {revision}, result{}", one_line(&found, 200)))
}

fn fault_at(value: Json<'_>, path: &str, kind: Kind) -> Option<String> {
    if path.is_empty() {
        return kind.fault(value);
    }
    let (step, rest) = path.split_once('.').unwrap_or((path, ""));
    let within = |name: &str, part| fault_at(part, rest, kind).map(|fault| format!(".{name}{fault}"));
    if step == "*" {
        let mut items = value.items().enumerate();
        let in_item = items.find_map(|(index, item)| within(&index.to_string(), item));
        return in_item.or_else(|| value.members().find_map(|(name, member)| within(&name, member)));
    }
    let name = step.trim_end_matches('!');
    match value.get(name) {
        Some(member) => within(name, member),
        None => (name != step && value.is_object()).then(|| format!(".{name} is missing")),
    }
}

impl Kind {
    fn fault(self, value: Json<'_>) -> Option<String> {
        let (fits, wanted) = match self {
            Self::Text => (value.is_string(), "a string".to_owned()),
            Self::Flag => (value.as_bool().is_some(), "true or false".to_owned()),
            Self::Count => {
                (value.as_number().is_some_and(|it| it >= 0.0 && it.fract() == 0.0), "a whole number".to_owned())
            }
            Self::Object => (value.is_object(), "an object".to_owned()),
            Self::List => (value.is_array(), "an array".to_owned()),
            Self::OneOf(words) => {
                (value.as_str().is_some_and(|word| words.contains(&&*word)), format!("\"{}\"", words.join("\" or \"")))
            }
        };
        (!fits).then(|| format!(" is not {wanted}"))
    }
}
