//! The threads on which a release's files are hashed and replayed.

use std::{sync::LazyLock, thread};

use rayon::{ThreadPool, ThreadPoolBuilder, prelude::*};

/// Each thread may hold one very large line of evidence, so this bounds memory on a machine with many cores.
const MAX_THREADS: usize = 4;

static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    ThreadPoolBuilder::new().num_threads(cores.min(MAX_THREADS)).build().expect("the system can start a few threads")
});

/// Does `work` on every file. The results keep the order of the files, so the first error is always the same one.
pub(crate) fn map_files<T: Sync, R: Send>(files: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    // Files differ greatly in size, so each is a task of its own.
    POOL.install(|| files.par_iter().with_max_len(1).map(&work).collect())
}

pub(crate) fn threads() -> usize {
    POOL.current_num_threads()
}
