//! A release's figures, and the results of the commands that sign, stamp, upload and present releases.

use std::{collections::BTreeSet, path::Path};

use census_kinds::Rules;
use census_model::{
    correction::Scope,
    row::{ListStatus, Skip},
    text::{counted, one_line},
};
use census_publish::{
    calendar::Stamped,
    hub::Uploaded,
    zenodo::{Deposited, Stage},
};
use census_release::{Chain, documents, timestamp::ProofState};
use census_site::Built;

use super::{fact, frame, measurements, plan, table};

pub fn published(chain: &Chain) -> String {
    let newest = chain.newest();
    let record = &newest.record;
    let root = chain.root.display();
    let evidence = if record.withheld_files.is_empty() {
        "published"
    } else {
        "withheld; keep the run folder to disclose it later"
    };
    let facts = table([
        fact("record", format!("{}, SHA-256 {}", newest.path(), newest.sha256)),
        fact("signer", &record.did),
        fact("evidence", evidence),
    ]);
    format!("Signed {} in {root}\n{facts}Next: mcp-census stamp {root}\n", record.id)
}

/// Which record is being read, and whether it has been corrected.
pub fn standing(chain: &Chain) -> String {
    let newest = chain.newest();
    let record = &newest.record;
    let title = one_line(&record.wording.title, 200);
    let lab_mark = if record.lab_data { ", LAB DATA" } else { "" };
    let mut text = format!("{title}\nRelease {}, {}{lab_mark}\n", record.id, newest.path());
    for link in &chain.links {
        let Some(correction) = &link.record.correction else { continue };
        text += &match correction.scope {
            Scope::Withdrawn => format!("WITHDRAWN by {}\n", link.path()),
            scope => format!("Corrected ({scope}) by {}\n", link.path()),
        };
        text += &format!("  was wrong: {}\n", one_line(&correction.what_was_wrong, 500));
        text += &format!("  is right: {}\n", one_line(&correction.what_is_right, 500));
    }
    text + "\n"
}

/// The result of `show` for a whole release.
pub fn release(chain: &Chain) -> String {
    let record = &chain.newest().record;
    let mut text = standing(chain);
    text += &frame(&record.frame);
    text += &plan(&record.plan);
    text += &measurements(record.kind, &record.measured);
    if let Some(estimates) = &record.estimates {
        let population = counted(estimates.population, "candidate");
        text += &format!("Shares of the sample, with 95% intervals for the {population}:\n");
        text += &table(estimates.in_words());
    }
    let doi = documents::Doi::of(chain);
    text += &format!("\nCite as: {}\n", documents::citation(chain.newest(), doi.as_ref()));
    if doi.is_some() {
        text += "The DOI is not signed. Its page should state the same hash.\n";
    }
    text
}

/// The result of `stamp` and `upgrade`.
pub fn proofs(proofs: &[Stamped]) -> String {
    let mut text = table(proofs.iter().map(|proof| {
        let change = if proof.is_new { "new" } else { "unchanged" };
        [proof.proof.to_string(), proof.state.to_string(), change.to_owned()]
    }));
    let notes: BTreeSet<_> = proofs.iter().flat_map(|proof| &proof.notes).collect();
    for note in notes {
        text += &format!("note: {note}\n");
    }
    text += if proofs.iter().any(|proof| proof.state == ProofState::Pending) {
        "A pending proof shows no time yet. Calendars reach Bitcoin in some hours; then run `mcp-census upgrade`.\n"
    } else {
        "To check the blocks that these name, run `mcp-census verify` with --online or --headers.\n"
    };
    text
}

pub fn uploaded(uploaded: &Uploaded) -> String {
    let mut rows = Vec::new();
    for path in &uploaded.sent {
        rows.push(fact(path, ""));
    }
    for path in &uploaded.left_as_published {
        rows.push(fact(path, "differs, and stays as it was first published"));
    }
    let action = if uploaded.dry_run { "Would send" } else { "Sent and read back" };
    format!(
        "{}{action} {}; the hub had {} already.\nVerify with: mcp-census verify {}\n",
        table(rows),
        counted(uploaded.sent.len() as u64, "file"),
        uploaded.already_there,
        uploaded.url
    )
}

pub fn deposited(deposited: &Deposited) -> String {
    let id = &deposited.id;
    let (Some(number), Some(doi)) = (deposited.deposit, &deposited.doi) else {
        return format!("Would make a draft of {id}.\n");
    };
    match deposited.stage {
        Stage::DryRun => format!("Would put {id} into the draft {number}.\n"),
        Stage::Draft => format!(
            "{id} is in the draft {number}, and will have the DOI {doi}.\n\
             Look at it on Zenodo, and then run the same command with --publish. That cannot be undone.\n"
        ),
        Stage::Published => format!("{id} is published: {}\n", doi.url()),
    }
}

/// What the newest record, which is a regrade, did to the rows.
pub fn regraded(chain: &Chain) -> String {
    let [.., old, new] = &chain.links[..] else { return String::new() };
    let old_method = old.record.method_version;
    let record = &new.record;
    let method = record.method_version;
    let changed_rows = record.correction.as_ref().map_or(0, |correction| correction.changed_rows.len());
    let changed = counted(changed_rows as u64, "row");
    let mut text = if method == old_method {
        format!("Regraded under method {method}: {changed} changed.\n")
    } else {
        format!("Regraded from method {old_method} to method {method}: {changed} changed.\n")
    };
    let rows = record.measured.probe.not_attempted.get(&Skip::NotObserved).copied().unwrap_or(0);
    let lists = record.measured.tools.list_statuses.get(&ListStatus::NotObserved).copied().unwrap_or(0);
    if rows + lists > 0 {
        let rows = counted(rows, "row");
        let lists = counted(lists, "tool list");
        text += &format!("For {rows} and {lists} it needs a request that was never sent, so they are not_observed.\n");
    }
    let latest = Rules::latest(record.kind).method.version;
    if method != latest {
        text += &format!("The record was wrong under its own method. Regrade again to move to method {latest}.\n");
    }
    text
}

pub fn site(built: &Built, folder: &Path) -> String {
    let populations = table(built.index.populations.iter().map(|population| {
        [
            population.kind.to_string(),
            counted(population.servers, "server"),
            counted(population.pages, "page"),
            population.cite.release.to_string(),
        ]
    }));
    let files = counted(built.files as u64, "file");
    let folder = folder.display();
    format!("Built a site of {files} in {folder}\n{populations}To open it: mcp-census serve {folder}\n")
}
