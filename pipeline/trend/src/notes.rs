//! What a reader must know before comparing these releases.

use census_model::{ReadState, record::Record, text::counted};
use census_release::verify::Step;

use crate::{Release, dated::Dated};

pub(crate) fn notes(all: &[Dated], releases: &[Release]) -> Vec<String> {
    let of_one = all.iter().zip(releases).flat_map(|(dated, release)| of_one(dated.record(), release));
    let of_two = all.windows(2).flat_map(|pair| of_two(pair[0].record(), pair[1].record()));
    let unnamed = releases.iter().any(|release| release.not_checked.contains(&Step::Identity));
    let unnamed = unnamed.then(|| "Who signed was not checked; pass --signer or --did.".to_owned());
    of_one.chain(of_two).chain(unnamed).collect()
}

fn of_one(record: &Record, release: &Release) -> impl Iterator<Item = String> {
    let id = &record.id;
    let plan = &record.plan;
    let cut_short = record.measured.cohorts().any(|cohort| cohort.probe.cut_short() > 0);
    let notes = [
        (release.not_checked.contains(&Step::Replay))
            .then(|| format!("{id} could not be replayed, so its classes of change and its declarations are unknown.")),
        (release.frame_read_state != ReadState::Exhausted)
            .then(|| format!("{id} read a source only in part, which cannot show that a server is absent.")),
        cut_short.then(|| format!("The probe of {id} was cut short, and what it reached first is not random.")),
        (plan.planned < plan.candidates && plan.rule.sample.is_none()).then(|| {
            format!(
                "{id} planned the top of {}, so its shares hold only for those.",
                counted(plan.candidates, "candidate")
            )
        }),
    ];
    notes.into_iter().flatten()
}

fn of_two(before: &Record, after: &Record) -> impl Iterator<Item = String> {
    let both = format!("{} and {}", before.id, after.id);
    let methods = [before.method_version, after.method_version];
    let [earlier, later] = [before, after].map(|record| record.measured.probe.window);
    let notes = [
        (methods[0] != methods[1]).then(|| {
            format!("{both} have method versions {} and {}, so a change may be the method's.", methods[0], methods[1])
        }),
        (before.wording.vantage_point != after.wording.vantage_point)
            .then(|| format!("{both} name different vantage points, and servers answer differently by network.")),
        (before.did != after.did).then(|| format!("{both} have different signers.")),
        (earlier.zip(later).is_some_and(|(earlier, later)| later.started < earlier.finished)).then(|| {
            format!("The probes of {both} overlap in time, so an endpoint's two readings may be in either order.")
        }),
    ];
    notes.into_iter().flatten()
}
