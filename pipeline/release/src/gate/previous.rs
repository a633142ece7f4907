//! The release before a new one in its series: what the new one takes over from it, and is held against.

use std::path::Path;

use census_kinds::{AnyKind, Evidence, Invocations};
use census_model::{
    Digest,
    figures::{Anomaly, AnomalyRule, Measurements, Window},
    files::all_rows,
    frame::{FrameFigures, SourceFigures},
    layout,
    row::{NotAttempted, Skip},
    text::thousands,
};
use census_protocol::OptOuts;

use super::Objection;
use crate::{
    Chain, Error, Record,
    identity::Signer,
    rows::row_file,
    verify::{self, Options},
};

/// With fewer, chance alone can halve a share.
const LEAST_RESPONDERS: u64 = 20;
/// The subject of an anomaly about files that have changed their names.
const RENAMED_FILES: &str = "the set of files";

/// A release whose signatures and file hashes are right.
pub struct Previous {
    chain: Chain,
    opt_outs: Vec<Digest>,
}

impl Previous {
    /// With a `signer`, the release must be theirs. Its rows are not derived again: they are only compared with.
    pub fn open(folder: &Path, signer: Option<&Signer>) -> Result<Self, Error> {
        let chain = Chain::open(folder)?;
        let did = &chain.newest().record.did;
        if signer.is_some_and(|signer| signer.document.did() != did) {
            return Err(Objection::OtherSigner(did.clone()).into());
        }
        let trusted = signer.map(|signer| signer.document.clone());
        let options =
            Options { trusted, skip_derivation: true, skip_unpacking: true, allow_missing: true, ..Options::default() };
        if let Some(problem) = verify::verify(folder, &options)?.first_problem() {
            return Err(Objection::PreviousUnverified { release: folder.to_owned(), problem }.into());
        }
        let opt_outs = read_opt_outs(&chain)?.hashes();
        Ok(Self { chain, opt_outs })
    }

    pub(crate) fn chain(&self) -> &Chain {
        &self.chain
    }

    /// The hash of its record in force.
    pub(crate) fn sha256(&self) -> Digest {
        self.chain.newest().sha256
    }

    /// The hashes of all that had opted out.
    pub fn opt_outs(&self) -> &[Digest] {
        &self.opt_outs
    }

    fn record(&self) -> &Record {
        &self.chain.newest().record
    }

    pub fn check_kind(&self, new: AnyKind) -> Result<(), Objection> {
        let previous = self.record().kind;
        if previous != new {
            return Err(Objection::OtherKind { previous, new });
        }
        Ok(())
    }

    pub(super) fn check_is_older(&self, new: Window) -> Result<(), Objection> {
        let Some(own) = self.chain.first().record.measured.probe.window else { return Ok(()) };
        if own.started == new.started {
            return Err(Objection::SameProbe);
        }
        if own.started > new.started {
            return Err(Objection::NotOlder);
        }
        Ok(())
    }

    /// Each invocation that came last in its shard must have had them all, unless the publisher gave another list.
    pub(crate) fn check_opt_outs_held(&self, invocations: &Invocations) -> Result<(), Objection> {
        let all = invocations.all();
        for (index, invocation) in all.iter().enumerate() {
            let is_superseded =
                all[index + 1..].iter().any(|later| later.shard.is_none() || later.shard == invocation.shard);
            let has_own_list = all.iter().any(|other| other.lists_own_opt_outs && other.shard == invocation.shard);
            if is_superseded || has_own_list {
                continue;
            }
            let held = OptOuts::of(invocation).hashes();
            let forgotten = self.opt_outs.iter().filter(|hash| held.binary_search(hash).is_err()).count();
            if forgotten > 0 {
                return Err(Objection::ForgottenOptOuts(forgotten as u64));
            }
        }
        Ok(())
    }

    /// Whether its figures can show a collapse.
    fn is_a_yardstick(&self) -> bool {
        !self.chain.is_withdrawn() && self.responders(&self.record().measured) >= LEAST_RESPONDERS
    }

    fn responders(&self, measured: &Measurements) -> u64 {
        self.record().kind.responding_states.iter().map(|state| measured.probe.in_state_named(state)).sum()
    }

    pub(super) fn shrunk_sources(&self, frame: &FrameFigures) -> Vec<Anomaly> {
        if !self.is_a_yardstick() {
            return Vec::new();
        }
        let before = &self.record().frame.sources;
        let mut anomalies = Vec::new();
        let mut rows_of_files_gone = 0;
        for old in before {
            match (frame.sources.iter().find(|new| new.name == old.name), &old.url) {
                (Some(new), _) => anomalies.extend(shrinkage(&old.name, usable_rows(old), usable_rows(new))),
                (None, Some(_)) => anomalies.extend(shrinkage(&old.name, usable_rows(old), 0)),
                (None, None) => rows_of_files_gone += usable_rows(old),
            }
        }
        // A file often has the date in its name, so those that have gone are held against the sources that have come.
        let newcomers = frame.sources.iter().filter(|new| before.iter().all(|old| old.name != new.name));
        anomalies.extend(shrinkage(RENAMED_FILES, rows_of_files_gone, newcomers.map(usable_rows).sum()));
        anomalies
    }

    pub(super) fn halved_responders(&self, measured: &Measurements) -> Option<Anomaly> {
        let before = &self.record().measured;
        let responded_before = self.responders(before);
        let responded = self.responders(measured);
        let has_halved = 2 * responded * before.probe.attempted <= responded_before * measured.probe.attempted;
        if !self.is_a_yardstick() || !has_halved {
            return None;
        }
        let subject = format!("{} of {} before", thousands(responded_before), thousands(before.probe.attempted));
        let of = measured.probe.attempted;
        Some(Anomaly { rule: AnomalyRule::RespondersHalved, subject: Some(subject), endpoints: responded, of })
    }
}

fn usable_rows(source: &SourceFigures) -> u64 {
    source.rows.saturating_sub(source.rejected)
}

fn shrinkage(source: &str, rows_before: u64, rows: u64) -> Option<Anomaly> {
    let lost = rows_before.saturating_sub(rows);
    if lost == 0 || lost * 5 < rows_before {
        return None;
    }
    Some(Anomaly {
        rule: AnomalyRule::SourceShrank,
        subject: Some(source.to_owned()),
        endpoints: lost,
        of: rows_before,
    })
}

/// The record has their hashes. A record that has none may be older than that rule, and then the evidence has them.
/// Where that is withheld, the rows still show those that matched.
pub(crate) fn read_opt_outs(chain: &Chain) -> Result<OptOuts, Error> {
    let record = &chain.first().record;
    let mut opt_outs = OptOuts::default();
    opt_outs.add_hashes(record.measured.probe.conditions.opt_outs.iter().copied());
    if !record.measured.probe.conditions.opt_outs.is_empty() {
        return Ok(opt_outs);
    }
    let evidence = chain.root.join(layout::INVOCATIONS);
    if record.published_files.contains_key(layout::INVOCATIONS) && evidence.exists() {
        for invocation in Evidence::open(&evidence)?.invocations(record.rules()?)?.all() {
            opt_outs.add_hashes(OptOuts::of(invocation).hashes());
        }
        return Ok(opt_outs);
    }
    for row in all_rows::<NotAttempted>(&row_file(&chain.root, record, layout::NOT_ATTEMPTED)?)? {
        if row.reason == Skip::OptedOut {
            // An endpoint that is no URL cannot have opted out by one.
            opt_outs.add(&row.endpoint).ok();
        }
    }
    Ok(opt_outs)
}
