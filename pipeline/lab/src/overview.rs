//! What `lab --json` prints: where each specimen is, and the row that it should get.

use std::{collections::BTreeMap, net::SocketAddr};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::Corpus;

#[derive(Serialize, JsonSchema)]
pub struct Overview<'a> {
    /// It resolves the names under `.test`.
    dns_server: SocketAddr,
    /// The root certificate of the specimens that speak TLS.
    ca_pem: &'a str,
    specimens: Vec<ServedSpecimen<'a>>,
    /// The base URL of each catalogue and counter, by the name that `--service` takes.
    services: &'a BTreeMap<&'a str, String>,
}

#[derive(Serialize, JsonSchema)]
struct ServedSpecimen<'a> {
    name: &'a str,
    about: &'a str,
    listed_as: &'a str,
    url: &'a str,
    /// One that needs no name server, if it has any.
    direct_url: Option<&'a str>,
    /// Some of the fields of its row.
    expected: Option<Value>,
}

impl<'a> Overview<'a> {
    pub fn of(corpus: &'a Corpus, services: &'a BTreeMap<&'a str, String>) -> Self {
        let specimens = corpus.servers().iter().map(|server| ServedSpecimen {
            name: server.specimen.name,
            about: server.specimen.about,
            listed_as: server.specimen.listed_as,
            url: &server.url,
            direct_url: server.direct_url.as_deref(),
            expected: serde_json::from_str(server.specimen.expected).ok(),
        });
        Self { dns_server: corpus.dns_server(), ca_pem: corpus.ca_pem(), specimens: specimens.collect(), services }
    }
}
