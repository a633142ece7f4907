//! The ways in which evidence can fail to hold together.

use census_model::evidence::{Cause, QuotaDecision};

use crate::UnusablePlan;

#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error("it names an invocation that the evidence lacks")]
    UnknownInvocation,
    #[error("an invocation asked under method {of_invocation}, in a run of method {of_run}")]
    OtherMethod { of_invocation: u32, of_run: u32 },
    #[error("the plan has another endpoint at its rank")]
    OtherEndpoint,
    #[error(transparent)]
    Plan(#[from] UnusablePlan),
    #[error("its robots.txt has no origin")]
    RobotsWithoutOrigin,
    #[error("it relies on a robots.txt that the evidence lacks")]
    MissingRobots,
    #[error("observation {0} is not what the conversation asks for there")]
    UnexpectedObservation(usize),
    #[error("an observation is of no known kind")]
    UnknownObservation,
    #[error("it goes on after its verdict")]
    ObservationAfterVerdict,
    #[error("an attempt claims the cause {0}, which the one before does not give")]
    UnfoundedCause(Cause),
    #[error("its second try came too soon")]
    EarlySecondTry,
    #[error("it never got its second try")]
    MissingSecondTry,
    #[error("it claims a spent quota, without a 429 from a host that had answered")]
    UnfoundedQuota,
    #[error("its decision {0} does not follow from the host's 429 and the waits before it")]
    WrongQuotaDecision(QuotaDecision),
    #[error("it sent a request again before the wait for a quota was over")]
    EarlyRepeat,
}
