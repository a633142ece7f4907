//! What the catalogues say of one server.

use census_model::text::{counted, one_line};
use census_operator::read_back::{Finding, Listed, Live, Reading, Report};

use super::table;

pub fn report(report: &Report) -> String {
    let mut text = format!("Listings of {}\n", one_line(&report.subject, 400));
    text += &table(report.catalogues.iter().map(reading));
    if !report.endpoints.is_empty() {
        text += &format!("\nEndpoints\n{}", table(report.endpoints.iter().map(live)));
    }
    text += &format!("\n{}\n", counted(report.findings.len() as u64, "finding"));
    text + &report.findings.iter().map(finding).collect::<String>()
}

fn reading(reading: &Reading) -> [String; 3] {
    let shown = |listed: &Listed| {
        let facts = [Some(&listed.entry.name), listed.entry.version.as_ref(), listed.entry.status.as_ref()];
        facts.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(" ")
    };
    let mut parts: Vec<_> = reading.listings.iter().map(shown).chain(reading.shortfall.clone()).collect();
    if parts.is_empty() {
        parts.push(format!("asked by {}", reading.asked.join(", and by ")));
    }
    [reading.source.to_string(), reading.presence.as_str().replace('_', " "), parts.join("; ")]
}

fn live(live: &Live) -> [String; 3] {
    let facts = [
        live.not_measured.map(|skip| skip.meaning().to_owned()),
        live.reason.map(|reason| reason.meaning().to_owned()),
        live.transport.filter(|_| live.responded()).map(|transport| transport.to_string()),
        live.version.as_ref().map(|version| format!("version {version}")),
        live.tools.as_ref().map(|tools| counted(tools.len() as u64, "tool")),
    ];
    let state = live.state.map_or("not measured", |state| state.as_str());
    [live.endpoint.clone(), state.to_owned(), facts.into_iter().flatten().collect::<Vec<_>>().join(", ")]
}

fn finding(finding: &Finding) -> String {
    let Finding { problem, source, fix, .. } = finding;
    let name = finding.name.as_ref().map(|name| format!(", {}", one_line(name, 200))).unwrap_or_default();
    let class = finding.class.as_str().replace('_', " ");
    let detail = one_line(&finding.detail, 1000);
    format!("  {class} [{problem}] in {source}{name}\n    {detail}\n    fix: {fix}\n")
}
