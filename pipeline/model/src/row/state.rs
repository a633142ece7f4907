//! What became of an endpoint, and why.

use crate::{Kind, vocabulary};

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
        ArgumentsDeclared = "arguments_declared": "it failed, and its listing requires a value or an installer's \
            option that was not given",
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
