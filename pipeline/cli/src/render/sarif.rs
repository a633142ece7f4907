//! Writes the findings of `check` and `diff` as SARIF 2.1.0, for code scanning.

use std::collections::BTreeMap;

use census_model::TOOL_VERSION;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Clone, Copy)]
pub struct Rule {
    pub id: &'static str,
    pub summary: &'static str,
    pub help: &'static str,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

pub struct Location {
    pub uri: String,
    /// From 1.
    pub line: usize,
}

impl Location {
    pub fn in_file(path: &str, line: usize) -> Self {
        let scheme = if path.starts_with('/') { "file://" } else { "" };
        let path = utf8_percent_encode(path.trim_start_matches("./"), ESCAPED_IN_PATHS);
        Self { uri: format!("{scheme}{path}"), line }
    }
}

pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    pub message: String,
    pub location: Option<Location>,
    pub fingerprint: Option<String>,
    pub is_accepted: bool,
}

pub fn log(findings: &[Finding]) -> Value {
    let rules_by_id: BTreeMap<_, _> = findings.iter().map(|finding| (finding.rule.id, finding.rule)).collect();
    let rules: Value = rules_by_id.values().map(rule).collect();
    let results: Value = findings.iter().map(result).collect();
    let driver = json!({"name": "mcp-census", "version": TOOL_VERSION, "rules": rules});
    json!({"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]})
}

fn rule(rule: &Rule) -> Value {
    json!({"id": rule.id, "shortDescription": {"text": rule.summary}, "help": {"text": rule.help}})
}

fn result(finding: &Finding) -> Value {
    // In a message, brackets make a link.
    let text = finding.message.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    let mut result = json!({"ruleId": finding.rule.id, "level": finding.severity, "message": {"text": text}});
    if let Some(Location { uri, line }) = &finding.location {
        result["locations"] =
            json!([{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}]);
    }
    if let Some(fingerprint) = &finding.fingerprint {
        result["partialFingerprints"] = json!({"mcpCensus/v1": fingerprint});
    }
    if finding.is_accepted {
        result["suppressions"] = json!([{"kind": "external"}]);
    }
    result
}
