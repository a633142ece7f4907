//! The control and former cohorts: endpoints of an earlier release, probed again beside a fresh draw.

use std::collections::BTreeMap;

use census_model::{
    Digest, Method,
    frame::FramedEndpoint,
    plan::{Cohort, EarlierCohort, Excluded, Planned, RankedBy},
    record::ReleaseId,
};

/// An earlier cohort, as a rule names it and as its plan had it.
pub struct Control {
    pub cohort: EarlierCohort,
    pub rows: Vec<Planned>,
}

impl Control {
    /// Takes a release's own draw, and not the control that it had in its turn.
    pub fn of(release: ReleaseId, record_sha256: Digest, mut rows: Vec<Planned>) -> Self {
        rows.retain(|row| Cohort::is_current(row.cohort));

        let endpoints = rows.len() as u64;
        let endpoints_sha256 = endpoints_sha256(&rows);
        Self { cohort: EarlierCohort { release, record_sha256, endpoints, endpoints_sha256 }, rows }
    }

    /// Those of its endpoints that are old addresses, as the former cohort.
    pub fn former(&self, is_old_address: impl Fn(&str) -> bool) -> Self {
        let old = self.rows.iter().filter(|row| is_old_address(&row.endpoint));
        let rows: Vec<_> = old.map(as_former).collect();
        let endpoints = rows.len() as u64;
        let endpoints_sha256 = endpoints_sha256(&rows);
        Self { cohort: EarlierCohort { endpoints, endpoints_sha256, ..self.cohort.clone() }, rows }
    }
}

/// What [`EarlierCohort::endpoints_sha256`] states.
pub fn endpoints_sha256(rows: &[Planned]) -> Digest {
    let mut endpoints: Vec<_> = rows.iter().map(|row| row.endpoint.as_str()).collect();
    endpoints.sort_unstable();
    Digest::of(endpoints.join("\n"))
}

/// The earlier release may have had another suffix list, and shards keep their manners by operator.
pub(super) fn with_operators_of(method: &Method, earlier: &[Planned]) -> Vec<Planned> {
    let with_operator =
        |row: &Planned| Planned { operator: method.suffix_list.operator_of(&row.host).to_owned(), ..row.clone() };
    earlier.iter().map(with_operator).collect()
}

/// Names the cohort of each drawn row, and moves the rest of the control behind them.
pub(super) fn add(
    earlier: &[Planned],
    drawn: &mut Vec<Planned>,
    undrawn: &mut Vec<Planned>,
    excluded: &mut Vec<Excluded>,
) {
    let alone = |row, ranked_by| Planned { ranked_by, reach: None, cohort: Some(Cohort::Control), ..row };
    let control = earlier.iter().filter(|row| !Cohort::is_former(row.cohort));
    let mut rest: BTreeMap<_, _> =
        control.map(|row| (row.endpoint.as_str(), alone(row.clone(), RankedBy::EarlierFrame))).collect();
    for row in drawn.iter_mut() {
        let is_in_control = rest.remove(row.endpoint.as_str()).is_some();
        row.cohort = Some(if is_in_control { Cohort::Both } else { Cohort::Current });
    }
    undrawn.retain(|row| {
        let Some(earlier) = rest.get_mut(row.endpoint.as_str()) else { return true };
        // A candidate is asked as the present frame lists it.
        *earlier = alone(row.clone(), RankedBy::EarlierPlan);
        false
    });
    excluded.retain(|row| !rest.contains_key(row.endpoint.as_str()));
    drawn.extend(rest.into_values());
}

/// Puts the old addresses last. What the frame lists, or the control holds, is not one of them.
pub(super) fn add_former(earlier: &[Planned], frame: &[FramedEndpoint], planned: &mut Vec<Planned>) {
    let former = earlier.iter().filter(|row| Cohort::is_former(row.cohort));
    let mut former: BTreeMap<_, _> = former.map(|row| (row.endpoint.as_str(), as_former(row))).collect();
    for taken in frame.iter().map(|framed| &framed.endpoint).chain(planned.iter().map(|row| &row.endpoint)) {
        former.remove(taken.as_str());
    }
    planned.extend(former.into_values());
}

fn as_former(row: &Planned) -> Planned {
    Planned { ranked_by: RankedBy::EarlierFrame, reach: None, cohort: Some(Cohort::Former), ..row.clone() }
}
