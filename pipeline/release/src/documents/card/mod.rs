//! The dataset card, `README.md`: the newest record as a short report.
//!
//! Each section is a function that gives Markdown. One that gives nothing is left out with its heading.

mod frame;
mod plan;
mod probe;
mod tables;

use census_kinds::Report;
use census_model::{
    ReadState,
    correction::Correction,
    text::{counted, percent, thousands},
};

use super::{
    Doi,
    charts::{Chart, Charts},
    citation::{author, citation},
    markdown::{
        Heading::{Number, Text},
        bullets, code, front_matter, table, text,
    },
};
use crate::{Chain, Link, Record};

pub(super) fn card(chain: &Chain, charts: &Charts, doi: Option<&Doi>) -> String {
    let record = &chain.newest().record;
    let reports_conversations = record.kind.report == Report::Conversations;
    let states = [image(&charts.states), probe::states(record), probe::estimates(record), plan::control(record)];
    let list_size_charts: String = charts.list_sizes.iter().map(image).collect();

    let mut card = opening(chain);
    card += &section("Frame", &frame::frame(&record.frame));
    card += &section("Plan", &plan::plan(&record.plan));
    card += &section("States", &states.concat());
    card += &section("Findings", &probe::findings(record));
    card += &section("Tool surface", &(probe::tools(record) + &list_size_charts));
    if reports_conversations {
        card += &section("Protocol versions", &probe::versions(record));
        card += &section("Conformance", &probe::conformance(record));
    }
    if reports_conversations || !record.measured.anomalies.is_empty() {
        card += &section("Anomalies", &probe::anomalies(record));
    }
    card += &section("The publisher's own entries", &own_entries(record));
    card += &section("Corrections", &corrections(chain));
    card += &section("What this is not evidence of", &bullets(&record.wording.not_evidence_of));
    card += &section("Tables", &tables::tables(record));
    card += &section("How to verify", &how_to_verify(record));
    card += &section("How to cite", &how_to_cite(chain.newest(), doi));
    card
}

fn section(heading: &str, body: &str) -> String {
    if body.is_empty() { String::new() } else { format!("## {heading}\n\n{body}") }
}

fn image(chart: &Chart) -> String {
    format!("![{}]({})\n\n", chart.title, chart.path)
}

/// `12 (3.4%)`
fn count_and_share(part: u64, whole: u64) -> String {
    format!("{} ({})", thousands(part), percent(part, whole))
}

fn opening(chain: &Chain) -> String {
    let record = &chain.newest().record;
    let wording = &record.wording;
    let probe = &record.measured.probe;
    let headline = record.kind.headline(&record.measured);

    let period = match probe.window {
        Some(window) => format!(" from {} to {}", window.started.to_the_second(), window.finished.to_the_second()),
        None => String::new(),
    };
    let vantage_point = wording.vantage_point.as_deref().map_or("not stated".to_owned(), text);

    let mut opening = front_matter(&wording.title, &tables::configs(record));
    opening += &format!("# {}\n\n", text(&wording.title));
    opening += &correction_notice(chain);
    opening += &plan::cohort_notices(&record.plan.rule);
    opening += &format!("{} **{headline}**\n\n", what_was_asked(record));
    opening += &format!("{}\n\n", text(&wording.what_this_is));
    opening += &format!("Measured{period} by {}. Vantage point: {vantage_point}.\n\n", text(author(record)));
    opening
}

/// How many were listed, planned and attempted, and whether anything cut the census short.
fn what_was_asked(record: &Record) -> String {
    let probe = &record.measured.probe;
    let plan = &record.plan;
    let listed = counted(record.frame.endpoints, "endpoint");
    let mut sentences = vec![match record.frame.read_state {
        _ if let Some(of) = &record.rechecks => format!(
            "This is a recheck, and no census: it asks {listed} of the release {} again, drawn at random. That release is signed by {}, and its record has the SHA-256 {}.",
            text(&of.release.to_string()),
            text(&of.did),
            code(of.record_sha256)
        ),
        ReadState::Exhausted => format!("The sources were read to their end, and list {listed}."),
        state => format!("The sources were read only in part (`{state}`), and that part lists {listed}."),
    }];
    let planned = thousands(plan.planned);
    let candidates = thousands(plan.candidates);
    sentences.push(if plan.planned == plan.candidates {
        format!("The plan has all {planned} that could be asked.")
    } else if plan.rule.sample.is_some() {
        format!("The plan has a random sample of {planned} of the {candidates} that could be asked.")
    } else {
        let others = thousands(plan.candidates.saturating_sub(plan.planned));
        format!("The plan has the first {planned} of the {candidates} that could be asked, and leaves out {others}.")
    });
    let attempted = thousands(probe.attempted);
    let not_attempted = thousands(probe.planned.saturating_sub(probe.attempted));
    sentences.push(format!("Of those, the probe attempted {attempted} and did not attempt {not_attempted}."));
    if probe.read_state != ReadState::Exhausted {
        sentences.push(format!("It was cut short (`{}`).", probe.read_state));
    }
    sentences.join(" ")
}

fn correction_notice(chain: &Chain) -> String {
    let newest = chain.newest();
    let Some(correction) = &newest.record.correction else { return String::new() };
    if chain.is_withdrawn() {
        format!("> **Withdrawn.** {}\n\n", text(&correction.what_was_wrong))
    } else {
        format!("> **Corrected.** `{}` supersedes `record.json`; see [Corrections](#corrections).\n\n", newest.path())
    }
}

fn own_entries(record: &Record) -> String {
    let own = &record.own_entries;
    let declared = [&own.domains[..], &own.namespaces].concat();
    if declared.is_empty() {
        return "The publisher declared none.\n\n".to_owned();
    }
    let declared = text(&declared.join(", "));
    let planned = counted(own.planned, "planned endpoint");
    let rows = own.states.iter().map(|(state, count)| [code(state), thousands(*count)]);
    let states = table([Text("state"), Number("endpoints")], rows);
    format!("The publisher's own ({declared}) are probed and counted like all others: {planned}.\n\n{states}")
}

/// Newest first.
fn corrections(chain: &Chain) -> String {
    let mut sections = String::new();
    for link in chain.links.iter().rev() {
        if let Some(correction) = &link.record.correction {
            sections += &format!("### {}\n\n{}", link.path(), describe_correction(correction));
        }
    }
    if sections.is_empty() {
        return "There were none when this card was written. A later one is a file `record.v1.0.N.json` beside it, and \
                `verify` reports it.\n\n"
            .to_owned();
    }
    sections
}

fn describe_correction(correction: &Correction) -> String {
    let mut body = format!("Scope `{}`: {}.", correction.scope, correction.scope.meaning());
    if !correction.changed_rows.is_empty() {
        body += &format!(" It changed {}, which it lists.", counted(correction.changed_rows.len() as u64, "row"));
    }
    body += &format!("\n\nWhat was wrong: {}\n\n", text(&correction.what_was_wrong));
    body += &block_quotes(&correction.quotes);
    body += &format!("What is right: {}\n\n", text(&correction.what_is_right));
    for source in &correction.sources {
        let fetched_at = source.fetched_at.to_the_second();
        body += &format!("Source: {}, fetched at {fetched_at} into `{}`.\n\n", text(&source.url), source.path);
        body += &block_quotes(&source.quotes);
    }
    body
}

fn block_quotes(quotes: &[String]) -> String {
    quotes.iter().map(|quote| format!("> {}\n\n", text(quote))).collect()
}

fn how_to_verify(record: &Record) -> String {
    // Readers paste this command into a shell.
    let is_safe = |character: &char| character.is_ascii_alphanumeric() || ":.-_%".contains(*character);
    let did: String = record.did.chars().filter(is_safe).collect();
    let online = if did.starts_with("did:web:") { " --online" } else { "" };
    let evidence = if record.withheld_files.is_empty() {
        "The evidence is published, so this also derives every row again from what the servers said."
    } else {
        "The evidence is withheld but pinned by hash. With the publisher's copy, `--evidence DIR` derives every row \
         again."
    };
    format!(
        "```sh\nmcp-census verify . --signer {did}{online}\n```\n\nGet the signer's name from the publisher, \
         and not from this card, which is not signed. {evidence} [VERIFY.md](VERIFY.md) has each step.\n\n"
    )
}

fn how_to_cite(link: &Link, doi: Option<&Doi>) -> String {
    let citation = text(&citation(link, doi));
    format!(
        "> {citation}\n\nThe data is under CC-BY-4.0; the evidence and the tables that quote it belong to their authors.\n"
    )
}
