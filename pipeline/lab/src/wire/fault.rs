//! A fault that a test sets for a number of requests.

pub(crate) struct ScheduledFault<F> {
    fault: F,
    /// How many more requests go well before it starts.
    after: usize,
    /// How many more requests it applies to.
    times: usize,
}

impl<F: Copy> ScheduledFault<F> {
    pub fn new(fault: F, after: usize, times: usize) -> Self {
        Self { fault, after, times }
    }

    /// Counts one request, and gives the fault if it applies to that one.
    pub fn take(&mut self) -> Option<F> {
        if self.after > 0 {
            self.after -= 1;
            return None;
        }
        if self.times == 0 {
            return None;
        }
        self.times -= 1;
        Some(self.fault)
    }
}
