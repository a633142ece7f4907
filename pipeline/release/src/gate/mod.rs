//! The one list of objections to signing, which `run` and `publish` share.
//!
//! A signature cannot be taken back. So with no flag given, nothing is signed that is known to be spoilt or that may
//! hold a secret. [`crate::publish`] asks for all of it, and `run` asks after each stage, so that it stops early.

mod objection;
mod previous;
mod private;

use std::path::Path;

use census_kinds::AnyKind;
use census_model::{
    Timestamp,
    figures::{Anomaly, Measurements, Window},
    frame::FrameFigures,
    plan::{Exclusion, PlanFigures},
    reach::{Finding, Signal},
    row::Skip,
};
pub use objection::Objection;
pub use previous::Previous;
pub(crate) use previous::read_opt_outs;

use crate::Error;

/// What the publisher has allowed, and the release that the new one is held against.
#[derive(Default)]
pub struct Gate {
    /// `--allow-partial`
    pub allows_partial: bool,
    /// `--publish-private`
    pub allows_private: bool,
    pub previous: Option<Previous>,
}

impl Gate {
    /// `run` is the folder that holds the frame.
    pub fn check_frame(&self, run: &Path, kind: AnyKind, frame: &FrameFigures) -> Result<(), Error> {
        if let Some(previous) = &self.previous {
            previous.check_kind(kind)?;
        }
        if !self.allows_private {
            private::check(run, frame)?;
        }
        if self.allows_partial {
            return Ok(());
        }
        let names: Vec<_> = frame.short_walks().map(String::from).collect();
        if !names.is_empty() {
            return Err(Objection::PartialFrame(names).into());
        }
        match self.previous.as_ref().and_then(|previous| previous.shrunk_sources(frame).pop()) {
            Some(anomaly) => Err(Objection::SourceShrank(anomaly).into()),
            None => Ok(()),
        }
    }

    /// An unknown count ranks last, so many of them move the cut.
    pub fn check_plan(&self, plan: &PlanFigures) -> Result<(), Objection> {
        let has_cut = plan.excluded.get(&Exclusion::BeyondTop).is_some_and(|count| *count > 0);
        if self.allows_partial || !has_cut {
            return Ok(());
        }
        let mut lookups = 0;
        let mut unknown = 0;
        for (_, findings) in plan.lookups.iter().filter(|(signal, _)| **signal != Signal::PackageExists) {
            lookups += findings.values().sum::<u64>();
            unknown += findings.get(&Finding::Unknown).copied().unwrap_or(0);
        }
        if unknown * 10 > lookups {
            return Err(Objection::UnknownLookups { unknown, lookups });
        }
        Ok(())
    }

    pub(crate) fn check_probe(&self, measured: &Measurements) -> Result<(), Objection> {
        if self.allows_partial {
            return Ok(());
        }
        for cohort in measured.cohorts() {
            let probe = &cohort.probe;
            if probe.cut_short() > 0 {
                return Err(Objection::CutShort { left: probe.cut_short() });
            }
            let left = probe.not_attempted.get(&Skip::HostRateLimited).copied().unwrap_or(0);
            if left * 100 > probe.planned {
                return Err(Objection::StoppedByHosts { left, planned: probe.planned });
            }
        }
        match self.previous.as_ref().and_then(|previous| previous.halved_responders(measured)) {
            Some(anomaly) => Err(Objection::RespondersHalved(anomaly)),
            None => Ok(()),
        }
    }

    /// No flag lifts these. Before the probe, `window` is the present moment.
    pub fn check_times(&self, window: Window, signed_at: Timestamp) -> Result<(), Objection> {
        if let Some(previous) = &self.previous {
            previous.check_is_older(window)?;
        }
        if signed_at.seconds() < window.finished.seconds() {
            return Err(Objection::ClockBehind { signed_at, probe_end: window.finished });
        }
        Ok(())
    }

    /// What has collapsed since the previous release. Only `--allow-partial` lets a record have any.
    pub(crate) fn anomalies(&self, frame: &FrameFigures, measured: &Measurements) -> Vec<Anomaly> {
        let Some(previous) = &self.previous else { return Vec::new() };
        let mut anomalies = previous.shrunk_sources(frame);
        anomalies.extend(previous.halved_responders(measured));
        anomalies
    }
}
