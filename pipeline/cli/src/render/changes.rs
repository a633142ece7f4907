//! The result of `diff`, for a terminal, a pull request and code scanning.

use std::{collections::HashSet, path::Path};

use census_contract::{
    calls::Refusal,
    diff::{Change, Class, Rule, Surface},
    gate::{Judged, Report},
};
use census_model::{
    json::{Json, quoted},
    text::{counted, line_at, one_line},
};
use census_release::documents::markdown::{self, Heading::Text};

use super::sarif::{self, Finding, Location, Severity};

const WITNESS_CHARACTERS: usize = 300;
const REFUSED_CALL: sarif::Rule = sarif::Rule {
    id: "call-refused",
    summary: "a recorded call is no longer valid",
    help: "Change the caller, or keep taking the call.",
};

/// A side of the comparison that is a file, in which findings can be shown.
pub struct SourceFile {
    pub path: String,
    pub text: String,
}

pub fn text(report: &Report) -> String {
    let mut text = String::new();
    for judged in &report.changes {
        let change = &judged.change;
        let accepted = if judged.accepted { ", accepted" } else { "" };
        text += &format!("{}  {}  ({}{accepted})\n", change.class, subject(judged), change.rule);
        for line in description(&judged.change) {
            text += &format!("    {line}\n");
        }
        if judged.fails(report.fail_on) {
            text += &format!("    fingerprint {}\n", change.fingerprint);
        }
    }
    for refusal in refusals(report) {
        text += &format!("{}\n", refusal_line(refusal));
    }
    text + &summary(report).join("\n")
}

pub fn markdown(report: &Report) -> String {
    let summary: Vec<_> = summary(report).iter().map(|line| markdown::text(line)).collect();
    let mut text = format!("## Tool contracts\n\n{}\n\n", summary.join(" "));
    let rows = report.changes.iter().map(|judged| markdown_row(judged, report.fail_on));
    let headings = [Text("class"), Text("where"), Text("rule"), Text("what"), Text("fingerprint")];
    text += &markdown::table(headings, rows);
    for refusal in refusals(report) {
        text += &format!("- {}\n", markdown::text(&refusal_line(refusal)));
    }
    text
}

fn markdown_row(judged: &Judged, fail_on: Class) -> [String; 5] {
    let change = &judged.change;
    let mut class = if judged.fails(fail_on) { format!("**{}**", change.class) } else { change.class.to_string() };
    if judged.accepted {
        class += ", accepted";
    }
    let description: Vec<_> = description(&judged.change).iter().map(|line| markdown::text(line)).collect();
    [
        class,
        markdown::text(&subject(judged)),
        format!("`{}`", change.rule),
        description.join("<br>"),
        format!("`{}`", change.fingerprint),
    ]
}

/// With no `file`, changes are shown under the endpoint `url`.
pub fn sarif(report: &Report, file: Option<&SourceFile>, url: &str, calls: Option<&Path>) -> serde_json::Value {
    let mut findings = Vec::new();
    for judged in &report.changes {
        let change = &judged.change;
        findings.push(Finding {
            rule: sarif::Rule {
                id: change.rule.as_str(),
                summary: change.rule.meaning(),
                help: change.rule.explanation(),
            },
            severity: severity(change.class, report.fail_on),
            message: format!("{}: {}: {}", change.class, subject(judged), description(&judged.change).join("; ")),
            location: match file {
                Some(file) => Location::in_file(&file.path, line_of_tool(judged, &file.text)),
                None => Location::of_endpoint(url),
            },
            fingerprint: Some(change.fingerprint.clone()),
            is_accepted: judged.accepted,
        });
    }
    for refusal in refusals(report) {
        findings.push(Finding {
            rule: REFUSED_CALL,
            severity: refusal.class.map_or(Severity::Note, |class| severity(class, report.fail_on)),
            message: refusal_line(refusal),
            location: Location::in_file(&calls.unwrap_or(Path::new("")).to_string_lossy(), line_of_call(refusal)),
            fingerprint: None,
            is_accepted: false,
        });
    }
    sarif::log(&findings)
}

fn severity(class: Class, fail_on: Class) -> Severity {
    if class >= fail_on {
        Severity::Error
    } else if matches!(class, Class::Cosmetic | Class::Compatible) {
        Severity::Note
    } else {
        Severity::Warning
    }
}

/// The line that names the tool, or else the one that names its server, or else the first.
fn line_of_tool(judged: &Judged, text: &str) -> usize {
    let server = judged.server.as_deref().and_then(|server| find_name(text, server)).unwrap_or(0);
    let tool = find_name(&text[server..], &judged.change.tool).unwrap_or(0);
    line_at(text, server + tool)
}

fn find_name(text: &str, name: &str) -> Option<usize> {
    text.find(&format!("\"name\": {}", quoted(name)))
}

/// A call in a JSON array has no line of its own, and is shown at the first.
fn line_of_call(refusal: &Refusal) -> usize {
    refusal.place.strip_prefix("line ").and_then(|number| number.parse().ok()).unwrap_or(1)
}

/// The server, the tool, and the part of the tool that changed.
fn subject(Judged { server, change, .. }: &Judged) -> String {
    let server = server.as_ref().map(|server| format!("{server}: ")).unwrap_or_default();
    one_line(&format!("{server}{}", place(change)), 300)
}

pub(super) fn place(change: &Change) -> String {
    let tool = &change.tool;
    let place = match change.surface {
        Surface::InputSchema | Surface::OutputSchema => format!("{tool} {}{}", change.surface, change.path),
        Surface::Instructions | Surface::Server => change.surface.to_string(),
        Surface::Prompt => format!("prompt {tool}{}", change.path.replacen('/', " ", 1)),
        _ => format!("{tool}{}", change.path.replacen('/', " ", 1)),
    };
    one_line(&place, 300)
}

/// A line that says what changed, and one with the value that proves it, if there is such a value.
pub(super) fn description(change: &Change) -> Vec<String> {
    let remark = if change.digits_only { " (digits only)" } else { "" };
    let mut lines = vec![format!("{}{remark}", one_line(&change.detail, usize::MAX))];
    if change.rule == Rule::ToolAdded
        && let Ok(forms) = Json::parse(&change.after)
    {
        lines.extend(
            forms
                .items()
                .filter_map(|tool| tool.string("description"))
                .map(|text| format!("it says: {}", one_line(&text, usize::MAX))),
        );
    }
    if let Some(witness) = &change.witness {
        let claim = match change.surface {
            Surface::InputSchema | Surface::Prompt => "was valid, and is now refused",
            _ => "a result that old callers refuse",
        };
        lines.push(format!("{claim}: {}", one_line(&witness.to_string(), WITNESS_CHARACTERS)));
    }
    lines
}

fn refusals(report: &Report) -> impl Iterator<Item = &Refusal> {
    report.calls.iter().flat_map(|calls| &calls.refused)
}

fn refusal_line(Refusal { place, tool, class, reason }: &Refusal) -> String {
    let class = class.map_or("was invalid before", Class::as_str);
    format!("{class}  the call of {} at {place}: {reason}", one_line(tool, 100))
}

fn summary(report: &Report) -> Vec<String> {
    let gate = if report.passed { "passes" } else { "fails" };
    let mut lines = vec![format!("{}. The gate at {} {gate}.", counts_by_class(report), report.fail_on)];
    if let Some(calls) = &report.calls {
        // One call can be refused more than once.
        let refused: HashSet<_> = calls.refused.iter().map(|refusal| &refusal.place).collect();
        let valid = calls.checked.saturating_sub(refused.len() as u64);
        lines.push(format!("Valid under the new schemas: {valid} of {}.", counted(calls.checked, "recorded call")));
    }
    if report.changes.iter().any(|judged| judged.fails(report.fail_on)) {
        lines.push("To approve a change, put its fingerprint in the file that --accept names.".to_owned());
    }
    if !report.not_pinned.is_empty() {
        let parts = Vec::from_iter(report.not_pinned.iter().copied()).join(" and ");
        lines.push(format!("Not pinned, and so not compared: {parts}. Take the snapshot again to pin them."));
    }
    if !report.unused_fingerprints.is_empty() {
        lines.push(format!("Accepted, but matching no change: {}.", report.unused_fingerprints.join(", ")));
    }
    lines
}

/// The worst class first.
fn counts_by_class(report: &Report) -> String {
    let mut counts = Vec::new();
    for class in Class::ALL.iter().rev() {
        let count = report.changes.iter().filter(|judged| judged.change.class == *class).count();
        if count > 0 {
            counts.push(format!("{count} {class}"));
        }
    }
    if counts.is_empty() { "No change".to_owned() } else { counts.join(", ") }
}
