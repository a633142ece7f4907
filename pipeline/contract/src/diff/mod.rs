//! The changes between two lists of tools, each with its class.

mod fields;
mod overlap;
mod rules;
mod schemas;

use std::collections::BTreeMap;

use census_model::{Digest, text::counted};
use census_toolset::{Tool, token_cost};
pub use rules::{Class, Rule, Surface};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

/// One difference in one tool.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Change {
    pub tool: String,
    pub surface: Surface,
    pub rule: Rule,
    pub class: Class,
    /// A JSON Pointer into the surface, as if each `$ref` and union were written out in place.
    pub path: String,
    pub detail: String,
    /// Arguments that the new schema refuses, or a result that the old one does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub witness: Option<Value>,
    /// The text differs in nothing but digits.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub digits_only: bool,
    /// For a new tool, the old ones that share the most words with it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overlaps: Vec<String>,
    /// What a new tool costs in every conversation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u32>,
    /// Names this very change. Any further edit of the same text or schema gives another.
    pub fingerprint: String,
}

impl Change {
    /// `subject` is what changed, before and after. The tool's name comes later.
    fn new(surface: Surface, rule: Rule, class: Class, path: &str, subject: [&str; 2]) -> Self {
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
            fingerprint: Digest::of(Value::from(&subject[..]).to_string()).to_string(),
        }
    }

    fn of_tool(self, tool: &str) -> Self {
        let parts = [tool, self.surface.as_str(), self.rule.as_str(), &self.path, &self.fingerprint];
        let fingerprint = Digest::of(Value::from(&parts[..]).to_string()).to_string()[..16].to_owned();
        Self { tool: tool.to_owned(), fingerprint, ..self }
    }
}

/// Every change, the worst first. Lists with the same normal form have none.
pub fn diff(old: &[Tool], new: &[Tool]) -> Vec<Change> {
    let mut by_name: BTreeMap<&str, [Vec<&Tool>; 2]> = BTreeMap::new();
    for (side, tools) in [old, new].into_iter().enumerate() {
        tools.iter().for_each(|tool| by_name.entry(tool.name()).or_default()[side].push(tool));
    }
    let mut changes = Vec::new();
    let mut vocabulary = None;
    for (name, [was, now]) in by_name.iter().filter(|(_, [was, now])| was != now) {
        let found = match (&normal_forms(was)[..], &normal_forms(now)[..]) {
            (was, now) if was == now => continue,
            (_, []) => vec![Change::new(Surface::Tool, Rule::ToolRemoved, Class::Breaking, "", ["", ""])],
            ([], all) => {
                let overlaps = vocabulary.get_or_insert_with(|| overlap::Vocabulary::of(old)).nearest(now[0]);
                vec![added(now[0], all, overlaps)]
            }
            ([was], [now]) => [fields::changes(was, now), schemas::changes(was, now)].concat(),
            (was, now) => {
                let [was, now] = [was, now].map(|all| Value::from(all).to_string());
                vec![Change::new(Surface::Tool, Rule::ToolDuplicated, Class::Undecided, "", [&was, &now])]
            }
        };
        changes.extend(found.into_iter().map(|change| change.of_tool(name)));
    }
    changes.sort_by_key(|change| std::cmp::Reverse(change.class));
    changes
}

/// Exact copies of a tool leave no doubt about which one a client keeps.
fn normal_forms(tools: &[&Tool]) -> Vec<Value> {
    let mut forms: Vec<_> = tools.iter().map(|tool| tool.normal_form()).collect();
    forms.sort_by_cached_key(Value::to_string);
    forms.dedup();
    forms
}

fn added(tool: &Tool, forms: &[Value], overlaps: Vec<String>) -> Change {
    let tokens = token_cost(std::slice::from_ref(tool));
    let cost = tokens.map(|tokens| format!(", at {}", counted(tokens.into(), "token"))).unwrap_or_default();
    let rivals = if overlaps.is_empty() { "no other".to_owned() } else { overlaps.join(", ") };
    let change =
        Change::new(Surface::Tool, Rule::ToolAdded, Class::SelectionRisk, "", ["", &Value::from(forms).to_string()]);
    Change { detail: format!("{}{cost}; it overlaps {rivals}", change.detail), overlaps, tokens, ..change }
}

#[cfg(test)]
pub(crate) mod tests;
