//! Step 6: the frame, the signals and every row are derived again from the evidence.

use census_catalogue::reach::Readings;
use census_kinds::{Fidelity, Invocations, ListWatcher};
use census_model::{
    METHOD_VERSION,
    files::{self, FileEntry, FileError},
    layout,
    reach::SignalReading,
    row::Outcome,
    text::{counted, one_line},
};

use super::{
    Check,
    compare::{FROM_EVIDENCE, expect_rows, expect_same},
    figures::{Rows, fingerprint},
    frame,
};
use crate::{
    evidence::EvidenceFiles,
    rows::{Outcomes, changed_fields, record_file, row_file, to_json},
};

/// A failure shows this many of the rows that differ, and this many fields of each.
const ROWS_SHOWN: usize = 5;
const FIELDS_SHOWN: usize = 3;

pub(super) fn check(
    evidence: EvidenceFiles<'_>,
    rows: &Rows,
    fidelity: Fidelity,
    watcher: Option<ListWatcher<'_>>,
) -> files::Result<Check> {
    let record = evidence.record;
    if record.method_version != METHOD_VERSION {
        let method = record.method_version;
        let tool = one_line(&record.tool_version, 40);
        return Ok(Check::not_checked(format!(
            "its method version is {method}, and this tool's is {METHOD_VERSION}; mcp-census {tool} can check it"
        )));
    }
    if !evidence.are_all_present() {
        let state = if record.withheld_files.is_empty() { "missing" } else { "withheld" };
        let why = format!("the evidence is {state}; with the publisher's copy, pass --evidence DIR");
        return Ok(Check::not_checked(why));
    }

    frame::check_evidence(evidence)?;
    check_signals(evidence, &rows.signals)?;
    let invocations = evidence.invocations()?;
    check_invocations(evidence, &invocations)?;

    // For each rank, the replayed row if it is not the published one.
    let differing = evidence.replay(&rows.plan, &invocations, fidelity, watcher, |outcome| {
        let published = rows.fingerprints[outcome.rank() as usize - 1];
        if fingerprint(&outcome) == published { None } else { Some(Box::new(outcome)) }
    })?;
    if differing.iter().any(Option::is_some) {
        return Ok(Check::failed(describe_contradictions(evidence, &differing)?));
    }

    let signals = if rows.signals.is_empty() { "" } else { ", the signals" };
    let all_rows = counted(rows.plan.len() as u64, "row");
    let caveat = match fidelity {
        Fidelity::Exact => "",
        Fidelity::AsFarAsItGoes => "; another method gathered it, so its retries were not checked",
    };
    Ok(Check::passed(format!("the frame{signals} and all {all_rows} follow from the evidence{caveat}")))
}

fn check_signals(evidence: EvidenceFiles<'_>, stated: &[SignalReading]) -> files::Result<()> {
    for path in evidence.paths(layout::SIGNAL_EVIDENCE) {
        let subjects = stated.iter().map(|row| (row.signal, &row.subject));
        let readings = Readings::new(subjects).replay(&path)?;
        expect_rows(&evidence.root.join(layout::SIGNALS), &readings, FROM_EVIDENCE)?;
    }
    Ok(())
}

/// The probe ran under the conditions that the record states, and always followed this plan.
fn check_invocations(evidence: EvidenceFiles<'_>, invocations: &Invocations) -> files::Result<()> {
    let EvidenceFiles { root, record, .. } = evidence;
    let stated = &record.measured.probe.conditions;
    expect_same(&record_file(root, record), "/probe/conditions", stated, &invocations.conditions(), FROM_EVIDENCE)?;
    let plan_sha256 = FileEntry::of_stored(&root.join(layout::PLAN_SUMMARY))?.sha256;
    if invocations.all().iter().any(|invocation| invocation.plan_sha256 != plan_sha256) {
        return Err(FileError::invalid(&root.join(layout::INVOCATIONS), "an invocation followed another plan"));
    }
    Ok(())
}

/// A line with the count, and one for each of the first rows.
fn describe_contradictions(
    evidence: EvidenceFiles<'_>,
    differing: &[Option<Box<Outcome>>],
) -> files::Result<Vec<String>> {
    let EvidenceFiles { root, record, .. } = evidence;
    let results = row_file(root, record, layout::RESULTS)?;
    let count = counted(differing.iter().flatten().count() as u64, "row");
    let mut lines = vec![format!("{}: the evidence contradicts {count}", results.display())];
    for (stated, derived) in Outcomes::of(root, record)?.zip(differing) {
        let Some(derived) = derived else { continue };
        lines.push(describe_difference(&stated?, derived));
        if lines.len() > ROWS_SHOWN {
            break;
        }
    }
    Ok(lines)
}

fn describe_difference(stated: &Outcome, derived: &Outcome) -> String {
    let stated_json = to_json(stated);
    let derived_json = to_json(derived);
    let mut fields = changed_fields(stated, derived);
    // The state tells a reader most, and a hash least.
    fields.sort_by_key(|field| (field != "state", field.ends_with("sha256")));
    let mut differences = Vec::new();
    for field in fields.iter().take(FIELDS_SHOWN) {
        let right = one_line(&derived_json[field].to_string(), 24);
        let wrong = one_line(&stated_json[field].to_string(), 24);
        differences.push(format!("{field} is {right}, not {wrong}"));
    }
    format!("rank {}, {}: {}", stated.rank(), stated.endpoint(), differences.join("; "))
}
