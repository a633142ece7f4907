//! Signatures of a guard against DNS rebinding that turns away the server's own public name.
//!
//! Most SDKs allow only `localhost` until they are told otherwise. No credential would help, so this is not
//! `AUTH_REQUIRED`. The census sends no `Origin`, so a guard on that header refuses only if it demands one.

use census_model::{Method, row::Reason};

use super::{
    Mark::{Message, Page, RpcMessage, StatusAlone},
    PUBLIC_REPORTS, Signature,
};

const ORIGIN_REFUSALS: &[&str] =
    &["invalid origin:", "invalid origin header", "invalid origin host:", "forbidden: origin header is not allowed"];

pub(super) const SIGNATURES: &[Signature] = &[
    // A servlet container words the Java SDK's refusal as it likes, and over HTTP/1.1 the status has no other use.
    Signature {
        since: Method::V2,
        reason: Reason::HostRefused,
        maker: "Python, Java and Swift SDKs; FastMCP",
        statuses: &[421],
        marks: &[StatusAlone],
        source: "RFC 9110, 15.5.20; `transport_security.py` in python-sdk; `DefaultServerTransportSecurityValidator.java` in java-sdk; `HTTPRequestValidation.swift` in swift-sdk; `server/http.py` in fastmcp",
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostRefused,
        maker: "TypeScript and Kotlin SDKs",
        statuses: &[403],
        marks: &[RpcMessage(&["invalid host:", "invalid host header"])],
        source: "`hostHeaderValidation.ts` and `streamableHttp.ts` in typescript-sdk; `HostValidation.kt` in kotlin-sdk",
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostRefused,
        maker: "Go, Ruby and PHP SDKs; mcp-go",
        statuses: &[403],
        marks: &[Message(&["forbidden: invalid host header"]), RpcMessage(&["forbidden: invalid host header"])],
        source: "`mcp/streamable.go` in go-sdk; `streamable_http_transport.rb` in ruby-sdk; `DnsRebindingProtectionMiddleware.php` in php-sdk; `server/http_localhost.go` in mcp-go",
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostRefused,
        maker: "Rust SDK",
        statuses: &[403],
        marks: &[Message(&["forbidden: host header is not allowed"])],
        source: "`streamable_http_server/tower.rs` in rust-sdk",
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostRefused,
        maker: "ASP.NET Core, which the C# SDK leaves it to",
        statuses: &[400],
        marks: &[Page(&["bad request - invalid hostname"])],
        source: "`HostFilteringMiddleware.cs` in dotnet/aspnetcore",
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostRefused,
        maker: "Guards on Origin in the SDKs",
        statuses: &[403],
        marks: &[Message(ORIGIN_REFUSALS), RpcMessage(ORIGIN_REFUSALS)],
        source: "the files of the SDKs above",
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostRefused,
        maker: "Starlette; the TypeScript SDK's old transport",
        statuses: &[400, 403],
        marks: &[Message(&["invalid host header"])],
        source: "`middleware/trustedhost.py` in starlette; `sse/sse.ts` in typescript-sdk",
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostRefused,
        maker: "Playwright MCP",
        statuses: &[403],
        marks: &[Message(&["access is only allowed at "])],
        source: PUBLIC_REPORTS,
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostRefused,
        maker: "Vite",
        statuses: &[403],
        marks: &[Message(&["blocked request. this host ("])],
        source: PUBLIC_REPORTS,
    },
    // Django and Rails say why only in development. In production their refusal is like any other 400 or 403.
    Signature {
        since: Method::V2,
        reason: Reason::HostRefused,
        maker: "Django",
        statuses: &[400],
        marks: &[Page(&["<title>disallowedhost"]), Message(&["disallowedhost"])],
        source: PUBLIC_REPORTS,
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostRefused,
        maker: "Rails",
        statuses: &[403],
        marks: &[Page(&["<h1>blocked host"])],
        source: "`host_authorization.rb` in rails, and answers quoted in public repositories",
    },
    Signature {
        since: Method::V2,
        reason: Reason::HostRefused,
        maker: "Sinatra",
        statuses: &[403],
        marks: &[Message(&["host not permitted"])],
        source: "`host_authorization.rb` in rack-protection",
    },
];
