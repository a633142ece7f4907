//! The evidence behind reach signals. The cache between runs holds the same events.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Format, Page};
use crate::reach::Signal;

/// A line of `evidence/plan/signals.jsonl.gz`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum ReachEvent {
    Format(Format),
    Answer(Box<ReachAnswer>),
}

/// One request for one signal of some subjects, whether or not it worked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReachAnswer {
    pub signal: Signal,
    pub base_url: String,
    pub subjects: Vec<String>,
    pub page: Page,
}
