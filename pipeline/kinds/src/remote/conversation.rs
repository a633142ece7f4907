//! One attempt of the remote census: the conversation, then any conformance pass, and then for an inventory the
//! documents of authorization.

use census_protocol::{
    Conclusion, Finding, Input, Machine, Script, Scripted, Step, Verdict, Visit,
    authorization::{self, Challenge, Discovery},
    conformance::{Audit, Audited, Ruling},
};

use crate::{Job, UnusablePlan};

pub struct Seen {
    pub(super) finding: Finding,
    /// `None` unless the conformance rules were applied.
    pub(super) rulings: Option<Vec<Ruling>>,
}

enum Talk<'a> {
    Plain(Box<Visit<'a>>),
    WithConformance(Box<Audit<'a>>),
}

/// The search for the documents of authorization, and the outcome that stands whatever it finds.
struct Search<'a> {
    script: Script<'a, Discovery>,
    outcome: Scripted<Seen>,
}

pub(super) struct Conversation<'a> {
    job: Job<'a>,
    talk: Talk<'a>,
    search: Option<Box<Search<'a>>>,
}

impl<'a> Conversation<'a> {
    pub fn new(job: Job<'a>) -> Result<Self, UnusablePlan> {
        let visit = Visit::new(job.planned, job.policy).map_err(|_| UnusablePlan::NotAUrl)?;
        let visit = visit.with_inventory(job.invocation.inventory);
        let talk = if job.invocation.conformance {
            Talk::WithConformance(Box::new(Audit::after(visit)))
        } else {
            Talk::Plain(Box::new(visit))
        };
        Ok(Self { job, talk, search: None })
    }

    fn after_talk(&mut self, step: Step<Scripted<Seen>>) -> Step<Scripted<Seen>> {
        let Step::Done(outcome) = step else { return step };
        let Some(challenge) = self.challenge_to_follow(&outcome) else { return Step::Done(outcome) };
        let mut script =
            Script::new(
                self.job.policy,
                |context| async move { Ok(authorization::discover(&context, &challenge).await) },
            );
        let step = script.start();
        self.search = Some(Box::new(Search { script, outcome }));
        self.after_search(step)
    }

    fn challenge_to_follow(&self, outcome: &Scripted<Seen>) -> Option<Challenge> {
        let finding = &outcome.result.as_ref().ok()?.finding;
        if !self.job.invocation.inventory || outcome.stops_host || !finding.needs_credential() {
            return None;
        }
        finding.challenge.clone().filter(|challenge| challenge.status == 401)
    }

    /// A document that failed earns no second try, since that could change the row.
    fn after_search(&mut self, step: Step<Scripted<Discovery>>) -> Step<Scripted<Seen>> {
        step.map(|searched| {
            let mut outcome = self.abandon();
            outcome.stops_host = searched.stops_host;
            if let Ok(seen) = &mut outcome.result {
                seen.finding.discovery = searched.result.ok();
            }
            outcome
        })
    }
}

impl Machine for Conversation<'_> {
    type Outcome = Scripted<Seen>;

    fn start(&mut self) -> Step<Self::Outcome> {
        let step = match &mut self.talk {
            Talk::Plain(visit) => visit.start().map(plain),
            Talk::WithConformance(audit) => audit.start().map(with_rulings),
        };
        self.after_talk(step)
    }

    fn advance(&mut self, input: Input<'_>) -> Step<Self::Outcome> {
        if let Some(search) = &mut self.search {
            let step = search.script.advance(input);
            return self.after_search(step);
        }
        let step = match &mut self.talk {
            Talk::Plain(visit) => visit.advance(input).map(plain),
            Talk::WithConformance(audit) => audit.advance(input).map(with_rulings),
        };
        self.after_talk(step)
    }

    fn abandon(&mut self) -> Self::Outcome {
        match (self.search.take(), &mut self.talk) {
            (Some(search), _) => search.outcome,
            (None, Talk::Plain(visit)) => plain(visit.abandon()),
            (None, Talk::WithConformance(audit)) => with_rulings(audit.abandon()),
        }
    }

    fn without_rest_of_inventory(&mut self) -> Option<Self::Outcome> {
        match (self.search.take(), &mut self.talk) {
            (Some(search), _) => Some(search.outcome),
            (None, Talk::Plain(visit)) => visit.without_rest_of_inventory().map(plain),
            // The conformance pass is still to come, and is part of the row.
            (None, Talk::WithConformance(_)) => None,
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
        Conclusion::Measured(finding) => Ok(Seen { finding: *finding, rulings }),
        Conclusion::Skipped(skip) => Err(skip),
    };
    Scripted { result, second_try: verdict.second_try, stops_host: verdict.stops_host }
}
