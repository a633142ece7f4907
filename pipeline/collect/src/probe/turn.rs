//! A host's turn: all that is known of the host, in the hands of one task at a time.

use std::sync::Arc;

use census_model::{
    Timestamp,
    evidence::{Exchange, Lookup, RobotsRead},
};
use census_net::HostClient;
use census_protocol::Robots;
use tokio::sync::{mpsc, oneshot, watch};

use super::scheduler::{HostId, Lane};
use crate::journal::Place;

/// What tasks tell the engine about turns.
pub(super) enum TurnNote {
    Wanted { host: String, lane: Lane, reply: oneshot::Sender<Turn> },
    Over { id: HostId, host: Box<HostState> },
}

/// A reading of robots.txt and what it came to.
pub(super) struct Rules {
    pub read: Arc<RobotsRead>,
    pub robots: Robots,
    pub place: Place,
}

/// Which attempts may rely on a reading of robots.txt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Serves {
    FirstTries,
    /// It failed twice, or it is good but for a redirect that failed. An outage of ours voids it.
    UntilAnOutage,
    TheRun,
}

pub(super) struct KnownOrigin {
    pub origin: Box<str>,
    pub place: Place,
    pub serves: Serves,
    /// Dropped while the host is idle, and read from the journal again if it is wanted.
    pub loaded: Option<Arc<Rules>>,
}

pub(super) struct HostState {
    pub line: HostClient,
    pub lookup: Option<Box<Lookup>>,
    pub origins: Vec<KnownOrigin>,
    /// Origins whose robots.txt is being read by an attempt that a redirect may have taken elsewhere.
    pub being_read: Vec<(String, watch::Receiver<()>)>,
    /// The answer that ended the host's turn, and when it may be asked again, if ever.
    pub stop: Option<Box<(Exchange, Option<Timestamp>)>>,
    /// How many outages there had been when it was last used.
    pub outages: u32,
}

impl HostState {
    pub fn new(line: HostClient) -> Self {
        Self { line, lookup: None, origins: Vec::with_capacity(1), being_read: Vec::new(), stop: None, outages: 0 }
    }

    pub fn stop_for(&mut self, cause: &Exchange, until: Option<Timestamp>) {
        let mut cause = cause.clone();
        cause.received.body = Default::default();
        self.stop = Some(Box::new((cause, until)));
    }

    pub fn go_idle(&mut self) {
        self.line.hang_up();
        self.lookup = None;
        self.origins.iter_mut().for_each(|known| known.loaded = None);
    }

    /// Forgets the failures that an outage of ours may have caused.
    pub fn forget_failures(&mut self) {
        self.go_idle();
        self.origins.retain(|known| known.serves == Serves::TheRun);
    }
}

/// Dropping it, in a panic too, gives the host back.
pub(super) struct Turn {
    id: HostId,
    state: Option<Box<HostState>>,
    notes: mpsc::UnboundedSender<TurnNote>,
}

impl Turn {
    pub fn new(id: HostId, state: Box<HostState>, notes: mpsc::UnboundedSender<TurnNote>) -> Self {
        Self { id, state: Some(state), notes }
    }

    pub fn state(&mut self) -> &mut HostState {
        self.state.as_mut().expect("the state is taken only on drop")
    }

    /// Gives up `held`, and then waits for `host`. Holding one while waiting for another could deadlock.
    pub async fn swap(held: Option<Self>, host: &str, lane: Lane, notes: &mpsc::UnboundedSender<TurnNote>) -> Self {
        let (reply, granted) = oneshot::channel();
        // If the engine has gone, this task is about to be aborted.
        let _ = notes.send(TurnNote::Wanted { host: host.to_owned(), lane, reply });
        drop(held);
        match granted.await {
            Ok(turn) => turn,
            Err(_) => std::future::pending().await,
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if let Some(host) = self.state.take() {
            let _ = self.notes.send(TurnNote::Over { id: self.id, host });
        }
    }
}
