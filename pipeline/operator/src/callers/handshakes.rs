//! Joins requests into handshakes, and says how far each got.
//!
//! A request joins the handshake that has its session id. Without an id, it joins its caller's latest one.

use std::{collections::HashMap, num::NonZeroU64};

use census_model::row::Era;

use super::{Stage, request::Request};

/// With no session id, a request this long after its caller's last is not part of the same conversation.
const IDLE_MS: i64 = 30 * 60 * 1000;
/// A refusal of discovery is followed at once by `initialize`, if at all.
const FALLBACK_MS: i64 = 60 * 1000;

/// What a request does to a handshake.
#[derive(Clone, Copy)]
enum Action {
    Open(Era),
    Reach(Stage),
}

impl Action {
    fn of(rpc_method: &str) -> Option<Self> {
        Some(match rpc_method {
            "server/discover" => Self::Open(Era::Modern),
            "initialize" => Self::Open(Era::Legacy),
            "notifications/initialized" => Self::Reach(Stage::Initialized),
            "tools/list" | "prompts/list" | "resources/list" | "resources/templates/list" => Self::Reach(Stage::Listed),
            "tools/call" | "prompts/get" | "resources/read" => Self::Reach(Stage::Called),
            _ => return None,
        })
    }
}

/// The little that is kept of a request until all logs are read, since they may come in any order.
pub(super) struct Step {
    millis: i64,
    /// A hash of its address, user agent and path.
    caller: u64,
    /// The hash of its session id. `NonZeroU64` keeps a step small, and there may be millions.
    session: Option<NonZeroU64>,
    /// The index of its client in the tally.
    client: u32,
    action: Action,
    is_refused: bool,
    states_modern_version: bool,
}

impl Step {
    /// `None` for a request that moves no handshake.
    pub fn of(request: &Request, millis: i64, caller: u64, client: u32) -> Option<Self> {
        // A request that was redirected comes again.
        if matches!(request.status, Some(300..400)) {
            return None;
        }
        Some(Self {
            millis,
            caller,
            session: request.session.and_then(NonZeroU64::new),
            client,
            action: Action::of(request.rpc_method.as_deref()?)?,
            is_refused: request.is_refused(),
            states_modern_version: request.states_modern_version,
        })
    }
}

pub(super) struct Handshake {
    /// The index of its client in the tally.
    pub client: u32,
    pub era: Era,
    pub stage: Stage,
    last_millis: i64,
}

impl Handshake {
    fn advance(&mut self, step: &Step, stage: Stage) {
        self.last_millis = step.millis;
        if !step.is_refused {
            self.stage = self.stage.max(stage);
        } else if matches!(self.stage, Stage::Opened | Stage::Initialized) {
            self.stage = Stage::RefusedLater;
        }
    }

    /// Whether an `initialize` from the same caller at this time gives up on this handshake.
    fn falls_back_at(&self, millis: i64) -> bool {
        self.era == Era::Modern
            && matches!(self.stage, Stage::Refused | Stage::Opened)
            && millis - self.last_millis <= FALLBACK_MS
    }
}

/// The handshakes of all logs. The maps hold indices into `handshakes`.
#[derive(Default)]
pub(super) struct Joined {
    pub handshakes: Vec<Handshake>,
    /// Requests whose opening is not in the logs.
    pub without_opening: u64,
    latest_by_caller: HashMap<u64, usize>,
    /// Legacy openings whose session id is not known yet, since many logs have only the request's headers.
    unclaimed_by_caller: HashMap<u64, Vec<usize>>,
    by_session: HashMap<NonZeroU64, usize>,
}

impl Joined {
    pub fn of(mut steps: Vec<Step>) -> Self {
        steps.sort_by_key(|step| step.millis);
        let mut joined = Self::default();
        for step in &steps {
            match step.action {
                Action::Open(era) => {
                    joined.open(step, era);
                }
                Action::Reach(stage) => joined.reach(step, stage),
            }
        }
        joined
    }

    /// Begins a handshake, and gives its index.
    fn open(&mut self, step: &Step, era: Era) -> usize {
        let index = self.handshakes.len();
        if let Some(previous) = self.latest_by_caller.insert(step.caller, index)
            && era == Era::Legacy
            && self.handshakes[previous].falls_back_at(step.millis)
        {
            self.handshakes[previous].stage = Stage::FellBack;
        }
        // Only a legacy opening that succeeds has a session.
        if era == Era::Legacy && !step.is_refused {
            if let Some(session) = step.session {
                self.by_session.insert(session, index);
            } else {
                self.unclaimed_by_caller.entry(step.caller).or_default().push(index);
            }
        }
        let stage = if step.is_refused { Stage::Refused } else { Stage::Opened };
        self.handshakes.push(Handshake { client: step.client, era, stage, last_millis: step.millis });
        index
    }

    fn reach(&mut self, step: &Step, stage: Stage) {
        let index = match self.handshake_of(step) {
            Some(index) => index,
            // A modern client need not begin with discovery.
            None if step.states_modern_version => self.open(step, Era::Modern),
            None => {
                self.without_opening += 1;
                return;
            }
        };
        self.handshakes[index].advance(step, stage);
    }

    /// The handshake that a step continues. A new session id claims its caller's latest opening that has none.
    fn handshake_of(&mut self, step: &Step) -> Option<usize> {
        let is_recent = |index: &usize| step.millis - self.handshakes[*index].last_millis <= IDLE_MS;
        let Some(session) = step.session else {
            return self.latest_by_caller.get(&step.caller).copied().filter(is_recent);
        };
        if let Some(index) = self.by_session.get(&session) {
            return Some(*index);
        }
        let index = self.unclaimed_by_caller.get_mut(&step.caller)?.pop().filter(is_recent)?;
        self.by_session.insert(session, index);
        Some(index)
    }
}
