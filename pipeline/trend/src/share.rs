//! A share in three views, each with an interval that takes an operator's endpoints to move together.

use std::collections::HashMap;

use census_model::{
    estimate::{MILLION, Z, wilson},
    text::percent,
};
use serde::Serialize;

/// One view of a share.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Share {
    /// The units of which any part counts. For URLs and tools, the share is `count` over `of`.
    pub count: u64,
    pub of: u64,
    /// The clusters that the interval rests on.
    pub operators: u64,
    /// The mean over the units, rounded down. Null if there are none.
    pub per_million: Option<u64>,
    /// A 95% interval. Null with fewer than two operators.
    pub interval_per_million: Option<[u64; 2]>,
}

/// A name or an operator weighs the same however many URLs it has, and counts by the share of them that do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Shares {
    pub per_url: Share,
    pub per_name: Share,
    pub per_operator: Share,
}

/// A sum, and the number of things that it is over.
#[derive(Clone, Copy, Default)]
struct Sum {
    total: f64,
    weight: f64,
}

impl Sum {
    fn add(&mut self, total: f64, weight: f64) {
        *self = Self { total: self.total + total, weight: self.weight + weight };
    }
}

impl Share {
    /// `units` gives each one's operator and value, from 0 to 1.
    fn mean(operators: usize, units: impl Iterator<Item = (usize, f64)>) -> Self {
        let mut clusters = vec![Sum::default(); operators];
        let mut count = 0;
        for (operator, value) in units {
            clusters[operator].add(value, 1.0);
            count += u64::from(value > 0.0);
        }
        Self::of(count, clusters)
    }

    fn of(count: u64, mut clusters: Vec<Sum>) -> Self {
        clusters.retain(|cluster| cluster.weight > 0.0);
        let mut all = Sum::default();
        clusters.iter().for_each(|cluster| all.add(cluster.total, cluster.weight));
        Self {
            count,
            of: all.weight as u64,
            operators: clusters.len() as u64,
            per_million: (all.weight > 0.0).then(|| (all.total * MILLION as f64 / all.weight) as u64),
            interval_per_million: (clusters.len() > 1).then(|| interval(all, &clusters)),
        }
    }

    /// `12.5% (9.1-16.0)`, with the bounds rounded outwards.
    pub fn in_words(&self) -> String {
        let share = self.per_million.map_or("-".to_owned(), |share| percent(share, MILLION));
        let Some([low, high]) = self.interval_per_million else { return share };
        let [low, high] = [low / 1000, high.div_ceil(1000)].map(|tenths| format!("{}.{}", tenths / 10, tenths % 10));
        format!("{share} ({low}-{high})")
    }
}

/// Wilson's interval at an effective size, which comes from leaving out one operator at a time.
/// Only operations that IEEE 754 fixes exactly are used, in a fixed order, so every machine gets the same integers.
fn interval(all: Sum, clusters: &[Sum]) -> [u64; 2] {
    let share = all.total / all.weight;
    let count = clusters.len() as f64;
    let shifts = clusters.iter().map(|one| (all.total - one.total) / (all.weight - one.weight) - share);
    let variance = shifts.map(|shift| shift * shift).sum::<f64>() * (count - 1.0) / count;
    // So many operators of one size would weigh as evenly as these do.
    let even = all.weight * all.weight / clusters.iter().map(|one| one.weight * one.weight).sum::<f64>();
    // Large operators that happen to agree with the rest hide their variance, so the size never exceeds that number.
    let effective = if variance > 0.0 { (share * (1.0 - share) / variance).min(even) } else { even };
    let shrink = Z / student(even.round() as usize - 1);
    wilson(share, effective * shrink * shrink)
}

/// The 97.5th percentile of Student's t: from a table, and beyond it by its series in the degrees of freedom.
fn student(degrees: usize) -> f64 {
    const TABLE: [f64; 10] = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];
    let n = degrees as f64;
    let square = Z * Z;
    let series = || Z * (1.0 + (square + 1.0) / (4.0 * n) + ((5.0 * square + 16.0) * square + 3.0) / (96.0 * n * n));
    TABLE.get(degrees.saturating_sub(1)).copied().unwrap_or_else(series)
}

/// Whom an endpoint counts for.
#[derive(Debug, Clone)]
pub(crate) struct Whose {
    pub operator: String,
    /// Never empty: an endpoint that nobody lists goes by its URL.
    pub names: Vec<String>,
}

/// Endpoints, grouped once for any number of shares.
pub(crate) struct Population<T> {
    /// Each with the number of its operator.
    members: Vec<(usize, T)>,
    /// The places of each name's members.
    names: Vec<Vec<usize>>,
    operators: Vec<Vec<usize>>,
}

impl<T> Population<T> {
    pub fn of<'a>(endpoints: impl IntoIterator<Item = (&'a Whose, T)>) -> Self {
        let mut all = Self { members: Vec::new(), names: Vec::new(), operators: Vec::new() };
        let mut names = HashMap::new();
        let mut operators = HashMap::new();
        for (place, (whose, member)) in endpoints.into_iter().enumerate() {
            let join = |numbers: &mut HashMap<&'a str, usize>, groups: &mut Vec<Vec<usize>>, key: &'a str| {
                let number = *numbers.entry(key).or_insert(groups.len());
                groups.resize_with(groups.len().max(number + 1), Vec::new);
                groups[number].push(place);
                number
            };
            for name in &whose.names {
                join(&mut names, &mut all.names, name);
            }
            all.members.push((join(&mut operators, &mut all.operators, &whose.operator), member));
        }
        all
    }

    pub fn shares(&self, counts: impl Fn(&T) -> bool) -> Shares {
        self.means(|member| f64::from(counts(member)))
    }

    /// `value` is from 0 to 1. A name that spans operators is clustered with that of its first endpoint.
    pub fn means(&self, value: impl Fn(&T) -> f64) -> Shares {
        let values: Vec<_> = self.members.iter().map(|(operator, member)| (*operator, value(member))).collect();
        let unit = |places: &Vec<usize>| {
            (values[places[0]].0, places.iter().map(|place| values[*place].1).sum::<f64>() / places.len() as f64)
        };
        let operators = self.operators.len();
        Shares {
            per_url: Share::mean(operators, values.iter().copied()),
            per_name: Share::mean(operators, self.names.iter().map(unit)),
            per_operator: Share::mean(operators, self.operators.iter().map(unit)),
        }
    }

    /// The share of parts, such as tools. `parts` gives those of a member that count, and all that it has.
    pub fn pooled(&self, parts: impl Fn(&T) -> (u32, u32)) -> Share {
        let mut clusters = vec![Sum::default(); self.operators.len()];
        let mut count = 0;
        for (operator, member) in &self.members {
            let (counted, all) = parts(member);
            clusters[*operator].add(counted.into(), all.into());
            count += u64::from(counted);
        }
        Share::of(count, clusters)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gateway_weighs_as_one_name_and_one_operator() {
        let whose = |operator: &str, name: &str| Whose { operator: operator.into(), names: vec![name.into()] };
        let gateway = whose("g", "g");
        let a = whose("o", "a");
        let b = whose("o", "b");
        let endpoints = [(&gateway, true); 8].into_iter().chain([(&a, true), (&b, false)]);
        let Shares { per_url, per_name, per_operator } = Population::of(endpoints).shares(|counts| *counts);
        let found = [per_url, per_name, per_operator].map(|share| (share.count, share.of, share.per_million.unwrap()));
        assert_eq!(found, [(9, 10, 900_000), (2, 3, 666_666), (2, 2, 750_000)]);
    }

    #[test]
    fn too_little_gives_null() {
        let none = Share::mean(0, [].into_iter());
        let one = Share::mean(1, [(0, 1.0); 500].into_iter());
        assert_eq!([none.in_words(), one.in_words()], ["-", "100.0%"]);
    }

    #[test]
    fn many_lone_endpoints_give_nearly_the_plain_wilson_interval() {
        let share = Share::mean(1000, (0..1000).map(|operator| (operator, f64::from(operator < 500))));
        assert_eq!(share.in_words(), "50.0% (46.9-53.1)");
        assert!((student(11) - 2.201).abs() < 0.003 && (student(30) - 2.042).abs() < 0.001);
    }

    #[test]
    fn the_intervals_cover_the_true_share_where_plain_ones_do_not() {
        const DRAWS: u64 = 1000;
        let mut state = 2026_u64;
        let mut chance = move || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 11) as f64 / (1_u64 << 53) as f64
        };
        // Like the registry: most operators have one endpoint, and the largest has an eighth of all.
        let sizes = [vec![1; 300], vec![3; 40], vec![15; 10], vec![40; 3], vec![100]].concat();
        for truth in [0.05, 0.3, 0.5] {
            let mut clustered = 0;
            let mut plain = 0;
            for _ in 0..DRAWS {
                let mut units = Vec::new();
                for (operator, size) in sizes.iter().enumerate() {
                    let shared = chance() < truth;
                    let mut draw = || if chance() < 0.8 { shared } else { chance() < truth };
                    units.extend((0..*size).map(|_| (operator, f64::from(draw()))));
                }
                let share = Share::mean(sizes.len(), units.into_iter());
                let covers = |[low, high]: [u64; 2]| u64::from((low..=high).contains(&((truth * 1e6) as u64)));
                clustered += covers(share.interval_per_million.unwrap());
                plain += covers(wilson(share.count as f64 / share.of as f64, share.of as f64));
            }
            assert!(clustered >= 950 && plain <= 700, "{truth}: {clustered} and {plain} of {DRAWS}");
        }
    }
}
