//! Reads a file of recorded calls, in the shapes in which MCP clients and model APIs log them.
//!
//! A record that cannot be read is an error, since skipping it could hide a break.

use std::collections::HashMap;

use census_model::{json::Json, text::line_at};
use census_toolset::normal;
use serde_json::{Map, Value};

use super::Call;

const NAME_KEYS: [&str; 4] = ["name", "tool", "tool_name", "toolName"];
/// In lower case, and without `_`.
const ARGUMENT_KEYS: [&str; 8] =
    ["arguments", "input", "args", "toolinput", "toolargs", "inputs", "parameters", "params"];

/// Why a file of calls cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("line {line}: it stops being JSON")]
    BrokenArray { line: usize },
    #[error("{place}: {error}")]
    Record { place: String, error: RecordError },
    #[error("it has no call of a tool")]
    NoCalls,
}

/// Why one record is not a call.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("it is not JSON")]
    NotJson,
    #[error("it is nested too deeply")]
    TooDeep,
    #[error("it names no tool")]
    NoTool,
    #[error("it has an object that may be its arguments; put those under \"arguments\"")]
    UnknownArgumentKey,
    #[error("its arguments are not a JSON object")]
    ArgumentsNotObject,
}

/// Reads JSON Lines, a JSON array, or a single record.
pub fn read(text: &str) -> Result<Vec<Call>, ReadError> {
    let mut calls = Vec::new();
    for (place, record) in records(text)? {
        match read_record(&place, record) {
            Ok(Some(call)) => calls.push(call),
            Ok(None) => {}
            Err(error) => return Err(ReadError::Record { place, error }),
        }
    }
    if calls.is_empty() {
        return Err(ReadError::NoCalls);
    }
    Ok(calls)
}

/// The place and the text of each record.
fn records(text: &str) -> Result<Vec<(String, &str)>, ReadError> {
    match Json::parse(text) {
        Ok(list) if list.is_array() => {
            Ok(list.items().zip(1..).map(|(item, number)| (format!("item {number}"), item.text())).collect())
        }
        Ok(_) => Ok(vec![("line 1".to_owned(), text)]),
        Err(offset) if text.trim_start().starts_with('[') => {
            Err(ReadError::BrokenArray { line: line_at(text, offset) })
        }
        Err(_) => {
            let lines = text.lines().map(str::trim).zip(1..);
            let filled = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with(['#', '/']));
            Ok(filled.map(|(line, number)| (format!("line {number}"), line)).collect())
        }
    }
}

/// Takes a `tools/call` request, its params, or a model's tool use. `None` for another JSON-RPC message.
fn read_record(place: &str, text: &str) -> Result<Option<Call>, RecordError> {
    let record = Json::parse(text).map_err(|_| RecordError::NotJson)?;
    record.check_depth().map_err(|_| RecordError::TooDeep)?;
    let is_json_rpc = record.get("jsonrpc").is_some() || record.get("method").is_some();
    if is_json_rpc && record.string("method").as_deref() != Some("tools/call") {
        return Ok(None);
    }
    let call = call_within(record, is_json_rpc);
    let tool = tool_name(call).ok_or(RecordError::NoTool)?;
    let arguments = match arguments_of(call) {
        Some(arguments) if !arguments.is_null() => parse_arguments(arguments)?,
        None if !is_json_rpc && has_unknown_object(call) => return Err(RecordError::UnknownArgumentKey),
        _ => Value::Object(Map::new()),
    };
    Ok(Some(Call { place: place.to_owned(), tool, arguments }))
}

/// The object that names the tool. `params` may wrap the call, or be the arguments of a call that is named beside it.
fn call_within(record: Json<'_>, is_json_rpc: bool) -> Json<'_> {
    let inner = record.pick(["params", "function"]).into_iter().flatten().find(|inner| inner.is_object());
    let Some(inner) = inner else { return record };
    let is_whole_call = tool_name(inner).is_some() && arguments_of(inner).is_some();
    if is_json_rpc || tool_name(record).is_none() || is_whole_call { inner } else { record }
}

fn tool_name(call: Json<'_>) -> Option<String> {
    NAME_KEYS.iter().find_map(|key| Some(call.string(key)?.into_owned()))
}

/// The value under the first key for arguments. It is null only if every such key holds null.
fn arguments_of(call: Json<'_>) -> Option<Json<'_>> {
    let members: HashMap<_, _> =
        call.members().map(|(key, value)| (key.to_lowercase().replace('_', ""), value)).collect();
    ARGUMENT_KEYS.iter().filter_map(|key| members.get(*key).copied()).min_by_key(|value| value.is_null())
}

/// Arguments under a key that we do not know must not pass for a call with none.
fn has_unknown_object(call: Json<'_>) -> bool {
    call.members().any(|(key, value)| value.is_object() && !key.contains("meta"))
}

fn parse_arguments(given: Json<'_>) -> Result<Value, RecordError> {
    // Some APIs pass the arguments as JSON inside a string.
    let text = given.as_str().unwrap_or(given.text().into());
    match Json::parse(&text) {
        Ok(arguments) if arguments.is_object() && arguments.check_depth().is_ok() => Ok(normal::data(arguments)),
        _ => Err(RecordError::ArgumentsNotObject),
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
        assert!(
            read(r#"{"name": "get", "payload": {"n": 1}}"#).err().unwrap().to_string().contains("may be its arguments")
        );
        assert!(read("[{\"name\": \"get\"},\n]").err().unwrap().to_string().starts_with("line 2"));
    }
}
