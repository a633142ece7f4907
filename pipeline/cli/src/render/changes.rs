//! The result of `diff`, for a terminal, a pull request and code scanning.

use std::path::Path;

use census_contract::{
    calls::Refusal,
    diff::{Class, Surface},
    gate::{Judged, Report},
};
use census_model::{
    json::quoted,
    text::{counted, one_line},
};
use census_release::markup;

use super::sarif::{self, Finding};

const WITNESS_CHARACTERS: usize = 300;
const REFUSED_CALL: [&str; 2] = ["a recorded call is no longer valid", "Change the caller, or keep taking the call."];

pub fn text(report: &Report) -> String {
    let mut text = String::new();
    for judged in &report.changes {
        let change = &judged.change;
        let accepted = if judged.accepted { ", accepted" } else { "" };
        text += &format!("{}  {}  ({}{accepted})\n", change.class, subject(judged), change.rule);
        text += &format!("    {}\n", detail(judged));
        text.extend(witness(judged).map(|witness| format!("    {witness}\n")));
        text.extend(judged.fails(report.fail_on).then(|| format!("    fingerprint {}\n", change.fingerprint)));
    }
    text.extend(refusals(report).map(|refusal| format!("{}\n", refused(refusal))));
    text + &closing(report).join("\n")
}

pub fn markdown(report: &Report) -> String {
    let rows = report.changes.iter().map(|judged| {
        let change = &judged.change;
        let class =
            if judged.fails(report.fail_on) { format!("**{}**", change.class) } else { change.class.to_string() };
        let class = if judged.accepted { format!("{class}, accepted") } else { class };
        let what = [Some(detail(judged)), witness(judged)].into_iter().flatten().map(|line| markup::text(&line));
        let what = what.collect::<Vec<_>>().join("<br>");
        [class, markup::text(&subject(judged)), format!("`{}`", change.rule), what, format!("`{}`", change.fingerprint)]
    });
    let calls: String = refusals(report).map(|refusal| format!("- {}\n", markup::text(&refused(refusal)))).collect();
    let closing: Vec<_> = closing(report).iter().map(|line| markup::text(line)).collect();
    let table = markup::table("class|where|rule|what|fingerprint", rows);
    format!("## Tool contracts\n\n{}\n\n{table}{calls}", closing.join(" "))
}

/// `file` is a path and its text.
pub fn sarif(report: &Report, file: Option<(&str, &str)>, calls: Option<&Path>) -> serde_json::Value {
    let level = |class: Class| match class {
        _ if class >= report.fail_on => "error",
        Class::Cosmetic | Class::Compatible => "note",
        _ => "warning",
    };
    let changes = report.changes.iter().map(|judged| Finding {
        rule: judged.change.rule.as_str(),
        about: [judged.change.rule.meaning(), judged.change.rule.explanation()],
        level: level(judged.change.class),
        message: format!(
            "{}: {}: {}{}",
            judged.change.class,
            subject(judged),
            detail(judged),
            witness(judged).map(|it| format!("; {it}")).unwrap_or_default()
        ),
        place: file.map(|(path, text)| (sarif::uri_of(path), line_of(judged, text))),
        fingerprint: Some(judged.change.fingerprint.clone()),
        is_accepted: judged.accepted,
    });
    let calls = refusals(report).map(|refusal| Finding {
        rule: "call-refused",
        about: REFUSED_CALL,
        level: refusal.class.map_or("note", level),
        message: refused(refusal),
        place: calls.map(|path| {
            let line = refusal.place.strip_prefix("line ").and_then(|number| number.parse().ok());
            (sarif::uri_of(&path.to_string_lossy()), line.unwrap_or(1))
        }),
        fingerprint: None,
        is_accepted: false,
    });
    sarif::log(&changes.chain(calls).collect::<Vec<_>>())
}

fn line_of(judged: &Judged, text: &str) -> usize {
    let after = |from: usize, name: &str| text[from..].find(&format!("\"name\": {}", quoted(name))).map(|at| from + at);
    let server = judged.server.as_deref().and_then(|server| after(0, server)).unwrap_or(0);
    1 + text[..after(server, &judged.change.tool).unwrap_or(server)].matches('\n').count()
}

fn subject(Judged { server, change, .. }: &Judged) -> String {
    let server = server.as_ref().map(|server| format!("{server}: ")).unwrap_or_default();
    let place = match change.surface {
        Surface::InputSchema | Surface::OutputSchema => format!(" {}{}", change.surface, change.path),
        _ => change.path.replacen('/', " ", 1),
    };
    one_line(&format!("{server}{}{place}", change.tool), 300)
}

fn detail(judged: &Judged) -> String {
    let remark = if judged.change.digits_only { " (digits only)" } else { "" };
    format!("{}{remark}", one_line(&judged.change.detail, 400))
}

fn witness(Judged { change, .. }: &Judged) -> Option<String> {
    let claim = if change.surface == Surface::InputSchema {
        "was valid, and is now refused"
    } else {
        "a result that old callers refuse"
    };
    Some(format!("{claim}: {}", one_line(&change.witness.as_ref()?.to_string(), WITNESS_CHARACTERS)))
}

fn refusals(report: &Report) -> impl Iterator<Item = &Refusal> {
    report.calls.iter().flat_map(|calls| &calls.refused)
}

fn refused(Refusal { place, tool, class, reason }: &Refusal) -> String {
    let class = class.map_or("was invalid before", Class::as_str);
    format!("{class}  the call of {} at {place}: {reason}", one_line(tool, 100))
}

fn closing(report: &Report) -> Vec<String> {
    let count = |class: &Class| report.changes.iter().filter(|judged| judged.change.class == *class).count();
    let classes =
        Class::ALL.iter().rev().filter(|class| count(class) > 0).map(|class| format!("{} {class}", count(class)));
    let classes = Some(classes.collect::<Vec<_>>().join(", ")).filter(|all| !all.is_empty());
    let gate = if report.passed { "passes" } else { "fails" };
    let mut lines =
        vec![format!("{}. The gate at {} {gate}.", classes.as_deref().unwrap_or("No change"), report.fail_on)];
    lines.extend(report.calls.as_ref().map(|calls| {
        let valid = calls.checked.saturating_sub(
            calls.refused.iter().map(|it| &it.place).collect::<std::collections::HashSet<_>>().len() as u64,
        );
        format!("Valid under the new schemas: {valid} of {}.", counted(calls.checked, "recorded call"))
    }));
    if report.changes.iter().any(|judged| judged.fails(report.fail_on)) {
        lines.push("To approve a change, put its fingerprint in the file that --accept names.".to_owned());
    }
    if !report.unused_fingerprints.is_empty() {
        lines.push(format!("Accepted, but matching no change: {}.", report.unused_fingerprints.join(", ")));
    }
    lines
}
