//! Fetches a release that is given by URL, or a source that a correction cites.
//!
//! Nothing here is trusted: `verify` judges what arrives.

use std::path::Path;

use census_model::{
    Timestamp,
    files::{self, MAX_DOCUMENT_BYTES, RelativePath},
    layout,
    mask::Masker,
    record::RecordVersion,
};
use census_net::ServiceClient;
use census_release::{
    Link, MOST_CORRECTIONS, companion_files,
    correct::{Citation, MAX_SOURCE_BYTES},
};
use url::Url;

use crate::{
    Error,
    request::{MAX_FILE_BYTES, call, find, get, under},
};

/// A release of 350,000 endpoints has about 1 GiB, in 100 files.
const MAX_RELEASE_BYTES: u64 = 16 << 30;
const MAX_FILES: usize = 10_000;
/// Looking one past the first absent record shows a gap in the chain.
const MOST_ABSENT_RECORDS: u32 = 2;

#[derive(Debug, thiserror::Error)]
pub enum DownloadError {
    #[error(
        "there is no record.json at {0}; give the URL of one release's folder, which on a site or a data hub is \
         releases/ID/"
    )]
    NoRecord(String),
    #[error("{0} lists more than {MAX_FILES} files")]
    TooManyFiles(String),
}

/// Puts the release at `url` into the empty folder `into`. Files that the server lacks stay missing.
#[tracing::instrument(skip_all)]
pub async fn download(url: &Url, into: &Path, client: &mut ServiceClient) -> Result<(), Error> {
    let base = folder_url(url);
    let mut download = Download { base, into, client, bytes_left: MAX_RELEASE_BYTES, files_left: MAX_FILES };
    let mut absent_records = 0;
    for version in (0..=MOST_CORRECTIONS).map(RecordVersion) {
        match download.fetch(&version.record_path(), MAX_DOCUMENT_BYTES).await? {
            Some(record) => download.fetch_files_of(version, &record).await?,
            None if version.0 == 0 => return Err(DownloadError::NoRecord(download.base.into()).into()),
            None => absent_records += 1,
        }
        if absent_records == MOST_ABSENT_RECORDS {
            break;
        }
    }
    Ok(())
}

/// Fetches a primary source for a correction.
pub async fn cite(url: &Url, quotes: Vec<String>, client: &mut ServiceClient) -> Result<Citation, Error> {
    let bytes = call(client, get(url.clone(), MAX_SOURCE_BYTES)).await?;
    Ok(Citation { url: Masker::default().url(url.as_str()), fetched_at: Timestamp::now(), bytes, quotes })
}

/// The folder under which a release's files are served, from the URL of that folder or of its record.
fn folder_url(url: &Url) -> Url {
    let mut path = url.path().trim_end_matches("record.signed.json").trim_end_matches(layout::RECORD).to_owned();
    // A hub shows a folder under /tree/ and serves its files under /resolve/.
    if path.starts_with("/datasets/") {
        path = path.replacen("/tree/", "/resolve/", 1);
    }
    let mut folder = url.clone();
    folder.set_path(&path);
    folder
}

struct Download<'a> {
    base: Url,
    into: &'a Path,
    client: &'a mut ServiceClient,
    bytes_left: u64,
    files_left: usize,
}

impl Download<'_> {
    async fn fetch_files_of(&mut self, version: RecordVersion, record: &[u8]) -> Result<(), Error> {
        for name in companion_files(version) {
            self.fetch(&name, MAX_DOCUMENT_BYTES).await?;
        }
        // A record that cannot be read is for `verify` to report.
        for name in Link::parse(record).iter().flat_map(Link::pinned_files) {
            self.fetch(name, MAX_FILE_BYTES).await?;
        }
        Ok(())
    }

    /// Stores one file and gives its bytes. `None` if the server lacks it, or if it is stored already.
    async fn fetch(&mut self, name: &RelativePath, limit: u64) -> Result<Option<Vec<u8>>, Error> {
        let path = name.under(self.into);
        if path.exists() {
            return Ok(None);
        }
        if self.files_left == 0 {
            return Err(DownloadError::TooManyFiles(self.base.to_string()).into());
        }
        self.files_left -= 1;
        let limit = limit.min(MAX_FILE_BYTES).min(self.bytes_left);
        let Some(body) = find(self.client, get(under(&self.base, name.as_str()), limit)).await? else {
            return Ok(None);
        };
        self.bytes_left -= body.len() as u64;
        files::create(&path, &body)?;
        Ok(Some(body))
    }
}
