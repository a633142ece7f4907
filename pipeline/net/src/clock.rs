//! Wall time that never steps, so that evidence shows true intervals.

use census_model::Timestamp;
use tokio::time::Instant;

/// Reads the system's clock once, and counts on from there.
#[derive(Debug, Clone, Copy)]
pub struct Clock {
    wall: Timestamp,
    anchor: Instant,
}

impl Clock {
    pub fn start() -> Self {
        Self { wall: Timestamp::now(), anchor: Instant::now() }
    }

    pub fn now(&self) -> Timestamp {
        self.timestamp(Instant::now())
    }

    pub fn timestamp(&self, instant: Instant) -> Timestamp {
        self.wall.plus(instant.saturating_duration_since(self.anchor))
    }

    pub fn instant(&self, timestamp: Timestamp) -> Instant {
        self.anchor + timestamp.since(self.wall)
    }
}
