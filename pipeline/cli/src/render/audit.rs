//! The result of `audit`.

use census_contract::diff::Change;
use census_model::text::{counted, one_line, thousands};
use census_operator::audit::{Audit, Audited, Consulted, Standing};

use super::{
    changes::{description, place},
    table, unconfirmed,
};

pub fn audit(audit: &Audit) -> String {
    let mut text: String = audit.releases.iter().map(release).collect();
    if let Some(release) = audit.releases.iter().find(|release| !release.is_signer_confirmed) {
        text += &(unconfirmed(&release.did) + "\n");
    }
    text += "\n";
    text += &table(audit.servers.iter().map(row));
    text.extend(audit.servers.iter().map(details));

    let priced = audit.servers.iter().filter(|server| server.tokens.is_some()).count() as u64;
    text += &format!(
        "\nThe tools of {} of your {} cost {} in every conversation.\n",
        thousands(priced),
        counted(audit.servers.len() as u64, "server"),
        counted(audit.tokens, "token")
    );
    if !audit.shared_tool_names.is_empty() {
        text += "Tool names that servers share:\n";
        text += &table(audit.shared_tool_names.iter().map(|(tool, servers)| [tool.clone(), servers.join(", ")]));
    }
    text + if audit.passed { "The audit passes.\n" } else { "The audit fails.\n" }
}

fn release(release: &Consulted) -> String {
    let lab = if release.lab_data { ", LAB DATA" } else { "" };
    let date = release.finished.map(|finished| format!(", measured on {}", finished.date())).unwrap_or_default();
    let age = if release.is_old {
        format!(". It is OLD, at {}: servers may have changed since", counted(release.age_days, "day"))
    } else {
        String::new()
    };
    format!("Release {}{date}{lab}{age}.\n", release.id)
}

fn row(server: &Audited) -> [String; 5] {
    let mut state = match (&server.state, server.standing) {
        (Some(state), Standing::Failing) => format!("FAILING: {state}"),
        (_, standing) => standing.as_str().replace('_', " "),
    };
    if let Some(reason) = &server.reason {
        state += &format!(" ({reason})");
    }
    let tokens = server.tokens.map(|tokens| counted(tokens.into(), "token"));
    [
        server.name.clone(),
        state,
        server.seen_at.map(|at| at.date()).unwrap_or_default(),
        tokens.unwrap_or_default(),
        server.verdict.clone().unwrap_or_default(),
    ]
}

fn details(server: &Audited) -> String {
    let mut text: String = server.notes.iter().map(|note| format!("  Note: {note}.\n")).collect();
    match server.standing {
        Standing::Failing => text += &format!("  For the census, {}.\n", server.standing.meaning()),
        Standing::Unknown => {
            text += "  These releases do not have it. A command is looked up in a release of packages.\n"
        }
        _ => {}
    }
    if !server.changes.is_empty() {
        let date = server.seen_at.map(|at| at.date()).unwrap_or_default();
        text += &format!(
            "  On {date} the census saw other tools than you approved. The server has changed in between, or serves you differently.\n"
        );
        text.extend(server.changes.iter().map(change));
    } else if !server.changes_between_releases.is_empty() {
        text += "  It changed between these releases.\n";
        text.extend(server.changes_between_releases.iter().map(change));
    }
    if text.is_empty() {
        return text;
    }
    let heading = format!("{}  {}", one_line(&server.name, 100), server.endpoint.as_deref().unwrap_or_default());
    format!("\n{}\n{text}", heading.trim_end())
}

fn change(change: &Change) -> String {
    let lines: String = description(change).iter().map(|line| format!("      {line}\n")).collect();
    format!("  {}  {}\n{lines}", change.class, place(change))
}
