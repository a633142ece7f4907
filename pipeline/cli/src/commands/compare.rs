//! `compare`: sets what two observers saw side by side.

use std::{
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::Result;
use census_model::{files, mask::Masker};
use census_trend::compare::{Comparison, Observed, compare};
use tempfile::TempDir;

use super::{Outcome, block_on, series::announce, trust::TrustOptions};
use crate::{config::Config, located, options::NetworkOptions, output::Format, render};

/// A URL with one of these endings is a file of digests, and any other a release.
const FILE_ENDINGS: [&str; 5] = [".jsonl", ".ndjson", ".json", ".csv", ".gz"];
const MAX_FILE_BYTES: u64 = 256 << 20;

/// Compare two censuses, or one with another observer's digests, on the endpoints that both observed
///
/// Each release is verified first. Exits with 1 if one fails, or if more than --fail-above differ.
#[derive(clap::Args)]
pub struct Compare {
    /// A release, or a file of rows with an endpoint, a digest and a read_at; either may be a URL
    a: PathBuf,
    /// The other
    b: PathBuf,
    #[command(flatten)]
    threshold: Threshold,
    #[command(flatten)]
    trust: TrustOptions,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    network: NetworkOptions,
}

#[derive(clap::Args)]
pub struct Threshold {
    /// Exit with 1 if more than this share of the endpoints differ, such as 5%
    #[arg(long, value_name = "P%")]
    fail_above: Option<Percent>,
}

#[derive(Clone, Copy)]
struct Percent(f64);

impl FromStr for Percent {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = if text == "0" { Some(text) } else { text.strip_suffix('%') };
        let percent =
            number.and_then(|number| number.trim().parse().ok()).filter(|percent| (0.0..=100.0).contains(percent));
        percent.map(Self).ok_or("give a share from 0% to 100%, with its sign")
    }
}

impl Threshold {
    pub fn judge(&self, comparison: &Comparison) -> Outcome {
        let differing = comparison.differences.len() as f64;
        Outcome::of_check(
            self.fail_above.is_none_or(|Percent(most)| 100.0 * differing <= most * comparison.compared as f64),
        )
    }
}

impl Compare {
    pub fn run(self, config: &Config) -> Result<Outcome> {
        let mut downloads = Vec::new();
        let sides = [self.locate(&self.a, &mut downloads, config)?, self.locate(&self.b, &mut downloads, config)?];
        let comparison = compare(sides, &self.trust.trust()?, &announce)?;
        self.format.print(&comparison, render::comparison)?;
        Ok(self.threshold.judge(&comparison))
    }

    /// What is downloaded lasts as long as `downloads`.
    fn locate(&self, named: &Path, downloads: &mut Vec<TempDir>, config: &Config) -> Result<Observed> {
        let Some(url) = located::url_of(named)? else {
            let path = named.to_owned();
            return Ok(if path.is_dir() {
                Observed::Release(path)
            } else {
                Observed::Digests { name: named.display().to_string(), path }
            });
        };
        let is_file =
            FILE_ENDINGS.iter().any(|ending| url.path().ends_with(ending)) && !url.path().ends_with("/record.json");
        if !is_file {
            let folder = located::download(&url, &self.network, config)?;
            let observed = Observed::Release(folder.path().to_owned());
            downloads.push(folder);
            return Ok(observed);
        }
        let mut client = self.network.client("download", config, located::DOWNLOAD_TIMEOUT)?;
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("digests");
        files::create(&path, &block_on(census_publish::fetch_file(&url, MAX_FILE_BYTES, &mut client))?)?;
        downloads.push(folder);
        Ok(Observed::Digests { path, name: Masker::default().url(url.as_str()) })
    }
}
