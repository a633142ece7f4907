//! `man`: man pages, made from the same text as `--help`.

use std::{fs, path::PathBuf};

use anyhow::Result;
use census_model::files::At as _;

use crate::{output::print_text, public_interface};

/// Write a man page for each command
#[derive(clap::Args)]
pub struct Man {
    /// Where to write them, such as ~/.local/share/man/man1
    dir: PathBuf,
}

impl Man {
    pub fn run(self) -> Result<()> {
        fs::create_dir_all(&self.dir).at(&self.dir)?;
        clap_mangen::generate_to(public_interface(), &self.dir).at(&self.dir)?;
        print_text(&format!("Wrote the pages. To read the first: man -l {}", self.dir.join("mcp-census.1").display()))
    }
}
