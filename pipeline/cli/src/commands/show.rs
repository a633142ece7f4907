use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use census_release::{
    Chain,
    explain::{explain, tool_list},
};

use crate::{
    config::Config,
    located,
    options::NetworkOptions,
    output::{self, Format},
    render,
};

/// Show a release's figures, or why one endpoint got its row
///
/// It reads the newest record and checks nothing; `verify` does that.
#[derive(clap::Args)]
pub struct Show {
    /// The release's folder or URL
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
    #[command(flatten)]
    network: NetworkOptions,
}

impl Show {
    pub fn run(self, config: impl FnOnce() -> Result<Config>) -> Result<()> {
        let url = located::url_of(&self.release)?;
        let is_swapped = url.is_some() && self.url.as_ref().is_some_and(|second| Path::new(second).is_dir());
        ensure!(!is_swapped, "give the release first, and then the endpoint");
        let download = |url| located::download(&url, &self.network.client(&config()?, located::DOWNLOAD_TIMEOUT)?);
        let downloaded = url.map(download).transpose()?;
        let chain = Chain::open(downloaded.as_ref().map_or(&self.release, |folder| folder.path()))?;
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
