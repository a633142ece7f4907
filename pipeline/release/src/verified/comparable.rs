//! The rows of a release as a comparison must read them, so that a change of method never looks like a change in the
//! world.
//!
//! A series is compared under the latest method that any of its records has. A release under an earlier one is graded
//! again from its evidence, in memory. Without the evidence it stays under its own, and two releases are compared
//! only if they end up under the same method.

use std::{collections::HashMap, sync::Arc};

use census_kinds::{Outcome, remote::Remote};
use census_model::{
    Method,
    files::{self, Packs, all_rows},
    layout,
    row::{ListStatus, Skip},
    text::counted,
    vocabulary,
};

use super::{ListCollector, SignatureRows, ToolLists, VerifiedRelease};
use crate::{
    Chain, Error,
    evidence::{EvidenceFiles, Watcher},
    rows::Outcomes,
};

vocabulary! {
    /// Why a row is left out of a comparison across methods.
    Gap {
        NotObserved = "not_observed": "the newer method needs a request that was never sent, or a header that was not kept",
        EvidenceWithheld = "evidence_withheld": "the methods differ, and the evidence to grade it again is withheld",
    }
}

/// One planned endpoint of one release.
pub struct ComparedRow {
    pub signed: Outcome,
    /// Only if grading it again gave another row.
    regraded: Option<Outcome>,
    /// Its method needs a request that was never sent or a header that was not kept, so no comparison may use it.
    pub is_unobserved: bool,
}

impl ComparedRow {
    /// The row under [`VerifiedRelease::compared_under`].
    pub fn outcome(&self) -> &Outcome {
        self.regraded.as_ref().unwrap_or(&self.signed)
    }
}

/// What a release's evidence comes to under a later method than that of its record.
pub(super) struct Regrade {
    /// By rank. Most rows stay as they were signed, and are read from the release.
    changed_rows: HashMap<u32, Outcome>,
    pub tool_lists: Option<Arc<ToolLists>>,
}

/// The methods of one release of a series.
#[derive(Clone, Copy)]
pub(super) struct Methods {
    pub gathered: &'static Method,
    pub signed: &'static Method,
    pub of_series: &'static Method,
}

/// The rows under `method`, in rank order. `None` if they are under it already, or the evidence is not at hand.
pub(super) fn grade_again(
    chain: &Chain,
    method: &'static Method,
    watcher: Option<Watcher<'_>>,
) -> Result<Option<Vec<Outcome>>, Error> {
    let record = &chain.newest().record;
    let evidence = EvidenceFiles { root: &chain.root, disclosed: None, record, packs: &Packs::of(&chain.root) };
    if record.rules()?.method == method || !evidence.are_all_present() {
        return Ok(None);
    }
    let plan = all_rows(&chain.root.join(layout::PLAN))?;
    let invocations = evidence.invocations(chain.gathered_under()?)?;
    Ok(Some(evidence.replay(&plan, &invocations, method, watcher, |outcome| outcome)?))
}

impl VerifiedRelease {
    /// Brings it under the method of its series, if its evidence allows that. `lists` collects the lists of that method.
    pub(super) fn join_series(
        &mut self,
        method: &'static Method,
        is_mixed: bool,
        signature_rows: Arc<SignatureRows>,
        lists: ListCollector,
    ) -> Result<(), Error> {
        self.methods.of_series = method;
        self.is_in_mixed_series = is_mixed;
        self.signature_rows = signature_rows;
        let chain = &self.records.chain;
        let Some(rows) = grade_again(chain, method, Some(&|planned, finding| lists.add(planned, finding)))? else {
            return Ok(());
        };
        let mut changed_rows = HashMap::new();
        for (signed, regraded) in self.rows()?.zip(rows) {
            if regraded.differs_from(&signed?) {
                changed_rows.insert(regraded.rank(), regraded);
            }
        }
        self.regrade = Some(Regrade { changed_rows, tool_lists: Some(Arc::new(lists.finish())) });
        Ok(())
    }

    /// Whether any release of its series was gathered under another method. Only then can a row be unobserved.
    pub fn is_in_mixed_series(&self) -> bool {
        self.is_in_mixed_series
    }

    /// The method of the record in force.
    pub fn signed_under(&self) -> &'static Method {
        self.methods.signed
    }

    /// The method of [`Self::compared_rows`]. Two releases can be compared only if they have the same.
    pub fn compared_under(&self) -> &'static Method {
        if self.regrade.is_some() { self.methods.of_series } else { self.methods.signed }
    }

    /// Whether it stays under an earlier method than its series has, because its evidence is withheld.
    pub fn is_left_behind(&self) -> bool {
        self.compared_under() != self.methods.of_series
    }

    /// One for each planned endpoint, in rank order.
    pub fn compared_rows(&self) -> files::Result<impl Iterator<Item = files::Result<ComparedRow>>> {
        let rows = Outcomes::of(&self.records.chain.root, self.record())?;
        Ok(rows.map(|signed| Ok(self.compared_row(signed?))))
    }

    fn compared_row(&self, signed: Outcome) -> ComparedRow {
        let regraded = self.regrade.as_ref().and_then(|regrade| regrade.changed_rows.get(&signed.rank()));
        let outcome = regraded.unwrap_or(&signed);
        let gathered = self.methods.gathered;
        let graded = self.compared_under();
        let may_lack_a_header = graded != gathered && self.signature_rows.may_match(outcome);
        let is_unobserved = may_lack_a_header || lacks_a_request(outcome, gathered, graded);
        ComparedRow { signed, regraded: regraded.cloned(), is_unobserved }
    }

    /// The tool lists of [`Self::compared_rows`]. `None` if the evidence is withheld.
    pub fn compared_lists(&self) -> Option<&Arc<ToolLists>> {
        match &self.regrade {
            Some(regrade) => regrade.tool_lists.as_ref(),
            None => self.tool_lists(),
        }
    }

    /// A sentence for the reader of a view, if the series has another method than this release's record.
    pub fn note_on_method(&self) -> Option<String> {
        let Methods { signed, of_series, .. } = self.methods;
        if signed == of_series {
            return None;
        }
        let start = format!("{} is signed under method {}", self.record().id, signed.version);
        let newer = of_series.version;
        Some(match &self.regrade {
            Some(regrade) => {
                let rows = counted(regrade.changed_rows.len() as u64, "row");
                format!(
                    "{start}. To compare it, its evidence was graded again under method {newer}, which changes {rows}."
                )
            }
            None => format!(
                "{start}, and its evidence is withheld, so its rows are left out of every comparison with method {newer}."
            ),
        })
    }
}

/// Whether `graded` would have sent a request for this row that `gathered` did not.
fn lacks_a_request(outcome: &Outcome, gathered: &Method, graded: &Method) -> bool {
    match outcome.skip() {
        Some(Skip::NotObserved) => true,
        // The probe gave up on a host that the newer method would have waited for.
        Some(Skip::HostRateLimited) => graded.waits_out_quotas && !gathered.waits_out_quotas,
        Some(_) => false,
        None => list_status(outcome) == Some(ListStatus::NotObserved),
    }
}

fn list_status(outcome: &Outcome) -> Option<ListStatus> {
    match outcome.fields::<Remote>() {
        Some(row) => row.tools_list_status,
        None => outcome.row()?.served()?.tools_list_status,
    }
}
