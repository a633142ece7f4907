//! The public rows of a remote census. They hold no text that a server wrote.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Digest, Kind, Timestamp,
    plan::{Cohort, RankedBy},
    sibling::SiblingRow,
    vocabulary,
};

vocabulary! {
    /// What a census found. Each kind uses some of these.
    State {
        Responded = "RESPONDED": "discovery or the handshake gave an MCP result",
        AuthRequired = "AUTH_REQUIRED": "refused for want of a credential",
        McpError = "MCP_ERROR": "a JSON-RPC error came in place of that result",
        SseEndpointOnly = "SSE_ENDPOINT_ONLY": "an endpoint event came, but no conversation could be held through it",
        NotMcp = "NOT_MCP": "answered with something other than MCP",
        Unreachable = "UNREACHABLE": "no usable answer from this vantage point",
        Timeout = "TIMEOUT": "no whole answer in time",
        RunningNotGradio = "RUNNING_NOT_GRADIO": "it runs, but only Gradio has a known path for MCP, so it was not asked",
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
        StageUnreadable = "STAGE_UNREADABLE": "the Hub did not tell its stage or its host, as for a private or removed Space",
        CardServed = "CARD_SERVED": "an agent card came",
        CardInvalid = "CARD_INVALID": "something came that is no agent card",
        NotFound = "NOT_FOUND": "no card is at the listed URL or at a well-known one",
        InvalidUrl = "INVALID_URL": "its listing has no URL that could be asked",
        NonPublicAddress = "NON_PUBLIC_ADDRESS": "its address is not public, so it was not asked",
        HfSpaceNotContacted = "HF_SPACE_NOT_CONTACTED": "it is a Space, which a request could wake",
        RobotsDisallowed = "ROBOTS_DISALLOWED": "robots.txt forbids the request",
        Consistent = "CONSISTENT": "two surfaces agree on something, and none disagree",
        Inconsistent = "INCONSISTENT": "two surfaces disagree",
        SingleSurface = "SINGLE_SURFACE": "whatever it states, it states in one place only",
        Uncheckable = "UNCHECKABLE": "nothing could be compared",
        NotInPopulation = "NOT_IN_POPULATION": "it did not respond, shows no x402 or agent card, and is not watched",
        Runs = "RUNS": "it installed, started, shook hands and listed any tools. That does not make it safe",
        InstallFailed = "INSTALL_FAILED": "it cannot be installed from the index",
        StartFailed = "START_FAILED": "it exited, or stayed silent, before any answer",
        HandshakeFailed = "HANDSHAKE_FAILED": "it answered, and would not open a conversation",
        ToolsFailed = "TOOLS_FAILED": "it declares tools, and did not list them",
        NeedsCredentials = "NEEDS_CREDENTIALS": "it does not run without a credential, and was given none",
        NeedsArguments = "NEEDS_ARGUMENTS": "it does not run without an argument or a setting that only its user knows",
        NeedsNetworkOrScript = "NEEDS_NETWORK_OR_SCRIPT": "it may need a network, an install script or a build",
        InsufficientCoverage = "INSUFFICIENT_COVERAGE": "too little could be tried to judge it",
        NotRun = "NOT_RUN": "the publisher did not ask for packages to be run, so the row has public signals only",
    }
}

impl State {
    /// The states that a kind's rows can have.
    pub fn of(kind: Kind) -> Vec<Self> {
        use State::*;
        let between = |first, last| Self::ALL.iter().copied().filter(move |state| (first..=last).contains(state));
        match kind {
            Kind::Remote => between(Responded, Timeout).collect(),
            Kind::Spaces => between(Responded, StageUnreadable).chain([RobotsDisallowed]).collect(),
            Kind::AgentCards => {
                between(CardServed, RobotsDisallowed).chain([AuthRequired, Unreachable, Timeout]).collect()
            }
            Kind::Parity => between(Consistent, NotInPopulation).collect(),
            Kind::Packages => between(Runs, NotRun).collect(),
        }
    }
}

vocabulary! {
    /// Why an endpoint is in a state other than `RESPONDED`.
    Reason {
        Unauthorized = "unauthorized": "HTTP 401",
        PaymentRequired = "payment_required": "HTTP 402",
        Forbidden = "forbidden": "HTTP 403",
        ProxyAuthRequired = "proxy_auth_required": "HTTP 407",
        LoginRedirect = "login_redirect": "a redirect to a sign-in page, or one with an authentication challenge",
        CredentialRequested = "credential_requested": "a JSON error that asks for a key, a token or a login",
        NoSharedVersion = "no_shared_version": "the server accepts no protocol version that the census speaks",
        HeaderMismatch = "header_mismatch": "error -32020: the server found the headers at odds with the body",
        MissingCapability = "missing_capability": "error -32021: the server needs a client capability",
        RpcError = "rpc_error": "any other JSON-RPC error",
        PostUrlRefused = "post_url_refused": "the endpoint event names another origin, or a URL that may not be asked",
        PostRejected = "post_rejected": "the URL in the endpoint event did not accept a message",
        NoAnswerOnStream = "no_answer_on_stream": "a message was accepted, but no answer came on the stream",
        HttpError = "http_error": "an HTTP 4xx with no JSON-RPC answer",
        Html = "html": "a web page",
        NotJsonRpc = "not_json_rpc": "a body that holds no JSON-RPC answer",
        NotMcpResult = "not_mcp_result": "a JSON-RPC result that is not MCP's",
        TooManyRedirects = "too_many_redirects": "a fourth redirect",
        BadRedirect = "bad_redirect": "a redirect that cannot be followed with the same method",
        TooLarge = "too_large": "an answer to the handshake that is past the size limit",
        Dns = "dns": "the name does not exist, or has no address",
        DnsNoAnswer = "dns_no_answer": "the name's DNS servers failed or were silent, while other names resolved",
        Tls = "tls": "the TLS handshake failed, or the certificate is not trusted",
        ConnectionRefused = "connection_refused": "nothing listens on the port",
        HostUnreachable = "host_unreachable": "the network reported that it cannot reach the address",
        ConnectionLost = "connection_lost": "the connection ended before the answer did",
        NotHttp = "not_http": "bytes that are not HTTP",
        Undecodable = "undecodable": "a body that its content encoding does not decode",
        ServerError = "server_error": "an HTTP 5xx with no JSON-RPC answer",
        BotChallenge = "bot_challenge": "a challenge that only a browser can pass",
        RateLimited = "rate_limited": "HTTP 429 twice, or with a wait of more than a minute",
        RedirectRefused = "redirect_refused": "a redirect to a place that the census may not ask",
        ConnectTimeout = "connect_timeout": "no connection in time",
        ReadTimeout = "read_timeout": "no whole answer in time",
        NotJson = "not_json": "a body that is not JSON",
        GarbledJson = "garbled_json": "a body that starts as JSON and does not go on so",
        NotACard = "not_a_card": "JSON with no name, or with nothing else that a card has",
        NotOnIndex = "not_on_index": "the index has no such package or version, or lacks a dependency",
        Unresolvable = "unresolvable": "its dependencies conflict",
        Exited = "exited": "the process ended",
        NoAnswer = "no_answer": "it gave no answer in time",
        CredentialDeclared = "credential_declared": "it failed, and its listing requires a secret",
        CredentialMissed = "credential_missed": "it failed, saying that it lacks a key, a token or a login",
        ArgumentsDeclared = "arguments_declared": "it failed, and its listing requires a value or an installer's option that was not given",
        ArgumentsMissed = "arguments_missed": "it failed with its usage, or saying that it lacks a setting",
        ForeignDependency = "foreign_dependency": "installing it needs git, or a host other than the index",
        SourceBuild = "source_build": "it or a dependency has no wheel",
        InstallScript = "install_script": "it failed, and it or a dependency has an install script that was not run",
        NetworkMissed = "network_missed": "it failed, saying that it cannot reach a network",
        MemoryCap = "memory_cap": "it went past the cap on memory",
        ProcessCap = "process_cap": "it went past the cap on processes and threads",
        DiskCap = "disk_cap": "it filled its folder",
        OutputCap = "output_cap": "it went past the cap on output",
        InstallTimeCap = "install_time_cap": "installing it took longer than allowed",
        SandboxEnded = "sandbox_ended": "the sandbox ended, or ran out of time, before it reported",
        InstallUnexplained = "install_unexplained": "installing failed in a way that may be the index's or ours",
        NoExecutable = "no_executable": "it installs no command",
        SeveralExecutables = "several_executables": "it installs several commands, and none is plainly the server",
        OtherRuntime = "other_runtime": "it wants another runtime, version or platform than the sandbox has",
        OtherTransport = "other_transport": "it listens on a port, and not on its standard input",
    }
}

impl Reason {
    /// Each reason belongs to one state.
    pub const fn state(self) -> State {
        use Reason::*;
        match self {
            Unauthorized | PaymentRequired | Forbidden | ProxyAuthRequired | LoginRedirect | CredentialRequested => {
                State::AuthRequired
            }
            NoSharedVersion | HeaderMismatch | MissingCapability | RpcError => State::McpError,
            PostUrlRefused | PostRejected | NoAnswerOnStream => State::SseEndpointOnly,
            HttpError | Html | NotJsonRpc | NotMcpResult | TooManyRedirects | BadRedirect | TooLarge => State::NotMcp,
            Dns | DnsNoAnswer | Tls | ConnectionRefused | HostUnreachable | ConnectionLost | NotHttp | Undecodable
            | ServerError | BotChallenge | RateLimited | RedirectRefused => State::Unreachable,
            ConnectTimeout | ReadTimeout => State::Timeout,
            NotJson | GarbledJson | NotACard => State::CardInvalid,
            NotOnIndex | Unresolvable => State::InstallFailed,
            Exited | NoAnswer => State::StartFailed,
            CredentialDeclared | CredentialMissed => State::NeedsCredentials,
            ArgumentsDeclared | ArgumentsMissed => State::NeedsArguments,
            ForeignDependency | SourceBuild | InstallScript | NetworkMissed => State::NeedsNetworkOrScript,
            MemoryCap | ProcessCap | DiskCap | OutputCap | InstallTimeCap | SandboxEnded | InstallUnexplained
            | NoExecutable | SeveralExecutables | OtherRuntime | OtherTransport => State::InsufficientCoverage,
        }
    }
}

vocabulary! {
    /// Why a planned endpoint was not measured. None of these says that it is dead.
    Skip {
        NonPublicAddress = "non_public_address": "its host is, or resolves to, an address that is not public",
        OptedOut = "opted_out": "the publisher's exclusions name it",
        HfSpace = "hf_space": "it is a Hugging Face Space, which a request could wake",
        RobotsDisallow = "robots_disallow": "robots.txt forbids its path to mcp-census",
        RobotsUnavailable = "robots_unavailable": "robots.txt answered 5xx or 429",
        NoAddressFamily = "no_address_family": "it has only IPv6 addresses and the prober has no IPv6, or the reverse",
        HostRateLimited = "host_rate_limited": "its host had told the prober to stop",
        BudgetSpent = "budget_spent": "the probe's time ran out",
        ProberFault = "prober_fault": "something failed on the prober's side",
        NotObserved = "not_observed": "a regrade would need a request that was never sent",
        OtherPackageType = "other_package_type": "it is a package of neither npm nor PyPI",
        OtherIndex = "other_index": "its listing puts it on another index than the public one",
        UnusablePackageName = "unusable_package_name": "its name or version is not one that its index could have",
    }
}

impl Skip {
    /// Whether running the probe again takes the endpoint up.
    pub const fn is_pending(self) -> bool {
        matches!(self, Self::HostRateLimited | Self::BudgetSpent | Self::ProberFault)
    }
}

vocabulary! {
    /// How messages travelled.
    Transport {
        StreamableHttp = "streamable-http": "Streamable HTTP",
        Sse = "sse": "the HTTP+SSE transport of revision 2024-11-05",
    }
}

vocabulary! {
    /// Which kind of opening the server understood.
    Era {
        Modern = "modern": "server/discover, as in revision 2026-07-28",
        Legacy = "legacy": "the initialize handshake of earlier revisions",
    }
}

vocabulary! {
    /// How reading the tool list ended.
    ListStatus {
        Ok = "ok": "read to its last page",
        PageLimit = "page_limit": "stopped after 50 pages; the count covers those",
        RepeatedCursor = "repeated_cursor": "a cursor came twice; the count covers the pages before",
        Error = "error": "a JSON-RPC or HTTP error",
        AuthRequired = "auth_required": "refused for want of a credential",
        TooLarge = "too_large": "past the size or nesting limit",
        Timeout = "timeout": "no whole answer in time",
        Unreachable = "unreachable": "the connection failed",
        RateLimited = "rate_limited": "the host told the prober to stop",
        Malformed = "malformed": "an answer with no list of tools",
        NotObserved = "not_observed": "a regrade would need a request that was never sent",
    }
}

vocabulary! {
    /// A departure from the specification that did not stop the conversation.
    Quirk {
        BatchOfOne = "batch_of_one": "an answer came inside a JSON array",
        ByteOrderMark = "byte_order_mark": "a body began with a byte-order mark",
        DuplicateTools = "duplicate_tools": "a tool name came more than once",
        EmptyCursor = "empty_cursor": "an empty nextCursor stood for the end of the list",
        IdAsString = "id_as_string": "a numeric id was echoed as a string",
        InvalidUtf8 = "invalid_utf8": "a body held bytes that are not UTF-8",
        LoneSurrogate = "lone_surrogate": "a string held half of a surrogate pair",
        NamelessTools = "nameless_tools": "the list had entries with no string name, which are not counted",
        NoJsonRpcMember = "no_jsonrpc_member": "an answer lacked the member jsonrpc with the value 2.0",
        NotificationRefused = "notification_refused": "notifications/initialized did not get a 2xx",
        OddProtocolVersion = "odd_protocol_version": "the protocol version is not a short token, so the row omits it",
        Redirected = "redirected": "the listed URL redirects",
        ResultUnderErrorStatus = "result_under_error_status": "a result came with a status other than 2xx",
        UnrequestedEncoding = "unrequested_encoding": "a gzip body came with no Content-Encoding",
        UnterminatedEvent = "unterminated_event": "the stream ended with no blank line after the answer",
        WrongContentType = "wrong_content_type": "the content type did not match the body",
    }
}

vocabulary! {
    /// One separate reading of an endpoint.
    Reading {
        Yes = "yes": "observed",
        No = "no": "observed not to be so",
        Unknown = "unknown": "the probe could not tell",
    }
}

/// The hashes of a whole tool list in normal form: one for each surface, and one over all of them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ContractHashes {
    /// The hash of a whole tool list in normal form, over the four hashes that follow.
    pub contract_sha256: Option<Digest>,
    /// The hash of the tools' input schemas.
    pub input_schemas_sha256: Option<Digest>,
    /// The hash of their output schemas.
    pub output_schemas_sha256: Option<Digest>,
    /// The hash of their titles, descriptions and other text.
    pub descriptions_sha256: Option<Digest>,
    /// The hash of their hints.
    pub annotations_sha256: Option<Digest>,
}

/// One measured endpoint: a line of `probe/results.public.jsonl.gz`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Row {
    /// The endpoint's place in the plan, from 1.
    pub rank: u32,
    pub ranked_by: RankedBy,
    /// The listed URL, without userinfo, query or fragment.
    pub endpoint: String,
    /// The endpoint's host, without its port.
    pub host: String,
    /// The host's registrable domain.
    pub operator: String,
    /// A listing has a query that was not sent, and that the server may need.
    pub had_query: bool,
    pub state: State,
    pub reason: Option<Reason>,
    /// The status of the answer that decided the state.
    pub http_status: Option<u16>,
    /// Whether the endpoint gave an HTTP answer of its own.
    pub reachable: Reading,
    /// Whether a protocol version was agreed.
    pub negotiated: Reading,
    /// Whether a credential is needed to open a conversation or to list tools.
    pub auth: Reading,
    /// Whether the whole tool list was read.
    pub contract_read: Reading,
    pub transport: Option<Transport>,
    pub era: Option<Era>,
    /// The versions that the prober sent, in order.
    pub protocol_versions_offered: Vec<String>,
    /// The last of the versions offered.
    pub protocol_version_requested: Option<String>,
    /// The version agreed. It answers what was requested, and is not all that the server supports.
    pub protocol_version: Option<String>,
    pub tools_list_status: Option<ListStatus>,
    /// Whether the list was read to its last page.
    pub tools_complete: bool,
    /// Entries of the list that have a string name.
    pub n_tools: Option<u32>,
    /// The hash of the tool names, sorted by their UTF-8 bytes and joined by newlines.
    pub tool_names_sha256: Option<Digest>,
    /// o200k_base tokens in the tools' names, descriptions and input schemas, as compact JSON.
    pub tool_tokens: Option<u32>,
    #[serde(flatten)]
    pub contract: ContractHashes,
    pub quirks: Vec<Quirk>,
    /// How long the request that opened the conversation took.
    pub handshake_ms: Option<u32>,
    /// When the attempt that decided began.
    pub started: Timestamp,
    /// When it ended.
    pub finished: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cohort: Option<Cohort>,
    /// The conformance rules that it passed. Only a census that applied them has this field and the next two.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules_passed: Option<Vec<RuleId>>,
    /// Those that it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules_failed: Option<Vec<RuleId>>,
    /// Those that could not be checked. A rule in none of the three does not apply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules_not_checked: Option<Vec<RuleId>>,
}

/// The id of a conformance rule.
pub type RuleId = std::borrow::Cow<'static, str>;

/// One planned endpoint that was not measured: a line of `probe/not_attempted.jsonl.gz`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NotAttempted {
    pub rank: u32,
    pub endpoint: String,
    pub host: String,
    pub reason: Skip,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cohort: Option<Cohort>,
}

/// What became of a planned endpoint.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Outcome {
    Measured(Box<Row>),
    NotAttempted(NotAttempted),
    /// A row of any other kind than `remote`.
    Sibling(Box<SiblingRow>),
}

impl Outcome {
    pub fn rank(&self) -> u32 {
        match self {
            Self::Measured(row) => row.rank,
            Self::NotAttempted(row) => row.rank,
            Self::Sibling(row) => row.rank,
        }
    }

    pub fn endpoint(&self) -> &str {
        match self {
            Self::Measured(row) => &row.endpoint,
            Self::NotAttempted(row) => &row.endpoint,
            Self::Sibling(row) => &row.endpoint,
        }
    }

    pub fn host(&self) -> &str {
        match self {
            Self::Measured(row) => &row.host,
            Self::NotAttempted(row) => &row.host,
            Self::Sibling(row) => &row.host,
        }
    }

    pub fn cohort(&self) -> Option<Cohort> {
        match self {
            Self::Measured(row) => row.cohort,
            Self::NotAttempted(row) => row.cohort,
            Self::Sibling(_) => None,
        }
    }

    /// `None` if it was not attempted.
    pub fn state(&self) -> Option<State> {
        match self {
            Self::Measured(row) => Some(row.state),
            Self::NotAttempted(_) => None,
            Self::Sibling(row) => Some(row.state),
        }
    }

    /// The row's `reason`, from either vocabulary.
    pub fn reason(&self) -> Option<&'static str> {
        match self {
            Self::Measured(row) => row.reason.map(Reason::as_str),
            Self::NotAttempted(row) => Some(row.reason.as_str()),
            Self::Sibling(row) => row.reason.map(Reason::as_str),
        }
    }

    pub fn skip(&self) -> Option<Skip> {
        match self {
            Self::NotAttempted(row) => Some(row.reason),
            _ => None,
        }
    }
}
