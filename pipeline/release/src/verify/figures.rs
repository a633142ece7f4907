//! Step 4: every figure in the record is counted again from the rows, and the Parquet tables hold the same rows.
//!
//! The frame's figures are in `frame`, and the three summaries in `summaries`.

use std::path::Path;

use census_catalogue::plan;
use census_kinds::{Outcome, Rules, Tally};
use census_model::{
    Digest,
    estimate::Estimates,
    figures::Measurements,
    files::{self, FileError, Packs, RelativePath, all_rows},
    layout,
    plan::{PlanFigures, Planned},
    reach::SignalReading,
    record::OwnEntries,
    text::counted,
};

use super::{
    Check, ReadTable,
    compare::{FROM_ROWS, expect_same},
    frame,
    methods::Methods,
    summaries, tables,
};
use crate::{
    Record,
    evidence::EvidenceFiles,
    own_entries::OwnTally,
    rows::{Outcomes, record_file, row_file},
    tree,
};

/// What steps 5 and 6 need of the rows.
pub(super) struct Rows {
    pub plan: Vec<Planned>,
    pub signals: Vec<SignalReading>,
    /// The hash of each planned endpoint's row, so that the rows themselves need not stay in memory.
    pub fingerprints: Vec<Digest>,
}

pub(super) fn fingerprint(outcome: &Outcome) -> Digest {
    Digest::of(serde_json::to_vec(outcome).expect("a row has only string keys"))
}

/// It is an error if the rows cannot be read or do not match the plan. A wrong figure is a failed check.
pub(super) fn check(
    root: &Path,
    record: &Record,
    methods: &Methods<'_>,
    read_table: ReadTable,
) -> files::Result<(Check, Rows)> {
    let file = record_file(root, record);
    check_manifests(record, &file)?;
    let frame_result = frame::check_rows(root, record, methods.gathered);
    let plan: Vec<Planned> = all_rows(&root.join(layout::PLAN))?;
    let signals = if record.plan.rule.signals.is_empty() { Vec::new() } else { all_rows(&root.join(layout::SIGNALS))? };
    let plan_figures = count_plan(root, record, &plan, &signals)?;
    let probe = count_probe(root, record, methods.graded, &plan)?;

    let mut results = vec![
        frame_result,
        expect_same(&file, "/plan", &record.plan, &plan_figures, FROM_ROWS),
        probe.check(root, record, &plan_figures),
        summaries::check(root, record, methods.gathered.method.version),
    ];
    // The last record under an earlier method stays the one to cite for that method.
    for (superseded, rules) in &methods.superseded {
        check_manifests(superseded, &record_file(root, superseded))?;
        results.push(count_probe(root, superseded, *rules, &plan)?.check(root, superseded, &plan_figures));
    }
    results.push(tables::check_row_files(root, record, read_table));
    results.push(tables::check_text_files(root, record, read_table));
    // With the evidence, the tree is for step 6.
    if !record.publishes_evidence() {
        results.push(tree::check(EvidenceFiles { root, disclosed: None, record, packs: &Packs::of(root) }));
    }
    let problems: Vec<_> = results.into_iter().filter_map(Result::err).collect();
    let mut summary = format!(
        "every figure of {} follows from the {}, and the tables hold them",
        record.record_version.record_path(),
        counted(plan.len() as u64, "row")
    );
    for (superseded, _) in &methods.superseded {
        summary += &format!("; those of {} follow from its own", superseded.record_version.record_path());
    }
    let passed = Check::passed(summary);
    Ok((passed.unless(problems), Rows { plan, signals, fingerprints: probe.fingerprints }))
}

/// The record must list every file that is read here. Otherwise figures would rest on files that nobody signed.
fn check_manifests(record: &Record, file: &Path) -> files::Result<()> {
    let invalid = |why: String| FileError::invalid(file, why);
    let publishes = |name: &str| record.published_files.contains_key(name);

    let mut required = Vec::from(
        [
            layout::ENTRIES,
            layout::ENDPOINTS,
            layout::REJECTED,
            layout::FRAME_SUMMARY,
            layout::PLAN,
            layout::EXCLUDED,
            layout::PLAN_SUMMARY,
        ]
        .map(RelativePath::known),
    );
    for name in [
        layout::RESULTS,
        layout::NOT_ATTEMPTED,
        layout::PROBE_SUMMARY,
        layout::RESULTS_TABLE,
        layout::NOT_ATTEMPTED_TABLE,
    ] {
        required.push(record.row_file(name).map_err(|why| FileError::invalid(file, why))?);
    }
    if !record.frame.second_reads.is_empty() {
        required.push(RelativePath::known(layout::SECOND_READS));
    }
    if let Some(name) = required.iter().find(|name| !publishes(name.as_str())) {
        return Err(invalid(format!("it does not list {name}")));
    }

    let has_signals = !record.plan.rule.signals.is_empty();
    let lists_signal_evidence =
        publishes(layout::SIGNAL_EVIDENCE) || record.withheld_files.contains_key(layout::SIGNAL_EVIDENCE);
    if publishes(layout::SIGNALS) != has_signals || lists_signal_evidence != has_signals {
        return Err(invalid(format!(
            "it must list {} and {} if, and only if, its rule names signals",
            layout::SIGNALS,
            layout::SIGNAL_EVIDENCE
        )));
    }

    // One absent file stops the replay, so evidence is withheld as a whole, with its tables, or not at all.
    let is_evidence = |name: &RelativePath| layout::holds_others_text(name.as_str());
    let publishes_evidence = record.published_files.keys().any(is_evidence);
    match record.withheld_files.keys().find(|name| publishes_evidence || !is_evidence(name)) {
        Some(name) => Err(invalid(format!("it cannot withhold {name}"))),
        None => Ok(()),
    }
}

fn count_plan(root: &Path, record: &Record, plan: &[Planned], signals: &[SignalReading]) -> files::Result<PlanFigures> {
    // Only `mix` needs the frame, and a plan of every candidate has none. Both counts are compared afterwards.
    let has_mix = record.plan.planned < record.plan.candidates;
    let frame = if has_mix { all_rows(&root.join(layout::ENDPOINTS))? } else { Vec::new() };
    let excluded = all_rows(&root.join(layout::EXCLUDED))?;
    Ok(plan::count_all(record.plan.rule.clone(), &frame, plan, &excluded, signals))
}

struct CountedProbe {
    measured: Measurements,
    own_entries: OwnEntries,
    fingerprints: Vec<Digest>,
}

impl CountedProbe {
    /// Fails at the first figure that the record states otherwise.
    fn check(&self, root: &Path, record: &Record, plan: &PlanFigures) -> files::Result<()> {
        let file = record_file(root, record);
        expect_same(&file, "", &record.measured.of_rows_alone(), &self.measured, FROM_ROWS)?;
        expect_same(&file, "/own_entries", &record.own_entries, &self.own_entries, FROM_ROWS)?;
        let method = record.rules().map_err(|why| FileError::invalid(&file, why))?.method;
        let estimates = Estimates::of(&record.frame, plan, &self.measured.probe, method);
        expect_same(&file, "/estimates", &record.estimates, &estimates, FROM_ROWS)
    }
}

/// Fails unless the two files of rows together have exactly one row for each line of the plan.
fn count_probe(root: &Path, record: &Record, rules: Rules, plan: &[Planned]) -> files::Result<CountedProbe> {
    let results = row_file(root, record, layout::RESULTS)?;
    let mut tally = Tally::new(rules);
    let mut own = OwnTally::new(root, &record.own_entries.domains, &record.own_entries.namespaces)?;
    let mut fingerprints = Vec::with_capacity(plan.len());
    for (index, outcome) in Outcomes::of(root, record)?.enumerate() {
        let outcome = outcome?;
        let rank = index + 1;
        if !plan.get(index).is_some_and(|planned| planned.rank as usize == rank && outcome.follows(planned)) {
            let why = format!("with not_attempted, it does not hold the plan's rank {rank} in its place");
            return Err(FileError::invalid(&results, why));
        }
        tally.add(&outcome);
        own.add(&outcome);
        fingerprints.push(fingerprint(&outcome));
    }
    if let Some(absent) = plan.get(fingerprints.len()) {
        let why = format!("neither it nor not_attempted has a row for {}", absent.endpoint);
        return Err(FileError::invalid(&results, why));
    }
    // Only the evidence can show the conditions, and step 6 checks them there.
    let measured = tally.finish(record.measured.probe.conditions.clone());
    Ok(CountedProbe { measured, own_entries: own.finish(), fingerprints })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Chain, verify::Status};

    /// The first problem that step 4 finds after `edit`, in a release with several sources and a plan of their top.
    fn first_problem(edit: impl FnOnce(&mut Record)) -> String {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cli/tests/stored/method-1/remote-files/release");
        let chain = Chain::open(&root).unwrap();
        let mut record = chain.newest().record.clone();
        edit(&mut record);
        let (check, _) = check(&root, &record, &Methods::of(&chain).unwrap(), census_tables::read_content).unwrap();
        assert_eq!(check.status, Status::Failed);
        check.detail.lines().next().unwrap().to_owned()
    }

    #[test]
    fn a_record_may_not_leave_out_the_mix() {
        let problem = first_problem(|record| record.plan.mix = None);
        assert!(problem.contains("/plan/mix is null, but the rows give"), "{problem}");
    }

    #[test]
    fn a_record_may_not_leave_out_the_overlap() {
        let problem = first_problem(|record| record.frame.overlap = None);
        assert!(problem.contains("/frame/overlap is null, but the rows give"), "{problem}");
    }
}
