//! Reads a stranger's Parquet file in a process of its own, which a crafted file may crash without harm.
//!
//! [`apart`] is the verifier's side. It starts this program again, with the hidden command [`ReadTable`].

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::Result;
use census_model::files::{At as _, FileError};
use census_tables::Content;
use rustix::process::{Resource, Rlimit, setrlimit};

use crate::output::print_json;

const MEMORY_BYTES: u64 = 1 << 30;
const CPU_SECONDS: u64 = 600;

#[derive(clap::Args)]
pub struct ReadTable {
    parquet: PathBuf,
    rows: u64,
}

impl ReadTable {
    pub fn run(self) -> Result<()> {
        lower_limit(Resource::Data, MEMORY_BYTES);
        lower_limit(Resource::Cpu, CPU_SECONDS);
        lower_limit(Resource::Core, 0);
        // The parent names the file, so only the cause is passed on.
        print_json(&census_tables::read_content(&self.parquet, self.rows).map_err(|failed| failed.cause)?)
    }
}

fn lower_limit(resource: Resource, limit: u64) {
    // This fails only if the limit is lower already.
    setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) }).ok();
}

pub fn apart(parquet: &Path, rows: u64) -> Result<Content, FileError> {
    let output = Command::new(std::env::current_exe().at(parquet)?)
        .args(["read-table", "--"])
        .arg(parquet)
        .arg(rows.to_string())
        .env("POLARS_MAX_THREADS", "1")
        .stdin(Stdio::null())
        .output()
        .at(parquet)?;
    if output.status.success() {
        return serde_json::from_slice(&output.stdout).map_err(|why| FileError::invalid(parquet, why));
    }

    // Any other end than an ordinary error is a crash, or a limit that was reached.
    let stderr = String::from_utf8_lossy(&output.stderr);
    match stderr.strip_prefix("error: ") {
        Some(why) if output.status.code() == Some(2) => Err(FileError::invalid(parquet, why.trim())),
        _ => Err(FileError::invalid(parquet, "it is not a well-formed Parquet file")),
    }
}
