//! Releases, and what was done to them.

use census_model::{correction::Scope, text::counted};
use census_publish::{calendar::Stamped, hub::Uploaded};
use census_release::{
    Chain, documents,
    timestamp::ProofState,
    verify::{Report, Status},
};

use super::{frame, measurements, plan, table};

const UNCOVERED_SHOWN: usize = 25;

pub fn published(chain: &Chain) -> String {
    let newest = chain.newest();
    let record = &chain.newest().record;
    let root = chain.root.display();
    let evidence = if record.withheld_files.is_empty() {
        "published"
    } else {
        "withheld; keep the run folder to disclose it later"
    };
    let facts = [
        ["record", &format!("{}, SHA-256 {}", newest.path(), newest.sha256)],
        ["signer", &record.did],
        ["evidence", evidence],
    ];
    format!(
        "Signed {} in {root}\n{}Next: mcp-census stamp {root}\n",
        record.id,
        table(facts.map(|fact| fact.map(String::from)))
    )
}

/// Which record is being read, and whether it has been corrected.
pub fn standing(chain: &Chain) -> String {
    let newest = chain.newest();
    let record = &chain.newest().record;
    let corrections = chain.links.iter().filter_map(|link| {
        let correction = link.record.correction.as_ref()?;
        let label = if correction.scope == Scope::Withdrawn {
            "WITHDRAWN".to_owned()
        } else {
            format!("Corrected ({})", correction.scope)
        };
        let [wrong, right] =
            [&correction.what_was_wrong, &correction.what_is_right].map(|text| census_model::text::one_line(text, 500));
        Some(format!("{label} by {}\n  was wrong: {wrong}\n  is right: {right}\n", link.path()))
    });
    let title = census_model::text::one_line(&record.wording.title, 200);
    let lab = if record.lab_data { ", LAB DATA" } else { "" };
    format!("{title}\nRelease {}, {}{lab}\n{}\n", record.id, newest.path(), corrections.collect::<String>())
}

pub fn release(chain: &Chain) -> String {
    let record = &chain.newest().record;
    let estimates = record.estimates.as_ref().map(|estimates| {
        let population = counted(estimates.population, "candidate");
        format!("Shares of the sample, with 95% intervals for the {population}:\n{}", table(estimates.in_words()))
    });
    let figures = [
        frame(&record.frame),
        plan(&record.plan),
        measurements(record.kind, &record.measured),
        estimates.unwrap_or_default(),
    ]
    .concat();
    format!("{}{figures}\nCite as: {}\n", standing(chain), documents::citation(chain.newest()))
}

pub fn report(report: &Report) -> String {
    let subject = report.subject.as_ref().map(|subject| {
        let marks = [
            (subject.lab_data, ", LAB DATA"),
            (subject.scope == Some(Scope::Withdrawn), ", WITHDRAWN by its publisher"),
        ];
        let marks: String = marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect();
        format!("Release {}, record {}{marks}\n", subject.id, subject.record_version)
    });
    let steps = report.steps.iter().map(|step| {
        let detail = step.check.detail.replace('\n', &format!("\n{:32}", ""));
        format!("  {}  {:<12}  {:<11}  {detail}\n", step.step, step.name.meaning(), step.check.status.meaning())
    });
    let proofs = report.proofs.iter().map(|proof| {
        let block = proof.standing.block.map(|height| format!("block {height}"));
        let time = proof.standing.existed_by.map(|time| time.to_the_second());
        [proof.path.clone(), proof.standing.state.to_string(), block.unwrap_or_default(), time.unwrap_or_default()]
    });
    let proofs = Some(table(proofs)).filter(|rows| !rows.is_empty()).map(|rows| format!("Proofs:\n{rows}"));
    let unsigned: Vec<_> = report
        .uncovered
        .iter()
        .filter(|name| !report.proofs.iter().any(|proof| proof.path == **name))
        .map(String::as_str)
        .collect();
    let more = if unsigned.len() > UNCOVERED_SHOWN { " and more" } else { "" };
    let unsigned = (!unsigned.is_empty()).then(|| {
        format!("Not covered by a signature: {}{more}\n", unsigned[..unsigned.len().min(UNCOVERED_SHOWN)].join(", "))
    });
    [subject, Some(steps.collect()), proofs, unsigned, Some(verdict(report))].into_iter().flatten().collect()
}

fn verdict(report: &Report) -> String {
    let named =
        |status| report.with(status).map(|step| step.name.meaning().to_lowercase()).collect::<Vec<_>>().join(", ");
    let failed = named(Status::Failed);
    let unchecked = named(Status::NotChecked);
    let opening = match () {
        () if !failed.is_empty() => format!("FAILED: {failed}."),
        () if !report.ok => "FAILED under --strict.".to_owned(),
        () if report.with(Status::Passed).next().is_none() => "Nothing failed.".to_owned(),
        () => "Verified.".to_owned(),
    };
    format!("{opening} Not checked: {}.\n", if unchecked.is_empty() { "nothing" } else { &unchecked })
}

pub fn proofs(proofs: &[Stamped]) -> String {
    let rows = proofs.iter().map(|proof| {
        [proof.proof.to_string(), proof.state.to_string(), if proof.is_new { "new" } else { "unchanged" }.to_owned()]
    });
    let notes: std::collections::BTreeSet<_> =
        proofs.iter().flat_map(|proof| &proof.notes).map(|note| format!("note: {note}\n")).collect();
    let next = match proofs.iter().any(|proof| proof.state == ProofState::Pending) {
        true => {
            "A pending proof shows no time yet. Calendars reach Bitcoin in some hours; then run `mcp-census upgrade`."
        }
        false => "To check the blocks that these name, run `mcp-census verify` with --online or --headers.",
    };
    format!("{}{}{next}\n", table(rows), notes.into_iter().collect::<String>())
}

pub fn uploaded(uploaded: &Uploaded) -> String {
    let sent = counted(uploaded.sent.len() as u64, "file");
    let there = uploaded.already_there;
    let done = if uploaded.dry_run { format!("Would send {sent}") } else { format!("Sent and read back {sent}") };
    let paths = uploaded.sent.iter().map(|path| [path.clone(), String::new()]);
    let left = uploaded
        .left_as_published
        .iter()
        .map(|path| [path.clone(), "differs, and stays as it was first published".to_owned()]);
    format!(
        "{}{done}; the hub had {there} already.\nVerify with: mcp-census verify {}\n",
        table(paths.chain(left)),
        uploaded.url
    )
}

pub fn site(built: &census_site::Built, folder: &std::path::Path) -> String {
    let rows = built.index.populations.iter().map(|population| {
        [
            population.kind.to_string(),
            counted(population.servers, "server"),
            counted(population.pages, "page"),
            population.cite.release.to_string(),
        ]
    });
    let files = counted(built.files as u64, "file");
    let folder = folder.display();
    format!("Built a site of {files} in {folder}\n{}To open it: mcp-census serve {folder}\n", table(rows))
}
