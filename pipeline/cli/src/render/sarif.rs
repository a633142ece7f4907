//! Findings as SARIF 2.1.0, for code scanning.

use std::collections::BTreeMap;

use census_model::TOOL_VERSION;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub struct Finding {
    pub rule: &'static str,
    /// The rule's summary, and its help.
    pub about: [&'static str; 2],
    /// `error`, `warning` or `note`.
    pub level: &'static str,
    pub message: String,
    /// A URI, and a line from 1.
    pub place: Option<(String, usize)>,
    pub fingerprint: Option<String>,
    pub is_accepted: bool,
}

pub fn uri_of(path: &str) -> String {
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(path.trim_start_matches("./"), IN_PATHS))
}

pub fn log(findings: &[Finding]) -> Value {
    let rules: BTreeMap<_, _> = findings.iter().map(|finding| (finding.rule, finding.about)).collect();
    let rule = |(id, [summary, help]): (&str, [&str; 2])| {
        json!({
            "id": id, "shortDescription": {"text": summary}, "help": {"text": help}
        })
    };
    let driver =
        json!({"name": "mcp-census", "version": TOOL_VERSION, "rules": Value::from_iter(rules.into_iter().map(rule))});
    json!({
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": Value::from_iter(findings.iter().map(result))}]
    })
}

fn result(finding: &Finding) -> Value {
    // In a message, brackets make a link.
    let text = finding.message.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    let mut result = json!({"ruleId": finding.rule, "level": finding.level, "message": {"text": text}});
    if let Some((uri, line)) = &finding.place {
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
