//! A row of the `spaces` census.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Served;
use crate::{row::Transport, vocabulary};

vocabulary! {
    /// Where a Space stands in the frame, by likes and then by id.
    Tier {
        Top20 = "top20": "in the first fifth, rounded up",
        Beyond = "beyond": "in the rest",
    }
}

vocabulary! {
    /// Which read of the Hub gave the stage.
    StageSource {
        Listing = "listing": "the frame's walk over all Spaces",
        FreshRead = "fresh_read": "a read of this Space alone, during the probe",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Space {
    /// Its owner and name on the Hub.
    pub id: String,
    pub tier: Tier,
    /// Its likes when the frame was read.
    pub likes_frame: Option<u64>,
    /// What it is built with.
    pub sdk: Option<String>,
    /// As the Hub words it.
    pub stage: Option<String>,
    pub stage_source: StageSource,
    /// Whether anything was asked of the Space itself, be it only robots.txt.
    pub contacted: bool,
    /// The requests of the conversation, without those for robots.txt.
    pub requests_to_space: u32,
    /// The URL whose answer decided the state.
    pub mcp_endpoint: Option<String>,
    pub transport: Option<Transport>,
    /// The status of the answer that decided the state, from the Space or from the Hub.
    pub http_status: Option<u16>,
    #[serde(flatten)]
    pub served: Served,
}
