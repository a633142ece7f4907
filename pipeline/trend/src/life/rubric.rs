//! The rubric, and how one run and a series of them fare under it.

use std::{collections::BTreeMap, sync::LazyLock, time::Duration};

use census_model::{
    Timestamp,
    row::State,
    sibling::package::{Package, Step},
    vocabulary,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

vocabulary! {
    /// One thing that a run passes or fails.
    Axis {
        InstallSuccess = "install_success": "it installs",
        CleanStartup = "clean_startup": "it starts and answers",
        HandshakeConformance = "handshake_conformance": "it opens a conversation",
        ToolSchemaValidity = "tool_schema_validity": "it lists its tools, with no invalid or hollow schema",
        ReadmeAccuracy = "readme_accuracy": "it serves every tool that its README lists",
        AuthHygiene = "auth_hygiene": "its listing asks for no secret in an argument, and no wildcard scope",
        StabilityUnderLoad = "stability_under_load": "it answers the whole load",
        MaintenancePulse = "maintenance_pulse": "it has a recent commit, answers issues and is not archived",
        DependencyHealth = "dependency_health": "no direct dependency has a critical advisory",
    }
}

vocabulary! {
    /// How a package stands after a series of runs.
    Life {
        Alive = "alive": "it runs, and scores well enough. That does not make it safe",
        Resurrected = "resurrected": "it was dead, and is alive again",
        Ailing = "ailing": "it failed lately, or it runs with a low score",
        Dead = "dead": "it failed to install or start in enough cycles in a row",
    }
}

/// Built in, and with no way to override it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rubric {
    pub version: String,
    pub alive_min: u32,
    pub ailing_min: u32,
    pub dead_after: usize,
    pub intermittent_within: usize,
    pub failed_states: Vec<State>,
    pub critical_states: Vec<State>,
    pub commit_within_days: u64,
    pub issues_answered_percent: u32,
    pub least_issues: u32,
    pub weights: BTreeMap<Axis, u32>,
}

pub static RUBRIC: LazyLock<Rubric> =
    LazyLock::new(|| toml::from_str(include_str!("rubric.toml")).expect("a test reads it"));

/// Null is unknown.
pub type Axes = BTreeMap<Axis, Option<bool>>;

impl Rubric {
    pub fn axes(&self, row: &Package, at: Timestamp) -> Axes {
        let passed = |step| matches!(step, Step::Passed | Step::Failed).then_some(step == Step::Passed);
        let reading = |axis| match axis {
            Axis::InstallSuccess => passed(row.install),
            Axis::CleanStartup => passed(row.start),
            Axis::HandshakeConformance => passed(row.handshake),
            Axis::ToolSchemaValidity => passed(row.schemas).or(passed(row.tools_list)),
            Axis::ReadmeAccuracy => row.readme_accurate,
            Axis::AuthHygiene => row.secret_in_argument.zip(row.wildcard_scope).map(|faults| faults == (false, false)),
            Axis::StabilityUnderLoad => passed(row.load),
            Axis::MaintenancePulse => self.has_pulse(row, at),
            Axis::DependencyHealth if !row.advisory_ids.is_empty() => Some(false),
            Axis::DependencyHealth => row.critical_advisories.map(|found| found == 0),
        };
        Axis::ALL.iter().map(|axis| (*axis, reading(*axis))).collect()
    }

    fn has_pulse(&self, row: &Package, at: Timestamp) -> Option<bool> {
        let is_recent =
            at.since(row.last_commit.or(row.last_push)?) <= Duration::from_secs(self.commit_within_days * 86_400);
        let issues = row.issues_seen.zip(row.issues_answered).filter(|(seen, _)| *seen >= self.least_issues);
        let answers = issues.is_none_or(|(seen, answered)| {
            u64::from(answered) * 100 >= u64::from(seen) * u64::from(self.issues_answered_percent)
        });
        Some(is_recent && answers && row.archived != Some(true))
    }

    /// Out of 100, over the axes that are known, and rounded down.
    pub fn score(&self, axes: &Axes) -> Option<u32> {
        let weight = |holds: fn(Option<bool>) -> bool| {
            self.weights.iter().filter(|(it, _)| holds(axes[it])).map(|(_, n)| n).sum::<u32>()
        };
        (100 * weight(|it| it == Some(true))).checked_div(weight(|it| it.is_some()))
    }

    /// The life state after each cycle, and why. A cycle that was not judged has none, and breaks a run of failures.
    pub fn lives(&self, cycles: &[Option<(State, u32)>]) -> Vec<(Option<Life>, String)> {
        let mut failures = 0;
        let mut last_failure = None;
        let mut was_dead = false;
        let after = |(index, cycle): (usize, &Option<(State, u32)>)| {
            let has_failed = cycle.is_some_and(|(state, _)| self.failed_states.contains(&state));
            failures = if has_failed { failures + 1 } else { 0 };
            let (life, why) = match *cycle {
                None => return (None, "it was not in this census".to_owned()),
                _ if failures >= self.dead_after => (Life::Dead, format!("it failed in {failures} cycles in a row")),
                _ if has_failed => (
                    Life::Ailing,
                    format!("it failed, in {failures} of the {} cycles in a row that make it dead", self.dead_after),
                ),
                Some((state, _)) if self.critical_states.contains(&state) => (Life::Ailing, state.meaning().to_owned()),
                Some((state, _)) if state != State::Runs => return (None, state.meaning().to_owned()),
                Some((_, score)) if score < self.ailing_min => {
                    (Life::Ailing, format!("it runs, and scores under {}", self.ailing_min))
                }
                Some((_, score)) if score < self.alive_min => {
                    (Life::Ailing, format!("it runs, and scores under {}", self.alive_min))
                }
                _ if was_dead => (Life::Resurrected, "it was dead, and runs".to_owned()),
                _ if last_failure.is_some_and(|at| index - at <= self.intermittent_within) => {
                    (Life::Ailing, "it runs, and failed lately".to_owned())
                }
                _ => (Life::Alive, "it runs".to_owned()),
            };
            was_dead = life == Life::Dead || (was_dead && life != Life::Resurrected);
            last_failure = if has_failed { Some(index) } else { last_failure.filter(|_| life != Life::Resurrected) };
            (Some(life), why)
        };
        cycles.iter().enumerate().map(after).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn death_takes_three_failures_in_a_row_and_nothing_else_counts_as_one() {
        let lives = |story: &str| {
            let cycle = |letter| match letter {
                'r' => Some((State::Runs, 70)),
                'l' => Some((State::Runs, 69)),
                'f' => Some((State::StartFailed, 0)),
                'h' => Some((State::HandshakeFailed, 0)),
                'c' => Some((State::NeedsCredentials, 100)),
                _ => None,
            };
            let lives = RUBRIC.lives(&story.chars().map(cycle).collect::<Vec<_>>());
            lives.iter().map(|(life, _)| life.map_or("-", |life| &life.as_str()[..2])).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(lives("rfffrr"), "al ai ai de re al");
        assert_eq!(lives("frrrl"), "ai ai ai al ai");
        assert_eq!(lives("ffcff-f"), "ai ai - ai ai - ai");
        assert_eq!(lives("hhhccc"), "ai ai ai - - -");
        assert_eq!(lives("fffclr"), "ai ai de - ai re");
    }

    #[test]
    fn an_unknown_axis_neither_earns_nor_costs() {
        assert_eq!((RUBRIC.weights.len(), RUBRIC.weights.values().sum::<u32>()), (Axis::ALL.len(), 100));
        let mut axes: Axes = Axis::ALL.iter().map(|axis| (*axis, Some(*axis != Axis::ToolSchemaValidity))).collect();
        assert_eq!(RUBRIC.score(&axes), Some(85));
        axes.extend([(Axis::ReadmeAccuracy, None), (Axis::MaintenancePulse, None), (Axis::DependencyHealth, None)]);
        assert_eq!(RUBRIC.score(&axes), Some(80));
    }
}
