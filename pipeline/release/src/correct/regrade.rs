//! A regrade: the rows are derived again from the same evidence under the latest method, into a folder beside the old ones.

use std::path::Path;

use census_kinds::{Invocations, Outcome, Rules, Tally};
use census_model::{
    TOOL_VERSION,
    correction::ChangedRow,
    estimate::Estimates,
    figures::ProbeSummary,
    files::{self, RelativePath, all_rows},
    layout,
    record::RecordVersion,
};
use census_tables::{RowTable, Table};

use super::CorrectError;
use crate::{
    Error, Record,
    evidence::EvidenceFiles,
    own_entries::OwnTally,
    rows::{Outcomes, changed_fields, row_file},
    tables::{TextTables, pin_text_tables, write_row_tables},
    tree,
};

/// The `rows_under` of a regrade with this version.
pub(crate) fn folder(version: RecordVersion) -> String {
    format!("v{version}/")
}

/// Writes the new rows, and states their figures and files in `record`. `evidence` is that of the old record.
pub(super) fn regrade(evidence: EvidenceFiles<'_>, gathered: Rules, record: &mut Record) -> Result<(), Error> {
    if !evidence.are_all_present() {
        return Err(CorrectError::NoEvidence.into());
    }
    let root = evidence.root;
    let invocations = evidence.invocations(gathered)?;
    let plan = all_rows(&root.join(layout::PLAN))?;
    let replay = |rules: Rules| evidence.replay(&plan, &invocations, rules.method, None, |outcome| outcome);

    // A record that is wrong under its own method is mended under that one first, since `verify` checks the last
    // record of every method for good. A second regrade then moves on to the latest.
    let own = evidence.record.rules()?;
    let latest = Rules::latest(record.kind);
    let mut rows = replay(own)?;
    state_figures(root, &rows, own, &invocations, record)?;
    if own != latest && has_same_figures(record, evidence.record) && has_rows(evidence, &rows)? {
        rows = replay(latest)?;
        state_figures(root, &rows, latest, &invocations, record)?;
    }
    record.tool_version = TOOL_VERSION.to_owned();
    record.rows_under = folder(record.record_version);

    let (old_summary, _) = files::read_json(&row_file(root, evidence.record, layout::PROBE_SUMMARY)?)?;
    write_files(root, &rows, old_summary, record)?;
    if record.tree.is_some() {
        tree::plant(root, record)?;
    }
    if !record.tables.is_empty() {
        let method = record.rules()?.method;
        let tables = TextTables::written(root, record, method)?;
        evidence.replay(
            &plan,
            &invocations,
            method,
            Some(&|planned, finding| tables.add_finding(planned, finding)),
            drop,
        )?;
        pin_text_tables(root, record, &tables.finish(evidence, gathered)?)?;
    }
    Ok(())
}

fn state_figures(
    root: &Path,
    rows: &[Outcome],
    rules: Rules,
    invocations: &Invocations,
    record: &mut Record,
) -> files::Result<()> {
    let mut tally = Tally::new(rules);
    let mut own = OwnTally::new(root, &record.own_entries.domains, &record.own_entries.namespaces)?;
    for row in rows {
        tally.add(row);
        own.add(row);
    }
    let mut collapses = std::mem::take(&mut record.measured.anomalies);
    collapses.retain(|anomaly| anomaly.rule.needs_previous());
    record.measured = tally.finish(invocations.conditions());
    record.measured.anomalies.extend(collapses);
    record.own_entries = own.finish();
    record.estimates = Estimates::of(&record.frame, &record.plan, &record.measured.probe, rules.method);
    record.method_version = rules.method.version;
    Ok(())
}

/// Whether two records state the same of their rows, under the same method.
pub(super) fn has_same_figures(one: &Record, other: &Record) -> bool {
    one.method_version == other.method_version
        && one.measured == other.measured
        && one.own_entries == other.own_entries
        && one.estimates == other.estimates
}

/// Whether these are the rows that the record has published.
fn has_rows(evidence: EvidenceFiles<'_>, rows: &[Outcome]) -> files::Result<bool> {
    let published: Vec<Outcome> = Outcomes::of(evidence.root, evidence.record)?.collect::<files::Result<_>>()?;
    Ok(published == rows)
}

/// Writes the rows, their tables and their summary under `rows_under`, and lists them in `record`.
fn write_files(root: &Path, rows: &[Outcome], mut summary: ProbeSummary, record: &mut Record) -> files::Result<()> {
    summary.method_version = record.method_version;
    summary.measured = record.measured.of_rows_alone();
    summary.files.retain(|name, _| name.as_str().starts_with(layout::EVIDENCE));
    let in_folder = |name: &str| RelativePath::known(format!("{}{name}", record.rows_under));
    for table in Table::of_rows(record.kind) {
        let lines = in_folder(RowTable::rows_file(table));
        let holds_skipped = table == Table::NotAttempted;
        let table_rows = rows.iter().filter(|row| row.skip().is_some() == holds_skipped);
        let lines_entry = files::write_rows(&lines.under(root), table_rows)?;

        record.published_files.insert(lines.clone(), lines_entry.clone());
        summary.files.insert(lines, lines_entry);
    }
    let name = in_folder(layout::PROBE_SUMMARY);
    let entry = files::replace(&name.under(root), &files::pretty_json(&summary))?;
    record.published_files.insert(name, entry);
    write_row_tables(root, record)
}

/// Every row that differs between two records of one release.
pub(crate) fn changed_rows(root: &Path, old: &Record, new: &Record) -> files::Result<Vec<ChangedRow>> {
    let mut changed = Vec::new();
    for (before, after) in Outcomes::of(root, old)?.zip(Outcomes::of(root, new)?) {
        let before = before?;
        let after = after?;
        if after.differs_from(&before) {
            let fields = changed_fields(&before, &after);
            changed.push(ChangedRow { rank: after.rank(), endpoint: after.endpoint().to_owned(), fields });
        }
    }
    Ok(changed)
}
