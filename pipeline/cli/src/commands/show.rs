use std::path::PathBuf;

use anyhow::Result;
use census_release::{
    Chain,
    explain::{explain, tool_list},
};

use crate::{
    output::{self, Format},
    render,
};

/// Show a release's figures, or why one endpoint got its row
///
/// It reads the newest record and checks nothing; `verify` does that.
#[derive(clap::Args)]
pub struct Show {
    /// The release's folder
    release: PathBuf,
    /// The endpoint to explain. In other kinds of census, its listed name does too
    url: Option<String>,
    /// Print the tools that it served instead, as a side for `diff`
    #[arg(long, requires = "url")]
    tools: bool,
    /// Evidence that the release withholds: the run folder, or its evidence folder
    #[arg(long, value_name = "DIR")]
    evidence: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

impl Show {
    pub fn run(self) -> Result<()> {
        let chain = Chain::open(&self.release)?;
        match &self.url {
            None => self.format.print(&chain.newest().record, |_| render::release(&chain)),
            Some(url) if self.tools => {
                let found = explain(&chain, url, self.evidence.as_deref())?;
                output::write((tool_list(&chain, &found, self.evidence.as_deref())? + "\n").as_bytes())
            }
            Some(url) => self.format.print(&explain(&chain, url, self.evidence.as_deref())?, |found| {
                render::standing(&chain) + &render::explanation(found)
            }),
        }
    }
}
