//! A trend as Parquet tables. `shares` and `changes` have files of their own, and those here have a row
//! for each thing that changed.

pub(crate) mod changes;
mod shares;

use std::path::Path;

use census_model::{columns, columns::Columns, files};

use crate::{Period, Trend};

pub(crate) fn write(trend: &Trend, folder: &Path) -> files::Result<()> {
    census_tables::write(&shares::rows(trend), &folder.join("shares.parquet"))?;
    write_periods(trend, |period| changes::rows(&period.to, &period.changed), &folder.join("changes.parquet"))?;
    census_tables::write(&trend.endpoints, &folder.join("endpoints.parquet"))?;
    write_periods(trend, turnover_rows, &folder.join("turnover.parquet"))?;
    write_periods(trend, successor_rows, &folder.join("successors.parquet"))?;
    write_periods(trend, version_rows, &folder.join("versions.parquet"))
}

fn write_periods<R: Columns>(trend: &Trend, rows_of: fn(&Period) -> Vec<R>, path: &Path) -> files::Result<()> {
    let rows: Vec<_> = trend.periods.iter().flat_map(rows_of).collect();
    census_tables::write(&rows, path)
}

columns! {
    /// What became of one listed URL.
    pub struct TurnoverRow {
        pub since: String,
        pub release: String,
        pub endpoint: String,
        pub operator: String,
        pub names: Vec<String>,
        pub fate: String,
        pub successors: Vec<String>,
    }
}

fn turnover_rows(period: &Period) -> Vec<TurnoverRow> {
    let rows = period.turnover.urls.iter().map(|url| TurnoverRow {
        since: period.from.to_string(),
        release: period.to.to_string(),
        endpoint: url.endpoint.clone(),
        operator: url.operator.clone(),
        names: url.names.clone(),
        fate: url.fate.to_string(),
        successors: url.successors.clone(),
    });
    rows.collect()
}

columns! {
    /// The old and the new address of a server that moved.
    pub struct SuccessorRow {
        pub since: String,
        pub release: String,
        pub old: String,
        pub new: String,
        pub names: Vec<String>,
        pub old_liveness: String,
        pub new_liveness: String,
        pub identity: String,
    }
}

fn successor_rows(period: &Period) -> Vec<SuccessorRow> {
    let rows = period.successors.pairs.iter().map(|pair| SuccessorRow {
        since: period.from.to_string(),
        release: period.to.to_string(),
        old: pair.old.clone(),
        new: pair.new.clone(),
        names: pair.names.clone(),
        old_liveness: pair.old_liveness.to_string(),
        new_liveness: pair.new_liveness.to_string(),
        identity: pair.identity.to_string(),
    });
    rows.collect()
}

columns! {
    /// An entry that has a new version.
    pub struct VersionRow {
        pub since: String,
        pub release: String,
        pub source: String,
        pub name: String,
        pub old_version: String,
        pub new_version: String,
        pub endpoints: Vec<String>,
        pub standing: String,
        pub measured_in: Option<String>,
    }
}

fn version_rows(period: &Period) -> Vec<VersionRow> {
    let rows = period.new_versions.iter().map(|entry| VersionRow {
        since: period.from.to_string(),
        release: period.to.to_string(),
        source: entry.source.clone(),
        name: entry.name.clone(),
        old_version: entry.version[0].clone(),
        new_version: entry.version[1].clone(),
        endpoints: entry.endpoints.clone(),
        standing: entry.standing.to_string(),
        measured_in: entry.measured_in.as_ref().map(ToString::to_string),
    });
    rows.collect()
}
