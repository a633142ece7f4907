//! Builds a number within bounds.

use serde_json::Value;

use super::{
    solve::{Demands, Found, Solver},
    term::{Kinds, Term},
};

/// Beyond this, doubles skip whole numbers.
const LARGEST_EXACT: f64 = 9_007_199_254_740_992.0;
const CANDIDATES_EACH_WAY: u32 = 256;

/// `None` where validators disagree, as they do on whether 0.3 is a multiple of 0.1.
pub(super) fn is_multiple(number: f64, step: f64) -> Option<bool> {
    let quotient = number / step;
    match (number % step == 0.0, (quotient - quotient.round()).abs() < 1e-9) {
        (true, _) => Some(true),
        (false, true) if step.fract() != 0.0 => None,
        (false, _) => Some(false),
    }
}

fn to_value(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < 9e18 { (number as i64).into() } else { number.into() }
}

impl Solver {
    pub fn number(&self, kind: Kinds, demands: &Demands) -> Found {
        let mut low = f64::MIN;
        let mut high = f64::MAX;
        let mut steps = Vec::new();
        let mut shunned = Vec::new();
        for (term, holds) in &demands.terms {
            match (&**term, *holds) {
                (Term::Above(bound, _), true) | (Term::Below(bound, _), false) => low = low.max(bound.get()),
                (Term::Below(bound, _), true) | (Term::Above(bound, _), false) => high = high.min(bound.get()),
                (Term::MultipleOf(step), true) => steps.push(step.get()),
                (Term::MultipleOf(step), false) => shunned.push(step.get()),
                _ => {}
            }
        }
        let has_whole_step = steps.iter().any(|step| step.fract() == 0.0);
        steps.extend((kind == Kinds::INTEGER).then_some(1.0));
        let is_implied =
            |shunned: &f64| steps.iter().any(|step| *step >= *shunned && is_multiple(*step, *shunned) != Some(false));
        if low > high || shunned.iter().any(is_implied) || (kind == Kinds::FRACTION && has_whole_step) {
            return Found::Nothing;
        }
        let step = steps.iter().copied().fold(0.0, f64::max);
        let nearest_zero = 0_f64.clamp(low, high);
        let width = high - low;
        let around = |step: f64| {
            let centre = (nearest_zero / step).round();
            (0..=CANDIDATES_EACH_WAY).map(f64::from).flat_map(move |n| [centre + n, centre - n]).map(move |n| n * step)
        };
        let strides = if step > 0.0 { vec![step, steps.iter().product()] } else { vec![0.5, 0.125, 1.0 / 1024.0] };
        let ends = [low.midpoint(high), low + width / 3.0, low, high, low * 1.5, high * 1.5];
        let candidates =
            strides.into_iter().flat_map(around).chain(ends.into_iter().filter(|it| it.abs() < f64::MAX * 0.9));
        let candidates = candidates.filter(|number| (low..=high).contains(number)).map(to_value);
        let found = self.first_of(candidates.filter(|value| Kinds::of(value) == kind), &demands.ids);
        let is_exact = low.abs().max(high.abs()) < LARGEST_EXACT && (step * 1024.0).fract() == 0.0;
        let tried_all = low == high || (is_exact && step > 0.0 && width / step < f64::from(CANDIDATES_EACH_WAY - 1));
        if tried_all { found } else { found.unproved() }
    }
}
