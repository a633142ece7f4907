//! Checks recorded calls against a list of tools, offline.

use std::collections::HashMap;

use census_model::{
    json::Json,
    text::{line_at, one_line},
};
use census_toolset::{Tool, normal, schema::Document};
use jsonschema::Validator;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::{diff::Class, schema::Readings as _};

const NAME_KEYS: [&str; 4] = ["name", "tool", "tool_name", "toolName"];
/// In lower case, and without `_`.
const ARGUMENT_KEYS: [&str; 8] =
    ["arguments", "input", "args", "toolinput", "toolargs", "inputs", "parameters", "params"];

/// One call of a tool.
pub struct Call {
    /// Where in its file.
    place: String,
    tool: String,
    arguments: Value,
}

/// Reads JSON Lines, or a JSON array. A record that cannot be read is an error, since it could hide a break.
pub fn read(text: &str) -> Result<Vec<Call>, String> {
    let records: Vec<_> = match Json::parse(text) {
        Ok(list) if list.is_array() => list.items().zip(1..).map(|(it, n)| (format!("item {n}"), Ok(it))).collect(),
        Ok(only) => vec![("line 1".to_owned(), Ok(only))],
        Err(offset) if text.trim_start().starts_with('[') => {
            return Err(format!("line {}: it stops being JSON", line_at(text, offset)));
        }
        Err(_) => {
            let lines = text
                .lines()
                .map(str::trim)
                .zip(1..)
                .filter(|(line, _)| !line.is_empty() && !line.starts_with(['#', '/']));
            lines
                .map(|(line, number)| (format!("line {number}"), Json::parse(line).map_err(|_| "it is not JSON")))
                .collect()
        }
    };
    let calls = records.into_iter().filter_map(|(place, record)| {
        record.and_then(|record| Call::read(place.clone(), record)).map_err(|why| format!("{place}: {why}")).transpose()
    });
    Some(calls.collect::<Result<Vec<_>, _>>()?)
        .filter(|calls| !calls.is_empty())
        .ok_or("it has no call of a tool".to_owned())
}

impl Call {
    /// Takes a `tools/call` request, its params, or a model's tool use. `Ok(None)` is another JSON-RPC message.
    fn read(place: String, record: Json<'_>) -> Result<Option<Self>, &'static str> {
        record.check_depth().map_err(|_| "it is nested too deeply")?;
        let is_message = record.get("jsonrpc").or(record.get("method")).is_some();
        if is_message && record.string("method").as_deref() != Some("tools/call") {
            return Ok(None);
        }
        let inner = record.pick(["params", "function"]).into_iter().flatten().find(|it| it.is_object());
        let name = |call: Json<'_>| NAME_KEYS.iter().find_map(|key| Some(call.string(key)?.into_owned()));
        let is_call = |inner: &Json<'_>| name(*inner).is_some() && arguments_of(*inner).is_some();
        let call = inner.filter(|inner| is_message || name(record).is_none() || is_call(inner)).unwrap_or(record);
        let tool = name(call).ok_or("it names no tool")?;
        let given = arguments_of(call);
        if given.is_none() && !is_message && call.members().any(|(key, it)| it.is_object() && !key.contains("meta")) {
            return Err("it has an object that may be its arguments; put those under \"arguments\"");
        }
        let given = given.filter(|given| !given.is_null());
        // Some APIs pass the arguments as JSON inside a string.
        let text = given.map_or("{}".into(), |given| given.as_str().unwrap_or(given.text().into()));
        let arguments = Json::parse(&text).ok().filter(|it| it.is_object() && it.check_depth().is_ok());
        Ok(Some(Self { place, tool, arguments: normal::data(arguments.ok_or("its arguments are not a JSON object")?) }))
    }

    /// The name that its server knows. Some clients log `mcp__SERVER__TOOL`.
    pub(crate) fn tool(&self) -> &str {
        self.tool.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")).map_or(&self.tool, |(_, tool)| tool)
    }
}

/// Null only if every key for them holds null.
fn arguments_of(call: Json<'_>) -> Option<Json<'_>> {
    let members: HashMap<_, _> = call.members().map(|(key, it)| (key.to_lowercase().replace('_', ""), it)).collect();
    ARGUMENT_KEYS.iter().filter_map(|key| members.get(*key).copied()).min_by_key(|it| it.is_null())
}

/// A call that the new tools do not take. The values of its arguments are never repeated.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Refusal {
    pub place: String,
    pub tool: String,
    /// `breaking` or `undecided`; null if the old tools refused it too.
    pub class: Option<Class>,
    pub reason: String,
}

pub(crate) fn check<'a>(calls: impl Iterator<Item = &'a Call>, old: &[Tool], new: &[Tool]) -> Vec<Refusal> {
    let mut old = Judge::new(old);
    let mut new = Judge::new(new);
    let refusal = |call: &Call| {
        let (class, reason) = new.objection(call)?;
        let was_refused = matches!(old.objection(call), Some((Class::Breaking, _)));
        Some(Refusal {
            place: call.place.clone(),
            tool: call.tool.clone(),
            class: (!was_refused).then_some(class),
            reason,
        })
    };
    calls.filter_map(refusal).collect()
}

struct Judge<'a> {
    tools: HashMap<&'a str, &'a Tool>,
    validators: HashMap<&'a str, Result<Validator, String>>,
}

impl<'a> Judge<'a> {
    fn new(tools: &'a [Tool]) -> Self {
        Self { tools: tools.iter().map(|tool| (tool.name(), tool)).collect(), validators: HashMap::new() }
    }

    fn objection(&mut self, call: &Call) -> Option<(Class, String)> {
        let Some(&tool) = self.tools.get(call.tool()) else {
            return Some((Class::Breaking, "there is no such tool".to_owned()));
        };
        let validator = self.validators.entry(tool.name()).or_insert_with(|| {
            let schema = Document::new(tool.normal_form()["inputSchema"].take()).without_notes().as_meant();
            crate::schema::check_bounded(&schema)?;
            if schema.has_remote_ref() { Err("its schema has a remote $ref".to_owned()) } else { schema.validator() }
        });
        match validator {
            Err(why) => Some((Class::Undecided, why.clone())),
            Ok(validator) => {
                let error = validator.validate(&call.arguments).err()?;
                let subject = format!("arguments{}", error.instance_path());
                Some((Class::Breaking, one_line(&error.masked_with(subject).to_string(), 200)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_found_under_any_usual_key_and_never_taken_for_none() {
        for key in ["arguments", "Arguments", "parameters", "params", "toolInput"] {
            let call = read(&format!(r#"{{"tool": "get", "{key}": {{"name": "x"}}}}"#)).unwrap().remove(0);
            assert_eq!((call.tool(), &call.arguments["name"]), ("get", &"x".into()), "{key}");
        }
        let nested = read(r#"{"tool": "get", "params": {"name": "get", "arguments": {"n": 1}}}"#).unwrap();
        assert_eq!(nested[0].arguments, serde_json::json!({"n": 1}));
        assert!(read(r#"{"method": "tools/call", "params": {"name": "get", "task": {}}}"#).is_ok());
        assert!(read(r#"{"name": "get", "arguments": null, "result": {}}"#).is_ok());
        assert!(read(r#"{"name": "get", "payload": {"n": 1}}"#).err().unwrap().contains("may be its arguments"));
        assert!(read("[{\"name\": \"get\"},\n]").err().unwrap().starts_with("line 2"));
    }
}
