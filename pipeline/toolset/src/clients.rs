//! Client profiles: legal input schemas that a client refuses, often along with every other tool of the server.
//!
//! Rows and tables are made from these, so a limit that is added, changed or lifted belongs to a new method.

use census_model::{Method, json::Json, text::one_line, vocabulary};

use crate::{
    Tool,
    normal::{Role, role_of_member},
};

vocabulary! {
    /// A client, or the model's API behind it.
    Client {
        Claude = "claude": "Claude's API",
        VsCode = "vscode": "VS Code",
        Gemini = "gemini": "Gemini's API",
        OpenAi = "openai": "OpenAI's API",
    }
}

pub struct Limit {
    pub client: Client,
    pub refuses: &'static str,
    pub source: &'static str,
    /// When the source was last read.
    pub as_of: &'static str,
    pub since: &'static Method,
    pattern: Pattern,
}

/// What a limit looks for.
#[derive(Clone, Copy)]
enum Pattern {
    KeywordAtRoot(&'static [&'static str]),
    /// A name at the root that is longer, or has other characters than ASCII letters, digits and these.
    ArgumentName {
        longest: usize,
        signs: &'static str,
    },
    NoPropertiesAtRoot,
    ArrayWithoutItems,
    NumberOrEmptyStringInEnum,
}

pub const LIMITS: &[Limit] = &[
    Limit {
        client: Client::Claude,
        refuses: "oneOf, allOf or anyOf at the root",
        source: "its error, quoted in zereight/gitlab-mcp, issue 550",
        as_of: "2026-12",
        since: Method::V2,
        pattern: Pattern::KeywordAtRoot(&["oneOf", "allOf", "anyOf"]),
    },
    Limit {
        client: Client::Claude,
        refuses: "an argument's name that is not 1 to 64 letters, digits, underscores, dots and hyphens",
        source: "its error, quoted in beautyfree/appstore-connect-mcp, issue 1",
        as_of: "2026-12",
        since: Method::V2,
        pattern: Pattern::ArgumentName { longest: 64, signs: "_.-" },
    },
    Limit {
        client: Client::VsCode,
        refuses: "an array with no items",
        source: "the check of tool schemas in the source of Copilot Chat",
        as_of: "2026-12",
        since: Method::V2,
        pattern: Pattern::ArrayWithoutItems,
    },
    Limit {
        client: Client::Gemini,
        refuses: "a number or an empty string in enum",
        source: "its errors, quoted in microsoft/azure-devops-mcp, issue 145, and Bobsilvio/ha-claude, pull 32",
        as_of: "2026-12",
        since: Method::V2,
        pattern: Pattern::NumberOrEmptyStringInEnum,
    },
    Limit {
        client: Client::OpenAi,
        refuses: "an input schema with no properties",
        source: "openai/openai-agents-python, pull 454",
        as_of: "2026-12",
        since: Method::V2,
        pattern: Pattern::NoPropertiesAtRoot,
    },
];

/// Those of the limits of `method` that a tool breaks. Each has the name or the keyword at which it first does.
pub fn breaches(tool: &Tool, method: &Method) -> Vec<(&'static Limit, String)> {
    let Some(root) = tool.json().get("inputSchema").filter(|schema| schema.is_object()) else { return Vec::new() };
    let limits = LIMITS.iter().filter(|limit| method.includes(limit.since.version));
    limits.filter_map(|limit| Some((limit, one_line(&limit.pattern.find(root)?, 80)))).collect()
}

/// `None` under a method that has no profiles.
pub fn refused_by(tool: &Tool, method: &Method) -> Option<Vec<Client>> {
    let mut clients: Vec<_> = breaches(tool, method).into_iter().map(|(limit, _)| limit.client).collect();
    clients.dedup();
    LIMITS.iter().any(|limit| method.includes(limit.since.version)).then_some(clients)
}

impl Pattern {
    fn find(self, root: Json<'_>) -> Option<String> {
        match self {
            Self::KeywordAtRoot(keywords) => {
                keywords.iter().find(|keyword| root.get(keyword).is_some()).map(ToString::to_string)
            }
            Self::ArgumentName { longest, signs } => {
                let is_plain = |name: &str| {
                    (1..=longest).contains(&name.len())
                        && name.chars().all(|it| it.is_ascii_alphanumeric() || signs.contains(it))
                };
                root.get("properties")?.members().map(|(name, _)| name).find(|name| !is_plain(name)).map(Into::into)
            }
            Self::NoPropertiesAtRoot => {
                (root.string("type")? == "object" && root.get("properties").is_none()).then(|| "the root".to_owned())
            }
            // Most schemas have neither word, and so need not be gone through.
            Self::ArrayWithoutItems if root.text().contains(r#""array""#) => find_within(root, "the root", &|schema| {
                let [kind, items] = schema.pick(["type", "items"]);
                kind.is_some_and(|kind| kind.text() == r#""array""#)
                    && items.is_none_or(|items| items.is_null() || items.as_bool() == Some(false))
            }),
            Self::NumberOrEmptyStringInEnum if root.text().contains(r#""enum""#) => {
                find_within(root, "the root", &|schema| {
                    schema.get("enum").is_some_and(|values| {
                        values.items().any(|value| value.as_number().is_some() || value.text() == r#""""#)
                    })
                })
            }
            Self::ArrayWithoutItems | Self::NumberOrEmptyStringInEnum => None,
        }
    }
}

/// The name of the first property, or definition, in which some schema fits.
fn find_within(schema: Json<'_>, name: &str, fits: &dyn Fn(Json<'_>) -> bool) -> Option<String> {
    if schema.is_array() {
        return schema.items().find_map(|item| find_within(item, name, fits));
    }
    if fits(schema) {
        return Some(name.to_owned());
    }
    schema.members().find_map(|(keyword, value)| match role_of_member(Role::Schema, &keyword, value.is_array()) {
        Role::Schema => find_within(value, name, fits),
        Role::SchemasByName => value.members().find_map(|(name, member)| find_within(member, &name, fits)),
        Role::Set | Role::Data => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_finds_its_own_schema_and_no_property_that_is_named_like_a_keyword() {
        for (schema, expected) in [
            (
                r#"{"type":"object","properties":{"enum":{"default":{"type":"array"}},"anyOf":{"enum":["a",null]}}}"#,
                None,
            ),
            (r#"{"properties":{},"anyOf":[]}"#, Some((Client::Claude, "anyOf"))),
            (r#"{"properties":{"filter[tag]":{}}}"#, Some((Client::Claude, "filter[tag]"))),
            (r#"{"properties":{"a":{"anyOf":[{"type":"array"}]}}}"#, Some((Client::VsCode, "a"))),
            (r#"{"$defs":{"D":{"items":{"enum":["a",""]}}}}"#, Some((Client::Gemini, "D"))),
            (r#"{"type":"object"}"#, Some((Client::OpenAi, "the root"))),
        ] {
            let tool = Tool::read(Json::parse(&format!(r#"{{"name":"t","inputSchema":{schema}}}"#)).unwrap()).unwrap();
            let found = breaches(&tool, Method::V2);
            assert_eq!(
                found.iter().map(|(limit, place)| (limit.client, place.as_str())).collect::<Vec<_>>(),
                Vec::from_iter(expected),
                "{schema}"
            );
            assert_eq!(refused_by(&tool, Method::V1), None);
        }
    }
}
