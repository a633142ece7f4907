//! How contracts changed. Each list that a release read whole is compared with the last that was read in the same era,
//! however many releases ago, so that an outage cannot hide a change.
//!
//! The hashes in the rows show that a contract changed, and in which surfaces. To say how takes the tool lists, and
//! so the evidence of both releases.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use census_contract::diff::diff;
pub use census_contract::diff::{Change, Class, Surface};
use census_model::{Digest, plan::Cohort, record::ReleaseId, row::ContractHashes, vocabulary};
use census_release::verified::ToolLists;
use census_toolset::{Tool, contract_hashes};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    last_reads::{LastRead, LastReads},
    share::{Population, Shares},
    snapshot::{EndpointRow, Snapshot},
};

vocabulary! {
    /// Why an endpoint was not compared. The first that applies is given.
    LeftOut {
        NotPlannedBefore = "not_planned_before": "the earlier release did not plan it in this cohort",
        NotPlannedAfter = "not_planned_after": "the later release did not plan it in this cohort",
        EvidenceWithheld = "evidence_withheld": "the methods differ, and the evidence to grade it again is withheld",
        NotObserved = "not_observed": "the newer method needs a request that was never sent, or a header that was not kept",
        NotAttempted = "not_attempted": "it was not attempted on one of the dates",
        NeverRead = "never_read": "its list was read whole on neither date",
        NotReadBefore = "not_read_before": "its list was read whole only on the later date",
        NotReadAfter = "not_read_after": "its list was read whole only on the earlier date",
        OtherEra = "other_era": "it answered in another era, which can have another list",
    }
}

/// One cohort's drift. Every share is of the compared endpoints.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Drift {
    pub cohort: Cohort,
    pub compared: u64,
    /// Those of them whose last list is older than the release before, so that their change may be older too.
    pub compared_with_older: u64,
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
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Changed {
    pub endpoint: String,
    pub operator: String,
    pub names: Vec<String>,
    /// The release that last read its list.
    pub since: ReleaseId,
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

impl Changed {
    fn has_surface(&self, surface: Surface) -> bool {
        self.surfaces.contains(&surface)
    }

    fn hashes_show(&self, surface: Surface) -> bool {
        if self.has_surface(Surface::Tool) { surface == Surface::Tool } else { self.has_surface(surface) }
    }

    fn has_unknown_surfaces(&self) -> bool {
        self.changes.is_none() && self.has_surface(Surface::Tool)
    }
}

/// A release, and those before it.
pub(crate) struct Comparison<'a> {
    pub last_reads: &'a LastReads,
    /// The release just before.
    pub before: &'a Snapshot,
    pub after: &'a Snapshot,

    /// Those of `after`.
    pub lists: Option<&'a ToolLists>,
}

impl Comparison<'_> {
    /// Sorted by endpoint.
    pub fn changed_endpoints(&self) -> Vec<Changed> {
        let rows = self.after.rows.keys();
        let differing: Vec<_> = rows
            .filter_map(|endpoint| Some((endpoint, self.last_read(endpoint)?)))
            .filter(|(endpoint, last)| self.after.contract(endpoint).is_some_and(|now| now.sha256 != last.sha256))
            .collect();
        differing.par_iter().filter_map(|(endpoint, last)| self.describe_change(endpoint, last)).collect()
    }

    fn last_read(&self, endpoint: &str) -> Option<&LastRead> {
        self.last_reads.before(self.after, endpoint)
    }

    /// The endpoint's later row, if this cohort compares it.
    fn compared_row(&self, endpoint: &str, cohort: Cohort) -> Result<&EndpointRow, LeftOut> {
        // A control is compared with whatever the earlier release measured of it, since that may have been its draw.
        let was_planned = |planned_in| cohort == Cohort::Control || Cohort::is_current(planned_in);
        let after = self.after.rows.get(endpoint).filter(|row| row.is_in(cohort)).ok_or(LeftOut::NotPlannedAfter);
        if let Some(last) = self.last_read(endpoint) {
            return if was_planned(last.cohort) { after } else { Err(LeftOut::NotPlannedBefore) };
        }
        // There is no list to compare with, and the release before shows why.
        let before =
            self.before.rows.get(endpoint).filter(|row| was_planned(row.cohort)).ok_or(LeftOut::NotPlannedBefore)?;
        let after = after?;
        if !self.before.is_comparable_with(self.after) {
            return Err(LeftOut::EvidenceWithheld);
        }
        Err(why_not_comparable(before, after))
    }

    fn tools(&self, endpoint: &str, last: &LastRead) -> Option<(Vec<Tool>, Vec<Tool>)> {
        Some((last.list.as_ref()?.tools()?, self.lists?.whole(endpoint)?.tools()?))
    }

    /// `None` if no cohort compares the endpoint.
    fn describe_change(&self, endpoint: &str, before: &LastRead) -> Option<Changed> {
        let mut cohorts = self.after.cohorts();
        cohorts.retain(|cohort| self.compared_row(endpoint, *cohort).is_ok());
        if cohorts.is_empty() {
            return None;
        }

        let after = self.after.contract(endpoint)?;
        let tools = self.tools(endpoint, before);
        let surfaces = if before.names_sha256 == after.names_sha256 {
            differing_surfaces(&before.surfaces, &after.surfaces)
        } else {
            let mut surfaces = vec![Surface::Tool];
            if let Some((old, new)) = &tools {
                surfaces.extend(differing_surfaces(&hashes_of_shared(old, new), &hashes_of_shared(new, old)));
            }
            surfaces
        };
        let changes = tools.map(|(old, new)| diff(&old, &new));
        let owner = &self.after.rows.get(endpoint)?.owner;
        Some(Changed {
            endpoint: endpoint.to_owned(),
            operator: owner.operator.clone(),
            names: owner.names.clone(),
            since: before.release.clone(),
            cohorts,
            contract_sha256: [before.sha256, after.sha256],
            surfaces,
            reverted: self.had_same_contract_earlier(endpoint),
            class: changes.as_deref().map(worst_class),
            changes,
        })
    }

    /// `None` unless its list has been read at least twice before.
    fn had_same_contract_earlier(&self, endpoint: &str) -> Option<bool> {
        let earlier = &self.last_read(endpoint)?.earlier;
        if earlier.is_empty() { None } else { Some(earlier.contains(&self.after.contract(endpoint)?.sha256)) }
    }

    /// The endpoints that are either compared or counted as left out.
    fn members(&self, cohort: Cohort) -> BTreeSet<&str> {
        // The earlier release's control is another set of endpoints, which this one does not repeat.
        let snapshots = if cohort == Cohort::Control { vec![self.after] } else { vec![self.before, self.after] };
        let rows = snapshots.into_iter().flat_map(|snapshot| &snapshot.rows);
        rows.filter(|(_, row)| row.is_in(cohort)).map(|(endpoint, _)| endpoint.as_str()).collect()
    }

    /// `changed` is what [`Self::changed_endpoints`] gave.
    pub fn drift(&self, cohort: Cohort, changed: &[Changed]) -> Drift {
        let changed: HashMap<_, _> = changed.iter().map(|change| (change.endpoint.as_str(), change)).collect();
        let mut compared = Vec::new();
        let mut reverts = Vec::new();
        let mut left_out = BTreeMap::new();
        let mut compared_with_older = 0;
        for endpoint in self.members(cohort) {
            match self.compared_row(endpoint, cohort) {
                Ok(row) => {
                    let change = changed.get(endpoint).copied();
                    compared.push((&row.owner, change));
                    if self.after.differs(self.before, endpoint).is_none() {
                        compared_with_older += 1;
                    }
                    if let Some(had_same_contract) = self.had_same_contract_earlier(endpoint) {
                        reverts.push((&row.owner, had_same_contract && change.is_some()));
                    }
                }
                Err(reason) => *left_out.entry(reason).or_default() += 1,
            }
        }
        let knows_surfaces = !compared.iter().any(|(_, change)| change.is_some_and(Changed::has_unknown_surfaces));
        let has_unknown_class = compared.iter().any(|(_, change)| change.is_some_and(|change| change.class.is_none()));
        let knows_classes = self.before.has_tool_lists && self.after.has_tool_lists && !has_unknown_class;
        let count = compared.len() as u64;
        let compared = Population::of(compared);
        let has_class = |change: &Changed, class| change.class == Some(class);
        Drift {
            cohort,
            compared: count,
            compared_with_older,
            left_out,
            changed: compared.shares(Option::is_some),
            surfaces: if knows_surfaces {
                Some(shares_by(&compared, Surface::OF_TOOLS, Changed::has_surface))
            } else {
                None
            },
            surfaces_by_hash: shares_by(&compared, Surface::OF_TOOLS, Changed::hashes_show),
            classes: if knows_classes { Some(shares_by(&compared, Class::ALL, has_class)) } else { None },
            reverted: if reverts.is_empty() {
                None
            } else {
                Some(Population::of(reverts).shares(|reverted| *reverted))
            },
        }
    }
}

/// For each key, the share of the compared endpoints that changed in that way.
fn shares_by<K: Copy + Ord>(
    compared: &Population<Option<&Changed>>,
    keys: &[K],
    counts_under: impl Fn(&Changed, K) -> bool,
) -> BTreeMap<K, Shares> {
    let mut shares = BTreeMap::new();
    for &key in keys {
        shares.insert(key, compared.shares(|change| change.is_some_and(|change| counts_under(change, key))));
    }
    shares
}

fn why_not_comparable(before: &EndpointRow, after: &EndpointRow) -> LeftOut {
    if before.is_unobserved() || after.is_unobserved() {
        return LeftOut::NotObserved;
    }
    if !before.was_attempted() || !after.was_attempted() {
        return LeftOut::NotAttempted;
    }
    match (&before.contract, &after.contract) {
        (None, None) => LeftOut::NeverRead,
        (None, Some(_)) => LeftOut::NotReadBefore,
        (Some(_), None) => LeftOut::NotReadAfter,
        (Some(_), Some(_)) => LeftOut::OtherEra,
    }
}

/// A diff has its worst change first. It can be empty: an exact copy of a tool moves the hashes, and changes nothing.
fn worst_class(changes: &[Change]) -> Class {
    changes.first().map_or(Class::Cosmetic, |worst| worst.class)
}

/// The hashes of those `tools` whose names are in the other list too.
fn hashes_of_shared(tools: &[Tool], other: &[Tool]) -> ContractHashes {
    let names: BTreeSet<_> = other.iter().map(Tool::name).collect();
    let shared: Vec<_> = tools.iter().filter(|tool| names.contains(tool.name())).cloned().collect();
    contract_hashes(&shared)
}

fn differing_surfaces(before: &ContractHashes, after: &ContractHashes) -> Vec<Surface> {
    let surfaces = [
        (Surface::InputSchema, before.input_schemas_sha256 != after.input_schemas_sha256),
        (Surface::OutputSchema, before.output_schemas_sha256 != after.output_schemas_sha256),
        (Surface::Description, before.descriptions_sha256 != after.descriptions_sha256),
        (Surface::Annotations, before.annotations_sha256 != after.annotations_sha256),
    ];
    surfaces.into_iter().filter(|(_, differs)| *differs).map(|(surface, _)| surface).collect()
}

#[cfg(test)]
mod tests {
    use census_model::row::{Era, State};

    use super::*;
    use crate::{Liveness, share::Owner, snapshot::Contract};

    fn not_attempted() -> EndpointRow {
        let owner = Owner { operator: String::new(), names: Vec::new() };
        EndpointRow {
            owner,
            platform: None,
            cohort: None,
            state: None,
            liveness: Liveness::NotProbed,
            contract: None,
            tool_counts: None,
        }
    }

    fn unread() -> EndpointRow {
        EndpointRow { state: Some(State::Responded), liveness: Liveness::Live, ..not_attempted() }
    }

    fn read_in(era: Era) -> EndpointRow {
        let contract = Contract {
            era: Some(era),
            sha256: Digest::of(""),
            names_sha256: None,
            surfaces: ContractHashes::default(),
            is_empty: false,
        };
        EndpointRow { contract: Some(Box::new(contract)), ..unread() }
    }

    #[test]
    fn an_endpoint_that_is_left_out_has_the_first_reason_that_applies() {
        let modern = read_in(Era::Modern);
        assert_eq!(why_not_comparable(&read_in(Era::Legacy), &modern), LeftOut::OtherEra);
        assert_eq!(why_not_comparable(&unread(), &modern), LeftOut::NotReadBefore);
        assert_eq!(why_not_comparable(&modern, &unread()), LeftOut::NotReadAfter);
        assert_eq!(why_not_comparable(&modern, &not_attempted()), LeftOut::NotAttempted);
        let unobserved = EndpointRow { liveness: Liveness::NotObserved, ..not_attempted() };
        assert_eq!(why_not_comparable(&unobserved, &modern), LeftOut::NotObserved);
    }
}
