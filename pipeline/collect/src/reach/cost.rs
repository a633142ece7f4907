//! What look-ups will take. `plan` tells it before it makes any, and `plan --estimate` stops there.

use std::fmt;

use census_model::{
    reach::Signal,
    text::{counted, thousands},
};
use schemars::JsonSchema;
use serde::Serialize;

/// The look-ups of one signal. Those of different signals run at the same time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Cost {
    pub signal: Signal,
    pub subjects: u64,
    /// Those of `subjects` that the cache settles.
    pub cached: u64,
    pub requests: u64,
    /// The pauses between the requests.
    pub least_seconds: u64,
    /// The environment variable of a token that would shorten them.
    pub faster_with: Option<&'static str>,
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subjects = counted(self.subjects, "subject");
        let requests = counted(self.requests, "request");
        write!(f, "{}: {subjects}, {} cached; {requests}", self.signal, thousands(self.cached))?;
        match self.least_seconds {
            0 => {}
            seconds @ 1..120 => write!(f, ", about {seconds}s")?,
            seconds @ 120..3600 => write!(f, ", about {}m", seconds / 60)?,
            seconds => write!(f, ", about {}h {}m", seconds / 3600, seconds / 60 % 60)?,
        }
        if let Some(variable) = self.faster_with {
            write!(f, " (far less with {variable} set)")?;
        }
        Ok(())
    }
}
