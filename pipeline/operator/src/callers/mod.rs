//! Reports who calls a server, from its access log.
//!
//! [`rows`] cuts a log into rows, [`columns`] finds the fields in each, and [`request`] makes a request of them with
//! nothing private left in it. [`tally`] adds the requests up as they stream by, and [`handshakes`] joins them into
//! conversations once every log is read.

mod address;
mod agents;
mod cells;
mod columns;
mod combined;
mod counts;
mod documents;
mod handshakes;
mod report;
mod request;
mod rows;
mod tally;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

pub use address::{Key, KeyError};
use census_catalogue::text_lines::TextLines;
use census_model::{files::FileError, text::one_line};
pub use columns::{Columns, Field};
use ipnet::IpNet;
pub use report::*;
use tally::Tally;

pub struct Settings {
    pub columns: Columns,
    pub key: Key,
    /// Requests from these ranges are the operator's own.
    pub own_addresses: Vec<IpNet>,
    /// So are those whose user agent holds one of these texts, in any case.
    pub own_agents: Vec<String>,
    /// Texts that mark a user agent as a probe, beside the usual words.
    pub probe_agents: Vec<String>,
}

/// Why there is no report.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(
        "no line could be read (the logs have no rows); give a combined log, JSON or CSV, and name other columns with --column"
    )]
    NoRows,
    #[error(
        "no line could be read ({file}, line {line}: {}); give a combined log, JSON or CSV, and name other columns with --column",
        reason.meaning()
    )]
    NoReadableLine { file: String, line: u64, reason: Flaw },
    #[error("--column {field}={name}: no log has that column; check its spelling")]
    UnknownColumn { field: Field, name: String },
    #[error("{flag} needs a column {field}; name it with --column {field}=NAME")]
    FlagNeedsColumn { flag: &'static str, field: Field },
}

/// Reads the logs as one. It is an error if none of them has a readable line.
pub fn report(logs: &[PathBuf], settings: &Settings) -> Result<Report, Error> {
    let mut tally = Tally::new(settings);
    for path in logs {
        let file = path.display().to_string();
        tracing::info!(file = %one_line(&file, 200), "reading an access log");
        tally.read(file, TextLines::open(path)?);
    }
    tally.finish()
}
