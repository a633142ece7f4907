//! Finds the few operators, or the few tool sets, that weigh so much that they can mislead a reader of the figures.

use std::{cmp::Reverse, collections::HashMap};

use census_model::figures::{Anomaly, AnomalyRule};

const LEAST_ENDPOINTS: u64 = 10;
const MOST_PER_RULE: usize = 10;

/// The subjects that hold at least `percent` of all the endpoints in `weights`, heaviest first.
pub(super) fn heaviest<K: Ord + ToString>(rule: AnomalyRule, weights: &HashMap<K, u64>, percent: u64) -> Vec<Anomaly> {
    let of: u64 = weights.values().sum();
    let is_heavy = |endpoints: u64| endpoints >= LEAST_ENDPOINTS && endpoints * 100 >= of * percent;
    let mut heavy: Vec<_> = weights.iter().filter(|(_, endpoints)| is_heavy(**endpoints)).collect();
    heavy.sort_by_key(|(subject, endpoints)| (Reverse(**endpoints), *subject));
    heavy.truncate(MOST_PER_RULE);
    let anomaly =
        |(subject, &endpoints): (&K, &u64)| Anomaly { rule, subject: Some(subject.to_string()), endpoints, of };
    heavy.into_iter().map(anomaly).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_anomaly_needs_both_a_count_and_a_share() {
        let weights = HashMap::from([("large", 200), ("under 5%", 11), ("few", 9), ("at 5%", 12), ("rest", 8)]);
        let anomalies = heaviest(AnomalyRule::OperatorWeight, &weights, 5);
        let found: Vec<_> = anomalies.into_iter().map(|anomaly| (anomaly.subject.unwrap(), anomaly.of)).collect();
        assert_eq!(found, [("large".to_owned(), 240), ("at 5%".to_owned(), 240)]);
    }
}
