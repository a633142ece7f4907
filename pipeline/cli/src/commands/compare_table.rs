//! Reads a stranger's Parquet file in a process of its own, which a crafted file may crash without harm.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context as _, Result};
use census_model::files::{At as _, FileError};
use census_tables::Table;
use rustix::process::{Resource, Rlimit, setrlimit};

const MEMORY_BYTES: u64 = 1 << 30;
const CPU_SECONDS: u64 = 600;

#[derive(clap::Args)]
pub struct CompareTable {
    table: String,
    rows: PathBuf,
    parquet: PathBuf,
}

impl CompareTable {
    pub fn run(self) -> Result<()> {
        for (resource, most) in [(Resource::Data, MEMORY_BYTES), (Resource::Cpu, CPU_SECONDS), (Resource::Core, 0)] {
            // It fails only if the limit is lower already.
            let _ = setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) });
        }
        let table = census_kinds::ALL
            .iter()
            .copied()
            .flat_map(Table::of)
            .find(|table| table.name() == self.table)
            .context("there is no such table")?;
        table.compare(&self.rows, &self.parquet).map_err(|failed| failed.cause.into())
    }
}

pub fn apart(table: Table, rows: &Path, parquet: &Path) -> Result<(), FileError> {
    let mut child = Command::new(std::env::current_exe().at(parquet)?);
    child
        .args(["compare-table", "--", table.name()])
        .args([rows, parquet])
        .env("POLARS_MAX_THREADS", "1")
        .stdin(Stdio::null());
    let ended = child.output().at(parquet)?;
    match (ended.status.code(), String::from_utf8_lossy(&ended.stderr).strip_prefix("error: ")) {
        (Some(0), _) => Ok(()),
        (Some(2), Some(why)) => Err(FileError::invalid(parquet, why.trim())),
        _ => Err(FileError::invalid(parquet, "it is not a well-formed Parquet file")),
    }
}
