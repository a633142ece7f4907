//! A release that is named by its folder or by its URL.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context as _, Result, ensure};
use census_publish::IsWanted;
use tempfile::TempDir;
use url::Url;

use crate::{commands::block_on, config::Config, live::is_url, options::NetworkOptions, output::print_error};

/// For each file.
pub const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(600);

/// `None` if the argument is a path that exists.
pub fn url_of(named: &Path) -> Result<Option<Url>> {
    if let Some(text) = named.to_str()
        && is_url(text)
    {
        return Ok(Some(Url::parse(text).context("the release's URL")?));
    }
    ensure!(
        named.symlink_metadata().is_ok(),
        "{}: No such file or directory; check the path, or write a URL with its https://",
        named.display()
    );
    Ok(None)
}

/// The release in a folder that is removed when it is dropped.
pub fn download(url: &Url, network: &NetworkOptions, config: &Config) -> Result<TempDir> {
    let folder = tempfile::tempdir().context("a folder for the download")?;
    print_error("downloading the release");
    download_into(folder.path(), url, &|_| true, network, config)?;
    Ok(folder)
}

/// Adds the records, and those of the files that they pin that are wanted.
pub fn download_into(
    folder: &Path,
    url: &Url,
    is_wanted: IsWanted<'_>,
    network: &NetworkOptions,
    config: &Config,
) -> Result<()> {
    let mut client = network.client("download", config, DOWNLOAD_TIMEOUT)?;
    block_on(census_publish::download(url, folder, is_wanted, &mut client))
}

/// A release's folder, which is removed at the end if it was downloaded.
pub enum Located {
    Here(PathBuf),
    Downloaded(TempDir),
}

impl Located {
    pub fn of(named: &Path, network: &NetworkOptions, config: &Config) -> Result<Self> {
        Ok(match url_of(named)? {
            Some(url) => Self::Downloaded(download(&url, network, config)?),
            None => Self::Here(named.to_owned()),
        })
    }

    pub fn all(named: &[PathBuf], network: &NetworkOptions, config: &Config) -> Result<Vec<Self>> {
        named.iter().map(|release| Self::of(release, network, config)).collect()
    }

    pub fn folder(&self) -> &Path {
        match self {
            Self::Here(folder) => folder,
            Self::Downloaded(folder) => folder.path(),
        }
    }
}
