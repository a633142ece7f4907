//! Adds rows up to the figures of a record. The probe does this when it seals, and the verifier does it again.

mod anomalies;
mod counts;
mod spread;

use census_model::{
    figures::{Conditions, Measurements},
    plan::Cohort,
};
pub use counts::Counts;
pub(crate) use counts::count;

use crate::{Outcome, Rules};

/// Running counts. Rows must come in rank order, since the best-ranked endpoint represents its host.
pub struct Tally {
    rules: Rules,
    /// The name and the position of each column that the kind counts.
    counted_columns: Vec<(&'static str, usize)>,
    current: Counts,
    control: Option<Counts>,
}

impl Tally {
    pub fn new(rules: Rules) -> Self {
        let mut counted_columns = Vec::new();
        for (position, column) in rules.kind.columns().into_iter().enumerate() {
            if rules.kind.counted_columns().contains(&column.name) {
                counted_columns.push((column.name, position));
            }
        }
        Self { rules, counted_columns, current: Counts::default(), control: None }
    }

    pub fn add(&mut self, outcome: &Outcome) {
        if Cohort::is_current(outcome.cohort()) {
            self.current.add(outcome, &self.counted_columns);
        }
        if Cohort::is_control(outcome.cohort()) {
            self.control.get_or_insert_default().add(outcome, &self.counted_columns);
        }
    }

    pub fn finish(self, conditions: Conditions) -> Measurements {
        let control = self.control.map(|control| Box::new(control.finish(self.rules, conditions.clone())));
        Measurements { control, ..self.current.finish(self.rules, conditions) }
    }
}
