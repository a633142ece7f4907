//! Joins requests into handshakes, and says how far each got.

use std::collections::HashMap;

use census_model::row::Era;

use super::{Stage, request::Request};

/// With no session id, a request this long after its caller's last is not part of the same conversation.
const IDLE_MS: i64 = 30 * 60 * 1000;
/// A refusal of discovery is followed at once by `initialize`, if at all.
const FALLBACK_MS: i64 = 60 * 1000;

#[derive(Clone, Copy, PartialEq)]
enum Act {
    Open(Era),
    Reach(Stage),
}

/// What is kept of a request until all logs are read, since they may come in any order.
pub(super) struct Step {
    pub millis: i64,
    /// Stands for its address, user agent and path.
    caller: u64,
    /// Zero for none.
    session: u64,
    client: u32,
    act: Act,
    is_refused: bool,
    states_modern_version: bool,
}

impl Step {
    /// `None` for a request that moves no handshake. A redirected one comes again.
    pub fn of(request: &Request, millis: i64, caller: u64, client: u32) -> Option<Self> {
        let act = match request.rpc_method.as_deref().filter(|_| !matches!(request.status, Some(300..400)))? {
            "server/discover" => Act::Open(Era::Modern),
            "initialize" => Act::Open(Era::Legacy),
            "notifications/initialized" => Act::Reach(Stage::Initialized),
            "tools/list" | "prompts/list" | "resources/list" | "resources/templates/list" => Act::Reach(Stage::Listed),
            "tools/call" | "prompts/get" | "resources/read" => Act::Reach(Stage::Called),
            _ => return None,
        };
        let session = request.session.unwrap_or(0);
        let is_refused = request.is_refused();
        Some(Self {
            millis,
            caller,
            session,
            client,
            act,
            is_refused,
            states_modern_version: request.states_modern_version,
        })
    }
}

pub(super) struct Handshake {
    pub client: u32,
    pub era: Era,
    pub stage: Stage,
    last_millis: i64,
}

#[derive(Default)]
pub(super) struct Joined {
    pub handshakes: Vec<Handshake>,
    /// Requests whose opening is not in the logs.
    pub without_opening: u64,
    latest: HashMap<u64, usize>,
    /// Legacy openings whose session id is not known yet, since many logs have only the request's headers.
    unclaimed: HashMap<u64, Vec<usize>>,
    sessions: HashMap<u64, usize>,
}

impl Joined {
    pub fn of(mut steps: Vec<Step>) -> Self {
        steps.sort_by_key(|step| step.millis);
        let mut joined = Self::default();
        steps.iter().for_each(|step| joined.take(step));
        joined
    }

    fn take(&mut self, step: &Step) {
        let stage = match step.act {
            Act::Open(era) => {
                self.open(step, era);
                return;
            }
            Act::Reach(stage) => stage,
        };
        // A modern client need not begin with discovery.
        let index = self.owner(step).or_else(|| step.states_modern_version.then(|| self.open(step, Era::Modern)));
        let Some(index) = index else { return self.without_opening += 1 };
        let handshake = &mut self.handshakes[index];
        handshake.last_millis = step.millis;
        handshake.stage = match (step.is_refused, handshake.stage) {
            (true, Stage::Opened | Stage::Initialized) => Stage::RefusedLater,
            (true, reached) => reached,
            (false, reached) => reached.max(stage),
        };
    }

    fn open(&mut self, step: &Step, era: Era) -> usize {
        let index = self.handshakes.len();
        let before = self.latest.insert(step.caller, index).map(|before| &mut self.handshakes[before]);
        if let Some(before) = before.filter(|before| (before.era, era) == (Era::Modern, Era::Legacy))
            && matches!(before.stage, Stage::Refused | Stage::Opened)
            && step.millis - before.last_millis <= FALLBACK_MS
        {
            before.stage = Stage::FellBack;
        }
        match step.session {
            _ if era == Era::Modern || step.is_refused => {}
            0 => self.unclaimed.entry(step.caller).or_default().push(index),
            session => _ = self.sessions.insert(session, index),
        }
        let stage = if step.is_refused { Stage::Refused } else { Stage::Opened };
        self.handshakes.push(Handshake { client: step.client, era, stage, last_millis: step.millis });
        index
    }

    fn owner(&mut self, step: &Step) -> Option<usize> {
        if let Some(index) = self.sessions.get(&step.session) {
            return Some(*index);
        }
        let is_recent = |index: &usize| step.millis - self.handshakes[*index].last_millis <= IDLE_MS;
        if step.session == 0 {
            return self.latest.get(&step.caller).copied().filter(is_recent);
        }
        let index = self.unclaimed.get_mut(&step.caller)?.pop().filter(is_recent)?;
        self.sessions.insert(step.session, index);
        Some(index)
    }
}
