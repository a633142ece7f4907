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
        output::write(&script)
    }
}
