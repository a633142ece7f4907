//! The result of `verify`: a line for each step of VERIFY.md, the timestamp proofs, and the verdict.

use census_model::text::one_line;
use census_release::{
    verified::UnalteredRelease,
    verify::{Report, Status},
};

use super::table;

const UNSIGNED_FILES_SHOWN: usize = 25;
/// The column at which a step's detail starts.
const DETAIL_INDENT: usize = 32;

const WITHDRAWN: &str = "WITHDRAWN: its publisher no longer stands by it.";

/// The last line of `show`, which says how far the rest can be trusted.
pub fn assurance(release: &UnalteredRelease) -> String {
    let chain = release.chain();
    let signer = match release.unconfirmed_signer() {
        Some(signer) => unconfirmed(signer),
        None => format!("Signed by {}, as expected.", one_line(&chain.newest().record.did, 150)),
    };
    if chain.is_withdrawn() { format!("{WITHDRAWN} {signer}\n") } else { format!("{signer}\n") }
}

pub fn unconfirmed(signer: &str) -> String {
    let flags = if signer.starts_with("did:key:") { "--signer or --did" } else { "--did" };
    format!("The signer {} is unconfirmed; pass {flags}.", one_line(signer, 150))
}

pub fn report(report: &Report) -> String {
    [heading(report), steps(report), proofs(report), unsigned_files(report), verdict(report)].concat()
}

fn heading(report: &Report) -> String {
    let Some(subject) = &report.subject else {
        return String::new();
    };
    let mut text = format!("Release {}, record {}", subject.id, subject.record_version);
    if subject.lab_data {
        text += ", LAB DATA";
    }
    if report.is_withdrawn() {
        text += ", WITHDRAWN by its publisher";
    }
    if let Some(row) = &report.row {
        let state = row.state().map_or("not attempted", |state| state.word);
        let reason = row.reason().map(|reason| format!(" ({reason})")).unwrap_or_default();
        let time =
            row.row().map(|row| format!(" at {}", row.status().window.finished.to_the_second())).unwrap_or_default();
        text += &format!("\nOne row: {} was {state}{reason}{time}", one_line(row.endpoint(), 200));
    }
    text + "\n"
}

/// The widths are fixed, so that the columns are in the same place whichever statuses a report has.
fn steps(report: &Report) -> String {
    let next_line = format!("\n{}", " ".repeat(DETAIL_INDENT));
    let mut text = String::new();
    for step in &report.steps {
        let detail = step.check.detail.replace('\n', &next_line);
        text +=
            &format!("  {}  {:<12}  {:<11}  {detail}\n", step.step, step.name.meaning(), step.check.status.meaning());
    }
    text
}

fn proofs(report: &Report) -> String {
    if report.proofs.is_empty() {
        return String::new();
    }
    let rows = report.proofs.iter().map(|proof| {
        let block = proof.standing.block.map(|height| format!("block {height}"));
        let time = proof.standing.existed_by.map(|time| time.to_the_second());
        [proof.path.clone(), proof.standing.state.to_string(), block.unwrap_or_default(), time.unwrap_or_default()]
    });
    format!("Proofs:\n{}", table(rows))
}

/// Proofs are left out: they are made after the signature, and have their own table.
fn unsigned_files(report: &Report) -> String {
    let is_proof = |name: &str| report.proofs.iter().any(|proof| proof.path == name);
    let mut names: Vec<_> = report.uncovered.iter().map(String::as_str).filter(|name| !is_proof(name)).collect();
    if names.is_empty() {
        return String::new();
    }
    let more = if names.len() > UNSIGNED_FILES_SHOWN { " and more" } else { "" };
    names.truncate(UNSIGNED_FILES_SHOWN);
    format!("Not covered by a signature: {}{more}\n", names.join(", "))
}

fn verdict(report: &Report) -> String {
    let failed = step_names(report, Status::Failed);
    let unmet: Vec<_> = report.unmet.iter().map(|step| step.meaning().to_lowercase()).collect();
    let mut verdict = if !failed.is_empty() {
        format!("FAILED: {}.", failed.join(", "))
    } else if report.is_withdrawn() {
        WITHDRAWN.to_owned()
    } else if !unmet.is_empty() {
        format!("FAILED, since these steps are required: {}.", unmet.join(", "))
    } else if report.unconfirmed_signer().is_some() || step_names(report, Status::Passed).is_empty() {
        "Nothing failed.".to_owned()
    } else {
        "Verified.".to_owned()
    };
    if let Some(signer) = report.unconfirmed_signer() {
        verdict += &format!(" The signer {signer} is unconfirmed.");
    }
    let unchecked = step_names(report, Status::NotChecked);
    let unchecked = if unchecked.is_empty() { "nothing".to_owned() } else { unchecked.join(", ") };
    format!("{verdict} Not checked: {unchecked}.\n")
}

fn step_names(report: &Report, status: Status) -> Vec<String> {
    report.with(status).map(|step| step.name.meaning().to_lowercase()).collect()
}
