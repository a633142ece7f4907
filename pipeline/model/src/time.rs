//! Moments in UTC, as every stored format writes them.
//!
//! They are cut to the millisecond when they are made, so a moment that is read back equals the one that was written.

use std::{
    fmt,
    str::FromStr,
    sync::atomic::{AtomicI64, Ordering},
    time::Duration,
};

static MILLIS_BEHIND: AtomicI64 = AtomicI64::new(0);

/// A moment, written as RFC 3339 in UTC with three decimals, so that text order is time order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(jiff::Timestamp);

impl Timestamp {
    pub const EPOCH: Self = Self(jiff::Timestamp::UNIX_EPOCH);

    pub fn now() -> Self {
        Self::from_millis(jiff::Timestamp::now().as_millisecond() - MILLIS_BEHIND.load(Ordering::Relaxed))
    }

    /// Makes [`Self::now`] this much earlier in the whole process. Only the demo does, so that weeks pass in seconds.
    pub fn set_clock_behind(by: Duration) {
        MILLIS_BEHIND.store(by.as_millis() as i64, Ordering::Relaxed);
    }

    /// Saturates outside the years 1970 to 9999.
    pub fn from_millis(since_epoch: i64) -> Self {
        let last = jiff::Timestamp::MAX.as_millisecond();
        let millis = since_epoch.clamp(0, last);
        Self(jiff::Timestamp::from_millisecond(millis).unwrap_or(jiff::Timestamp::MAX))
    }

    pub fn millis(self) -> i64 {
        self.0.as_millisecond()
    }

    /// Whole seconds since 1970, as a signature states its time.
    pub fn seconds(self) -> i64 {
        self.millis().div_euclid(1000)
    }

    #[must_use]
    pub fn plus(self, duration: Duration) -> Self {
        let added = i64::try_from(duration.as_millis()).unwrap_or(i64::MAX);
        Self::from_millis(self.millis().saturating_add(added))
    }

    /// Zero if `earlier` is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        let elapsed = self.millis() - earlier.millis();
        Duration::from_millis(u64::try_from(elapsed).unwrap_or(0))
    }

    /// `2026-09-25`
    pub fn date(self) -> String {
        self.0.strftime("%Y-%m-%d").to_string()
    }

    /// The ISO week, such as `2027-W05`.
    pub fn week(self) -> String {
        self.0.strftime("%G-W%V").to_string()
    }

    /// `2026-09-25T07:07:20Z`
    pub fn to_the_second(self) -> String {
        format!("{:.0}", self.0)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", self.0)
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a time is written like 2026-09-25T07:07:20Z")]
pub struct InvalidTimestamp;

impl FromStr for Timestamp {
    type Err = InvalidTimestamp;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let moment: jiff::Timestamp = text.parse().map_err(|_| InvalidTimestamp)?;
        Ok(Self::from_millis(moment.as_millisecond()))
    }
}

crate::stored_as_string!(Timestamp, "format": "date-time");
