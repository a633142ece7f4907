//! Builds a number within bounds, by trying multiples of the required step outward from the point nearest zero.

use serde_json::Value;

use super::{
    solution::{Constraints, Solution},
    solve::Solver,
    term::Term,
    types::TypeSet,
};

/// 2^53. Beyond this, doubles skip whole numbers.
const LARGEST_EXACT: f64 = 9_007_199_254_740_992.0;
/// A whole number below this fits an `i64`.
const LARGEST_INTEGER: f64 = 9e18;
const CANDIDATES_EACH_WAY: u32 = 256;
/// The strides for a fraction that need not be a multiple of anything. Doubles hold their multiples exactly.
const FRACTION_STRIDES: [f64; 3] = [0.5, 0.125, 1.0 / 1024.0];

/// `None` where validators disagree, as they do on whether 0.3 is a multiple of 0.1.
pub(super) fn is_multiple(number: f64, step: f64) -> Option<bool> {
    if number % step == 0.0 {
        return Some(true);
    }
    let quotient = number / step;
    let is_nearly_multiple = (quotient - quotient.round()).abs() < 1e-9;
    if is_nearly_multiple && step.fract() != 0.0 { None } else { Some(false) }
}

impl Solver {
    /// `json_type` is `INTEGER` or `FRACTION`.
    pub fn build_number(&self, json_type: TypeSet, constraints: &Constraints<'_>) -> Solution {
        let shape = NumberShape::of(json_type, constraints);
        if shape.is_contradictory() {
            return Solution::Impossible;
        }
        let candidates = shape.candidates().map(to_value).filter(|value| TypeSet::of(value) == json_type);
        let solution = self.first_satisfying(candidates, constraints.ids);
        if shape.has_no_other_candidates() { solution } else { solution.without_proof() }
    }
}

/// What the constraints say of a number. Whether a bound is itself allowed is left to the check of each candidate.
struct NumberShape {
    is_fraction: bool,
    low: f64,
    high: f64,
    /// It must be a multiple of each of these.
    steps: Vec<f64>,
    /// It must be a multiple of none of these.
    forbidden_steps: Vec<f64>,
}

impl NumberShape {
    fn of(json_type: TypeSet, constraints: &Constraints<'_>) -> Self {
        let mut shape = Self {
            is_fraction: json_type == TypeSet::FRACTION,
            low: f64::MIN,
            high: f64::MAX,
            steps: Vec::new(),
            forbidden_steps: Vec::new(),
        };
        for literal in &constraints.literals {
            match (&*literal.term, literal.must_hold) {
                (Term::Minimum { bound, .. }, true) | (Term::Maximum { bound, .. }, false) => {
                    shape.low = shape.low.max(bound.get());
                }
                (Term::Maximum { bound, .. }, true) | (Term::Minimum { bound, .. }, false) => {
                    shape.high = shape.high.min(bound.get());
                }
                (Term::MultipleOf(step), true) => shape.steps.push(step.get()),
                (Term::MultipleOf(step), false) => shape.forbidden_steps.push(step.get()),
                _ => {}
            }
        }
        if !shape.is_fraction {
            shape.steps.push(1.0);
        }
        shape
    }

    fn is_contradictory(&self) -> bool {
        let is_implied = |forbidden: f64| {
            self.steps.iter().any(|&step| step >= forbidden && is_multiple(step, forbidden) != Some(false))
        };
        let must_be_whole = self.steps.iter().any(|step| step.fract() == 0.0);
        self.low > self.high
            || self.forbidden_steps.iter().copied().any(is_implied)
            || (self.is_fraction && must_be_whole)
    }

    /// Zero if there is none.
    fn largest_step(&self) -> f64 {
        self.steps.iter().copied().fold(0.0, f64::max)
    }

    fn width(&self) -> f64 {
        self.high - self.low
    }

    /// Small, round numbers come first, since they make the plainest witnesses.
    fn candidates(&self) -> impl Iterator<Item = f64> {
        let step = self.largest_step();
        // The product of the steps is a multiple of each.
        let strides = if step > 0.0 { vec![step, self.steps.iter().product()] } else { FRACTION_STRIDES.to_vec() };
        let nearest_zero = 0_f64.clamp(self.low, self.high);
        let multiples = strides.into_iter().flat_map(move |stride| multiples_around(nearest_zero, stride));
        // These reach into a range that is too narrow for any stride, or too far out for one to make a difference.
        let landmarks = [
            self.low.midpoint(self.high),
            self.low + self.width() / 3.0,
            self.low,
            self.high,
            self.low * 1.5,
            self.high * 1.5,
        ];
        let finite_landmarks = landmarks.into_iter().filter(|number| number.abs() < f64::MAX * 0.9);
        multiples.chain(finite_landmarks).filter(|number| (self.low..=self.high).contains(number))
    }

    /// Whether the candidates are all the numbers in the range, so that their failure is a proof.
    fn has_no_other_candidates(&self) -> bool {
        let step = self.largest_step();
        let is_exact = self.low.abs().max(self.high.abs()) < LARGEST_EXACT && (step * 1024.0).fract() == 0.0;
        let has_few_multiples = step > 0.0 && self.width() / step < f64::from(CANDIDATES_EACH_WAY - 1);
        self.low == self.high || (is_exact && has_few_multiples)
    }
}

/// Multiples of the stride, alternately above and below the one nearest `centre`.
fn multiples_around(centre: f64, stride: f64) -> impl Iterator<Item = f64> {
    let nearest = (centre / stride).round();
    let distances = (0..=CANDIDATES_EACH_WAY).map(f64::from);
    distances.flat_map(move |distance| [(nearest + distance) * stride, (nearest - distance) * stride])
}

/// A whole number is written without a fraction.
fn to_value(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < LARGEST_INTEGER {
        Value::from(number as i64)
    } else {
        Value::from(number)
    }
}
