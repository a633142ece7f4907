//! What `verify --online` looks up: documents by URL, and block headers from explorers.
//!
//! The verifier is not async, so each look-up runs to its end before it returns.

use std::{cell::RefCell, collections::BTreeSet, io, str::FromStr};

use census_model::{Digest, files::MAX_DOCUMENT_BYTES};
use census_net::ServiceClient;
use census_release::{
    timestamp::Header,
    verify::{LookupError, Online},
};
use tokio::runtime::Runtime;
use url::Url;

use crate::request::{Repeat, RequestError, body_of, get, says_absent, send, under};

/// Two that speak the Esplora API and have different operators.
pub const DEFAULT_EXPLORERS: [&str; 2] = ["https://blockstream.info/api", "https://mempool.space/api"];
/// An explorer answers with a hash or a header, in hex.
const MAX_REPLY_BYTES: u64 = 1000;

#[derive(Debug, thiserror::Error)]
enum ExplorerError {
    #[error("two different explorers are needed; give --explorer twice")]
    TooFew,
    #[error(transparent)]
    Request(#[from] RequestError),
    #[error("{explorer} does not know block {height}")]
    UnknownBlock { explorer: String, height: u64 },
    #[error("{explorer}: {why}")]
    BadReply { explorer: String, why: String },
    #[error("{explorer} gave a header that is not that of block {hash}")]
    OtherHeader { explorer: String, hash: Digest },
    #[error("{explorers} disagree about block {height}")]
    Disagreement { explorers: String, height: u64 },
}

pub struct Lookups {
    client: RefCell<ServiceClient>,
    explorers: Vec<Url>,
    runtime: Runtime,
}

impl Lookups {
    pub fn new(client: ServiceClient, explorers: Vec<Url>) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { client: RefCell::new(client), explorers, runtime })
    }

    fn fetch(&self, url: Url, limit: u64) -> Result<Option<Vec<u8>>, RequestError> {
        let request = get(url, limit);
        let answer = self.runtime.block_on(send(&mut self.client.borrow_mut(), &request, Repeat::IfItMayPass))?;
        if says_absent(&answer) {
            return Ok(None);
        }
        body_of(&request, answer).map(Some)
    }

    /// The header on which all explorers agree, and who they are.
    ///
    /// A header does not state its height, so that rests on the explorers, and one is not enough.
    fn agreed_header(&self, height: u64) -> Result<(Header, String), ExplorerError> {
        let origins: BTreeSet<_> = self.explorers.iter().map(|url| url.origin().ascii_serialization()).collect();
        if origins.len() < 2 {
            return Err(ExplorerError::TooFew);
        }
        let mut headers = Vec::new();
        for explorer in &self.explorers {
            headers.push(self.header_from(explorer, height)?);
        }
        let explorers = Vec::from_iter(origins).join(" and ");
        if headers.iter().any(|header| *header != headers[0]) {
            return Err(ExplorerError::Disagreement { explorers, height });
        }
        Ok((headers[0], explorers))
    }

    fn header_from(&self, explorer: &Url, height: u64) -> Result<Header, ExplorerError> {
        let hash: Digest = self.ask(explorer, height, &format!("block-height/{height}"))?;
        let header: Header = self.ask(explorer, height, &format!("block/{hash}/header"))?;
        if header.hash() != hash {
            return Err(ExplorerError::OtherHeader { explorer: explorer.to_string(), hash });
        }
        Ok(header)
    }

    fn ask<T: FromStr<Err: ToString>>(&self, explorer: &Url, height: u64, path: &str) -> Result<T, ExplorerError> {
        let Some(body) = self.fetch(under(explorer, path), MAX_REPLY_BYTES)? else {
            return Err(ExplorerError::UnknownBlock { explorer: explorer.to_string(), height });
        };
        let parsed = String::from_utf8_lossy(&body).trim().parse::<T>();
        parsed.map_err(|why| ExplorerError::BadReply { explorer: explorer.to_string(), why: why.to_string() })
    }
}

impl Online for Lookups {
    fn get(&self, url: &Url) -> Result<Option<Vec<u8>>, LookupError> {
        Ok(self.fetch(url.clone(), MAX_DOCUMENT_BYTES)?)
    }

    fn header(&self, height: u64) -> Result<(Header, String), LookupError> {
        Ok(self.agreed_header(height)?)
    }
}
