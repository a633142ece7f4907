//! What the engine, its attempts and the grader share during one invocation. Only the shared documents change.

use std::{collections::HashMap, sync::Arc, time::Duration};

use census_kinds::{FirstAnswers, Invocations, Rules};
use census_model::{
    evidence::{Attempt, Invocation},
    plan::Planned,
};
use census_net::{MemoryBudget, Network, Timing};
use census_protocol::{AccessPolicy, quota::QuotaRules};
use census_sandbox::Sandbox;
use tokio::time::Instant;
use url::Url;

use super::{grades::Grades, host::PermitSender, shared_documents::SharedDocuments, state::Job};
use crate::journal::{EventRef, Journal};

/// A wait that is no more than this past the host interval is not worth giving up a slot for.
const SHORT_WAIT: Duration = Duration::from_millis(100);

pub(super) struct GithubAccess {
    pub api: Url,
    pub token: String,
}

pub(super) struct Context {
    pub rules: Rules,
    pub network: Arc<Network>,
    pub journal: Arc<Journal>,
    pub grades: Arc<Grades>,
    pub plan: Arc<[Planned]>,
    pub invocations: Arc<Invocations>,
    pub invocation: Invocation,
    pub policy: AccessPolicy,
    pub github: Option<GithubAccess>,
    pub sandbox: Option<Sandbox>,
    pub timing: Timing,
    pub memory: MemoryBudget,
    /// For each origin, a robots.txt that an earlier invocation read and that still serves.
    pub earlier_robots: HashMap<String, EventRef>,
    /// What hosts answered in earlier invocations.
    pub earlier_answers: FirstAnswers,
    pub shared_documents: Arc<SharedDocuments>,
    /// `None` if no quota is waited for.
    pub quota_rules: Option<QuotaRules>,
    pub permits: PermitSender,
}

impl Context {
    /// Whether a host's next request is far enough off to give its slot to another.
    pub fn is_long_wait(&self, until: Instant) -> bool {
        until.saturating_duration_since(Instant::now()) > self.timing.interval + SHORT_WAIT
    }

    pub fn planned(&self, attempt: &Attempt) -> &Planned {
        &self.plan[attempt.rank as usize - 1]
    }

    /// An attempt with nothing observed.
    pub fn empty_attempt(&self, job: Job) -> Attempt {
        let planned = &self.plan[job.index];
        let now = self.network.clock().now();
        Attempt {
            rank: planned.rank,
            endpoint: planned.endpoint.clone(),
            invocation: self.invocation.id.clone(),
            cause: job.cause,
            started: now,
            finished: now,
            observations: Vec::new(),
            set_aside: None,
        }
    }
}
