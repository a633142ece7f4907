//! Counts in how many releases each server worked, and how many servers worked in each release.

use std::collections::HashMap;

use census_kinds::{
    Outcome, Tone,
    packages::{Packages, State},
    remote::Remote,
};
use census_model::{plan::Cohort, record::ReleaseId};
use census_release::verified::{ComparedRow, VerifiedRelease};
use serde::{Deserialize, Serialize};

use super::{placing::Placing, rows::standing_of};
use crate::api::Uptime;

/// All counts are under one method: the latest under which any release is compared.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Uptimes {
    method_version: u32,
    servers: HashMap<String, Track>,
    /// Oldest first.
    pub releases: Vec<Totals>,
}

#[derive(Default, Serialize, Deserialize)]
struct Track {
    uptime: Uptime,
    was_up: Option<bool>,
    is_of_first_release: bool,
}

/// Of the current cohort of one release.
#[derive(Serialize, Deserialize)]
pub(super) struct Totals {
    pub release: ReleaseId,
    pub all: Uptime,
    /// Of those that the first release judged too.
    pub first_servers: Uptime,
    pub broke: u64,
    pub recovered: u64,
}

/// `None` if the outcome shows it neither to work nor to fail. A server that asks for a login works.
pub(super) fn is_up(outcome: &Outcome) -> Option<bool> {
    if let Some(package) = outcome.fields::<Packages>() {
        return match package.state {
            State::Runs => Some(true),
            State::InstallFailed | State::StartFailed | State::HandshakeFailed | State::ToolsFailed => Some(false),
            _ => None,
        };
    }
    let standing = match outcome.fields::<Remote>() {
        Some(remote) => Placing::of(Some(remote), false).standing(),
        None => standing_of(outcome.row()?),
    };
    match standing.tone {
        Tone::Good | Tone::Gated => Some(true),
        Tone::Bad => Some(false),
        Tone::Idle | Tone::Unknown => None,
    }
}

impl Uptime {
    fn add(&mut self, is_up: bool) {
        self.up += u32::from(is_up);
        self.judged += 1;
    }
}

impl Uptimes {
    pub fn add(&mut self, release: &VerifiedRelease, rows: &[ComparedRow]) {
        let method_version = release.compared_under().version;
        if method_version < self.method_version {
            return;
        }
        if method_version > self.method_version {
            *self = Self { method_version, ..Self::default() };
        }
        let mut totals = Totals {
            release: release.record().id.clone(),
            all: Uptime::default(),
            first_servers: Uptime::default(),
            broke: 0,
            recovered: 0,
        };
        for outcome in rows.iter().filter(|row| !row.is_unobserved).map(ComparedRow::outcome) {
            let Some(is_up) = is_up(outcome) else { continue };
            let track = self.servers.entry(outcome.endpoint().to_owned()).or_default();
            track.uptime.add(is_up);
            track.is_of_first_release |= self.releases.is_empty();
            let was_up = track.was_up.replace(is_up);
            if !Cohort::is_current(outcome.cohort()) {
                continue;
            }
            totals.all.add(is_up);
            if track.is_of_first_release {
                totals.first_servers.add(is_up);
            }
            totals.broke += u64::from(was_up == Some(true) && !is_up);
            totals.recovered += u64::from(was_up == Some(false) && is_up);
        }
        self.releases.push(totals);
    }

    pub fn of(&self, endpoint: &str) -> Uptime {
        self.servers.get(endpoint).map(|track| track.uptime).unwrap_or_default()
    }
}
