//! The words for how a conversation went.

use crate::{Method, vocabulary};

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
        NoTools = "no_tools": "the server declares no tools, and has no method to list them" since Method::V2,
    }
}

impl ListStatus {
    /// Whether all of the server's tools are known.
    pub const fn is_whole(self) -> bool {
        matches!(self, Self::Ok | Self::NoTools)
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
