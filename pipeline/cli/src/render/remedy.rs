//! What an operator can do about each reason for which the conversation failed.

use census_model::row::Reason::{self, *};

/// `None` where there is nothing to mend, and for the reasons for which only a document can fail.
pub(super) fn remedy(reason: Reason) -> Option<&'static str> {
    Some(match reason {
        NoSharedVersion => "Accept a published protocol version; updating your SDK usually does it.",
        HeaderMismatch => "See that no proxy drops or rewrites the Mcp-Method and MCP-Protocol-Version headers.",
        MissingCapability => "Ask for a client capability only in the requests that need it.",
        VersionRefused => "Answer initialize with a version that the server speaks, and not with an error.",
        HostingStopped => "Start the deployment again at its hosting platform, or correct the listed URL.",
        HostRefused => "Add the server's public name to the hosts that its SDK or framework allows.",
        RpcError => "Answer server/discover or initialize with a result; the error is in the conversation above.",
        PostUrlRefused => "Name a URL on the same origin in the endpoint event, best as a path alone.",
        PostRejected => "Route POSTs to the URL in the endpoint event, to the process that holds the stream.",
        NoAnswerOnStream => "Turn off buffering of event streams in any proxy, and keep a session on one process.",
        HttpError | Html | NotJsonRpc | NotMcpResult => {
            "List the URL of the MCP endpoint itself, which often ends in /mcp or /sse, and let POSTs reach it."
        }
        TooManyRedirects | BadRedirect | RedirectRefused => {
            "List the final URL, or redirect to it once with 307 or 308."
        }
        TooLarge => "Keep the answer to the handshake under 16 MiB.",
        Dns => "Give the name an A or AAAA record in public DNS, or correct the listed URL.",
        DnsNoAnswer => "Check the domain's name servers and its DNSSEC chain.",
        Tls => "Serve an unexpired certificate for this name from a public authority, with its intermediates.",
        ConnectionRefused | HostUnreachable | ConnectTimeout => {
            "See that the server runs, listens on this port at each address of the name, and passes the firewall."
        }
        ConnectionLost | ServerError => "Look in the logs of the server and its proxy for the request above.",
        NotHttp => "See that the scheme and the port of the URL go together.",
        Undecodable => "Compress an answer once, and name that encoding in Content-Encoding.",
        BotChallenge => "Exempt this path and /robots.txt from bot protection, since no MCP client is a browser.",
        RateLimited => "Allow each client a few requests at one a second.",
        ReadTimeout => "Answer within 15 s, also after a cold start, and let no proxy buffer event streams.",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use census_model::row::State;

    use super::*;

    #[test]
    fn each_way_for_a_remote_server_to_fail_has_a_remedy() {
        for reason in Reason::ALL.iter().filter(|reason| !reason.is_of_a_document()) {
            assert_eq!(remedy(*reason).is_none(), reason.state() == State::AuthRequired, "{reason}");
        }
    }
}
