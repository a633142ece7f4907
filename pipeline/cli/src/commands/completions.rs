//! `completions`: shell completion scripts, made from the same flags as `--help`.

use anyhow::Result;
use clap_complete::Shell;

use crate::{output, public_interface};

/// Print a completion script for a shell
///
/// For bash: mcp-census completions bash > ~/.local/share/bash-completion/completions/mcp-census
#[derive(clap::Args)]
pub struct Completions {
    /// The shell that will read it
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut public_interface(), env!("CARGO_BIN_NAME"), &mut script);
        // For bash, clap_complete 4.6 spells a program's name in two ways if it has a hyphen, and then matches nothing.
        let script = String::from_utf8(script)?.replace("mcp__subcmd__census", "mcp__census");
        output::write(script.as_bytes())
    }
}
