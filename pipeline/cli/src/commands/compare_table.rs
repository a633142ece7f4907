//! Reads a stranger's Parquet file in a process of its own, which a crafted file may crash without harm.
//!
//! [`apart`] is the verifier's side. It starts this program again, with the hidden command [`CompareTable`].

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
        lower_limit(Resource::Data, MEMORY_BYTES);
        lower_limit(Resource::Cpu, CPU_SECONDS);
        lower_limit(Resource::Core, 0);
        let mut tables = census_kinds::ALL.iter().copied().flat_map(Table::of);
        let table = tables.find(|table| table.name() == self.table).context("there is no such table")?;
        // The parent names the file, so only the cause is passed on.
        table.compare(&self.rows, &self.parquet).map_err(|failed| failed.cause.into())
    }
}

fn lower_limit(resource: Resource, limit: u64) {
    // This fails only if the limit is lower already.
    setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) }).ok();
}

pub fn apart(table: Table, rows: &Path, parquet: &Path) -> Result<(), FileError> {
    let output = Command::new(std::env::current_exe().at(parquet)?)
        .args(["compare-table", "--", table.name()])
        .args([rows, parquet])
        .env("POLARS_MAX_THREADS", "1")
        .stdin(Stdio::null())
        .output()
        .at(parquet)?;
    if output.status.success() {
        return Ok(());
    }
    // Any other end than an ordinary error is a crash, or a limit that was reached.
    let stderr = String::from_utf8_lossy(&output.stderr);
    match stderr.strip_prefix("error: ") {
        Some(why) if output.status.code() == Some(2) => Err(FileError::invalid(parquet, why.trim())),
        _ => Err(FileError::invalid(parquet, "it is not a well-formed Parquet file")),
    }
}
