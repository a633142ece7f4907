//! Finds the changes to a server's prompts. Only what `prompts/list` gives is compared, and not the messages.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{
    Change, Class, Rule, Subject, Surface,
    fields::{differing_keys, text_of, wording_change},
};

pub fn prompts(old: &[Value], new: &[Value]) -> Vec<Change> {
    let (old, new) = (by_name(old), by_name(new));
    let mut changes = Vec::new();
    for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let found = match (old.get(name), new.get(name)) {
            (Some(old), Some(new)) => edits(old, new),
            (None, Some(new)) => vec![wording_change(
                Surface::Prompt,
                Rule::PromptAdded,
                "",
                Subject { before: "", after: &new.to_string() },
            )],
            _ => vec![Change::new(Surface::Prompt, Rule::PromptRemoved, Class::Breaking, "", Subject::default())],
        };
        changes.extend(found.into_iter().map(|change| change.of_tool(name)));
    }
    changes
}

fn by_name(items: &[Value]) -> BTreeMap<&str, &Value> {
    items.iter().map(|item| (item["name"].as_str().unwrap_or_default(), item)).collect()
}

fn arguments(prompt: &Value) -> BTreeMap<&str, &Value> {
    by_name(prompt["arguments"].as_array().map_or(&[], Vec::as_slice))
}

fn edits(old: &Value, new: &Value) -> Vec<Change> {
    let reworded = |path: String, old: &Value, new: &Value| {
        wording_change(
            Surface::Prompt,
            Rule::TextChanged,
            &path,
            Subject { before: &text_of(old), after: &text_of(new) },
        )
    };
    let fields = differing_keys(old, new).into_iter().filter(|field| *field != "arguments");
    let mut changes: Vec<_> = fields.map(|field| reworded(format!("/{field}"), &old[field], &new[field])).collect();

    let (old, new) = (arguments(old), arguments(new));
    let is_required = |argument: &Value| argument["required"] == true;
    for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let [before, after] = [&old, &new].map(|arguments| arguments.get(name).copied().unwrap_or(&Value::Null));
        let path = format!("/arguments/{name}");
        if is_required(after) && !is_required(before) {
            let witness =
                old.iter().filter(|(_, argument)| is_required(argument)).map(|(name, _)| (*name, "a")).collect();
            let subject = Subject { before: &text_of(before), after: &text_of(after) };
            changes.push(Change {
                witness: Some(witness),
                ..Change::new(Surface::Prompt, Rule::PromptArgumentRequired, Class::Breaking, &path, subject)
            });
        } else if before != after {
            changes.push(reworded(path, before, after));
        }
    }
    changes
}
