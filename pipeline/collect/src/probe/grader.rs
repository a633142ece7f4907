//! Grades and journals attempts off the I/O thread, so that counting tokens never delays a request.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Mutex, PoisonError, mpsc},
    thread,
    time::{Duration, Instant},
};

use census_kinds::{Fidelity, Graded, Replayer};
use census_model::{
    evidence::{Attempt, Interruption, ProbeEvent},
    files::FileError,
};
use census_net::Fault;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::attempt::{Context, Draft};
use crate::journal::Place;

const MOST_THREADS: usize = 4;
/// A power cut loses about this much work.
const SYNC_EVERY: Duration = Duration::from_secs(5);

/// An attempt that is in the journal, without its observations.
pub(super) struct Entered {
    pub attempt: Attempt,
    pub graded: Graded,
    /// Of the readings of robots.txt that it cites, and then its own.
    pub places: Vec<Place>,
    pub fault: Option<Fault>,
}

pub(super) struct Grader {
    drafts: mpsc::Sender<Draft>,
    entered: UnboundedReceiver<Result<Entered, FileError>>,
    backlog: usize,
}

impl Grader {
    pub fn start(context: &Arc<Context>) -> Self {
        let (drafts, queue) = mpsc::channel();
        let (report, entered) = unbounded_channel();
        let queue = Arc::new(Mutex::new(queue));
        for number in 0..thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS) {
            let context = context.clone();
            let queue = queue.clone();
            let report = report.clone();
            thread::spawn(move || {
                // On Linux this lowers only the thread, so that requests keep their pace on a busy machine.
                #[cfg(target_os = "linux")]
                let _ = rustix::process::nice(5);
                let mut synced = Instant::now();
                let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).recv();
                while let Ok(draft) = next() {
                    let mut result = enter(&context, draft);
                    if number == 0 && synced.elapsed() > SYNC_EVERY {
                        (result, synced) = (context.journal.sync().and(result), Instant::now());
                    }
                    let _ = report.send(result);
                }
            });
        }
        Self { drafts, entered, backlog: 0 }
    }

    pub fn submit(&mut self, draft: Draft) {
        self.backlog += usize::from(self.drafts.send(draft).is_ok());
    }

    pub fn backlog(&self) -> usize {
        self.backlog
    }

    /// `None` at once if nothing is being graded.
    pub async fn next(&mut self) -> Option<Result<Entered, FileError>> {
        let entered = if self.backlog > 0 { self.entered.recv().await } else { None };
        self.backlog -= usize::from(entered.is_some());
        entered
    }
}

/// The row comes from replaying the evidence, exactly as a verifier will derive it.
pub(super) fn enter(context: &Context, draft: Draft) -> Result<Entered, FileError> {
    let Draft { mut attempt, cited, mut fault, lease: _lease } = draft;
    let planned = &context.plan[attempt.rank as usize - 1];
    let mut replayer = Replayer::new(&context.invocations, Fidelity::Exact);
    cited.iter().for_each(|rules| replayer.learn(rules.read.clone()));
    let graded = match catch_unwind(AssertUnwindSafe(|| replayer.grade(planned, &attempt))) {
        Ok(Ok(graded)) => graded,
        failed => {
            let bug = Fault::Bug(
                failed.ok().and_then(Result::err).map_or("grading panicked".to_owned(), |why| why.to_string()),
            );
            attempt.set_aside = Some(Interruption::ProberFault(fault.insert(bug).to_string()));
            replayer.grade(planned, &attempt).map_err(|why| context.journal.fault(why))?
        }
    };
    let observations = std::mem::take(&mut attempt.observations);
    let own = context.journal.append(&ProbeEvent::Attempt(Attempt { observations, ..attempt.clone() }))?;
    Ok(Entered { attempt, graded, places: cited.iter().map(|rules| rules.place).chain([own]).collect(), fault })
}
