//! The task of one attempt: it picks the machine for an endpoint, has it driven, and hands the evidence to the engine.
//!
//! The machine's verdict is not kept. The grader derives the row from the evidence, exactly as a verifier will.

use std::{panic::AssertUnwindSafe, sync::Arc};

use census_kinds::AnyKind;
use census_model::{
    evidence::{Attempt, Interruption, Observation},
    files::FileError,
    plan::Planned,
};
use census_net::{Fault, Lease};
use futures_util::FutureExt as _;

use super::{
    context::Context,
    driver::{DriveError, Driver, HeldHost},
    host::{HostPermit, LoadedRobots},
    outage::SuspectFailure,
    state::Job,
};

/// An attempt that has ended and is not yet in the journal.
pub(super) struct UngradedAttempt {
    pub attempt: Attempt,
    /// The readings of robots.txt that it relied on.
    pub cited: Vec<Arc<LoadedRobots>>,
    pub fault: Option<Fault>,
    /// The memory that its bodies take.
    pub lease: Option<Lease>,
}

impl UngradedAttempt {
    pub fn set_aside_for(&mut self, fault: Fault) {
        self.attempt.set_aside = Some(Interruption::ProberFault(fault.to_string()));
        self.fault = Some(fault);
    }

    /// How the network failed in it, if that could have been an outage of ours.
    pub fn suspect_failure(&self, kind: AnyKind) -> Option<SuspectFailure> {
        let mut failure = None;
        // A package's own requests are for signals, which are unknown if they fail, whoever's fault that is.
        if !kind.supports.packages {
            let for_robots = self.cited.iter().flat_map(|robots| &robots.read.observations);
            failure = SuspectFailure::among(for_robots.chain(&self.attempt.observations));
        }
        if matches!(self.fault, Some(Fault::Offline(_))) {
            let no_route = SuspectFailure::no_route(self.attempt.finished);
            return Some(failure.map_or(no_route, |failure| failure.merge(no_route)));
        }
        failure
    }
}

/// Fails only if the journal does, which ends the invocation.
pub(super) async fn run(context: Arc<Context>, job: Job, permit: HostPermit) -> Result<UngradedAttempt, FileError> {
    let mut attempt = context.empty_attempt(job);
    let planned = &context.plan[job.index];
    let mut driver = Driver::new(&context, job.cause, Some(HeldHost { name: planned.host.clone(), permit }));
    let driving = drive_machine(&context, &mut driver, planned, &mut attempt.observations);
    let ended = AssertUnwindSafe(driving).catch_unwind().await;
    attempt.finished = context.network.clock().now();
    tracing::debug!(ms = attempt.finished.since(attempt.started).as_millis(), "the attempt has ended");
    let fault = match ended {
        Ok(Ok(stops_host)) => {
            if stops_host {
                driver.stop_host_after(&attempt);
            }
            None
        }
        Ok(Err(DriveError::Quota(spent))) => {
            attempt.observations.push(Observation::QuotaSpent(spent));
            None
        }
        Ok(Err(DriveError::Journal(error))) => return Err(error),
        Ok(Err(DriveError::Fault(fault))) => Some(fault),
        Err(_) => Some(Fault::Bug("a conversation panicked".to_owned())),
    };
    let mut ungraded = driver.finish(attempt);
    if let Some(fault) = fault {
        ungraded.set_aside_for(fault);
    }
    Ok(ungraded)
}

/// Says whether the last exchange told the census to leave its host alone.
async fn drive_machine(
    context: &Context,
    driver: &mut Driver<'_>,
    planned: &Planned,
    observations: &mut Vec<Observation>,
) -> Result<bool, DriveError> {
    let job = census_kinds::Job { planned, invocation: &context.invocation, policy: &context.policy };
    let mut conversation = context.rules.kind.conversation(job).map_err(|why| Fault::Bug(why.to_string()))?;
    Ok(driver.drive(&mut *conversation, observations).await?.stops_host)
}
