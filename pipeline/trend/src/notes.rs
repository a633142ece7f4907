//! What a reader must know before comparing these releases, in sentences.

use census_model::{ReadState, text::counted};
use census_release::{
    Record,
    verified::{Gap, VerifiedRecords},
    verify::Step,
};

use crate::cohort::Unobserved;

pub(crate) fn notes(
    on_releases: Vec<String>,
    unobserved: &Unobserved<'_>,
    releases: &[&VerifiedRecords],
) -> Vec<String> {
    let mut notes = on_releases;
    notes.extend(releases.iter().filter_map(|release| release.note_on_predecessor()));
    if unobserved.count() > 0 {
        let urls = counted(unobserved.count(), "URL");
        notes.push(format!(
            "The shares of every release leave out {urls} that one of them did not observe: {}.",
            Gap::NotObserved.meaning()
        ));
    }
    for release in releases {
        notes.extend(on_release(&release.newest().record, release.not_checked()));
    }
    for pair in releases.windows(2) {
        notes.extend(on_period(pair[0], pair[1]));
    }
    notes.extend(on_identity(releases.iter().map(|release| release.not_checked())));
    notes
}

/// `not_checked` has the steps that were not checked of each release.
pub(crate) fn on_identity<'a>(mut not_checked: impl Iterator<Item = &'a [Step]>) -> Option<String> {
    if not_checked.any(|steps| steps.contains(&Step::Identity)) {
        return Some("Who signed was not checked; pass --signer or --did.".to_owned());
    }
    None
}

fn on_release(record: &Record, not_checked: &[Step]) -> Vec<String> {
    let id = &record.id;
    let plan = &record.plan;
    let mut notes = Vec::new();
    if not_checked.contains(&Step::Replay) {
        notes.push(format!("{id} could not be replayed, so its classes of change and its declarations are unknown."));
    }
    if record.frame.read_state != ReadState::Exhausted {
        notes.push(format!("{id} read a source only in part, which cannot show that a server is absent."));
    }
    if record.measured.cohorts().any(|cohort| cohort.probe.cut_short() > 0) {
        notes.push(format!("The probe of {id} was cut short, and what it reached first is not random."));
    }
    if plan.planned < plan.candidates && plan.rule.sample.is_none() {
        let candidates = counted(plan.candidates, "candidate");
        notes.push(format!("{id} planned the top of {candidates}, so its shares hold only for those."));
    }
    notes
}

fn on_period(earlier: &VerifiedRecords, later: &VerifiedRecords) -> Vec<String> {
    let before = &earlier.newest().record;
    let after = &later.newest().record;
    let both = format!("{} and {}", before.id, after.id);
    let mut notes = Vec::new();
    if before.wording.vantage_point != after.wording.vantage_point {
        notes.push(format!("{both} name different vantage points, and servers answer differently by network."));
    }
    if before.did != after.did {
        notes.push(format!("{both} have different signers."));
    }
    if earlier.window().zip(later.window()).is_some_and(|(earlier, later)| later.started < earlier.finished) {
        notes.push(format!(
            "The probes of {both} overlap in time, so an endpoint's two readings may be in either order."
        ));
    }
    notes
}
