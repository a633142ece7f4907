//! A row of the `parity` census.

use census_model::{
    columns,
    columns::{Cell, CellValue, ColumnType},
    row, vocabulary,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

vocabulary! {
    /// Whether a service says the same of itself everywhere.
    State {
        Consistent = "CONSISTENT": "two surfaces agree on something, and none disagree",
        Inconsistent = "INCONSISTENT": "two surfaces disagree",
        SingleSurface = "SINGLE_SURFACE": "whatever it states, it states in one place only",
        Uncheckable = "UNCHECKABLE": "nothing could be compared",
        NotInPopulation = "NOT_IN_POPULATION": "it did not respond, shows no x402 or agent card, and is not watched",
    }
}

vocabulary! {
    /// A place where a service says something of itself.
    Surface {
        Registry = "registry": "its entry in an MCP registry",
        Live = "live": "its answers to the census's conversation",
        McpJson = "mcp_json": "/.well-known/mcp.json",
        ServerCard = "server_card": "/.well-known/mcp/server-card.json",
        AgentCard = "agent_card": "/.well-known/agent-card.json",
        X402 = "x402": "/.well-known/x402.json",
        Health = "health": "a health URL on the same origin that a document names",
    }
}

vocabulary! {
    /// How fetching a document ended.
    FetchState {
        Present = "PRESENT": "JSON came",
        Absent = "ABSENT": "HTTP 404 or 410",
        NotJson = "NOT_JSON": "a web page or other text came",
        Garbled = "GARBLED": "it starts as JSON and does not go on so",
        TooLarge = "TOO_LARGE": "it is past the size limit",
        RedirectNotFollowed = "REDIRECT_NOT_FOLLOWED": "it redirects to another host, to a sign-in, or too often",
        Error = "ERROR": "another HTTP error, or a refusal",
        Unreachable = "UNREACHABLE": "no usable answer",
        Timeout = "TIMEOUT": "no whole answer in time",
        RobotsDisallowed = "ROBOTS_DISALLOWED": "robots.txt or an opt-out forbids the request",
        RateLimited = "RATE_LIMITED": "the host told the prober to stop",
        NotFetched = "NOT_FETCHED": "there was no cause to ask for it",
    }
}

impl FetchState {
    /// Whether there may be a document that says something, and that the census did not see.
    pub fn is_unread(self) -> bool {
        !matches!(self, Self::Present | Self::Absent | Self::NotJson | Self::NotFetched)
    }
}

vocabulary! {
    /// What is compared.
    Dimension {
        Version = "version": "the server's version",
        Tools = "tools": "the names and the number of tools",
        Auth = "auth": "whether a credential is needed",
        Payment = "payment": "whether payment is asked for",
        Protocol = "protocol": "the protocol versions",
    }
}

vocabulary! {
    /// Whether the surfaces agree on one dimension.
    Agreement {
        Consistent = "CONSISTENT": "two or more agree, and none disagrees",
        Inconsistent = "INCONSISTENT": "two disagree, and both are quoted",
        SingleSurface = "SINGLE_SURFACE": "one speaks of it, and all others were read and are silent",
        Uncheckable = "UNCHECKABLE": "they cannot be compared, for the reason given",
    }
}

vocabulary! {
    /// Why a dimension is `UNCHECKABLE`.
    Unchecked {
        NoClaim = "NO_CLAIM": "no surface speaks of it",
        SurfaceUnread = "SURFACE_UNREAD": "a surface that could speak of it was not read",
        LiveToolListUnavailable = "LIVE_TOOL_LIST_UNAVAILABLE": "the live list was not read whole",
        SubsetUnderAuth = "SUBSET_UNDER_AUTH": "more tools are declared than are live, and so is a need for a \
            credential",
        DeclaredCountScopeUnstated = "DECLARED_COUNT_SCOPE_UNSTATED": "a larger count may be of what a dispatcher tool runs",
        DeclaredScopesDiffer = "DECLARED_SCOPES_DIFFER": "a registry's header and a card's flag may mean different \
            things",
        DeclaredRequiredScopeUnstated = "DECLARED_REQUIRED_SCOPE_UNSTATED": "discovery is open, and the credential may be for calls",
        NoPaymentSurface = "NO_PAYMENT_SURFACE": "no surface speaks of payment",
        DeclaredVersionNotRequested = "DECLARED_VERSION_NOT_REQUESTED": "the one declared version was never asked for",
        QueryNotSent = "QUERY_NOT_SENT": "it differs when asked without the query that its listing has",
        NothingNegotiated = "NOTHING_NEGOTIATED": "no version was agreed to compare with",
    }
}

/// One side of a disagreement. Its value is someone else's text, cut to 300 characters.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Quote {
    pub dimension: Dimension,
    pub surface: Surface,
    /// Where in that surface.
    pub path: String,
    pub value: String,
}

impl CellValue for Quote {
    const TYPE: ColumnType = ColumnType::Text;

    /// As JSON with sorted keys.
    fn cell(&self) -> Cell<'_> {
        Cell::Text(serde_json::json!(self).to_string().into())
    }
}

columns! {
    /// What the census says of one service.
    #[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
    #[serde(tag = "kind", rename = "parity")]
    pub struct Comparison {
        /// The state that the remote census would give it.
        pub live_state: row::State,
        /// Whether one of the publisher's own lists names it.
        pub watched: bool,
        /// How fetching /.well-known/mcp.json ended.
        pub mcp_json: FetchState,
        /// The same for /.well-known/mcp/server-card.json.
        pub server_card: FetchState,
        /// The same for /.well-known/agent-card.json, which is not compared.
        pub agent_card: FetchState,
        /// The same for /.well-known/x402.json.
        pub x402: FetchState,
        /// The same for a health URL.
        pub health: FetchState,
        /// The documents that were present, and that speak of this endpoint.
        pub credited: Vec<Surface>,
        /// Whether they agree on the server's version. This and the next nine are null outside the population.
        pub version: Option<Agreement>,
        pub version_reason: Option<Unchecked>,
        /// Whether they agree on its tools.
        pub tools: Option<Agreement>,
        pub tools_reason: Option<Unchecked>,
        /// Whether they agree on the need for a credential.
        pub auth: Option<Agreement>,
        pub auth_reason: Option<Unchecked>,
        /// Whether they agree on payment.
        pub payment: Option<Agreement>,
        pub payment_reason: Option<Unchecked>,
        /// Whether they agree on protocol versions.
        pub protocol: Option<Agreement>,
        pub protocol_reason: Option<Unchecked>,
        /// Both sides of each disagreement.
        pub quotes: Vec<Quote>,
    }
}
