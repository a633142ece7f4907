//! Lists the changes between two lists of tools, each with its rule and class.
//!
//! Tools are paired by name and compared in their normal form. [`fields`] compares text and hints, [`schemas`] the
//! input and output schemas, and [`overlap`] finds the tools that a new one competes with. [`rules`] lists every rule.

mod edit;
mod fields;
mod overlap;
mod prompts;
mod refusals;
mod rules;
mod schemas;

use std::{
    cell::LazyCell,
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use census_model::{
    Digest, Method,
    json::{Json, quoted},
    text::{counted, one_line},
};
use census_toolset::{Tool, token_cost};
pub use prompts::prompts;
pub use refusals::new_breaches;
pub use rules::{Class, Rule, Surface};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// One difference in one tool.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub tool: String,
    pub surface: Surface,
    pub rule: Rule,
    pub class: Class,
    /// A JSON Pointer into the surface, as if each `$ref` and union were written out in place.
    pub path: String,
    pub detail: String,
    /// Arguments that the new schema refuses, or a result that the old one does.
    #[serde(default, deserialize_with = "any_value", skip_serializing_if = "Option::is_none")]
    pub witness: Option<Value>,
    /// The text differs in nothing but digits.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub digits_only: bool,
    /// For a new tool, the old ones that share the most words with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub overlaps: Vec<String>,
    /// What a new tool costs in every conversation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u32>,
    /// Names this very change. Any further edit of the same text or schema gives another.
    pub fingerprint: String,
    /// The whole text or schema that changed, as JSON. Empty where there was none.
    #[serde(skip)]
    pub before: String,
    #[serde(skip)]
    pub after: String,
}

/// A witness may itself be null.
fn any_value<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// The whole of what changed, as text, before and after. An absent side is empty. Fingerprints are made from it.
#[derive(Clone, Copy, Default)]
struct Subject<'a> {
    before: &'a str,
    after: &'a str,
}

impl Change {
    /// Until [`Self::of_tool`] finishes it, it has no tool, and its fingerprint covers only the subject.
    fn new(surface: Surface, rule: Rule, class: Class, path: &str, subject: Subject<'_>) -> Self {
        Self {
            tool: String::new(),
            surface,
            rule,
            class,
            path: path.to_owned(),
            detail: rule.meaning().to_owned(),
            witness: None,
            digits_only: false,
            overlaps: Vec::new(),
            tokens: None,
            before: subject.before.to_owned(),
            after: subject.after.to_owned(),
            fingerprint: Digest::of(json!([subject.before, subject.after]).to_string()).to_string(),
        }
    }

    fn of_tool(self, tool: &str) -> Self {
        // A user may have accepted a schema that does not compile as an undecided one.
        let rule = if self.rule == Rule::SchemaRefused { Rule::SchemaUndecided } else { self.rule };
        let identity = json!([tool, self.surface.as_str(), rule.as_str(), self.path, self.fingerprint]);
        Self { tool: tool.to_owned(), fingerprint: short_hash(&identity.to_string()), ..self }
    }
}

/// The form of a fingerprint: 16 hex digits of SHA-256.
pub(crate) fn short_hash(text: &str) -> String {
    Digest::of(text).to_string()[..16].to_owned()
}

/// The tools of one name on each side. A server may list a name twice.
#[derive(Default)]
struct Namesakes<'a> {
    old: Vec<&'a Tool>,
    new: Vec<&'a Tool>,
}

/// Every change, the worst first. Lists with the same normal form have none.
pub fn diff(old: &[Tool], new: &[Tool]) -> Vec<Change> {
    let mut by_name: BTreeMap<&str, Namesakes<'_>> = BTreeMap::new();
    for tool in old {
        by_name.entry(tool.name()).or_default().old.push(tool);
    }
    for tool in new {
        by_name.entry(tool.name()).or_default().new.push(tool);
    }
    let mut changes = Vec::new();
    // It is built only if a tool is new.
    let mut word_index = None;
    let was_taken = LazyCell::new(|| old.iter().all(|tool| refusals::official_refusal(tool).is_none()));
    for (name, tools) in by_name {
        if tools.old == tools.new {
            continue;
        }
        let old_forms = normal_forms(&tools.old);
        let new_forms = normal_forms(&tools.new);
        if old_forms == new_forms {
            changes.extend(among_large_integers(&tools).map(|change| change.of_tool(name)));
            continue;
        }
        let mut found = match (old_forms.as_slice(), new_forms.as_slice()) {
            (_, []) => vec![removed(&old_forms)],
            ([], _) => {
                let index = word_index.get_or_insert_with(|| overlap::WordIndex::of(old));
                vec![added(tools.new[0], &new_forms, index.most_similar(tools.new[0]))]
            }
            ([old], [new]) => [fields::changes(old, new), schemas::changes(old, new)].concat(),
            _ => vec![duplicated(&old_forms, &new_forms)],
        };
        if let Some(&tool) = tools.new.first()
            && let Some((surface, why)) = refusals::official_refusal(tool)
            && *was_taken
        {
            found.retain(|change| change.surface != surface);
            found.insert(0, refusals::refused(surface, &why, tools.old.first().copied(), tool));
        }
        changes.extend(found.into_iter().map(|change| change.of_tool(name)));
    }
    changes.sort_by_key(|change| Reverse(change.class));
    changes
}

/// The change to a server's instructions, if there is one. It has no tool.
pub fn instructions(old: Option<&str>, new: Option<&str>) -> Option<Change> {
    let [before, after] = [old, new].map(|text| text.filter(|text| !text.is_empty()).map(quoted).unwrap_or_default());
    if before == after {
        return None;
    }
    let subject = Subject { before: &before, after: &after };
    Some(fields::wording_change(Surface::Instructions, Rule::TextChanged, "", subject).of_tool(""))
}

/// A change to a server as a whole. `before` and `after` are what its fingerprint covers.
pub(crate) fn of_server(rule: Rule, class: Class, before: &str, after: &str) -> Change {
    let change = Change::new(Surface::Server, rule, class, "", Subject { before, after });
    let detail = match (before, after) {
        (_, "") => change.detail.clone(),
        ("", _) => format!("{}: {}", change.detail, one_line(after, 300)),
        _ => format!("{}: {} became {}", change.detail, one_line(before, 300), one_line(after, 300)),
    };
    Change { detail, ..change }.of_tool("")
}

/// The normal form has numbers as doubles, which cannot tell neighbouring integers past 2^53 apart.
fn among_large_integers(tools: &Namesakes<'_>) -> Option<Change> {
    [Surface::InputSchema, Surface::OutputSchema].into_iter().find_map(|surface| {
        let [before, after] = [&tools.old, &tools.new].map(|tools| {
            let mut integers = BTreeSet::new();
            for schema in tools.iter().filter_map(|tool| tool.json().get(surface.as_str())) {
                add_large_integers(schema, &mut integers);
            }
            Vec::from_iter(integers).join(", ")
        });
        // A side with none may only have spelled them with an exponent.
        if before == after || before.is_empty() || after.is_empty() {
            return None;
        }
        let change = Change::new(
            surface,
            Rule::SchemaUndecided,
            Class::Undecided,
            "",
            Subject { before: &before, after: &after },
        );
        Some(Change { detail: format!("integers past 2^53 changed: {}", edit::marked(&before, &after)), ..change })
    })
}

fn add_large_integers<'a>(value: Json<'a>, integers: &mut BTreeSet<&'a str>) {
    let is_integer = value.text().trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
    if is_integer && value.as_number().is_some_and(|number| number.abs() >= 2_f64.powi(53)) {
        integers.insert(value.text());
    }
    for part in value.items().chain(value.members().map(|(_, member)| member)) {
        add_large_integers(part, integers);
    }
}

/// Without repeats, since exact copies of a tool leave no doubt about which one a client keeps.
fn normal_forms(tools: &[&Tool]) -> Vec<Value> {
    let mut forms: Vec<_> = tools.iter().map(|tool| tool.normal_form()).collect();
    forms.sort_by_cached_key(Value::to_string);
    forms.dedup();
    forms
}

fn removed(forms: &[Value]) -> Change {
    let change = Change::new(Surface::Tool, Rule::ToolRemoved, Class::Breaking, "", Subject::default());
    Change { before: Value::from(forms).to_string(), ..change }
}

fn added(tool: &Tool, forms: &[Value], overlaps: Vec<String>) -> Change {
    let subject = Subject { before: "", after: &Value::from(forms).to_string() };
    let change = Change::new(Surface::Tool, Rule::ToolAdded, Class::SelectionRisk, "", subject);
    let tokens = token_cost(std::slice::from_ref(tool), Method::LATEST.tokenizer);
    let cost = match tokens {
        Some(tokens) => format!(", at {}", counted(tokens.into(), "token")),
        None => String::new(),
    };
    let similar = if overlaps.is_empty() { "no other".to_owned() } else { overlaps.join(", ") };
    Change { detail: format!("{}{cost}; it overlaps {similar}", change.detail), overlaps, tokens, ..change }
}

fn duplicated(old_forms: &[Value], new_forms: &[Value]) -> Change {
    let subject = Subject { before: &Value::from(old_forms).to_string(), after: &Value::from(new_forms).to_string() };
    Change::new(Surface::Tool, Rule::ToolDuplicated, Class::Undecided, "", subject)
}

#[cfg(test)]
pub(crate) mod tests;
