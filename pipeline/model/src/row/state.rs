//! What became of a request to an endpoint, and why. A kind of census may have further states and reasons of its own.

use crate::{Method, vocabulary};

vocabulary! {
    /// How a conversation with an MCP server ended.
    State {
        Responded = "RESPONDED": "discovery or the handshake gave an MCP result",
        AuthRequired = "AUTH_REQUIRED": "refused for want of a credential",
        McpError = "MCP_ERROR": "a JSON-RPC error came in place of that result",
        SseEndpointOnly = "SSE_ENDPOINT_ONLY": "an endpoint event came, but no conversation could be held through it",
        NotMcp = "NOT_MCP": "answered with something other than MCP",
        Unreachable = "UNREACHABLE": "no usable answer from this vantage point",
        Timeout = "TIMEOUT": "no whole answer in time",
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
        BotChallenge = "bot_challenge": "a wall against robots: a challenge for browsers, or a firewall's ban",
        RateLimited = "rate_limited": "HTTP 429 twice, or with a wait of more than a minute",
        RedirectRefused = "redirect_refused": "a redirect to a place that the census may not ask",
        ConnectTimeout = "connect_timeout": "no connection in time",
        ReadTimeout = "read_timeout": "no whole answer in time",
        NotJson = "not_json": "a body that is not JSON",
        GarbledJson = "garbled_json": "a body that starts as JSON and does not go on so",
        VersionRefused = "version_refused": "the server refused the requested version, and offered no other" since Method::V2,
        HostingStopped = "hosting_stopped": "the hosting platform says that nothing runs here" since Method::V2,
        HostRefused = "host_refused": "the server's guard turns away its own public name" since Method::V2,
    }
}

impl Reason {
    /// Whether only fetching a document gives it, and never a conversation.
    pub const fn is_of_a_document(self) -> bool {
        matches!(self, Self::NotJson | Self::GarbledJson)
    }

    /// Whether a platform, a Host guard or a bot wall gave the answer, so that the server never saw the request.
    pub const fn is_from_a_signature(self) -> bool {
        matches!(self, Self::HostingStopped | Self::HostRefused | Self::BotChallenge)
    }

    /// Each reason belongs to one state.
    pub const fn state(self) -> State {
        use Reason::*;
        match self {
            Unauthorized | PaymentRequired | Forbidden | ProxyAuthRequired | LoginRedirect | CredentialRequested => {
                State::AuthRequired
            }
            NoSharedVersion | HeaderMismatch | MissingCapability | RpcError | VersionRefused => State::McpError,
            PostUrlRefused | PostRejected | NoAnswerOnStream => State::SseEndpointOnly,
            HttpError | Html | NotJsonRpc | NotMcpResult | TooManyRedirects | BadRedirect | TooLarge => State::NotMcp,
            Dns | DnsNoAnswer | Tls | ConnectionRefused | HostUnreachable | ConnectionLost | NotHttp | Undecodable
            | ServerError | BotChallenge | RateLimited | RedirectRefused | HostingStopped | HostRefused => {
                State::Unreachable
            }
            ConnectTimeout | ReadTimeout => State::Timeout,
            NotJson | GarbledJson => State::NotMcp,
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
