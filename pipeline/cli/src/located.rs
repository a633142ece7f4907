//! A release that is named by its folder or by its URL, for `verify` and `show`.

use std::{path::Path, time::Duration};

use anyhow::{Context as _, Result, ensure};
use census_publish::Client;
use tempfile::TempDir;
use url::Url;

use crate::{live::is_url, output::print_error};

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
pub fn download(url: &Url, client: &Client) -> Result<TempDir> {
    let folder = tempfile::tempdir().context("a folder for the download")?;
    print_error("downloading the release");
    client.block_on(async |client| census_publish::download(url, folder.path(), client).await)?;
    Ok(folder)
}
