//! A row of the `spaces` census.

use census_model::{
    columns,
    row::{self, Transport},
    vocabulary,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Served, Tone};

vocabulary! {
    /// How a conversation with a Space ended, or why none was held.
    State {
        Responded = "RESPONDED": "discovery or the handshake gave an MCP result",
        AuthRequired = "AUTH_REQUIRED": "refused for want of a credential",
        McpError = "MCP_ERROR": "a JSON-RPC error came in place of that result",
        SseEndpointOnly = "SSE_ENDPOINT_ONLY": "an endpoint event came, but no conversation could be held through it",
        NotMcp = "NOT_MCP": "answered with something other than MCP",
        Unreachable = "UNREACHABLE": "no usable answer from this vantage point",
        Timeout = "TIMEOUT": "no whole answer in time",
        RunningNotGradio = "RUNNING_NOT_GRADIO": "it runs, but only Gradio has a known path for MCP, so it was not \
            asked",
        RunningBuilding = "RUNNING_BUILDING": "a new version is being built, so it was not asked",
        RunningAppStarting = "RUNNING_APP_STARTING": "a new version is starting, so it was not asked",
        AppStarting = "APP_STARTING": "the Hub says that it is starting",
        Building = "BUILDING": "the Hub says that it is being built",
        Sleeping = "SLEEPING": "the Hub says that it sleeps; a request would wake it",
        Paused = "PAUSED": "the Hub says that its owner has paused it",
        Stopped = "STOPPED": "the Hub says that it is stopped",
        BuildError = "BUILD_ERROR": "the Hub says that its build failed",
        RuntimeError = "RUNTIME_ERROR": "the Hub says that it crashed",
        ConfigError = "CONFIG_ERROR": "the Hub says that its settings are wrong",
        NoAppFile = "NO_APP_FILE": "the Hub says that it has no app",
        Deleting = "DELETING": "the Hub says that it is being deleted",
        OtherStage = "OTHER_STAGE": "the Hub gives a stage that this version does not know",
        SpaceNotFound = "SPACE_NOT_FOUND": "the Hub no longer has it",
        StageUnreadable = "STAGE_UNREADABLE": "the Hub did not tell its stage or its host, as for a private or \
            removed Space",
        RobotsDisallowed = "ROBOTS_DISALLOWED": "robots.txt forbids the request",
    }
}

impl State {
    /// The stages that the Hub gives to a Space that must not be asked, each of which is a state of the same name.
    const STAGES: [Self; 12] = [
        Self::RunningBuilding,
        Self::RunningAppStarting,
        Self::AppStarting,
        Self::Building,
        Self::Sleeping,
        Self::Paused,
        Self::Stopped,
        Self::BuildError,
        Self::RuntimeError,
        Self::ConfigError,
        Self::NoAppFile,
        Self::Deleting,
    ];

    pub(super) fn of_stage(stage: Option<&str>) -> Self {
        let Some(stage) = stage else { return Self::StageUnreadable };
        Self::STAGES.into_iter().find(|state| state.as_str() == stage).unwrap_or(Self::OtherStage)
    }

    pub(super) fn tone(self) -> Tone {
        use State::*;
        match self {
            Responded => Tone::Good,
            AuthRequired => Tone::Gated,
            Sleeping | Paused | Stopped | Building | AppStarting | RunningBuilding | RunningAppStarting
            | RunningNotGradio => Tone::Idle,
            NotMcp | Unreachable | Timeout | BuildError | RuntimeError | ConfigError | NoAppFile => Tone::Bad,
            _ => Tone::Unknown,
        }
    }
}

impl From<row::State> for State {
    fn from(of_conversation: row::State) -> Self {
        match of_conversation {
            row::State::Responded => Self::Responded,
            row::State::AuthRequired => Self::AuthRequired,
            row::State::McpError => Self::McpError,
            row::State::SseEndpointOnly => Self::SseEndpointOnly,
            row::State::NotMcp => Self::NotMcp,
            row::State::Unreachable => Self::Unreachable,
            row::State::Timeout => Self::Timeout,
        }
    }
}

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

columns! {
    /// What the census says of one Space.
    #[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
    #[serde(tag = "kind", rename = "spaces")]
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
}
