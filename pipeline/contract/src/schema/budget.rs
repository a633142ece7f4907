//! Limits the work and the depth of a search, so that no schema can hang a comparison.
//!
//! Work is counted in steps and not in time, so every machine gives the same answer.

use std::cell::Cell;

/// Nested calls. It keeps the search within a thread's stack.
const MAX_DEPTH: u32 = 250;

/// It has cells because evaluating a term, which changes nothing else, also takes steps.
pub(super) struct Budget {
    steps_left: Cell<u64>,
    depth: Cell<u32>,
}

impl Budget {
    pub fn new(steps: u64) -> Self {
        Self { steps_left: Cell::new(steps), depth: Cell::new(0) }
    }

    pub fn is_spent(&self) -> bool {
        self.steps_left.get() == 0
    }

    pub fn spend(&self, steps: usize) {
        self.steps_left.update(|left| left.saturating_sub(steps as u64));
    }

    /// Spends the steps, and gives `None` if the work must stop.
    pub fn try_spend(&self, steps: usize) -> Option<()> {
        self.spend(steps);
        if self.is_spent() { None } else { Some(()) }
    }

    /// Goes one call deeper, or gives `None` if the work must stop. After `Some`, call [`Self::leave`].
    pub fn try_enter(&self) -> Option<()> {
        self.try_spend(1)?;
        if self.depth.get() >= MAX_DEPTH {
            return None;
        }
        self.depth.update(|depth| depth + 1);
        Some(())
    }

    pub fn leave(&self) {
        self.depth.update(|depth| depth - 1);
    }
}
