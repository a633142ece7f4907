//! Step 6: the frame, the signals and every row are derived again from the evidence.
//!
//! The frame goes by the method that gathered it, and each version of the rows by the method of its own record.

use census_catalogue::reach::Readings;
use census_kinds::{Invocations, Outcome};
use census_model::{
    Digest, Method,
    files::{self, FileEntry, FileError},
    layout,
    plan::Planned,
    reach::SignalReading,
    text::{counted, one_line},
};

use super::{
    Check,
    compare::{FROM_EVIDENCE, expect_rows, expect_same},
    figures::{Rows, fingerprint},
    frame,
    methods::Methods,
    packs, tables,
};
use crate::{
    evidence::{EvidenceFiles, Watcher},
    rows::{Outcomes, changed_fields, record_file, row_file, to_json},
    tables::TextTables,
    tree,
};

/// A failure shows this many of the rows that differ, and this many fields of each.
const ROWS_SHOWN: usize = 5;
const FIELDS_SHOWN: usize = 3;

pub(super) fn check(
    evidence: EvidenceFiles<'_>,
    rows: &Rows,
    methods: &Methods<'_>,
    watcher: Option<Watcher<'_>>,
) -> files::Result<Check> {
    let record = evidence.record;

    if !evidence.are_all_present() {
        let state = if record.withheld_files.is_empty() { "missing" } else { "withheld" };
        let why = format!("the evidence is {state}; with the publisher's copy, pass --evidence DIR");
        return Ok(Check::not_checked(why));
    }

    packs::check_bodies(evidence)?;
    frame::check_evidence(evidence, methods.gathered)?;
    check_signals(evidence, &rows.signals)?;
    let invocations = evidence.invocations(methods.gathered)?;
    check_invocations(evidence, &invocations)?;

    for (superseded, rules) in &methods.superseded {
        let evidence = EvidenceFiles { record: superseded, ..evidence };
        let published = fingerprints_of(evidence)?;
        let problems = contradictions(evidence, &rows.plan, &published, &invocations, rules.method, None)?;
        if !problems.is_empty() {
            return Ok(Check::failed(problems));
        }
    }
    let graded = methods.graded.method;
    let text_tables = if record.tables.is_empty() { None } else { Some(TextTables::hashed(record, graded)) };
    let watch_both = |planned: &_, finding: &_| {
        watcher.inspect(|watch| watch(planned, finding));
        text_tables.as_ref().inspect(|tables| tables.add_finding(planned, finding));
    };
    let watcher = if text_tables.is_some() { Some(&watch_both as Watcher<'_>) } else { watcher };
    let problems = contradictions(evidence, &rows.plan, &rows.fingerprints, &invocations, graded, watcher)?;
    if !problems.is_empty() {
        return Ok(Check::failed(problems));
    }
    if let Some(text_tables) = text_tables {
        tables::check_derived(evidence.root, record, &text_tables.finish(evidence, methods.gathered)?)?;
    }

    packs::check_expansion(evidence)?;
    if record.publishes_evidence() {
        tree::check(evidence)?;
    }

    let signals = if rows.signals.is_empty() { "" } else { ", the signals" };
    let all_rows = counted(rows.plan.len() as u64, "row");
    let tables = if record.tables.is_empty() { "" } else { ", the tables" };
    let mut summary = format!("the frame{signals}{tables} and all {all_rows} follow from the evidence");
    for (superseded, rules) in &methods.superseded {
        let path = superseded.record_version.record_path();
        summary += &format!("; so do those of {path}, under method {}", rules.method.version);
    }
    Ok(Check::passed(summary))
}

fn fingerprints_of(evidence: EvidenceFiles<'_>) -> files::Result<Vec<Digest>> {
    Outcomes::of(evidence.root, evidence.record)?.map(|outcome| Ok(fingerprint(&outcome?))).collect()
}

/// Replays the rows of one record, and says where they differ from the `published` ones.
fn contradictions(
    evidence: EvidenceFiles<'_>,
    plan: &[Planned],
    published: &[Digest],
    invocations: &Invocations,
    method: &'static Method,
    watcher: Option<Watcher<'_>>,
) -> files::Result<Vec<String>> {
    // For each rank, the replayed row if it is not the published one.
    let differing = evidence.replay(plan, invocations, method, watcher, |outcome| {
        let is_as_published = published.get(outcome.rank() as usize - 1) == Some(&fingerprint(&outcome));
        if is_as_published { None } else { Some(Box::new(outcome)) }
    })?;
    if differing.iter().all(Option::is_none) {
        return Ok(Vec::new());
    }
    describe_contradictions(evidence, &differing)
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
