//! `show`: prints a release's figures, or all that it says about one endpoint.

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
        let Some(url) = url else { return self.show(&self.release) };
        let downloaded = located::download(&url, &self.network, &config()?)?;
        self.show(downloaded.path())
    }

    fn show(&self, folder: &Path) -> Result<()> {
        let chain = Chain::open(folder)?;
        let Some(endpoint) = &self.url else {
            return self.format.print(&chain.newest().record, |_| render::release(&chain));
        };
        let explanation = explain(&chain, endpoint, self.evidence.as_deref())?;
        if self.tools {
            let tools = tool_list(&chain, &explanation, self.evidence.as_deref())?;
            return output::write(format!("{tools}\n").as_bytes());
        }
        self.format.print(&explanation, |explanation| render::standing(&chain) + &render::explanation(explanation))
    }
}
