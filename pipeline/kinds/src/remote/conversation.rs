//! One attempt of the remote census: the conversation, and after it the conformance pass if that was asked for.

use census_protocol::{
    Conclusion, Finding, Input, Machine, Scripted, Step, Verdict, Visit,
    conformance::{Audit, Audited, Ruling},
};

use crate::{Job, UnusablePlan};

pub struct Seen {
    pub(super) finding: Finding,
    /// `None` unless the conformance rules were applied.
    pub(super) rulings: Option<Vec<Ruling>>,
}

pub(super) enum Conversation<'a> {
    Plain(Box<Visit<'a>>),
    WithConformance(Box<Audit<'a>>),
}

impl<'a> Conversation<'a> {
    pub fn new(job: Job<'a>) -> Result<Self, UnusablePlan> {
        let visit = Visit::new(job.planned, job.policy).map_err(|_| UnusablePlan::NotAUrl)?;
        if job.invocation.conformance {
            return Ok(Self::WithConformance(Box::new(Audit::after(visit))));
        }
        Ok(Self::Plain(Box::new(visit)))
    }
}

impl Machine for Conversation<'_> {
    type Outcome = Scripted<Seen>;

    fn start(&mut self) -> Step<Self::Outcome> {
        match self {
            Self::Plain(visit) => visit.start().map(plain),
            Self::WithConformance(audit) => audit.start().map(with_rulings),
        }
    }

    fn advance(&mut self, input: Input<'_>) -> Step<Self::Outcome> {
        match self {
            Self::Plain(visit) => visit.advance(input).map(plain),
            Self::WithConformance(audit) => audit.advance(input).map(with_rulings),
        }
    }

    fn abandon(&mut self) -> Self::Outcome {
        match self {
            Self::Plain(visit) => plain(visit.abandon()),
            Self::WithConformance(audit) => with_rulings(audit.abandon()),
        }
    }
}

fn plain(verdict: Verdict) -> Scripted<Seen> {
    ended(verdict, None)
}

fn with_rulings(audited: Audited) -> Scripted<Seen> {
    let rulings = audited.rulings();
    ended(audited.verdict, Some(rulings))
}

fn ended(verdict: Verdict, rulings: Option<Vec<Ruling>>) -> Scripted<Seen> {
    let result = match verdict.conclusion {
        Conclusion::Measured(finding) => Ok(Seen { finding, rulings }),
        Conclusion::Skipped(skip) => Err(skip),
    };
    Scripted { result, second_try: verdict.second_try, stops_host: verdict.stops_host }
}
