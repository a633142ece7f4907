//! Writes the findings of `check` and `diff` as SARIF 2.1.0, for code scanning.

use std::{collections::BTreeMap, env, path::Path};

use census_model::{TOOL_VERSION, endpoint::host_of};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};
use url::Url;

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
    /// Code scanning takes only a path from the top of the repository, which is taken to be the working folder.
    pub fn in_file(path: &str, line: usize) -> Self {
        let working_folder = env::current_dir().unwrap_or_default();
        let path = Path::new(path).strip_prefix(working_folder).unwrap_or(Path::new(path)).to_string_lossy();
        let relative = path.trim_start_matches("./").trim_start_matches('/');
        Self { uri: utf8_percent_encode(relative, ESCAPED_IN_PATHS).to_string(), line }
    }

    /// A made-up path, since code scanning refuses a whole upload for one URL or one result with no place.
    pub fn of_endpoint(url: &str) -> Self {
        let host = Url::parse(url).ok().and_then(|url| host_of(&url)).unwrap_or_default();
        Self::in_file(&format!("mcp-servers/{host}"), 1)
    }
}

pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    pub message: String,
    pub location: Location,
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
    // GitHub ignores `suppressions`.
    let level = if finding.is_accepted { Severity::Note } else { finding.severity };
    let Location { uri, line } = &finding.location;
    let location = json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}});
    let mut result =
        json!({"ruleId": finding.rule.id, "level": level, "message": {"text": text}, "locations": [location]});
    if let Some(fingerprint) = &finding.fingerprint {
        result["partialFingerprints"] = json!({"mcpCensus/v1": fingerprint});
    }
    if finding.is_accepted {
        result["suppressions"] = json!([{"kind": "external"}]);
    }
    result
}
