//! What a probability sample says about the frame that it was drawn from.
//!
//! The estimates are part of the signed record, so `verify` must be able to compute the same integers again.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Method, ReadState,
    figures::{ByWord, ProbeFigures},
    frame::FrameFigures,
    plan::PlanFigures,
    text::percent,
};

/// Shares are whole numbers of millionths, since a record holds no fractions.
pub const MILLION: u64 = 1_000_000;
/// The 97.5th percentile of the normal distribution.
pub const Z: f64 = 1.959_963_984_540_054;

/// A share of the sample, with a 95% Wilson interval for the same share of the population.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Estimate {
    pub endpoints: u64,
    pub low_per_million: u64,
    pub high_per_million: u64,
}

impl Estimate {
    /// The finite-population correction enters as an effective sample size. The bounds are rounded outwards.
    /// Only operations that IEEE 754 fixes exactly are used, so every machine gets the same integers.
    fn of(endpoints: u64, sample: u64, population: u64) -> Self {
        if sample >= population {
            // Everything was measured, so only rounding is left between the bounds.
            let scaled = endpoints.saturating_mul(MILLION);
            return Self { endpoints, low_per_million: scaled / sample, high_per_million: scaled.div_ceil(sample) };
        }
        let share = endpoints as f64 / sample as f64;
        let effective = sample as f64 * (population - 1) as f64 / (population - sample) as f64;
        let [low_per_million, high_per_million] = wilson(share, effective);
        Self { endpoints, low_per_million, high_per_million }
    }

    /// `40.3% to 59.7%`, again rounded outwards.
    fn interval_in_percent(&self) -> String {
        let low = percent(self.low_per_million / 1000, 1000);
        let high = percent(self.high_per_million.div_ceil(1000), 1000);
        format!("{low} to {high}")
    }
}

/// The 95% Wilson interval of a share of `effective` independent draws, in millionths rounded outwards.
pub fn wilson(share: f64, effective: f64) -> [u64; 2] {
    let weight = Z * Z / effective;
    let centre = share + weight / 2.0;
    let spread = (weight * share * (1.0 - share) + weight * weight / 4.0).sqrt();
    let low = (centre - spread) / (1.0 + weight) * MILLION as f64;
    let high = (centre + spread) / (1.0 + weight) * MILLION as f64;
    [low.floor() as u64, (high.ceil() as u64).min(MILLION)]
}

/// Shares of all sampled endpoints, attempted or not, so that those left out cannot bias the others.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Estimates {
    /// The plan's candidates. The intervals speak of these, and of no wider ecosystem.
    pub population: u64,
    pub sample: u64,
    #[schemars(with = "BTreeMap<String, Estimate>")]
    pub states: ByWord<Estimate>,
    pub not_attempted: Estimate,
}

impl Estimates {
    /// `None` unless the plan is a sample. Also if the probe was cut short: what it reached first is not random.
    /// Neither is the start of a list, so the frame must be whole too.
    pub fn of(frame: &FrameFigures, plan: &PlanFigures, probe: &ProbeFigures, method: &Method) -> Option<Self> {
        if method.estimates_need_whole_frame && frame.read_state != ReadState::Exhausted {
            return None;
        }
        let population = plan.candidates;
        let sample = probe.planned;
        if plan.rule.sample.is_none() || probe.cut_short() > 0 || sample == 0 {
            return None;
        }
        let mut states = ByWord::new();
        for (state, &endpoints) in &probe.states {
            states.insert(state.clone(), Estimate::of(endpoints, sample, population));
        }
        let not_attempted = Estimate::of(sample.saturating_sub(probe.attempted), sample, population);
        Some(Self { population, sample, states, not_attempted })
    }

    /// For each outcome: its name, its share of the sample, and its interval, as reports show them.
    pub fn in_words(&self) -> impl Iterator<Item = [String; 3]> {
        let states = self.states.iter().map(|(state, estimate)| (state.as_str(), estimate));
        let outcomes = states.chain([("not attempted", &self.not_attempted)]);
        outcomes.map(|(name, estimate)| {
            [name.to_owned(), percent(estimate.endpoints, self.sample), estimate.interval_in_percent()]
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Digest;

    fn bounds(endpoints: u64, sample: u64, population: u64) -> (u64, u64) {
        let estimate = Estimate::of(endpoints, sample, population);
        (estimate.low_per_million, estimate.high_per_million)
    }

    #[test]
    fn a_vast_population_gives_the_plain_wilson_interval_and_a_whole_one_gives_a_point() {
        assert_eq!(bounds(50, 100, 1 << 50), (403_831, 596_169));
        assert_eq!(bounds(0, 10, 1 << 50), (0, 277_533));
        assert_eq!(bounds(1, 3, 3), (333_333, 333_334));
    }

    #[test]
    fn over_many_seeds_the_intervals_cover_the_true_share_95_times_in_100() {
        const POPULATION: u64 = 600;
        const DRAWS: u64 = 5000;
        let mut covered = BTreeMap::new();
        for seed in 0..DRAWS {
            let mut order: Vec<_> = (0..POPULATION).collect();
            order.sort_by_cached_key(|n| Digest::of(format!("{seed}\nhttps://h{n}.example/mcp")));
            // A sample of half the frame would be covered 99 times in 100 without the correction.
            for (sample, alive) in [(100, 280), (300, 280), (150, 90)] {
                let seen = order[..sample].iter().filter(|n| **n < alive).count() as u64;
                let (low, high) = bounds(seen, sample as u64, POPULATION);
                let true_share = alive * MILLION / POPULATION;
                let hits = covered.entry((sample, alive)).or_insert(0);
                if (low..=high).contains(&true_share) {
                    *hits += 1;
                }
            }
        }
        assert!(covered.values().all(|hits| (93 * DRAWS..=97 * DRAWS).contains(&(hits * 100))), "{covered:?}");
    }
}
