//! Step 5: the plan, drawn again from the frame, the signals and the cohorts of earlier releases.

use std::path::Path;

use census_catalogue::{
    plan::{Draft, endpoints_sha256},
    reach::{self, Subjects},
};
use census_model::{
    METHOD_VERSION,
    endpoint::{identify, operator_of},
    files::FileError,
    layout,
    plan::{Cohort, EarlierCohort, Planned, RankedBy},
    reach::SignalReading,
    record::Record,
    text::one_line,
};

use super::{Check, expect_rows, expect_same, figures::Rows};

const SOURCE: &str = "the rule gives";

pub(super) fn check(root: &Path, record: &Record, rows: &Rows) -> Result<Check, FileError> {
    let draft = Draft::read(root, record.plan.rule.clone())?;
    check_readings(&root.join(layout::SIGNALS), &rows.signals, draft.subjects())?;
    let rule = &record.plan.rule;
    let stated = &rows.plan;
    let mut earlier = cohort(root, record, stated, Cohort::Control, rule.control.as_ref())?;
    earlier.extend(cohort(root, record, stated, Cohort::Former, rule.former.as_ref())?);
    let drawn = draft.draw(&rows.signals, &earlier);
    if let Some(index) =
        (0..stated.len().max(drawn.planned.len())).find(|index| stated.get(*index) != drawn.planned.get(*index))
    {
        expect_same(
            &root.join(layout::PLAN),
            &format!("line {}", index + 1),
            &stated.get(index),
            &drawn.planned.get(index),
            SOURCE,
        )?;
    }
    expect_rows(&root.join(layout::EXCLUDED), &drawn.excluded, SOURCE)?;
    let control = rule.control.as_ref().map(|control| {
        format!("; that its control is the cohort of {} was not checked against that release", control.release)
    });
    let former = rule.former.as_ref().map(|former| {
        format!("; that its old addresses are those of {} was not checked against that release", former.release)
    });
    let caveats: String = control.into_iter().chain(former).collect();
    Ok(Check::passed(format!("drawn again from the frame, it is the same{caveats}")))
}

/// One row for each subject, so that none can be left out to lower an endpoint's rank.
fn check_readings(file: &Path, readings: &[SignalReading], subjects: &Subjects) -> Result<(), FileError> {
    let mut expected = reach::each(subjects);
    for (row, number) in readings.iter().map(Some).chain([None]).zip(1_u64..) {
        let stated = row.map(|row| (row.signal, &row.subject));
        expect_same(file, &format!("line {number}"), &stated, &expected.next(), SOURCE)?;
        if row.is_some_and(|row| !reach::is_well_formed(row)) {
            return Err(FileError::invalid(file, format!("line {number}: its value or time does not fit its finding")));
        }
    }
    Ok(())
}

/// The rows of the control or the former cohort, which only the hash in the rule can vouch for.
fn cohort(
    root: &Path,
    record: &Record,
    plan: &[Planned],
    which: Cohort,
    named: Option<&EarlierCohort>,
) -> Result<Vec<Planned>, FileError> {
    let Some(cohort) = named else { return Ok(Vec::new()) };
    let is_member = if which == Cohort::Former { Cohort::is_former } else { Cohort::is_control };
    let rows: Vec<_> = plan.iter().filter(|row| is_member(row.cohort)).cloned().collect();
    let file = root.join(layout::PLAN);
    let found = (rows.len() as u64, endpoints_sha256(&rows));
    let stated = (cohort.endpoints, cohort.endpoints_sha256);
    if found != stated {
        return Err(FileError::invalid(&file, format!("its {which} cohort is not the one that the rule names")));
    }
    // The frame has no say in these rows.
    let is_in_place = |row: &Planned| {
        identify(&row.endpoint).is_ok_and(|identity| identity.host.as_ref() == Some(&row.host))
            && (record.method_version != METHOD_VERSION || row.operator == operator_of(&row.host))
    };
    match rows.iter().find(|row| row.ranked_by == RankedBy::EarlierFrame && !is_in_place(row)) {
        Some(row) => {
            Err(FileError::invalid(&file, format!("{} has another host or operator", one_line(&row.endpoint, 100))))
        }
        None => Ok(rows),
    }
}
