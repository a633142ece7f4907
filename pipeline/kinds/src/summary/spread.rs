//! Percentiles of one measure, for each endpoint, each host and each operator.

use std::collections::HashSet;

use census_model::figures::{Percentiles, Spread};

use crate::row::RowHead;

#[derive(Default)]
pub(crate) struct Samples {
    per_endpoint: Vec<u32>,
    per_host: Vec<u32>,
    per_operator: Vec<u32>,
    hosts: HashSet<String>,
    operators: HashSet<String>,
}

impl Samples {
    /// The first value that a host or an operator gives stands for it.
    pub fn add(&mut self, row: &RowHead, value: Option<u32>) {
        let Some(value) = value else { return };
        self.per_endpoint.push(value);
        if self.hosts.insert(row.host.clone()) {
            self.per_host.push(value);
        }
        if self.operators.insert(row.operator.clone()) {
            self.per_operator.push(value);
        }
    }

    pub fn add_for_endpoint(&mut self, value: Option<u32>) {
        if let Some(value) = value {
            self.per_endpoint.push(value);
        }
    }

    pub fn spread(self) -> Spread {
        Spread {
            per_endpoint: percentiles(self.per_endpoint),
            per_host: percentiles(self.per_host),
            per_operator: percentiles(self.per_operator),
        }
    }
}

fn percentiles(mut values: Vec<u32>) -> Option<Percentiles> {
    values.sort_unstable();
    let min = (*values.first()?).into();
    let at = |percent: usize| values[(values.len() * percent).div_ceil(100) - 1].into();
    Some(Percentiles {
        n: values.len() as u64,
        min,
        p25: at(25),
        median: at(50),
        p75: at(75),
        p90: at(90),
        max: at(100),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        let found = percentiles(vec![50, 15, 40, 20, 35]).unwrap();
        assert_eq!(found, Percentiles { n: 5, min: 15, p25: 20, median: 35, p75: 40, p90: 50, max: 50 });
        assert_eq!(percentiles(vec![1, 2]).unwrap().median, 1);
        assert_eq!(percentiles(Vec::new()), None);
    }
}
