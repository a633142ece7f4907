//! A release that is named by its folder or by its URL.

use std::{path::Path, time::Duration};

use anyhow::{Context as _, Result, ensure};
use census_publish::Client;
use tempfile::TempDir;
use url::Url;

use crate::{live::is_url, output::print_error};

pub const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(600);

pub fn url_of(named: &Path) -> Result<Option<Url>> {
    let url = named.to_str().filter(|path| is_url(path));
    ensure!(
        url.is_some() || named.symlink_metadata().is_ok(),
        "{}: No such file or directory; check the path, or write a URL with its https://",
        named.display()
    );
    url.map(Url::parse).transpose().context("the release's URL")
}

pub fn download(url: &Url, client: &Client) -> Result<TempDir> {
    let folder = tempfile::tempdir().context("a folder for the download")?;
    print_error("downloading the release");
    census_publish::download(url, folder.path(), client)?;
    Ok(folder)
}
