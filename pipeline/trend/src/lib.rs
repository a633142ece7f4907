//! What changed between releases: `trend` for remote censuses, [`life`] for packages, and [`export`] as tables.
//!
//! All are views. They read only verified releases, they are not signed, and they cite the records that they were
//! made from. [`TrendBuilder`] shows how the parts fit, and [`Trend`] is the result.

mod charts;
pub mod cohort;
pub mod compare;
pub mod concentration;
pub mod drift;
pub mod export;
mod former;
mod last_reads;
mod leave_out;
pub mod life;
pub mod lifetimes;
mod listings;
mod notes;

mod report;
mod series;
pub mod share;
mod snapshot;
pub mod successors;
mod tables;
pub mod turnover;
pub mod versions;

use std::path::{Path, PathBuf};

use census_kinds::AnyKind;
use census_model::{
    files::{self, FileError},
    layout,
};
use census_release::verified::{Series, Trust};
pub use charts::Chart;
pub use former::Former;
pub use listings::Listings;
pub use report::{Period, Release, Trend, TrendSchema};
pub use series::{TrendBuilder, trend};
pub use snapshot::Liveness;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Release(#[from] census_release::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("these releases are of the kind {0}; `trend` takes remote censuses, and `life` those of packages")]
    WrongKind(AnyKind),
    #[error(transparent)]
    Compare(#[from] compare::CompareError),
    #[error("{} holds a release, which is never rewritten; name another folder with --out", .0.display())]
    OutHoldsRelease(PathBuf),
}

/// Opens releases that must all be of one kind.
fn open_series(folders: &[PathBuf], kind: AnyKind, trust: &Trust) -> Result<Series, Error> {
    let series = Series::open(folders, trust)?;
    if series.kind() != kind {
        return Err(Error::WrongKind(series.kind()));
    }
    Ok(series)
}

fn check_holds_no_release(folder: &Path) -> Result<(), Error> {
    // A release's `data` folder has tables of the same names.
    let absolute = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let holder = if absolute.ends_with("data") { files::parent(&absolute) } else { folder };
    if holder.join(layout::RECORD).exists() {
        return Err(Error::OutHoldsRelease(holder.to_owned()));
    }
    Ok(())
}

/// Writes `trend.json`, the Parquet tables and the charts. The names are fixed, so no file of an earlier trend stays.
pub fn write(trend: &Trend, folder: &Path) -> Result<(), Error> {
    check_holds_no_release(folder)?;
    files::replace(&folder.join("trend.json"), &files::pretty_json(trend))?;
    tables::write(trend, folder)?;
    for chart in trend.charts() {
        let path = folder.join(format!("charts/{}.svg", chart.name));
        files::replace(&path, chart.svg(trend.lab_data).as_bytes())?;
    }
    Ok(())
}
