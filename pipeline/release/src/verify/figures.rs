//! Step 4: every figure in the record, counted again from the rows; and the tables, compared with them.

use std::path::Path;

use census_catalogue::plan;
use census_kinds::Tally;
use census_model::{
    Digest, METHOD_VERSION,
    estimate::Estimates,
    figures::ProbeSummary,
    files::{FileError, Manifest, all_rows, read_json},
    frame::FrameSummary,
    layout,
    plan::{PlanFigures, PlanSummary, Planned},
    reach::SignalReading,
    record::Record,
    row::Outcome,
    text::counted,
};
use census_tables::Table;

use super::{Check, CompareTable, expect_same};
use crate::derive::{OwnTally, outcomes, row_file};

pub(super) const FROM_ROWS: &str = "the rows give";

/// What later steps need of the rows.
pub(super) struct Rows {
    pub plan: Vec<Planned>,
    pub signals: Vec<SignalReading>,
    /// One for each planned endpoint.
    pub fingerprints: Vec<Digest>,
}

pub(super) fn fingerprint(outcome: &Outcome) -> Digest {
    Digest::of(serde_json::to_vec(outcome).unwrap_or_default())
}

/// It is an error if the rows cannot be read or do not balance; a wrong figure is a failed check.
pub(super) fn check(root: &Path, record: &Record, compare_table: CompareTable) -> Result<(Check, Rows), FileError> {
    let file = record.record_version.record_path().under(root);
    expect_listed(record).map_err(|why| FileError::invalid(&file, why))?;
    let frame = super::frame::check_rows(root, record, &file);
    let plan: Vec<Planned> = all_rows(&root.join(layout::PLAN))?;
    let signals = if record.plan.rule.signals.is_empty() { Vec::new() } else { all_rows(&root.join(layout::SIGNALS))? };
    let counted_plan = count_plan(root, record, &plan, &signals)?;

    let mut tally = Tally::of(record.kind);
    let mut fingerprints = Vec::with_capacity(plan.len());
    let mut own = OwnTally::new(root, &record.own_entries.domains, &record.own_entries.namespaces)?;
    let unbalanced =
        |why: String| FileError::invalid(&row_file(root, record, layout::RESULTS).unwrap_or_default(), why);
    for outcome in outcomes(root, record)? {
        let outcome = outcome?;
        if !plan
            .get(fingerprints.len())
            .is_some_and(|planned| planned.rank as usize == fingerprints.len() + 1 && is_row_of(&outcome, planned))
        {
            return Err(unbalanced(format!(
                "with not_attempted, it does not hold the plan's rank {} in its place",
                fingerprints.len() + 1
            )));
        }
        tally.add(&outcome);
        own.add(&outcome);
        fingerprints.push(fingerprint(&outcome));
    }
    if let Some(absent) = plan.get(fingerprints.len()) {
        return Err(unbalanced(format!("neither it nor not_attempted has a row for {}", absent.endpoint)));
    }
    // Only the evidence can show the conditions, and step 6 checks them there.
    let mut measured = tally.finish(record.measured.probe.conditions.clone());
    if record.method_version != METHOD_VERSION {
        measured.tools.tokenizer.clone_from(&record.measured.tools.tokenizer);
        measured.control.iter_mut().for_each(|it| it.tools.tokenizer.clone_from(&record.measured.tools.tokenizer));
    }
    let results = [
        frame,
        expect_same(&file, "/plan", &record.plan, &counted_plan, FROM_ROWS),
        expect_same(&file, "", &record.measured, &measured, FROM_ROWS),
        expect_same(&file, "/own_entries", &record.own_entries, &own.finish(), FROM_ROWS),
        expect_same(&file, "/estimates", &record.estimates, &Estimates::of(&counted_plan, &measured.probe), FROM_ROWS),
        check_summaries(root, record),
    ];
    let tables = Table::of(record.kind).map(|table| check_table(root, record, table, compare_table));
    let passed = Check::passed(format!(
        "every figure of {} follows from the {}, and the tables hold them",
        record.record_version.record_path(),
        counted(plan.len() as u64, "row")
    ));
    Ok((
        passed.unless(results.into_iter().chain(tables).filter_map(Result::err).collect()),
        Rows { plan, signals, fingerprints },
    ))
}

fn count_plan(
    root: &Path,
    record: &Record,
    plan: &[Planned],
    signals: &[SignalReading],
) -> Result<PlanFigures, FileError> {
    // Only the mix needs the frame.
    let frame = if record.plan.mix.is_some() { all_rows(&root.join(layout::ENDPOINTS))? } else { Vec::new() };
    let excluded = all_rows(&root.join(layout::EXCLUDED))?;
    Ok(plan::count_all(record.plan.rule.clone(), &frame, plan, &excluded, signals).limited_to(&record.plan))
}

/// Otherwise figures would be counted from files that no signature covers.
fn expect_listed(record: &Record) -> Result<(), String> {
    use layout::*;
    let fixed = [ENTRIES, ENDPOINTS, REJECTED, FRAME_SUMMARY, PLAN, EXCLUDED, PLAN_SUMMARY].map(str::parse);
    let regraded =
        [RESULTS, NOT_ATTEMPTED, PROBE_SUMMARY, RESULTS_TABLE, NOT_ATTEMPTED_TABLE].map(|name| record.row_file(name));
    let second_reads = record.frame.second_reads.first().map(|_| SECOND_READS.parse());
    for name in fixed.into_iter().chain(regraded).chain(second_reads) {
        let name: census_model::files::RelativePath = name?;
        record.published_files.contains_key(&name).then_some(()).ok_or(format!("it does not list {name}"))?;
    }
    let lists = |files: &Manifest, name: &str| files.keys().any(|listed| listed.as_str() == name);
    let has_evidence =
        lists(&record.published_files, SIGNAL_EVIDENCE) || lists(&record.withheld_files, SIGNAL_EVIDENCE);
    if [lists(&record.published_files, SIGNALS), has_evidence] != [!record.plan.rule.signals.is_empty(); 2] {
        return Err(format!("it must list {SIGNALS} and {SIGNAL_EVIDENCE} if, and only if, its rule names signals"));
    }
    // One absent file stops the replay, so evidence is withheld as a whole or not at all.
    let publishes_evidence = record.published_files.keys().any(|name| name.as_str().starts_with(EVIDENCE));
    let misfiled = record.withheld_files.keys().find(|name| publishes_evidence || !name.as_str().starts_with(EVIDENCE));
    misfiled.map_or(Ok(()), |name| Err(format!("it cannot withhold {name}")))
}

fn is_row_of(outcome: &Outcome, planned: &Planned) -> bool {
    let has_its_details = match outcome {
        Outcome::Measured(row) => {
            (row.ranked_by, &row.operator, row.had_query) == (planned.ranked_by, &planned.operator, planned.had_query)
        }
        Outcome::Sibling(row) => (row.ranked_by, &row.operator) == (planned.ranked_by, &planned.operator),
        Outcome::NotAttempted(_) => true,
    };
    has_its_details
        && outcome.cohort() == planned.cohort
        && (outcome.rank(), outcome.endpoint(), outcome.host()) == (planned.rank, &planned.endpoint, &planned.host)
}

/// Fails if the file has a member that its format lacks, since nothing would check it.
fn read_exactly<T: serde::Serialize + serde::de::DeserializeOwned>(path: &Path) -> Result<(T, Digest), FileError> {
    let (summary, sha256) = read_json::<T>(path)?;
    let (stated, _) = read_json::<serde_json::Value>(path)?;
    expect_same(path, "", &stated, &serde_json::to_value(&summary).unwrap_or_default(), "its format has")?;
    Ok((summary, sha256))
}

/// The summaries repeat the record's figures, and chain the stages by hash.
fn check_summaries(root: &Path, record: &Record) -> Result<(), FileError> {
    const FROM_RECORD: &str = "the record has";
    let paths = [
        root.join(layout::FRAME_SUMMARY),
        root.join(layout::PLAN_SUMMARY),
        row_file(root, record, layout::PROBE_SUMMARY)?,
    ];
    let ((frame, frame_sha256), (plan, plan_sha256)): ((FrameSummary, _), (PlanSummary, _)) =
        (read_exactly(&paths[0])?, read_exactly(&paths[1])?);
    let (probe, _): (ProbeSummary, _) = read_exactly(&paths[2])?;
    for (path, kind) in paths.iter().zip([frame.kind, plan.kind, probe.kind]) {
        expect_same(path, "/kind", &kind, &record.kind, FROM_RECORD)?;
    }
    expect_same(&paths[0], "/frame", &frame.frame, &record.frame, FROM_RECORD)?;
    expect_same(&paths[1], "/plan", &plan.plan, &record.plan, FROM_RECORD)?;
    expect_same(&paths[2], "", &probe.measured, &record.measured, FROM_RECORD)?;

    expect_same(&paths[1], "/frame_sha256", &plan.frame_sha256, &frame_sha256, "the frame's summary has the hash")?;
    expect_same(&paths[2], "/plan_sha256", &probe.plan_sha256, &plan_sha256, "the plan's summary has the hash")?;
    let manifests: [&Manifest; 3] = [&frame.files, &plan.files, &probe.files];
    for (path, (name, entry)) in
        paths.iter().zip(manifests).flat_map(|(path, files)| files.iter().map(move |file| (path, file)))
    {
        let signed = record.published_files.get(name).or_else(|| record.withheld_files.get(name));
        expect_same(
            path,
            &format!("the content of {name}"),
            &entry.content_sha256,
            &signed.and_then(|signed| signed.content_sha256),
            FROM_RECORD,
        )?;
    }
    Ok(())
}

fn check_table(root: &Path, record: &Record, table: Table, compare_table: CompareTable) -> Result<(), FileError> {
    let (name, rows) = table.files();
    let stated = record.row_file(name).ok().and_then(|name| record.published_files.get(&name));
    let rows = row_file(root, record, rows)?;
    let ours = table.entry(&rows)?;
    if stated.is_some_and(|stated| stated.same_bytes(&ours)) {
        Ok(())
    } else {
        compare_table(table, &rows, &row_file(root, record, name)?)
    }
}
