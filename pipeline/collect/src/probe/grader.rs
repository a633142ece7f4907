//! Grades and journals attempts on threads of its own, so that counting tokens never delays a request.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Mutex, PoisonError, mpsc},
    thread,
    time::{Duration, Instant},
};

use census_kinds::{Graded, Replayer};
use census_model::{
    evidence::{Attempt, ProbeEvent},
    files::FileError,
};
use census_net::Fault;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::{attempt::UngradedAttempt, context::Context, grades::Grade};
use crate::journal::EventRef;

const MAX_THREADS: usize = 4;
/// A power cut loses about this much work.
const SYNC_INTERVAL: Duration = Duration::from_secs(5);

/// An attempt that is in the journal.
pub(super) struct GradedAttempt {
    /// Without its observations.
    pub attempt: Attempt,
    pub graded: Graded,
    /// The readings of robots.txt that it cites, and then itself.
    pub events: Vec<EventRef>,
    pub fault: Option<Fault>,
}

type GradeResult = Result<GradedAttempt, FileError>;

/// Its threads end when it is dropped.
pub(super) struct Grader {
    queue: mpsc::Sender<UngradedAttempt>,
    results: UnboundedReceiver<GradeResult>,
    backlog: usize,
    #[cfg(test)]
    clock_hold: Option<mpsc::Sender<()>>,
}

impl Grader {
    pub fn start(context: &Arc<Context>) -> Self {
        let (queue, queued) = mpsc::channel();
        let (finished, results) = unbounded_channel();
        let queued = Arc::new(Mutex::new(queued));
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        for number in 0..threads {
            let worker = Worker {
                context: context.clone(),
                queue: queued.clone(),
                results: finished.clone(),
                syncs_journal: number == 0,
            };
            thread::spawn(move || worker.run());
        }
        Self {
            queue,
            results,
            backlog: 0,
            #[cfg(test)]
            clock_hold: None,
        }
    }

    pub fn submit(&mut self, attempt: UngradedAttempt) {
        if self.queue.send(attempt).is_ok() {
            self.backlog += 1;
        }
        #[cfg(test)]
        self.hold_clock_while_busy();
    }

    /// How many attempts have been submitted and not yet taken back.
    pub fn backlog(&self) -> usize {
        self.backlog
    }

    /// `None` at once if nothing is being graded.
    pub async fn next(&mut self) -> Option<GradeResult> {
        if self.backlog == 0 {
            return None;
        }
        let result = self.results.recv().await?;
        self.backlog -= 1;
        #[cfg(test)]
        self.hold_clock_while_busy();
        Some(result)
    }

    /// Tokio's paused clock jumps ahead whenever the runtime is idle, and it knows nothing of these threads. It does
    /// wait for a blocking task, so one is kept open while there is a backlog.
    #[cfg(test)]
    fn hold_clock_while_busy(&mut self) {
        if self.backlog == 0 {
            self.clock_hold = None;
        } else if self.clock_hold.is_none() {
            let (hold, released) = mpsc::channel();
            tokio::task::spawn_blocking(move || released.recv());
            self.clock_hold = Some(hold);
        }
    }
}

struct Worker {
    context: Arc<Context>,
    queue: Arc<Mutex<mpsc::Receiver<UngradedAttempt>>>,
    results: UnboundedSender<GradeResult>,
    syncs_journal: bool,
}

impl Worker {
    fn run(self) {
        // On Linux this lowers only the thread, so that requests keep their pace on a busy machine.
        #[cfg(target_os = "linux")]
        rustix::process::nice(5).ok();
        let mut last_sync = Instant::now();
        while let Some(attempt) = self.next_attempt() {
            let mut result = grade_and_journal(&self.context, attempt);
            if self.syncs_journal && last_sync.elapsed() > SYNC_INTERVAL {
                if let Err(error) = self.context.journal.sync() {
                    result = Err(error);
                }
                last_sync = Instant::now();
            }
            // If the engine has gone, what is queued is still worth journaling.
            self.results.send(result).ok();
        }
    }

    fn next_attempt(&self) -> Option<UngradedAttempt> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner).recv().ok()
    }
}

pub(super) fn grade_and_journal(context: &Context, mut ungraded: UngradedAttempt) -> GradeResult {
    let graded = grade(context, &mut ungraded)?;
    let own_event = context.journal.append(&ProbeEvent::Attempt(ungraded.attempt.clone()))?;
    let grade = Grade::of(own_event, ungraded.attempt, &graded);
    context.grades.append(&grade, &context.journal);
    let events = ungraded.cited.iter().map(|robots| robots.event).chain([own_event]).collect();
    Ok(GradedAttempt { attempt: grade.attempt, graded, events, fault: ungraded.fault })
}

/// The row comes from replaying the evidence, exactly as a verifier will derive it. An attempt that does not replay is
/// set aside, since it would fail the whole release.
fn grade(context: &Context, ungraded: &mut UngradedAttempt) -> Result<Graded, FileError> {
    let planned = context.planned(&ungraded.attempt);
    let mut replayer = Replayer::new(&context.invocations);
    for robots in &ungraded.cited {
        replayer.learn(robots.read.clone());
    }
    let bug = match catch_unwind(AssertUnwindSafe(|| replayer.grade(planned, &ungraded.attempt))) {
        Ok(Ok(graded)) => return Ok(graded),
        Ok(Err(why)) => why.to_string(),
        Err(_) => "grading panicked".to_owned(),
    };
    ungraded.set_aside_for(Fault::Bug(bug));
    replayer.grade(planned, &ungraded.attempt).map_err(|why| context.journal.fault(why))
}
