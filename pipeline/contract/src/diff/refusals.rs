//! Finds the tools that a client took before and refuses now.

use census_model::Method;
use census_toolset::{
    Tool,
    clients::{Client, breaches},
    schema::Document,
};

use super::{Change, Class, Rule, Subject, Surface};

/// The schema for which the official clients refuse a whole list, and why.
pub(super) fn official_refusal(tool: &Tool) -> Option<(Surface, String)> {
    [Surface::InputSchema, Surface::OutputSchema].into_iter().find_map(|surface| {
        let schema = tool.json().get(surface.as_str()).filter(|schema| !schema.is_null());
        if schema.is_none() && surface == Surface::OutputSchema {
            return None;
        }
        if schema.and_then(|schema| schema.string("type")).is_none_or(|name| name != "object") {
            return Some((surface, "it lacks the type object".to_owned()));
        }
        Some((surface, tool.schema_fault_in_any_dialect(surface.as_str())?))
    })
}

pub(super) fn refused(surface: Surface, why: &str, old: Option<&Tool>, new: &Tool) -> Change {
    let text = |tool: &Tool| Document::new(tool.normal_form()[surface.as_str()].take()).without_annotations().text();
    let subject = Subject { before: &old.map(text).unwrap_or_default(), after: &text(new) };
    let change = Change::new(surface, Rule::SchemaRefused, Class::Breaking, "", subject);
    Change { detail: format!("{}: {why}", change.detail), ..change }
}

/// Each limit of `client` that a tool breaks, and that its namesake did not.
pub fn new_breaches(old: &[Tool], new: &[Tool], client: Client) -> Vec<Change> {
    let of_client = |tool| breaches(tool, Method::LATEST).into_iter().filter(move |(limit, _)| limit.client == client);
    let mut changes = Vec::new();
    for tool in new {
        for (limit, place) in of_client(tool) {
            let mut before = old.iter().filter(|known| known.name() == tool.name()).flat_map(of_client);
            if before.any(|(known, _)| known.refuses == limit.refuses) {
                continue;
            }
            let detail = format!("{} refuses {}, at {place}", client.meaning(), limit.refuses);
            let change = Change::new(
                Surface::InputSchema,
                Rule::ClientRefuses,
                Class::Breaking,
                "",
                Subject { before: "", after: &detail },
            );
            changes.push(Change { detail, ..change }.of_tool(tool.name()));
        }
    }
    changes
}
