//! One budget for the bodies of all attempts in flight.
//!
//! Hundreds of servers may each send megabytes at once. A recorder grows its [`Lease`] before it reads on.

use std::sync::Arc;

use tokio::sync::{Mutex, OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};

/// Memory is lent in blocks of this size. Each attempt has one without asking, which is all that most need.
const BLOCK_BYTES: usize = 128 << 10;

/// When it is spent, readers wait, except for one that may overdraw it, so that some reader always finishes.
#[derive(Clone)]
pub struct MemoryBudget {
    blocks: Arc<Semaphore>,
    overdraft: Arc<Mutex<()>>,
}

impl MemoryBudget {
    pub fn new(bytes: usize) -> Self {
        Self { blocks: Arc::new(Semaphore::new(bytes / BLOCK_BYTES)), overdraft: Arc::default() }
    }

    pub fn lease(&self) -> Lease {
        Lease { budget: self.clone(), blocks: Vec::new(), overdraft: None }
    }
}

/// One attempt's share. Dropping it gives the share back.
pub struct Lease {
    budget: MemoryBudget,
    blocks: Vec<OwnedSemaphorePermit>,
    overdraft: Option<OwnedMutexGuard<()>>,
}

impl Lease {
    pub(crate) fn covers(&self, bytes: usize) -> bool {
        self.overdraft.is_some() || bytes <= (self.blocks.len() + 1) * BLOCK_BYTES
    }

    pub(crate) async fn grow_to(&mut self, bytes: usize) {
        while !self.covers(bytes) {
            tokio::select! {
                biased;
                Ok(block) = self.budget.blocks.clone().acquire_owned() => self.blocks.push(block),
                overdraft = self.budget.overdraft.clone().lock_owned() => {
                    tracing::info!("the memory for answers is used up; other large answers wait for this one");
                    self.overdraft = Some(overdraft);
                }
            }
        }
    }

    /// Must be called before waiting for another attempt, which may itself be waiting for memory.
    pub fn end_overdraft(&mut self) {
        self.overdraft = None;
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt as _;

    use super::*;

    #[test]
    fn one_reader_may_overdraw_and_the_next_waits_for_it() {
        let budget = MemoryBudget::new(2 * BLOCK_BYTES);
        let mut first = budget.lease();
        let mut second = budget.lease();
        assert!(first.grow_to(10 * BLOCK_BYTES).now_or_never().is_some());
        assert!(second.grow_to(BLOCK_BYTES).now_or_never().is_some(), "the first block is free");
        assert!(second.grow_to(BLOCK_BYTES + 1).now_or_never().is_none());
        drop(first);
        assert!(second.grow_to(10 * BLOCK_BYTES).now_or_never().is_some());
    }
}
