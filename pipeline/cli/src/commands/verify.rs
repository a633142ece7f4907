//! `verify`: turns flags into the verifier's options, downloads a release that is named by URL, and prints the report.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, anyhow};
use census_catalogue::text::TextFile;
use census_publish::{DEFAULT_EXPLORERS, Lookups};
use census_release::{
    identity::DidDocument,
    timestamp::Headers,
    verify::{Online, Options, Report, Step, verify},
};
use url::Url;

use super::{Outcome, read_table};
use crate::{
    config::Config,
    located,
    options::{NetworkOptions, urls_or},
    output::Format,
    render,
    values::WordParser,
};

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(30);

/// Check a release's signature, files, figures and timestamps, and derive its rows again
///
/// Offline unless --online or a URL is given. VERIFY.md has the steps. Exits with 1 if one fails, or if the
/// release is withdrawn.
#[derive(clap::Args)]
pub struct Verify {
    /// A release's folder or URL, the proof of one row, a *.signed.json or a *.ots
    path: PathBuf,
    /// The publisher's DID document, from a source that you trust
    #[arg(long, value_name = "FILE")]
    did: Option<PathBuf>,
    /// The DID that must have signed
    #[arg(long, value_name = "DID")]
    signer: Option<String>,
    /// Bitcoin block headers, as lines of HEIGHT HEX
    #[arg(long, value_name = "FILE")]
    headers: Option<PathBuf>,
    /// Fetch the did:web document, block headers, and the series' index of corrections
    #[arg(long)]
    online: bool,
    /// An Esplora API to ask for headers (repeatable; two or more, which must agree)
    #[arg(long, value_name = "URL")]
    explorer: Vec<Url>,
    /// Evidence that the release withholds: the run folder, or its evidence folder
    #[arg(long, value_name = "DIR")]
    evidence: Option<PathBuf>,
    /// Do not fail on files that are missing. Altered ones still fail
    #[arg(long)]
    allow_missing: bool,
    /// Fail if any step could not be checked
    #[arg(long)]
    strict: bool,
    /// Fail unless these steps pass, such as identity,replay
    #[arg(long, value_name = "STEP,...", value_delimiter = ',', value_parser = WordParser(Step::ALL, Step::as_str))]
    require: Vec<Step>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    network: NetworkOptions,
}

impl Verify {
    pub fn run(self, config: impl FnOnce() -> Result<Config>) -> Result<Outcome> {
        let url = located::url_of(&self.path)?;
        let options = self.options()?;
        let report = if self.online || url.is_some() {
            self.verify_online(url, options, &config()?)?
        } else {
            verify(&self.path, &options)?
        };
        self.format.print(&report, render::report)?;
        Ok(if report.ok { Outcome::Done } else { Outcome::Finding })
    }

    fn options(&self) -> Result<Options<'static>> {
        let trusted = self.did.as_deref().map(DidDocument::read).transpose()?;
        let headers = match &self.headers {
            Some(path) => read_headers(path)?,
            None => Headers::default(),
        };
        Ok(Options {
            trusted,
            signer: self.signer.clone(),
            headers,
            evidence: self.evidence.clone(),
            allow_missing: self.allow_missing,
            required: if self.strict { Step::ALL.to_vec() } else { self.require.clone() },
            read_table: Some(read_table::apart),
            ..Options::default()
        })
    }

    /// `url` is where the release is, if it is not a folder here.
    fn verify_online(&self, url: Option<Url>, options: Options<'_>, config: &Config) -> Result<Report> {
        let timeout = if url.is_some() { located::DOWNLOAD_TIMEOUT } else { LOOKUP_TIMEOUT };
        let client = self.network.client("online", config, timeout)?;
        let explorers = urls_or(&self.explorer, &config.timestamps.explorer, &DEFAULT_EXPLORERS);
        let lookups = Lookups::new(client, explorers)?;
        let options = Options { online: Some(&lookups as &dyn Online), ..options };
        match url {
            Some(url) => {
                let downloaded = located::download(&url, &self.network, config)?;
                Ok(verify(downloaded.path(), &options)?)
            }
            None => Ok(verify(&self.path, &options)?),
        }
    }
}

fn read_headers(path: &Path) -> Result<Headers> {
    let text = TextFile::read(path)?.text;
    text.parse().map_err(|why| anyhow!("{}: {why}; write one HEIGHT HEX on each line", path.display()))
}
