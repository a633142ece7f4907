//! The result of `read-back`: what the catalogues say of one server, and where that is wrong.

use census_model::text::{counted, one_line};
use census_operator::read_back::{Finding, Listed, Live, Reading, Report};

use super::table;

pub fn report(report: &Report) -> String {
    let mut text = format!("Listings of {}\n", one_line(&report.subject, 400));
    text += &table(report.catalogues.iter().map(catalogue_row));
    if !report.endpoints.is_empty() {
        text += "\nEndpoints\n";
        text += &table(report.endpoints.iter().map(endpoint_row));
    }
    text += &format!("\n{}\n", counted(report.findings.len() as u64, "finding"));
    for finding in &report.findings {
        text += &finding_lines(finding);
    }
    text
}

fn catalogue_row(reading: &Reading) -> [String; 3] {
    let mut parts: Vec<_> = reading.listings.iter().map(listing).collect();
    if let Some(shortfall) = &reading.shortfall {
        parts.push(shortfall.clone());
    }
    if parts.is_empty() {
        parts.push(format!("asked by {}", reading.asked.join(", and by ")));
    }
    [reading.source.to_string(), reading.presence.as_str().replace('_', " "), parts.join("; ")]
}

fn listing(listed: &Listed) -> String {
    let mut text = listed.entry.name.clone();
    if let Some(version) = &listed.entry.version {
        text += &format!(" {version}");
    }
    if let Some(status) = &listed.entry.status {
        text += &format!(" {status}");
    }
    text
}

fn endpoint_row(live: &Live) -> [String; 3] {
    let mut facts = Vec::new();
    if let Some(skip) = live.not_measured {
        facts.push(skip.meaning().to_owned());
    }
    if let Some(reason) = live.reason {
        facts.push(reason.meaning().to_owned());
    }
    if let Some(transport) = live.transport
        && live.responded()
    {
        facts.push(transport.to_string());
    }
    if let Some(version) = &live.version {
        facts.push(format!("version {version}"));
    }
    if let Some(tools) = &live.tools {
        facts.push(counted(tools.len() as u64, "tool"));
    }
    let state = live.state.map_or("not measured", |state| state.as_str());
    [live.endpoint.clone(), state.to_owned(), facts.join(", ")]
}

fn finding_lines(finding: &Finding) -> String {
    let Finding { problem, source, fix, .. } = finding;
    let name = finding.name.as_ref().map(|name| format!(", {}", one_line(name, 200))).unwrap_or_default();
    let class = finding.class.as_str().replace('_', " ");
    let detail = one_line(&finding.detail, 1000);
    format!("  {class} [{problem}] in {source}{name}\n    {detail}\n    fix: {fix}\n")
}
