//! Gives an attempt the robots.txt of an origin, so that each origin is asked once however many endpoints it has.
//!
//! A reading is looked for in the host's state, then in the journal, and only then made. It is journaled at once, as an
//! event of its own that attempts cite.

use std::sync::Arc;

use census_kinds::Replayer;
use census_model::evidence::{ProbeEvent, RobotsKey, RobotsRead};
use census_net::Fault;
use census_protocol::{Machine as _, RobotsFetch, Step};
use url::Url;

use super::{DriveError, Driver};
use crate::{
    journal::EventRef,
    probe::{
        context::Context,
        host::{LoadedRobots, Validity},
        outage::SuspectFailure,
        state::load_robots,
    },
};

impl Driver<'_> {
    pub(super) async fn robots_for(&mut self, url: &Url) -> Result<Arc<LoadedRobots>, DriveError> {
        let context = self.context;
        let is_second_try = self.is_second_try;
        let origin = url.origin().ascii_serialization();
        self.wait_for_other_reader(url, &origin).await;
        let state = self.acquire(url).await;
        let known = state.known_robots(&origin, is_second_try);
        if let Some(loaded) = known.and_then(|known| known.loaded.clone()) {
            return Ok(loaded);
        }
        // It must live until the reading is in the host's state, since those who wait for it then look there.
        let _reading;
        let (loaded, validity) = if let Some(known) = known {
            (from_journal(context, known.event)?, known.validity)
        } else if let Some(event) = context.earlier_robots.get(&origin) {
            (from_journal(context, *event)?, Validity::WholeRun)
        } else {
            _reading = state.begin_reading_robots(&origin);
            self.read_robots(url, &origin).await?
        };
        let loaded = Arc::new(loaded);
        // A redirect may have taken this attempt to another host.
        self.acquire(url).await.remember_robots(origin, loaded.clone(), validity);
        Ok(loaded)
    }

    /// Waits without the permit, which the reader needs to come back.
    async fn wait_for_other_reader(&mut self, url: &Url, origin: &str) {
        while let Some(mut reading) = self.acquire(url).await.robots_being_read(origin) {
            self.held = None;
            self.recorder.lease().end_overdraft();
            // Nothing is ever sent: the reader drops its end when it is done, or when it fails.
            reading.changed().await.ok();
        }
    }

    async fn read_robots(&mut self, url: &Url, origin: &str) -> Result<(LoadedRobots, Validity), DriveError> {
        let context = self.context;
        let mut fetch = RobotsFetch::new(url, &context.policy);
        let mut observations = Vec::with_capacity(1);
        let mut step = fetch.start();
        let robots = loop {
            match step {
                Step::Done(robots) => break robots,
                Step::Need(need) => step = self.meet(&mut fetch, need, &mut observations).await?,
            }
        };
        let validity = if robots.is_settled() && SuspectFailure::among(&observations).is_none() {
            Validity::WholeRun
        } else if !robots.is_settled() && !self.is_second_try {
            Validity::FirstTries
        } else {
            Validity::UntilOutage
        };
        let key = RobotsKey { origin: origin.to_owned(), read_at: context.network.clock().now() };
        let read = Arc::new(RobotsRead { key, invocation: context.invocation.id.clone(), observations });
        let event = context.journal.append(&ProbeEvent::Robots(read.clone()))?;
        Ok((LoadedRobots { read, robots, event }, validity))
    }
}

fn from_journal(context: &Context, event: EventRef) -> Result<LoadedRobots, DriveError> {
    let read = load_robots(&context.journal, event)?;
    let replayer = Replayer::new(&context.invocations);
    let robots = replayer.ruling(&read).map_err(|why| Fault::Bug(why.to_string()))?;
    Ok(LoadedRobots { read, robots, event })
}
