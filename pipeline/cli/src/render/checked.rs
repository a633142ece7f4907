//! The result of `check`.

use census_model::text::{counted, one_line};
use census_operator::direct::{Checked, RuleResult};
use census_protocol::conformance::{Level, Rule, Status};
use census_release::markup;

use super::{
    explanation::{exchange, observation},
    sarif::{self, Finding},
    table,
};

const NO_ANSWER: [&str; 2] =
    ["the endpoint neither responds nor asks for a credential", "Read the exchange that `mcp-census check` prints."];

pub fn rule(rule: &Rule) -> String {
    format!("{} ({}): {}.\n\nSource: {}.\nFix: {}", rule.id, level(rule.level), rule.about, rule.source, rule.fix)
}

fn level(level: Level) -> String {
    if level == Level::Convention { level.to_string() } else { level.as_str().to_uppercase() }
}

pub fn text(found: &Checked, all: bool) -> String {
    let conversation: String = found.conversation.iter().map(|seen| observation(seen, &[])).collect();
    let mut text = format!("{}\n{}\nThe conversation\n{conversation}\n", found.endpoint, table(facts(found)));
    let (failed, others): (Vec<_>, Vec<_>) = listed(found, all).partition(|rule| rule.status == Status::Fail);
    for rule in failed {
        text += &format!("FAIL {} {}: {}\n", level(rule.level), rule.id, one_line(&rule.detail, 400));
        text += &format!("  Wanted: {}\n  Source: {}\n", rule.about, rule.source);
        text += &format!("{}  Fix: {}\n\n", rule.exchange.as_ref().map(exchange).unwrap_or_default(), rule.fix);
    }
    let is_locked = |rule: &&RuleResult| !all && rule.detail == "it needs a credential";
    let (locked, others): (Vec<_>, Vec<_>) = others.into_iter().partition(is_locked);
    text += &table(
        others.iter().map(|rule| [rule.status.to_string(), level(rule.level), rule.id.to_owned(), rule.detail.clone()]),
    );
    if !locked.is_empty() {
        text += &format!(
            "Not checked without a credential: {}. Send one with --header.\n",
            counted(locked.len() as u64, "rule")
        );
    }
    text + &closing(found)
}

pub fn markdown(found: &Checked, all: bool) -> String {
    let facts: String =
        facts(found).iter().map(|[name, value]| format!("- {name}: {}\n", markup::text(value))).collect();
    let rows = listed(found, all).map(|rule| {
        let fix = if rule.status == Status::Fail { markup::text(rule.fix) } else { String::new() };
        [format!("`{}`", rule.status), level(rule.level), format!("`{}`", rule.id), markup::text(&rule.detail), fix]
    });
    format!(
        "## {}\n\n{facts}\n{}{}",
        markup::text(&found.endpoint),
        markup::table("status|level|rule|what|fix", rows),
        closing(found)
    )
}

pub fn sarif(found: &Checked) -> serde_json::Value {
    let finding = |rule, about, level, message| {
        let place = Some((found.endpoint.clone(), 1));
        Finding { rule, about, level, message, place, fingerprint: None, is_accepted: false }
    };
    let failed = found.rules.iter().filter(|rule| rule.status == Status::Fail).map(|rule| {
        let severity = match rule.level {
            Level::Must => "error",
            Level::Should => "warning",
            Level::Convention => "note",
        };
        let message = format!("{}: {}. Source: {}.", level(rule.level), one_line(&rule.detail, 400), rule.source);
        finding(rule.id, [rule.about, rule.fix], severity, message)
    });
    let why = found.reason.filter(|_| !found.is_alive()).map(|reason| format!("{}: {}", found.state, reason.meaning()));
    sarif::log(
        &why.map(|why| finding("no-answer", NO_ANSWER, "error", why)).into_iter().chain(failed).collect::<Vec<_>>(),
    )
}

/// The most binding first.
fn listed(found: &Checked, all: bool) -> impl Iterator<Item = &RuleResult> {
    let is_news = |rule: &&RuleResult| all || matches!(rule.status, Status::Fail | Status::NotChecked);
    let mut rules: Vec<_> = found.rules.iter().filter(is_news).collect();
    rules.sort_by_key(|rule| (rule.status != Status::Fail, std::cmp::Reverse(rule.level)));
    rules.into_iter()
}

fn facts(found: &Checked) -> Vec<[String; 2]> {
    let status = found.http_status.map(|status| format!(" (HTTP {status})")).unwrap_or_default();
    let versions = |accepted| {
        let versions = found.versions.iter().filter(|it| it.accepted == Some(accepted)).map(|it| it.version);
        Some(versions.collect::<Vec<_>>().join(", ")).filter(|all| !all.is_empty())
    };
    let count = found.n_tools.map(|tools| format!("{}, ", counted(tools as u64, "tool"))).unwrap_or_default();
    let facts = [
        ("state", Some(format!("{}{status}: {}", found.state, found.state.meaning()))),
        ("reason", found.reason.map(|reason| format!("{reason}: {}", reason.meaning()))),
        ("fix", found.reason.and_then(super::remedy::remedy).map(String::from)),
        ("protocol", found.era.zip(found.transport).map(|(era, transport)| format!("{era} era, over {transport}"))),
        ("accepts", versions(true)),
        ("refuses", versions(false)),
        ("tools", found.tools_list_status.map(|status| format!("{count}{}", status.meaning()))),
        ("a census", found.census_would_skip.map(|skip| format!("would not ask, as {skip}: {}", skip.meaning()))),
        (
            "a census",
            found.sent_more_than_a_census.then(|| "sends no query or header, so its verdict may differ".to_owned()),
        ),
    ];
    facts.into_iter().filter_map(|(name, value)| Some([name.to_owned(), value?])).collect()
}

fn closing(found: &Checked) -> String {
    if found.rules.is_empty() {
        return "No rule can be checked until the endpoint responds or asks for a credential.".to_owned();
    }
    let with = |status| found.rules.iter().filter(move |rule| rule.status == status);
    let [conventions, shoulds, musts] = [Level::Convention, Level::Should, Level::Must]
        .map(|it| with(Status::Fail).filter(|rule| rule.level == it).count());
    let [passed, inapplicable, unchecked] =
        [Status::Pass, Status::NotApplicable, Status::NotChecked].map(|it| with(it).count());
    format!(
        "Failed: {musts} MUST, {shoulds} SHOULD, {}. {passed} passed, {inapplicable} not applicable, {unchecked} not \
         checked.",
        counted(conventions as u64, "convention")
    )
}
