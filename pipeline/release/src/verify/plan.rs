//! Step 5: the plan is drawn again from the frame, the signals and the cohorts of earlier releases.

use std::path::Path;

use census_catalogue::{
    plan::{Draft, endpoints_sha256},
    reach::{self, Subjects},
};
use census_kinds::Rules;
use census_model::{
    endpoint::identify,
    files::{self, FileError},
    layout,
    plan::{Cohort, EarlierCohort, Planned, RankedBy, Rule},
    reach::SignalReading,
    text::one_line,
};

use super::{
    Check,
    compare::{expect_line, expect_rows},
    figures::Rows,
};
use crate::Record;

const FROM_RULE: &str = "the rule gives";

pub(super) fn check(root: &Path, record: &Record, gathered: Rules, rows: &Rows) -> files::Result<Check> {
    let rule = &record.plan.rule;
    let plan_file = root.join(layout::PLAN);
    let draft = Draft::read(root, rule.clone(), gathered.for_frame())?;
    check_signals(&root.join(layout::SIGNALS), &rows.signals, draft.subjects())?;

    let mut earlier = Vec::new();
    if let Some(control) = &rule.control {
        earlier.extend(earlier_cohort(&plan_file, &rows.plan, Cohort::Control, control)?);
    }
    if let Some(former) = &rule.former {
        earlier.extend(earlier_cohort(&plan_file, &rows.plan, Cohort::Former, former)?);
    }
    let drawn = draft.draw(&rows.signals, &earlier);
    for index in 0..rows.plan.len().max(drawn.planned.len()) {
        expect_line(&plan_file, index, rows.plan.get(index), drawn.planned.get(index), FROM_RULE)?;
    }
    expect_rows(&root.join(layout::EXCLUDED), &drawn.excluded, FROM_RULE)?;
    Ok(Check::passed(format!("drawn again from the frame, it is the same{}", caveats(rule))))
}

/// This step opens no earlier release.
fn caveats(rule: &Rule) -> String {
    let mut caveats = String::new();
    if let Some(EarlierCohort { release, .. }) = &rule.control {
        caveats += &format!("; that its control is the cohort of {release} was not checked against that release");
    }
    if let Some(EarlierCohort { release, .. }) = &rule.former {
        caveats += &format!("; that its old addresses are those of {release} was not checked against that release");
    }
    caveats
}

/// There is one row for each subject, so that none can be left out to lower an endpoint's rank.
fn check_signals(file: &Path, readings: &[SignalReading], subjects: &Subjects) -> files::Result<()> {
    let mut expected = reach::each(subjects);
    for (index, reading) in readings.iter().enumerate() {
        expect_line(file, index, Some((reading.signal, &reading.subject)), expected.next(), FROM_RULE)?;
        if !reach::is_well_formed(reading) {
            let why = format!("line {}: its value or time does not fit its finding", index + 1);
            return Err(FileError::invalid(file, why));
        }
    }
    expect_line(file, readings.len(), None, expected.next(), FROM_RULE)
}

/// The rows of the control or the former cohort. The frame cannot vouch for them, so the hash in the rule must.
fn earlier_cohort(
    plan_file: &Path,
    plan: &[Planned],
    cohort: Cohort,
    stated: &EarlierCohort,
) -> files::Result<Vec<Planned>> {
    let is_member = if cohort == Cohort::Former { Cohort::is_former } else { Cohort::is_control };
    let rows: Vec<_> = plan.iter().filter(|row| is_member(row.cohort)).cloned().collect();
    if rows.len() as u64 != stated.endpoints || endpoints_sha256(&rows) != stated.endpoints_sha256 {
        return Err(FileError::invalid(plan_file, format!("its {cohort} cohort is not the one that the rule names")));
    }
    for row in &rows {
        if row.ranked_by == RankedBy::EarlierFrame && !has_own_host(row) {
            let why = format!("{} has another host", one_line(&row.endpoint, 100));
            return Err(FileError::invalid(plan_file, why));
        }
    }
    Ok(rows)
}

/// That hash covers only the endpoints. The draw derives each operator again, but takes the host as it is.
fn has_own_host(row: &Planned) -> bool {
    identify(&row.endpoint).is_ok_and(|identity| identity.host.as_ref() == Some(&row.host))
}
