//! The result of `check`, for a terminal, a pull request and code scanning.

use std::cmp::Reverse;

use census_model::text::{counted, one_line};
use census_operator::direct::{Checked, RuleResult};
use census_protocol::conformance::{Level, Rule, Status};
use census_release::documents::markdown::{self, Heading::Text};

use super::{
    evidence::{exchange, observation},
    fact,
    remedy::remedy,
    sarif::{self, Finding, Location, Severity},
    table,
};

const NO_ANSWER: sarif::Rule = sarif::Rule {
    id: "no-answer",
    summary: "the endpoint neither responds nor asks for a credential",
    help: "Read the exchange that `mcp-census check` prints.",
};
const REFUSED_CREDENTIAL: sarif::Rule = sarif::Rule {
    id: "refused-credential",
    summary: "the endpoint refused the credential that was sent",
    help: "Renew it. No rule behind the login was checked.",
};
/// The detail of a rule that could not be checked without `--header`.
const NEEDS_CREDENTIAL: &str = "it needs a credential";

/// The result of `check --explain`.
pub fn rule(rule: &Rule) -> String {
    format!("{} ({}): {}.\n\nSource: {}.\nFix: {}", rule.id, level(rule.level), rule.about, rule.source, rule.fix)
}

/// MUST and SHOULD are in capitals, as in the specification.
fn level(level: Level) -> String {
    if level == Level::Convention { level.to_string() } else { level.as_str().to_uppercase() }
}

/// With `all`, rules that passed or do not apply are listed too.
pub fn text(checked: &Checked, all: bool) -> String {
    let mut text = format!("{}\n{}", checked.endpoint, table(facts(checked)));
    if let Some(failure) = &checked.command_failure {
        text += &format!("\nThe command gave no tools: {failure}\n");
    }
    if !checked.conversation.is_empty() {
        text += "\nThe conversation\n";
    }
    for seen in &checked.conversation {
        text += &observation(seen, &[]);
    }
    text += "\n";

    let mut rows = Vec::new();
    let mut need_credential = 0;
    for rule in listed_rules(checked, all) {
        if rule.status == Status::Fail {
            text += &failure(rule);
        } else if !all && rule.detail == NEEDS_CREDENTIAL {
            need_credential += 1;
        } else {
            rows.push([rule.status.to_string(), level(rule.level), rule.id.to_owned(), rule.detail.clone()]);
        }
    }
    text += &table(rows);
    if need_credential > 0 {
        let rules = counted(need_credential, "rule");
        text += &format!("Not checked without a credential: {rules}. Send one with --header.\n");
    }
    text + &summary(checked)
}

fn failure(rule: &RuleResult) -> String {
    let mut text = format!("FAIL {} {}: {}\n", level(rule.level), rule.id, one_line(&rule.detail, 400));
    text += &format!("  Wanted: {}\n  Source: {}\n", rule.about, rule.source);
    if let Some(evidence) = &rule.exchange {
        text += &exchange(evidence);
    }
    text + &format!("  Fix: {}\n\n", rule.fix)
}

pub fn markdown(checked: &Checked, all: bool) -> String {
    let mut text = format!("## {}\n\n", markdown::text(&checked.endpoint));
    for [name, value] in facts(checked) {
        text += &format!("- {name}: {}\n", markdown::text(&value));
    }
    text += "\n";
    let headings = [Text("status"), Text("level"), Text("rule"), Text("what"), Text("fix")];
    text += &markdown::table(headings, listed_rules(checked, all).into_iter().map(markdown_row));
    text + &summary(checked)
}

fn markdown_row(rule: &RuleResult) -> [String; 5] {
    let fix = if rule.status == Status::Fail { markdown::text(rule.fix) } else { String::new() };
    [format!("`{}`", rule.status), level(rule.level), format!("`{}`", rule.id), markdown::text(&rule.detail), fix]
}

pub fn sarif(checked: &Checked) -> serde_json::Value {
    let finding = |rule, severity, message: String| {
        let location = Location::of_endpoint(&checked.endpoint);
        let message = format!("{}: {message}", checked.endpoint);
        Finding { rule, severity, message, location, fingerprint: None, is_accepted: false }
    };
    let mut findings = Vec::new();
    if let Some(reason) = checked.reason
        && !checked.is_alive()
    {
        findings.push(finding(NO_ANSWER, Severity::Error, format!("{}: {}", checked.state, reason.meaning())));
    }
    if checked.refused_credential {
        findings.push(finding(REFUSED_CREDENTIAL, Severity::Error, REFUSED_CREDENTIAL.summary.to_owned()));
    }
    for rule in checked.rules.iter().filter(|rule| rule.status == Status::Fail) {
        let severity = match rule.level {
            Level::Must => Severity::Error,
            Level::Should => Severity::Warning,
            Level::Convention => Severity::Note,
        };
        let message = format!("{}: {}. Source: {}.", level(rule.level), one_line(&rule.detail, 400), rule.source);
        findings.push(finding(sarif::Rule { id: rule.id, summary: rule.about, help: rule.fix }, severity, message));
    }
    sarif::log(&findings)
}

/// Failures first, and then the most binding.
fn listed_rules(checked: &Checked, all: bool) -> Vec<&RuleResult> {
    let mut rules: Vec<_> = checked.rules.iter().collect();
    if !all {
        rules.retain(|rule| matches!(rule.status, Status::Fail | Status::NotChecked));
    }
    rules.sort_by_key(|rule| (rule.status != Status::Fail, Reverse(rule.level)));
    rules
}

fn facts(checked: &Checked) -> Vec<[String; 2]> {
    let status = checked.http_status.map(|status| format!(" (HTTP {status})")).unwrap_or_default();
    let mut facts = vec![fact("state", format!("{}{status}: {}", checked.state, checked.state.meaning()))];
    if let Some(reason) = checked.reason {
        facts.push(fact("reason", format!("{reason}: {}", reason.meaning())));
        if let Some(remedy) = remedy(reason).filter(|_| checked.command_failure.is_none()) {
            facts.push(fact("fix", remedy));
        }
    }
    if checked.refused_credential {
        facts.push(fact("credential", "REFUSED: it asks for one although your headers were sent"));
    }
    if let (Some(era), Some(transport)) = (checked.era, checked.transport) {
        facts.push(fact("protocol", format!("{era} era, over {transport}")));
    }
    for (name, accepted) in [("accepts", true), ("refuses", false)] {
        let tried = checked.versions.iter().filter(|tried| tried.accepted == Some(accepted));
        let versions: Vec<_> = tried.map(|tried| tried.version).collect();
        if !versions.is_empty() {
            facts.push(fact(name, versions.join(", ")));
        }
    }
    if let Some(status) = checked.tools_list_status {
        let count = checked.n_tools.map(|tools| format!("{}, ", counted(tools as u64, "tool"))).unwrap_or_default();
        facts.push(fact("tools", format!("{count}{}", status.meaning())));
    }
    if let Some(skip) = checked.census_would_skip {
        facts.push(fact("a census", format!("would not ask, as {skip}: {}", skip.meaning())));
    }
    if checked.sent_more_than_a_census {
        facts.push(fact("a census", "sends no query or header, so its verdict may differ"));
    }
    facts
}

fn summary(checked: &Checked) -> String {
    if checked.rules.is_empty() {
        return "No rule can be checked until the endpoint responds or asks for a credential.".to_owned();
    }
    let rules_with = |status| checked.rules.iter().filter(move |rule| rule.status == status);
    let failed = |level| rules_with(Status::Fail).filter(|rule| rule.level == level).count() as u64;
    format!(
        "Failed: {} MUST, {} SHOULD, {}. {} passed, {} not applicable, {} not checked.",
        failed(Level::Must),
        failed(Level::Should),
        counted(failed(Level::Convention), "convention"),
        rules_with(Status::Pass).count(),
        rules_with(Status::NotApplicable).count(),
        rules_with(Status::NotChecked).count()
    )
}
