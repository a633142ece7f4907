//! Checks recorded calls against a list of tools, offline. [`read`] reads them from a user's file.

mod records;

use std::collections::HashMap;

use census_model::text::one_line;
use census_toolset::{Tool, schema::Document};
use jsonschema::Validator;
pub use records::{ReadError, RecordError, read};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::{
    diff::Class,
    schema::{Undecided, check_bounded, reading},
};

/// One call of a tool.
pub struct Call {
    /// Where in its file, such as `line 7`.
    place: String,
    tool: String,
    arguments: Value,
}

impl Call {
    /// The name that its server knows. Some clients log `mcp__SERVER__TOOL`.
    pub(crate) fn tool(&self) -> &str {
        match self.tool.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")) {
            Some((_server, tool)) => tool,
            None => &self.tool,
        }
    }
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

/// The calls that the new tools do not take.
pub(crate) fn check<'a>(calls: impl IntoIterator<Item = &'a Call>, old: &[Tool], new: &[Tool]) -> Vec<Refusal> {
    let mut old = Checker::new(old);
    let mut new = Checker::new(new);
    let mut refusals = Vec::new();
    for call in calls {
        let Err(failure) = new.check(call) else { continue };
        let was_refused = old.check(call).is_err_and(|failure| failure.class == Class::Breaking);
        refusals.push(Refusal {
            place: call.place.clone(),
            tool: call.tool.clone(),
            class: if was_refused { None } else { Some(failure.class) },
            reason: failure.reason,
        });
    }
    refusals
}

/// Why a call does not pass.
struct Failure {
    /// `Breaking` if it is refused, and `Undecided` if it could not be checked.
    class: Class,
    reason: String,
}

/// Checks calls against one list of tools, and compiles each schema only once.
struct Checker<'a> {
    tools: HashMap<&'a str, &'a Tool>,
    validators: HashMap<&'a str, Result<Validator, Undecided>>,
}

impl<'a> Checker<'a> {
    fn new(tools: &'a [Tool]) -> Self {
        Self { tools: tools.iter().map(|tool| (tool.name(), tool)).collect(), validators: HashMap::new() }
    }

    fn check(&mut self, call: &Call) -> Result<(), Failure> {
        let Some(&tool) = self.tools.get(call.tool()) else {
            return Err(Failure { class: Class::Breaking, reason: "there is no such tool".to_owned() });
        };
        let validator = match self.validators.entry(tool.name()).or_insert_with(|| input_validator(tool)) {
            Ok(validator) => validator,
            Err(undecided) => return Err(Failure { class: Class::Undecided, reason: undecided.to_string() }),
        };
        validator.validate(&call.arguments).map_err(|error| {
            // An argument may be a secret, so its path is shown in place of its value.
            let path = format!("arguments{}", error.instance_path());
            Failure { class: Class::Breaking, reason: one_line(&error.masked_with(path).to_string(), 200) }
        })
    }
}

fn input_validator(tool: &Tool) -> Result<Validator, Undecided> {
    let written = Document::new(tool.normal_form()["inputSchema"].take()).without_annotations();
    let schema = reading::as_meant(&written, reading::Describes::Arguments);
    check_bounded(&schema)?;
    if schema.has_remote_ref() {
        return Err(Undecided::RemoteRef);
    }
    Ok(schema.validator()?)
}
