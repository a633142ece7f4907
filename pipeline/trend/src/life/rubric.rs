//! The rubric for packages: the axes and the score of one run, and the life state after a series of runs.
//!
//! Its numbers are in `rubric.toml`. The site publishes it, and its doc comments as a schema.

use std::{collections::BTreeMap, sync::LazyLock, time::Duration};

use census_kinds::packages::{Package, State, Step};
use census_model::{Timestamp, vocabulary};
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

/// A package's run in one release.
#[derive(Clone, Copy)]
pub(super) struct Cycle {
    pub state: State,
    pub score: u32,
}

/// How a package stands after one cycle.
pub(super) struct Judgement {
    /// `None` if the cycle could not be judged.
    pub life: Option<Life>,
    pub why: String,
}

impl Judgement {
    fn of(life: Life, why: impl Into<String>) -> Self {
        Self { life: Some(life), why: why.into() }
    }

    fn none(why: &str) -> Self {
        Self { life: None, why: why.to_owned() }
    }
}

/// What a package's cycles so far bear on the next one.
#[derive(Default)]
struct TrackRecord {
    failures_in_a_row: usize,
    /// Its index. A resurrection forgets it.
    last_failed_cycle: Option<usize>,
    /// It has died, and has not been resurrected since.
    was_dead: bool,
}

impl Rubric {
    pub(super) fn axes(&self, package: &Package, run_at: Timestamp) -> Axes {
        Axis::ALL.iter().map(|axis| (*axis, self.passes(*axis, package, run_at))).collect()
    }

    fn passes(&self, axis: Axis, package: &Package, run_at: Timestamp) -> Option<bool> {
        match axis {
            Axis::InstallSuccess => passed(package.install),
            Axis::CleanStartup => passed(package.start),
            Axis::HandshakeConformance => passed(package.handshake),
            Axis::ToolSchemaValidity => passed(package.schemas).or(passed(package.tools_list)),
            Axis::ReadmeAccuracy => package.readme_accurate,
            Axis::AuthHygiene => {
                let has_secret_in_argument = package.secret_in_argument?;
                let has_wildcard_scope = package.wildcard_scope?;
                Some(!has_secret_in_argument && !has_wildcard_scope)
            }
            Axis::StabilityUnderLoad => passed(package.load),
            Axis::MaintenancePulse => self.is_maintained(package, run_at),
            // One known advisory fails it, even if other dependencies could not be looked up.
            Axis::DependencyHealth if !package.advisory_ids.is_empty() => Some(false),
            Axis::DependencyHealth => package.critical_advisories.map(|count| count == 0),
        }
    }

    fn is_maintained(&self, package: &Package, run_at: Timestamp) -> Option<bool> {
        let last_change = package.last_commit.or(package.last_push)?;
        let is_recent = run_at.since(last_change) <= Duration::from_secs(self.commit_within_days * 86_400);
        let answers_issues = match (package.issues_seen, package.issues_answered) {
            (Some(seen), Some(answered)) if seen >= self.least_issues => {
                u64::from(answered) * 100 >= u64::from(seen) * u64::from(self.issues_answered_percent)
            }
            _ => true,
        };
        Some(is_recent && answers_issues && package.archived != Some(true))
    }

    /// Out of 100, over the axes that are known, and rounded down.
    pub(super) fn score(&self, axes: &Axes) -> Option<u32> {
        let mut passed_weight = 0;
        let mut known_weight = 0;
        for (axis, weight) in &self.weights {
            let Some(has_passed) = axes[axis] else { continue };
            known_weight += weight;
            if has_passed {
                passed_weight += weight;
            }
        }
        (100 * passed_weight).checked_div(known_weight)
    }

    /// One judgement for each cycle. A cycle that cannot be judged breaks a run of failures.
    pub(super) fn judge(&self, cycles: &[Option<Cycle>]) -> Vec<Judgement> {
        let mut record = TrackRecord::default();
        let mut judgements = Vec::new();
        for (index, cycle) in cycles.iter().enumerate() {
            if cycle.is_some_and(|cycle| self.failed_states.contains(&cycle.state)) {
                record.failures_in_a_row += 1;
                record.last_failed_cycle = Some(index);
            } else {
                record.failures_in_a_row = 0;
            }
            let judgement = match cycle {
                Some(cycle) => self.judge_cycle(*cycle, index, &record),
                None => Judgement::none("it was not in this census"),
            };
            match judgement.life {
                Some(Life::Dead) => record.was_dead = true,
                Some(Life::Resurrected) => record = TrackRecord::default(),
                _ => {}
            }
            judgements.push(judgement);
        }
        judgements
    }

    /// `record` already counts this cycle.
    fn judge_cycle(&self, cycle: Cycle, index: usize, record: &TrackRecord) -> Judgement {
        let failures = record.failures_in_a_row;
        if failures >= self.dead_after {
            return Judgement::of(Life::Dead, format!("it failed in {failures} cycles in a row"));
        }
        if failures > 0 {
            let why = format!("it failed, in {failures} of the {} cycles in a row that make it dead", self.dead_after);
            return Judgement::of(Life::Ailing, why);
        }
        if self.critical_states.contains(&cycle.state) {
            return Judgement::of(Life::Ailing, cycle.state.meaning());
        }
        if cycle.state != State::Runs {
            return Judgement::none(cycle.state.meaning());
        }
        for threshold in [self.ailing_min, self.alive_min] {
            if cycle.score < threshold {
                return Judgement::of(Life::Ailing, format!("it runs, and scores under {threshold}"));
            }
        }
        if record.was_dead {
            return Judgement::of(Life::Resurrected, "it was dead, and runs");
        }
        if record.last_failed_cycle.is_some_and(|failed| index - failed <= self.intermittent_within) {
            return Judgement::of(Life::Ailing, "it runs, and failed lately");
        }
        Judgement::of(Life::Alive, "it runs")
    }
}

/// `None` for a step that was not reached, or could not be judged.
fn passed(step: Step) -> Option<bool> {
    match step {
        Step::Passed => Some(true),
        Step::Failed => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RUNS: Option<Cycle> = Some(Cycle { state: State::Runs, score: 70 });
    const LOW_SCORE: Option<Cycle> = Some(Cycle { state: State::Runs, score: 69 });
    const FAILS: Option<Cycle> = Some(Cycle { state: State::StartFailed, score: 0 });
    const NO_HANDSHAKE: Option<Cycle> = Some(Cycle { state: State::HandshakeFailed, score: 0 });
    const GATED: Option<Cycle> = Some(Cycle { state: State::NeedsCredentials, score: 100 });
    const ABSENT: Option<Cycle> = None;

    fn lives(cycles: &[Option<Cycle>]) -> Vec<&'static str> {
        RUBRIC.judge(cycles).iter().map(|judgement| judgement.life.map_or("-", Life::as_str)).collect()
    }

    #[test]
    fn death_takes_three_failures_in_a_row_and_nothing_else_counts_as_one() {
        assert_eq!(
            lives(&[RUNS, FAILS, FAILS, FAILS, RUNS, RUNS]),
            ["alive", "ailing", "ailing", "dead", "resurrected", "alive"]
        );
        assert_eq!(lives(&[FAILS, RUNS, RUNS, RUNS, LOW_SCORE]), ["ailing", "ailing", "ailing", "alive", "ailing"]);
        assert_eq!(
            lives(&[FAILS, FAILS, GATED, FAILS, FAILS, ABSENT, FAILS]),
            ["ailing", "ailing", "-", "ailing", "ailing", "-", "ailing"]
        );
        assert_eq!(
            lives(&[NO_HANDSHAKE, NO_HANDSHAKE, NO_HANDSHAKE, GATED, GATED, GATED]),
            ["ailing", "ailing", "ailing", "-", "-", "-"]
        );
        assert_eq!(
            lives(&[FAILS, FAILS, FAILS, GATED, LOW_SCORE, RUNS]),
            ["ailing", "ailing", "dead", "-", "ailing", "resurrected"]
        );
    }

    #[test]
    fn every_axis_has_a_weight_and_they_add_up_to_100() {
        assert_eq!(RUBRIC.weights.len(), Axis::ALL.len());
        assert_eq!(RUBRIC.weights.values().sum::<u32>(), 100);
    }

    #[test]
    fn an_unknown_axis_neither_earns_nor_costs() {
        let mut axes: Axes = Axis::ALL.iter().map(|axis| (*axis, Some(*axis != Axis::ToolSchemaValidity))).collect();
        assert_eq!(RUBRIC.score(&axes), Some(85));
        axes.extend([(Axis::ReadmeAccuracy, None), (Axis::MaintenancePulse, None), (Axis::DependencyHealth, None)]);
        assert_eq!(RUBRIC.score(&axes), Some(80));
    }
}
