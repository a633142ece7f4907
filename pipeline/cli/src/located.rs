//! A release that is named by its folder or by its URL, for `verify` and `show`.

use std::{path::Path, time::Duration};

use anyhow::{Context as _, Result, ensure};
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
    let mut client = network.client("download", config, DOWNLOAD_TIMEOUT)?;
    let folder = tempfile::tempdir().context("a folder for the download")?;
    print_error("downloading the release");
    block_on(census_publish::download(url, folder.path(), &|_| true, &mut client))?;
    Ok(folder)
}
