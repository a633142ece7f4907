//! All that is known of one host, and the permit through which one task at a time holds it.
//!
//! The state itself moves between the engine and the task, so there is no lock, and no way to talk to a host without
//! its permit.

use std::sync::Arc;

use census_model::{
    Timestamp,
    evidence::{Body, Exchange, Lookup, QuotaSpent, RobotsRead},
};
use census_net::HostClient;
use census_protocol::Robots;
use tokio::sync::{mpsc, oneshot, watch};

use super::{
    quota::Quota,
    scheduler::{HostId, Priority},
};
use crate::journal::EventRef;

/// A reading of robots.txt, what it came to, and where the journal has it.
pub(super) struct LoadedRobots {
    pub read: Arc<RobotsRead>,
    pub robots: Robots,
    pub event: EventRef,
}

/// Which attempts may rely on a reading of robots.txt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Validity {
    /// It failed once, so a second try reads it again.
    FirstTries,
    /// It failed twice, or it is good but for a redirect that failed. An outage of ours voids it.
    UntilOutage,
    WholeRun,
}

pub(super) struct KnownRobots {
    origin: Box<str>,
    pub event: EventRef,
    pub validity: Validity,
    /// Dropped while the host is idle, and read from the journal again if it is wanted.
    pub loaded: Option<Arc<LoadedRobots>>,
}

/// A robots.txt that is being read, by an attempt that a redirect may have taken elsewhere.
struct PendingRobots {
    origin: String,
    /// Closes when the reading ends.
    reading: watch::Receiver<()>,
}

/// The host has told us to leave it alone.
struct Stop {
    cause: Exchange,
    /// `None` for the rest of the invocation.
    until: Option<Timestamp>,
}

/// A probe keeps one for every host, so what few hosts have is boxed.
pub(super) struct HostState {
    pub client: HostClient,
    pub lookup: Option<Box<Lookup>>,
    robots: Vec<KnownRobots>,
    pending_robots: Vec<PendingRobots>,
    stop: Option<Box<Stop>>,
    /// Set once it has answered for an endpoint, if quotas are waited for.
    pub quota: Option<Box<Quota>>,
    /// How many outages there had been when it was last used.
    pub outages_seen: u32,
}

impl HostState {
    pub fn new(client: HostClient) -> Self {
        let robots = Vec::with_capacity(1);
        Self { client, lookup: None, robots, pending_robots: Vec::new(), stop: None, quota: None, outages_seen: 0 }
    }

    pub fn stop(&mut self, cause: &Exchange, until: Option<Timestamp>) {
        // Every attempt that it turns away has a copy in its evidence.
        let mut cause = cause.clone();
        cause.received.body = Body::default();
        self.stop = Some(Box::new(Stop { cause, until }));
    }

    /// The answer for which the host may not be asked now, if there is one.
    pub fn stopped_by(&self, now: Timestamp) -> Option<&Exchange> {
        let stop = self.stop.as_ref()?;
        if stop.until.is_none_or(|until| now < until) { Some(&stop.cause) } else { None }
    }

    /// Fails once the probe has given up waiting for the host's quota.
    pub fn check_quota(&self) -> Result<(), Box<QuotaSpent>> {
        match self.quota.as_ref().and_then(|quota| quota.given_up()) {
            Some(spent) => Err(Box::new(spent.clone())),
            None => Ok(()),
        }
    }

    pub fn known_robots(&self, origin: &str, is_second_try: bool) -> Option<&KnownRobots> {
        let known = self.robots.iter().find(|known| *known.origin == *origin)?;
        if is_second_try && known.validity == Validity::FirstTries { None } else { Some(known) }
    }

    /// Other attempts on `origin` wait until the result is dropped.
    pub fn begin_reading_robots(&mut self, origin: &str) -> watch::Sender<()> {
        let (guard, reading) = watch::channel(());
        self.pending_robots.push(PendingRobots { origin: origin.to_owned(), reading });
        guard
    }

    pub fn robots_being_read(&self, origin: &str) -> Option<watch::Receiver<()>> {
        let is_open = |pending: &&PendingRobots| pending.origin == origin && pending.reading.has_changed().is_ok();
        Some(self.pending_robots.iter().find(is_open)?.reading.clone())
    }

    pub fn remember_robots(&mut self, origin: String, loaded: Arc<LoadedRobots>, validity: Validity) {
        self.pending_robots.retain(|pending| pending.origin != origin);
        self.pending_robots.shrink_to_fit();
        self.robots.retain(|known| *known.origin != origin);
        self.robots.push(KnownRobots { origin: origin.into(), event: loaded.event, validity, loaded: Some(loaded) });
    }

    /// Frees its sockets and most of its memory.
    pub fn go_idle(&mut self) {
        self.client.disconnect();
        self.lookup = None;
        for known in &mut self.robots {
            known.loaded = None;
        }
    }

    /// Forgets the failures that an outage of ours may have caused.
    pub fn forget_failures(&mut self) {
        self.go_idle();
        self.robots.retain(|known| known.validity == Validity::WholeRun);
    }
}

/// What tasks tell the engine.
pub(super) enum PermitMessage {
    Wanted { host: String, priority: Priority, reply: oneshot::Sender<HostPermit> },
    Released { id: HostId, state: Box<HostState> },
}

/// Sending fails only once the engine has gone, and then the task is about to be aborted.
pub(super) type PermitSender = mpsc::UnboundedSender<PermitMessage>;

/// The right to talk to one host. Dropping it, in a panic too, gives the host back.
pub(super) struct HostPermit {
    id: HostId,
    state: Option<Box<HostState>>,
    engine: PermitSender,
}

impl HostPermit {
    pub fn new(id: HostId, state: Box<HostState>, engine: PermitSender) -> Self {
        Self { id, state: Some(state), engine }
    }

    pub fn state(&mut self) -> &mut HostState {
        self.state.as_mut().expect("the state is taken only on drop")
    }

    /// Gives up `held`, and then waits for `host`. Holding one while waiting for another could deadlock.
    pub async fn swap(held: Option<Self>, host: &str, priority: Priority, engine: &PermitSender) -> Self {
        let (reply, granted) = oneshot::channel();
        // The request goes first, so that a conversation which pauses is not overtaken on its own host.
        engine.send(PermitMessage::Wanted { host: host.to_owned(), priority, reply }).ok();
        drop(held);
        match granted.await {
            Ok(permit) => permit,
            Err(_) => std::future::pending().await,
        }
    }
}

impl Drop for HostPermit {
    fn drop(&mut self) {
        if let Some(state) = self.state.take() {
            self.engine.send(PermitMessage::Released { id: self.id, state }).ok();
        }
    }
}
