//! How contracts changed, among endpoints that were read whole on both dates in the same era.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use census_contract::diff::diff;
pub use census_contract::diff::{Change, Class, Surface};
use census_model::{Digest, plan::Cohort, row::ContractHashes, vocabulary};
use census_release::in_parallel;
use census_toolset::{Tool, contract_hashes};
use serde::Serialize;

use crate::{
    dated::{Dated, Lists, Probed},
    share::{Population, Shares},
};

vocabulary! {
    /// Why an endpoint was not compared. The first that applies is given.
    LeftOut {
        NotPlannedBefore = "not_planned_before": "the earlier release did not plan it in this cohort",
        NotPlannedAfter = "not_planned_after": "the later release did not plan it in this cohort",
        NotAttempted = "not_attempted": "it was not attempted on one of the dates",
        NeverRead = "never_read": "its list was read whole on neither date",
        NotReadBefore = "not_read_before": "its list was read whole only on the later date",
        NotReadAfter = "not_read_after": "its list was read whole only on the earlier date",
        OtherEra = "other_era": "it answered in another era, which can have another list",
    }
}

/// One cohort's drift. Every share is of the compared endpoints.
#[derive(Debug, Serialize)]
pub struct Drift {
    pub cohort: Cohort,
    pub compared: u64,
    pub left_out: BTreeMap<LeftOut, u64>,
    pub changed: Shares,
    /// `tool` is a change in the set of names; the others are changes to tools that stayed. Null if any names changed
    /// and the evidence is not at hand, since a new name moves every hash.
    pub surfaces: Option<BTreeMap<Surface, Shares>>,
    /// What the hashes alone show: an endpoint whose names changed counts only under `tool`.
    pub surfaces_by_hash: BTreeMap<Surface, Shares>,
    /// Each endpoint counts under its worst class. Null without the evidence of both releases.
    pub classes: Option<BTreeMap<Class, Shares>>,
    /// Back to a contract of an earlier release. Of those compared that such a release read too; null if none did.
    pub reverted: Option<Shares>,
}

/// One endpoint whose contract changed.
#[derive(Debug, Serialize)]
pub struct Changed {
    pub endpoint: String,
    pub operator: String,
    pub names: Vec<String>,
    /// The cohorts whose drift counts it.
    pub cohorts: Vec<Cohort>,
    /// Before and after.
    pub contract_sha256: [Digest; 2],
    /// Without the evidence, `tool` hides the others.
    pub surfaces: Vec<Surface>,
    /// Null if no release before these two read it.
    pub reverted: Option<bool>,
    /// The worst class. This and `changes` are null without the evidence.
    pub class: Option<Class>,
    pub changes: Option<Vec<Change>>,
}

/// Two releases in a row, and all before them.
pub(crate) struct Step<'a> {
    pub older: &'a [Dated],
    pub before: &'a Dated,
    pub after: &'a Dated,
    pub lists: Option<[&'a Lists; 2]>,
}

impl Step<'_> {
    pub fn drift(&self) -> (Vec<Drift>, Vec<Changed>) {
        let differs = |endpoint: &&String| self.after.differs(self.before, endpoint) == Some(true);
        let differing: Vec<_> = self.after.rows.keys().filter(differs).collect();
        let changed: Vec<_> =
            in_parallel(&differing, |endpoint| self.changed(endpoint)).into_iter().flatten().collect();
        (self.after.cohorts().map(|cohort| self.of_cohort(cohort, &changed)).collect(), changed)
    }

    /// A control is compared with whatever the earlier release measured of it, since that may have been its draw.
    fn rows(&self, endpoint: &str, cohort: Cohort) -> [Option<&Probed>; 2] {
        [
            self.before.rows.get(endpoint).filter(|row| cohort == Cohort::Control || row.is_in(cohort)),
            self.after.rows.get(endpoint).filter(|row| row.is_in(cohort)),
        ]
    }

    fn changed(&self, endpoint: &str) -> Option<Changed> {
        let counts = |cohort: &Cohort| left_out(self.rows(endpoint, *cohort)).is_none();
        let cohorts = Some(self.after.cohorts().filter(counts).collect::<Vec<_>>()).filter(|all| !all.is_empty())?;
        let was = self.before.contract(endpoint)?;
        let now = self.after.contract(endpoint)?;
        let tools = self.lists.and_then(|[was, now]| was.tools.get(endpoint).zip(now.tools.get(endpoint)));
        let surfaces = if was.names_sha256 == now.names_sha256 {
            differing_surfaces(&was.surfaces, &now.surfaces)
        } else {
            let kept = tools.map(|(was, now)| differing_surfaces(&hashes_of_kept(was, now), &hashes_of_kept(now, was)));
            [vec![Surface::Tool], kept.unwrap_or_default()].concat()
        };
        let changes = tools.map(|(was, now)| diff(was, now));
        let whose = &self.after.rows.get(endpoint)?.whose;
        Some(Changed {
            endpoint: endpoint.to_owned(),
            operator: whose.operator.clone(),
            names: whose.names.clone(),
            cohorts,
            contract_sha256: [was.sha256, now.sha256],
            surfaces,
            reverted: self.had_this_contract(endpoint),
            // An exact copy of a tool moves the hashes, and changes nothing.
            class: changes.as_ref().map(|all| all.first().map_or(Class::Cosmetic, |worst| worst.class)),
            changes,
        })
    }

    fn had_this_contract(&self, endpoint: &str) -> Option<bool> {
        self.older.iter().filter_map(|older| self.after.differs(older, endpoint)).map(|differs| !differs).max()
    }

    fn of_cohort(&self, cohort: Cohort, changed: &[Changed]) -> Drift {
        let changed: HashMap<_, _> = changed.iter().map(|changed| (&changed.endpoint, changed)).collect();
        let sides = if cohort == Cohort::Control { &[self.after][..] } else { &[self.before, self.after] };
        let members = sides.iter().flat_map(|side| &side.rows).filter(|(_, row)| row.is_in(cohort));
        let mut compared = Vec::new();
        let mut reasons = BTreeMap::new();
        for endpoint in members.map(|(endpoint, _)| endpoint).collect::<BTreeSet<_>>() {
            let rows = self.rows(endpoint, cohort);
            match left_out(rows) {
                Some(reason) => *reasons.entry(reason).or_default() += 1,
                None => compared.extend(rows[1].map(|row| (endpoint, &row.whose, changed.get(endpoint).copied()))),
            }
        }
        let all = Population::of(compared.iter().map(|(_, whose, changed)| (*whose, *changed)));
        let share = |counts: &dyn Fn(&Changed) -> bool| all.shares(|changed| changed.is_some_and(counts));
        let by_surface = |counts: fn(&[Surface], &Surface) -> bool| {
            Surface::ALL.iter().map(|surface| (*surface, share(&|it| counts(&it.surfaces, surface)))).collect()
        };
        let by_class = || Class::ALL.iter().map(|class| (*class, share(&|it| it.class == Some(*class)))).collect();
        let is_hidden = |it: &Changed| it.changes.is_none() && it.surfaces.contains(&Surface::Tool);
        let known_longer = compared.iter().filter_map(|(endpoint, whose, changed)| {
            Some((*whose, self.had_this_contract(endpoint)? && changed.is_some()))
        });
        Drift {
            cohort,
            compared: compared.len() as u64,
            left_out: reasons,
            changed: share(&|_| true),
            surfaces: (share(&is_hidden).per_url.count == 0).then(|| by_surface(|all, one| all.contains(one))),
            surfaces_by_hash: by_surface(|all, one| {
                all.contains(one) && (*one == Surface::Tool || !all.contains(&Surface::Tool))
            }),
            classes: self.lists.map(|_| by_class()),
            reverted: Some(Population::of(known_longer).shares(|it| *it)).filter(|shares| shares.per_url.of > 0),
        }
    }
}

fn left_out([was, now]: [Option<&Probed>; 2]) -> Option<LeftOut> {
    let Some(was) = was else { return Some(LeftOut::NotPlannedBefore) };
    let Some(now) = now else { return Some(LeftOut::NotPlannedAfter) };
    match (&was.contract, &now.contract) {
        _ if was.state.is_none() || now.state.is_none() => Some(LeftOut::NotAttempted),
        (None, None) => Some(LeftOut::NeverRead),
        (None, _) => Some(LeftOut::NotReadBefore),
        (_, None) => Some(LeftOut::NotReadAfter),
        (Some(was), Some(now)) => (was.era != now.era).then_some(LeftOut::OtherEra),
    }
}

fn hashes_of_kept(tools: &[Tool], other: &[Tool]) -> ContractHashes {
    let names: BTreeSet<_> = other.iter().map(Tool::name).collect();
    contract_hashes(&tools.iter().filter(|tool| names.contains(tool.name())).cloned().collect::<Vec<_>>())
}

fn differing_surfaces(was: &ContractHashes, now: &ContractHashes) -> Vec<Surface> {
    let surfaces = [
        (Surface::InputSchema, was.input_schemas_sha256 != now.input_schemas_sha256),
        (Surface::OutputSchema, was.output_schemas_sha256 != now.output_schemas_sha256),
        (Surface::Description, was.descriptions_sha256 != now.descriptions_sha256),
        (Surface::Annotations, was.annotations_sha256 != now.annotations_sha256),
    ];
    surfaces.into_iter().filter_map(|(surface, differs)| differs.then_some(surface)).collect()
}

#[cfg(test)]
mod tests {
    use census_model::row::{Era, State};

    use super::*;
    use crate::{Liveness, dated::Contract, share::Whose};

    #[test]
    fn only_two_whole_lists_of_one_era_are_compared() {
        let probed = |state, era: Option<Era>| Probed {
            whose: Whose { operator: String::new(), names: Vec::new() },
            platform: None,
            cohort: None,
            state,
            liveness: Liveness::Live,
            contract: era.map(|_| {
                let sha256 = Digest::of("");
                let surfaces = ContractHashes::default();
                Box::new(Contract { era, sha256, names_sha256: None, surfaces, is_empty: false })
            }),
        };
        let [modern, legacy, unread] =
            [Some(Era::Modern), Some(Era::Legacy), None].map(|era| probed(Some(State::Responded), era));
        for (was, now, reason) in [
            (&modern, &modern, None),
            (&legacy, &modern, Some(LeftOut::OtherEra)),
            (&unread, &modern, Some(LeftOut::NotReadBefore)),
            (&modern, &unread, Some(LeftOut::NotReadAfter)),
            (&modern, &probed(None, None), Some(LeftOut::NotAttempted)),
        ] {
            assert_eq!(left_out([Some(was), Some(now)]), reason);
        }
    }
}
