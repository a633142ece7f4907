//! What `verify --online` looks up.

use census_model::files::MAX_DOCUMENT_BYTES;
use census_release::{timestamp::Header, verify::Online};
use url::Url;

use crate::{Client, client::under};

/// Two that speak the Esplora API and have different operators.
pub const DEFAULT_EXPLORERS: [&str; 2] = ["https://blockstream.info/api", "https://mempool.space/api"];

pub struct Lookups<'a> {
    pub client: &'a Client,
    pub explorers: Vec<Url>,
}

impl Lookups<'_> {
    fn header_from(&self, explorer: &Url, height: u64) -> Result<Header, String> {
        let text = |path: String| {
            let body = self.client.get(&under(explorer, &path), 1000).map_err(|why| why.to_string())?;
            Ok::<_, String>(
                String::from_utf8_lossy(&body.ok_or(format!("{explorer} does not know block {height}"))?).into_owned(),
            )
        };
        let hash: census_model::Digest =
            text(format!("block-height/{height}"))?.trim().parse().map_err(|why| format!("{explorer}: {why}"))?;
        let header: Header =
            text(format!("block/{hash}/header"))?.parse().map_err(|why| format!("{explorer}: {why}"))?;
        (header.hash() == hash)
            .then_some(header)
            .ok_or(format!("{explorer} gave a header that is not that of block {hash}"))
    }
}

impl Online for Lookups<'_> {
    fn get(&self, url: &Url) -> Result<Option<Vec<u8>>, String> {
        self.client.get(url, MAX_DOCUMENT_BYTES).map_err(|why| why.to_string())
    }

    /// A header does not state its height, so that rests on the explorers, and one is not enough.
    fn header(&self, height: u64) -> Result<(Header, String), String> {
        let origins: std::collections::BTreeSet<_> =
            self.explorers.iter().map(|url| url.origin().ascii_serialization()).collect();
        if origins.len() < 2 {
            return Err("two different explorers are needed; give --explorer twice".to_owned());
        }
        let headers =
            self.explorers.iter().map(|explorer| self.header_from(explorer, height)).collect::<Result<Vec<_>, _>>()?;
        let named = origins.into_iter().collect::<Vec<_>>().join(" and ");
        if headers.iter().all(|header| *header == headers[0]) {
            Ok((headers[0], named))
        } else {
            Err(format!("{named} disagree about block {height}"))
        }
    }
}
