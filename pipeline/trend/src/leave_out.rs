//! Takes the endpoints that have opted out from a view, before the site publishes it.
//!
//! Counts and shares stay as they are, since they name nobody.

use std::collections::HashSet;

use crate::{Trend, life::Lives};

impl Trend {
    /// Removes every entry that is about such an endpoint.
    pub fn leave_out(&mut self, is_left_out: impl Fn(&str) -> bool) {
        self.endpoints.retain(|lifetime| !is_left_out(&lifetime.endpoint));
        let mut names = HashSet::new();
        let mut operators = HashSet::new();
        for period in &mut self.periods {
            for changed in period.changed.extract_if(.., |changed| is_left_out(&changed.endpoint)) {
                names.extend(changed.names);
                operators.insert(changed.operator);
            }
            period.turnover.urls.retain(|url| !is_left_out(&url.endpoint));
            for url in &mut period.turnover.urls {
                url.successors.retain(|successor| !is_left_out(successor));
            }
            period.successors.pairs.retain(|pair| !is_left_out(&pair.old) && !is_left_out(&pair.new));
            period.new_versions.retain(|entry| !entry.endpoints.iter().any(|endpoint| is_left_out(endpoint)));
        }
        // An operator such as a gateway stays if it has other endpoints that changed.
        for changed in self.periods.iter().flat_map(|period| &period.changed) {
            operators.remove(&changed.operator);
        }
        for concentration in &mut self.concentration {
            concentration.heaviest_names.retain(|weight| !names.contains(&weight.name));
            concentration.heaviest_operators.retain(|weight| !operators.contains(&weight.name));
        }
    }
}

impl Lives {
    /// Removes every package that has a run at such an endpoint.
    pub fn leave_out(&mut self, is_left_out: impl Fn(&str) -> bool) {
        self.packages.retain(|verdict| !verdict.runs.iter().any(|run| is_left_out(&run.endpoint)));
    }
}
