//! A share of endpoints in three views: per URL, per server name and per operator.
//!
//! One operator's endpoints fail and change together, so each interval treats an operator as one cluster.
//! `docs/intervals.md` has the formulas.

use std::collections::{BTreeMap, HashMap};

use census_model::{
    estimate::{MILLION, Z, wilson},
    text::percent,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One view of a share.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shares {
    pub per_url: Share,
    pub per_name: Share,
    pub per_operator: Share,
}

/// A URL, a name or an operator.
#[derive(Clone, Copy)]
struct Unit {
    /// The number of its operator.
    cluster: usize,
    /// How far it counts, from 0 to 1.
    value: f64,
}

/// A sum of values, and the number of units that it is over.
#[derive(Clone, Copy, Default)]
struct Sum {
    total: f64,
    weight: f64,
}

impl Sum {
    fn add(&mut self, total: f64, weight: f64) {
        self.total += total;
        self.weight += weight;
    }
}

impl Share {
    fn mean(cluster_count: usize, units: impl IntoIterator<Item = Unit>) -> Self {
        let mut clusters = vec![Sum::default(); cluster_count];
        let mut count = 0;
        for unit in units {
            clusters[unit.cluster].add(unit.value, 1.0);
            if unit.value > 0.0 {
                count += 1;
            }
        }
        Self::of_clusters(count, clusters)
    }

    fn of_clusters(count: u64, mut clusters: Vec<Sum>) -> Self {
        clusters.retain(|cluster| cluster.weight > 0.0);
        let mut all = Sum::default();
        for cluster in &clusters {
            all.add(cluster.total, cluster.weight);
        }
        let mut share = Self {
            count,
            of: all.weight as u64,
            operators: clusters.len() as u64,
            per_million: None,
            interval_per_million: None,
        };
        if !clusters.is_empty() {
            share.per_million = Some((all.total * MILLION as f64 / all.weight) as u64);
        }
        if clusters.len() > 1 {
            share.interval_per_million = Some(interval(all, &clusters));
        }
        share
    }

    /// `12.5% (9.1-16.0)`, with the bounds rounded outwards.
    pub fn in_words(&self) -> String {
        let share = self.per_million.map_or("-".to_owned(), |share| percent(share, MILLION));
        let Some([low, high]) = self.interval_per_million else { return share };
        format!("{share} ({}-{})", tenths(low / 1000), tenths(high.div_ceil(1000)))
    }
}

/// `125` as `12.5`.
fn tenths(count: u64) -> String {
    format!("{}.{}", count / 10, count % 10)
}

/// Wilson's interval at an effective sample size, which comes from a jackknife that leaves out one operator at a time.
///
/// Only operations that IEEE 754 fixes exactly are used, in a fixed order, so every machine gets the same integers.
fn interval(all: Sum, clusters: &[Sum]) -> [u64; 2] {
    let share = all.total / all.weight;
    let mut squared_shifts = 0.0;
    let mut squared_weights = 0.0;
    for cluster in clusters {
        let shift = (all.total - cluster.total) / (all.weight - cluster.weight) - share;
        squared_shifts += shift * shift;
        squared_weights += cluster.weight * cluster.weight;
    }
    let count = clusters.len() as f64;
    let variance = squared_shifts * (count - 1.0) / count;
    // Kish's effective number of clusters: so many operators of one size would weigh as evenly as these do.
    let kish_size = all.weight * all.weight / squared_weights;
    // Large operators that happen to agree with the rest hide their variance, so the size never exceeds that number.
    let effective_size = if variance > 0.0 { (share * (1.0 - share) / variance).min(kish_size) } else { kish_size };
    let shrink = Z / student_t(kish_size.round() as usize - 1);
    wilson(share, effective_size * shrink * shrink)
}

/// The 97.5th percentile of Student's t: from a table, and beyond it by its series in the degrees of freedom.
fn student_t(degrees: usize) -> f64 {
    const TABLE: [f64; 10] = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];
    if let Some(value) = TABLE.get(degrees.saturating_sub(1)) {
        return *value;
    }
    let n = degrees as f64;
    let square = Z * Z;
    Z * (1.0 + (square + 1.0) / (4.0 * n) + ((5.0 * square + 16.0) * square + 3.0) / (96.0 * n * n))
}

/// Whom an endpoint counts for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Owner {
    pub operator: String,
    /// Never empty: an endpoint that nobody lists goes by its URL.
    pub names: Vec<String>,
}

/// Puts members into groups by a key. Groups are numbered in the order in which their keys first come.
#[derive(Default)]
struct Grouping<'a> {
    numbers: HashMap<&'a str, usize>,
    /// The indices of each group's members.
    groups: Vec<Vec<usize>>,
}

impl<'a> Grouping<'a> {
    /// Gives the number of the group.
    fn add(&mut self, key: &'a str, member: usize) -> usize {
        let number = *self.numbers.entry(key).or_insert(self.groups.len());
        if number == self.groups.len() {
            self.groups.push(Vec::new());
        }
        self.groups[number].push(member);
        number
    }
}

struct Member<T> {
    /// The number of its operator.
    cluster: usize,
    data: T,
}

/// Endpoints, grouped once for any number of shares.
pub(crate) struct Population<T> {
    members: Vec<Member<T>>,
    /// The indices of each name's members.
    names: Vec<Vec<usize>>,
    /// The indices of each operator's members.
    operators: Vec<Vec<usize>>,
}

impl<T> Population<T> {
    pub fn of<'a>(endpoints: impl IntoIterator<Item = (&'a Owner, T)>) -> Self {
        let mut members = Vec::new();
        let mut names = Grouping::default();
        let mut operators = Grouping::default();
        for (index, (owner, data)) in endpoints.into_iter().enumerate() {
            for name in &owner.names {
                names.add(name, index);
            }
            let cluster = operators.add(&owner.operator, index);
            members.push(Member { cluster, data });
        }
        Self { members, names: names.groups, operators: operators.groups }
    }

    pub fn shares(&self, counts: impl Fn(&T) -> bool) -> Shares {
        self.means(|data| f64::from(counts(data)))
    }

    /// The shares of the members that have each of these values.
    pub fn shares_of_each(&self, values: &[T]) -> BTreeMap<T, Shares>
    where
        T: Copy + Ord,
    {
        values.iter().map(|value| (*value, self.shares(|data| data == value))).collect()
    }

    /// `value` is from 0 to 1.
    pub fn means(&self, value: impl Fn(&T) -> f64) -> Shares {
        let urls: Vec<_> =
            self.members.iter().map(|member| Unit { cluster: member.cluster, value: value(&member.data) }).collect();
        let unit_of = |group: &Vec<usize>| Unit {
            // A name that spans operators is clustered with that of its first endpoint.
            cluster: urls[group[0]].cluster,
            value: group.iter().map(|index| urls[*index].value).sum::<f64>() / group.len() as f64,
        };
        let clusters = self.operators.len();
        Shares {
            per_url: Share::mean(clusters, urls.iter().copied()),
            per_name: Share::mean(clusters, self.names.iter().map(unit_of)),
            per_operator: Share::mean(clusters, self.operators.iter().map(unit_of)),
        }
    }

    /// The share of the members' parts, such as tools: those that count, out of all that they have.
    pub fn pooled(&self, counted_parts: impl Fn(&T) -> u32, all_parts: impl Fn(&T) -> u32) -> Share {
        let mut clusters = vec![Sum::default(); self.operators.len()];
        let mut count = 0;
        for member in &self.members {
            let counted = counted_parts(&member.data);
            clusters[member.cluster].add(counted.into(), all_parts(&member.data).into());
            count += u64::from(counted);
        }
        Share::of_clusters(count, clusters)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn owner(operator: &str, name: &str) -> Owner {
        Owner { operator: operator.into(), names: vec![name.into()] }
    }

    fn unit(cluster: usize, counts: bool) -> Unit {
        Unit { cluster, value: f64::from(counts) }
    }

    #[test]
    fn a_gateway_weighs_as_one_name_and_one_operator() {
        let gateway = owner("g", "g");
        let first = owner("o", "a");
        let second = owner("o", "b");
        let mut endpoints = vec![(&gateway, true); 8];
        endpoints.extend([(&first, true), (&second, false)]);
        let shares = Population::of(endpoints).shares(|counts| *counts);
        let figures = |share: Share| (share.count, share.of, share.per_million.unwrap());
        assert_eq!(figures(shares.per_url), (9, 10, 900_000));
        assert_eq!(figures(shares.per_name), (2, 3, 666_666));
        assert_eq!(figures(shares.per_operator), (2, 2, 750_000));
    }

    #[test]
    fn too_little_gives_null() {
        assert_eq!(Share::mean(0, []).in_words(), "-");
        assert_eq!(Share::mean(1, [unit(0, true); 500]).in_words(), "100.0%");
    }

    #[test]
    fn many_lone_endpoints_give_nearly_the_plain_wilson_interval() {
        let share = Share::mean(1000, (0..1000).map(|operator| unit(operator, operator < 500)));
        assert_eq!(share.in_words(), "50.0% (46.9-53.1)");
        assert!((student_t(11) - 2.201).abs() < 0.003);
        assert!((student_t(30) - 2.042).abs() < 0.001);
    }

    /// A seeded linear congruential generator.
    struct Random(u64);

    impl Random {
        fn happens(&mut self, probability: f64) -> bool {
            self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            ((self.0 >> 11) as f64 / (1_u64 << 53) as f64) < probability
        }
    }

    /// Four in five endpoints do as their operator does.
    fn draw_population(operator_sizes: &[usize], true_share: f64, random: &mut Random) -> Vec<Unit> {
        let mut units = Vec::new();
        for (operator, size) in operator_sizes.iter().enumerate() {
            let operator_counts = random.happens(true_share);
            for _ in 0..*size {
                let counts = if random.happens(0.8) { operator_counts } else { random.happens(true_share) };
                units.push(unit(operator, counts));
            }
        }
        units
    }

    #[test]
    fn the_intervals_cover_the_true_share_where_plain_ones_do_not() {
        const DRAWS: u64 = 1000;
        let mut random = Random(2026);
        // Like the registry: most operators have one endpoint, and the largest has an eighth of all.
        let sizes = [vec![1; 300], vec![3; 40], vec![15; 10], vec![40; 3], vec![100]].concat();
        for true_share in [0.05, 0.3, 0.5] {
            let covers = |[low, high]: [u64; 2]| (low..=high).contains(&((true_share * 1e6) as u64));
            let mut clustered = 0;
            let mut plain = 0;
            for _ in 0..DRAWS {
                let share = Share::mean(sizes.len(), draw_population(&sizes, true_share, &mut random));
                clustered += u64::from(covers(share.interval_per_million.unwrap()));
                plain += u64::from(covers(wilson(share.count as f64 / share.of as f64, share.of as f64)));
            }
            assert!(clustered >= 950, "{true_share}: {clustered} of {DRAWS}");
            assert!(plain <= 700, "{true_share}: {plain} of {DRAWS}");
        }
    }
}
