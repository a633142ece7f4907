//! What changed between releases. A trend is a view: it is not signed, and it cites the records that it was made from.

mod charts;
pub mod cohort;
pub mod concentration;
mod dated;
pub mod drift;
mod former;
pub mod life;
mod listings;
mod notes;
mod platform;
mod report;
mod series;
pub mod share;
pub mod successors;
mod tables;
pub mod turnover;
pub mod versions;

use std::path::{Path, PathBuf};

use census_model::{
    files::{self, FileError},
    layout,
};
pub use dated::Liveness;
pub use former::Former;
pub use listings::Listings;
pub use report::{Period, Release, Trend, TrendSchema};
pub use series::{Trust, in_order, trend, trend_watched};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Release(#[from] census_release::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{} does not verify: {problem}. Restore it, or leave it out", release.display())]
    Unverified { release: PathBuf, problem: String },
    /// The text says why, and what to do.
    #[error("{0}")]
    Refused(String),
}

/// Writes `trend.json`, the Parquet tables and the charts. The names are fixed, so no file of an earlier trend stays.
pub fn write(trend: &Trend, folder: &Path) -> Result<(), Error> {
    if folder.join(layout::RECORD).exists() {
        let why = "holds a release, which is never rewritten; name another folder with --out";
        return Err(Error::Refused(format!("{} {why}", folder.display())));
    }
    files::replace(&folder.join("trend.json"), &files::pretty_json(trend))?;
    tables::write(trend, folder)?;
    for (name, svg) in trend.charts() {
        files::replace(&folder.join(format!("charts/{name}.svg")), svg.as_bytes())?;
    }
    Ok(())
}
