//! Who calls a server, from its access log.

mod address;
mod agents;
mod columns;
mod documents;
mod handshakes;
mod report;
mod request;
mod rows;
mod tally;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

pub use address::Key;
use census_catalogue::text_lines::TextLines;
pub use columns::{Columns, Field};
use ipnet::IpNet;
pub use report::*;
use tally::Tally;

pub struct Settings {
    pub columns: Columns,
    pub key: Key,
    pub own_addresses: Vec<IpNet>,
    /// Parts of user agents, in any case.
    pub own_agents: Vec<String>,
    /// The same, beside the words by which probes usually declare themselves.
    pub probe_agents: Vec<String>,
}

/// Reads the logs as one. It is an error if none of them has a readable line.
pub fn report(logs: &[PathBuf], settings: &Settings) -> Result<Report, String> {
    let mut tally = Tally::new(settings);
    for path in logs {
        tally.read(path.display().to_string(), TextLines::open(path).map_err(|why| why.to_string())?);
    }
    tally.finish()
}
