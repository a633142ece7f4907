//! `prove`: writes the proof of one row. Of a release that is named by URL, it downloads only what that needs.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use census_model::files;
use census_release::{
    Error,
    proof::{RowProof, prove},
    verified::UnalteredRelease,
    verify::Options,
};
use url::Url;

use crate::{
    config::Config,
    located,
    options::NetworkOptions,
    output::{self, print_text},
};

/// Write one file that proves one row, for `verify` to check offline and without the release
#[derive(clap::Args)]
pub struct Prove {
    /// The release's folder or URL
    release: PathBuf,
    /// The endpoint whose row to prove. In other kinds of census, its listed name does too
    endpoint: String,
    /// Where to write the proof [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    network: NetworkOptions,
}

impl Prove {
    pub fn run(self, config: impl FnOnce() -> Result<Config>) -> Result<()> {
        let proof = match located::url_of(&self.release)? {
            Some(url) => self.prove_from_afar(&url, &config()?)?,
            None => self.prove_in(&self.release)?,
        };
        let bytes = files::pretty_json(&proof);
        let Some(out) = &self.out else { return output::write(&bytes) };
        let is_other_file =
            files::read_json::<RowProof>(out).is_err() && out.metadata().is_ok_and(|file| file.len() > 0);
        ensure!(!is_other_file, "{} exists, and is no proof; name another file with --out", out.display());
        files::replace(out, &bytes)?;
        let shows = if proof.evidence.is_empty() {
            "only that the row was signed, since the release withholds its evidence"
        } else {
            "that the row was signed, and that it follows from its evidence"
        };
        print_text(&format!(
            "Wrote {0}. It shows {shows}.\nAnyone can check it: mcp-census verify {0} --signer DID",
            out.display()
        ))
    }

    fn prove_in(&self, folder: &Path) -> Result<RowProof, Error> {
        prove(&UnalteredRelease::open(folder, Options::default())?, &self.endpoint)
    }

    /// Fetches each file when proving finds it missing.
    fn prove_from_afar(&self, url: &Url, config: &Config) -> Result<RowProof> {
        let folder = tempfile::tempdir()?;
        let folder = folder.path();
        located::download_into(folder, url, &|_| false, &self.network, config)?;
        loop {
            let missing = match self.prove_in(folder) {
                Err(Error::File(error)) if error.is_missing() => error.path,
                other => return Ok(other?),
            };
            located::download_into(folder, url, &|name| folder.join(name) == missing, &self.network, config)?;
            let name = missing.strip_prefix(folder).unwrap_or(&missing).display();
            ensure!(missing.exists(), "that copy of the release lacks {name}; give the URL of a whole one");
        }
    }
}
