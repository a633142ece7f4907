//! The description of one server: how it is reached, how it answers, and what a census should make of it.

use super::{call::Call, conduct::Conduct};
use crate::{
    SECRET,
    wire::{
        dns::Lookup,
        reply::{Reply, TEXT},
        request::Seen,
    },
};

/// Answers one request.
pub(crate) type Script = fn(&Call<'_>) -> Reply;

/// One way that a server can behave, with the census row it should give.
#[derive(Debug)]
pub struct Specimen {
    /// Stable, in kebab case.
    pub name: &'static str,
    /// What it does, in one sentence.
    pub about: &'static str,
    /// The transport that its catalogue entry names: `streamable-http` or `sse`.
    pub listed_as: &'static str,
    /// A JSON object of the fields that its row must have. With no `state`, the row belongs in `not_attempted`.
    /// `quirks`, where present, is the exact list.
    pub expected: &'static str,
    /// Whether it makes a client sit through timeouts or `Retry-After`, or read megabytes or dozens of pages.
    pub heavy: bool,
    /// Answers everything but `/robots.txt`.
    pub(crate) answer: Script,
    pub(crate) robots: Script,
    /// What it demands of a client, beyond the common rules.
    pub(crate) conduct: fn(&[Seen]) -> Conduct,
    /// Whether a client may send it a cookie.
    pub(crate) takes_cookies: bool,
    pub(crate) listener: Listener,
    /// What DNS says of its host.
    pub(crate) lookup: Lookup,
    /// What DNS says of its second host, if it has one.
    pub(crate) second_lookup: Option<Lookup>,
    path: &'static str,
    secrets_in_url: bool,
}

/// What is behind a specimen's port.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Listener {
    Plain,
    Tls,
    /// TLS with a certificate from an authority that no client trusts.
    UntrustedTls,
    /// Accepts connections, and never starts TLS.
    StalledTls,
    /// Refuses connections.
    Closed,
    /// `rmcp` answers in place of the specimen's script.
    RustSdk,
}

impl Specimen {
    /// A plain HTTP server at `/mcp` with no robots.txt.
    pub(crate) fn new(name: &'static str, about: &'static str, expected: &'static str, answer: Script) -> Specimen {
        Specimen {
            name,
            about,
            listed_as: "streamable-http",
            expected,
            heavy: false,
            answer,
            robots: |_| Reply::new(404, TEXT, "No rules here."),
            conduct: |_| Ok(()),
            takes_cookies: false,
            listener: Listener::Plain,
            lookup: Lookup::LOOPBACK,
            second_lookup: None,
            path: "/mcp",
            secrets_in_url: false,
        }
    }

    pub(crate) fn heavy(self) -> Specimen {
        Specimen { heavy: true, ..self }
    }

    pub(crate) fn taking_cookies(self) -> Specimen {
        Specimen { takes_cookies: true, ..self }
    }

    pub(crate) fn listed_as_sse(self) -> Specimen {
        Specimen { listed_as: "sse", path: "/sse", ..self }
    }

    pub(crate) fn listed_with_secrets(self) -> Specimen {
        Specimen { secrets_in_url: true, ..self }
    }

    pub(crate) fn robots(self, robots: Script) -> Specimen {
        Specimen { robots, ..self }
    }

    /// Adds a demand on the client to those that every specimen makes.
    pub(crate) fn conduct(self, conduct: fn(&[Seen]) -> Conduct) -> Specimen {
        Specimen { conduct, ..self }
    }

    pub(crate) fn listener(self, listener: Listener) -> Specimen {
        Specimen { listener, ..self }
    }

    pub(crate) fn resolving(self, lookup: Lookup) -> Specimen {
        Specimen { lookup, ..self }
    }

    /// Gives it another host name on the same port, to send clients to.
    pub(crate) fn with_second_host(self, lookup: Lookup) -> Specimen {
        Specimen { second_lookup: Some(lookup), ..self }
    }

    pub(crate) fn host(&self) -> String {
        format!("mcp.{}.test", self.name)
    }

    pub(crate) fn second_host(&self) -> String {
        format!("{SECOND_HOST_PREFIX}{}.test", self.name)
    }

    pub(crate) fn url(&self, scheme: &str, host: &str, port: u16) -> String {
        let path = self.path;
        if self.secrets_in_url {
            format!("{scheme}://guest:{SECRET}@{host}:{port}{path}?token={SECRET}#{SECRET}")
        } else {
            format!("{scheme}://{host}:{port}{path}")
        }
    }
}

const SECOND_HOST_PREFIX: &str = "second.";

pub(crate) fn on_second_host(seen: &Seen) -> bool {
    seen.host.starts_with(SECOND_HOST_PREFIX)
}
