//! Chooses the script and the grading of each kind that is not `remote`.

use census_model::{
    evidence::{Attempt, Invocation},
    plan::Planned,
    row::{Reason, State},
    sibling::{Detail, SiblingRow, Subject},
};
use census_protocol::{AccessPolicy, Script};
use census_toolset::Tool;

use crate::{cards, packages, parity, spaces};

/// What a script saw. Grading comes apart from it, so that the live prober need not do it between requests.
pub trait Observed: Send {
    fn grade(&self, planned: &Planned) -> Found;

    fn whole_list(&self) -> Option<&[Tool]> {
        None
    }

    /// Whether a second try could not better the row, whatever failed on the way.
    fn is_settled(&self) -> bool {
        false
    }
}

/// The part of a row that its kind decides.
pub struct Found {
    pub state: State,
    pub reason: Option<Reason>,
    pub complete: bool,
    pub detail: Detail,
}

impl dyn Observed + '_ {
    pub(crate) fn row(&self, planned: &Planned, attempt: &Attempt) -> SiblingRow {
        let Found { state, reason, complete, detail } = self.grade(planned);
        SiblingRow {
            rank: planned.rank,
            ranked_by: planned.ranked_by,
            endpoint: planned.endpoint.clone(),
            host: planned.host.clone(),
            operator: planned.operator.clone(),
            state,
            reason,
            complete,
            started: attempt.started,
            finished: attempt.finished,
            detail,
        }
    }
}

/// The machine for one attempt. `None` for an endpoint of the remote census.
pub fn script<'a>(
    planned: &'a Planned,
    invocation: &'a Invocation,
    policy: &'a AccessPolicy,
) -> Option<Script<'a, Box<dyn Observed + 'a>>> {
    fn boxed<'a>(observed: impl Observed + 'a) -> Box<dyn Observed + 'a> {
        Box::new(observed)
    }
    let subject = planned.subject.as_deref()?;
    Some(Script::new(policy, move |context| async move {
        match subject {
            Subject::Space(listed) => spaces::observe(context, planned, listed, invocation).await.map(boxed),
            Subject::Agent(listed) => cards::observe(context, planned, listed).await.map(boxed),
            Subject::Package(listed) => packages::observe(context, listed, invocation).await.map(boxed),
            Subject::Service(listed) => parity::observe(context, planned, listed).await.map(boxed),
        }
    }))
}
