//! `show`: prints a release's figures, or all that it says about one endpoint.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use census_release::{
    explain::{explain, tool_list},
    identity::DidDocument,
    verified::UnalteredRelease,
    verify::Options,
};

use super::Outcome;
use crate::{
    config::Config,
    located,
    options::NetworkOptions,
    output::{self, Format, print_error},
    render,
};

/// Show a release's figures, or why one endpoint got its row
///
/// It checks the signatures and the file hashes first, and exits with 1 if they fail or the release is withdrawn. Only
/// `verify` derives the figures again.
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
    /// The publisher's DID document, from a source that you trust
    #[arg(long, value_name = "FILE")]
    did: Option<PathBuf>,
    /// The DID that must have signed
    #[arg(long, value_name = "DID")]
    signer: Option<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    network: NetworkOptions,
}

impl Show {
    pub fn run(self, config: impl FnOnce() -> Result<Config>) -> Result<Outcome> {
        let url = located::url_of(&self.release)?;
        let is_swapped = url.is_some() && self.url.as_ref().is_some_and(|second| Path::new(second).is_dir());
        ensure!(!is_swapped, "give the release first, and then the endpoint");
        let Some(url) = url else { return self.show(&self.release) };
        let downloaded = located::download(&url, &self.network, &config()?)?;
        self.show(downloaded.path())
    }

    fn show(&self, folder: &Path) -> Result<Outcome> {
        let options = Options {
            trusted: self.did.as_deref().map(DidDocument::read).transpose()?,
            signer: self.signer.clone(),
            evidence: self.evidence.clone(),
            ..Options::default()
        };
        let release = UnalteredRelease::open(folder, options)?;
        self.print_content(&release)?;
        // JSON must stay the only thing on stdout.
        if self.tools || self.format.is_json() {
            print_error(&render::assurance(&release));
        } else {
            output::print_text(&render::assurance(&release))?;
        }
        Ok(Outcome::of_check(!release.chain().is_withdrawn()))
    }

    fn print_content(&self, release: &UnalteredRelease) -> Result<()> {
        let chain = release.chain();
        let Some(endpoint) = &self.url else {
            return self.format.print(&chain.newest().record, |_| render::release(chain));
        };
        let explanation = explain(release, endpoint)?;
        if self.tools {
            let tools = tool_list(release, &explanation)?;
            return output::write(format!("{tools}\n").as_bytes());
        }
        self.format.print(&explanation, |explanation| render::standing(chain) + &render::explanation(explanation))
    }
}
