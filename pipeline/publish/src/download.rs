//! Fetches a release that is given by URL, or a source that a correction cites.
//!
//! Nothing here is trusted: `verify` judges what arrives.

use std::{fs, io, path::Path};

use census_model::{
    Timestamp,
    files::{self, At as _, MAX_DOCUMENT_BYTES, RelativePath, Sibling},
    layout,
    mask::Masker,
    record::RecordVersion,
};
use census_net::ServiceClient;
use census_release::{
    Chain, Link, MOST_CORRECTIONS, companion_files,
    correct::{Citation, MAX_SOURCE_BYTES},
    documents,
    pieces::{PIECE_BYTES, pieces_of},
};
use url::Url;

use crate::{
    Error,
    request::{Repeat, RequestError, body_of, call, get, is_web_page, says_absent, send, under},
};

/// Some fifty times a release of 100,000 endpoints.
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
    #[error("{0} is larger than the limit of {limit} GiB for a release", limit = MAX_RELEASE_BYTES >> 30)]
    TooLarge(String),
}

/// Tells by its name whether a file that a record pins is to be fetched.
pub type IsWanted<'a> = &'a (dyn Fn(&str) -> bool + Sync);

/// Adds to the folder `into` what it lacks of the release at `url`. Files that the server lacks stay missing.
#[tracing::instrument(skip_all)]
pub async fn download(
    url: &Url,
    into: &Path,
    is_wanted: IsWanted<'_>,
    client: &mut ServiceClient,
) -> Result<(), Error> {
    let mut download = Download::new(url, into, client);
    let mut absent_records = 0;
    for version in (0..=MOST_CORRECTIONS).map(RecordVersion) {
        let is_first = version == RecordVersion::default();
        let expected = if is_first { Expected::Surely } else { Expected::Perhaps };
        if download.fetch(&version.record_path(), MAX_DOCUMENT_BYTES, expected).await? {
            download.fetch_files_of(version, is_wanted).await?;
        } else if is_first {
            return Err(DownloadError::NoRecord(download.base.into()).into());
        } else {
            absent_records += 1;
        }
        if absent_records == MOST_ABSENT_RECORDS {
            break;
        }
    }
    Ok(())
}

/// Adds the unsigned files for readers, such as the card, to a release that has been downloaded.
pub(crate) async fn download_documents(url: &Url, chain: &Chain, client: &mut ServiceClient) -> Result<(), Error> {
    let mut download = Download::new(url, &chain.root, client);
    for name in documents::names(chain) {
        download.fetch(&RelativePath::known(name), MAX_DOCUMENT_BYTES, Expected::Perhaps).await?;
    }
    Ok(())
}

/// Fetches one file of at most `limit` bytes.
pub async fn fetch_file(url: &Url, limit: u64, client: &mut ServiceClient) -> Result<Vec<u8>, Error> {
    Ok(call(client, get(url.clone(), limit), Repeat::IfItMayPass).await?)
}

/// Fetches a primary source for a correction.
pub async fn cite(url: &Url, quotes: Vec<String>, client: &mut ServiceClient) -> Result<Citation, Error> {
    let bytes = fetch_file(url, MAX_SOURCE_BYTES, client).await?;
    Ok(Citation { url: Masker::default().url(url.as_str()), fetched_at: Timestamp::now(), bytes, quotes })
}

/// The folder under which a release's files are served, from the URL of that folder or of its record.
fn folder_url(url: &Url) -> Url {
    let path = url.path().trim_end_matches("record.signed.json").trim_end_matches(layout::RECORD);
    // A hub shows folders and files as web pages, and serves their bytes under /resolve/.
    let mut segments: Vec<_> = path.split('/').collect();
    if let ["", "datasets", _, _, view @ ("tree" | "blob" | "blame"), ..] = &mut segments[..] {
        *view = "resolve";
    }
    let mut folder = url.clone();
    folder.set_path(&segments.join("/"));
    folder
}

/// How sure it is that the server should have a file.
#[derive(Clone, Copy, PartialEq)]
enum Expected {
    /// Nothing names it, so a refusal or a web page in its place means that it is absent.
    Perhaps,
    /// A refusal is an error. A web page in its place still means that it is absent.
    Surely,
    /// A source that a correction cites, which may itself be a web page.
    Cited,
}

struct Download<'a> {
    base: Url,
    into: &'a Path,
    client: &'a mut ServiceClient,
    bytes_left: u64,
    files_left: usize,
}

impl<'a> Download<'a> {
    fn new(url: &Url, into: &'a Path, client: &'a mut ServiceClient) -> Self {
        Self { base: folder_url(url), into, client, bytes_left: MAX_RELEASE_BYTES, files_left: MAX_FILES }
    }

    async fn fetch_files_of(&mut self, version: RecordVersion, is_wanted: IsWanted<'_>) -> Result<(), Error> {
        for name in companion_files(version) {
            let expected = if name == version.signature_path() { Expected::Surely } else { Expected::Perhaps };
            self.fetch(&name, MAX_DOCUMENT_BYTES, expected).await?;
        }
        let record = files::read(&version.record_path().under(self.into), MAX_DOCUMENT_BYTES)?;
        // A record that cannot be read is for `verify` to report.
        let Ok(link) = Link::parse(&record) else { return Ok(()) };
        for name in link.pinned_files().filter(|name| is_wanted(name.as_str())) {
            let Some(entry) = link.record.published_files.get(name) else {
                self.fetch(name, MAX_RELEASE_BYTES, Expected::Cited).await?;
                continue;
            };
            if !name.under(self.into).exists() && !self.fetch_pieces(name, entry.bytes).await? {
                self.fetch(name, MAX_RELEASE_BYTES, Expected::Surely).await?;
            }
        }
        Ok(())
    }

    /// Tells whether the server has the file in pieces, as a site has a large one.
    async fn fetch_pieces(&mut self, name: &RelativePath, bytes: u64) -> Result<bool, Error> {
        let mut paths = Vec::new();
        for piece in pieces_of(name.as_str(), bytes).map(RelativePath::known) {
            if !self.fetch(&piece, PIECE_BYTES, Expected::Perhaps).await? {
                return Ok(false);
            }
            paths.push(piece.under(self.into));
        }
        let Some((first, others)) = paths.split_first() else { return Ok(false) };
        // The first piece is moved aside, so that an interrupted download cannot take a part of the file for it.
        let draft = Sibling::of(&self.into.join("download"))?;
        let joined = draft.path().join("joined");
        fs::rename(first, &joined).at(first)?;
        let mut file = fs::OpenOptions::new().append(true).open(&joined).at(&joined)?;
        for path in others {
            io::copy(&mut files::open(path)?, &mut file).at(&joined)?;
            fs::remove_file(path).at(path)?;
        }
        let path = name.under(self.into);
        fs::rename(&joined, &path).at(&path)?;
        Ok(true)
    }

    /// Stores one file unless it is stored already, and tells whether it is there now.
    async fn fetch(&mut self, name: &RelativePath, limit: u64, expected: Expected) -> Result<bool, Error> {
        let path = name.under(self.into);
        if path.exists() {
            return Ok(true);
        }
        if self.files_left == 0 {
            return Err(DownloadError::TooManyFiles(self.base.to_string()).into());
        }
        self.files_left -= 1;

        let draft = Sibling::of(&self.into.join("download"))?;
        let part = draft.path().join("part");
        let request = get(under(&self.base, name.as_str()), limit.min(self.bytes_left)).save_to(part.clone());
        let answer = send(self.client, &request, Repeat::IfItMayPass).await?;
        let is_absent = match expected {
            Expected::Perhaps => says_absent(&answer),
            Expected::Surely => answer.exchange.status == Some(404) || is_web_page(&answer),
            Expected::Cited => answer.exchange.status == Some(404),
        };
        if is_absent {
            return Ok(false);
        }
        match body_of(&request, answer) {
            Err(RequestError::TooLarge { .. }) if self.bytes_left <= limit => {
                return Err(DownloadError::TooLarge(self.base.to_string()).into());
            }
            other => other?,
        };
        self.bytes_left -= part.metadata().at(&part)?.len();
        files::make_parent(&path)?;
        fs::rename(&part, &path).at(&path)?;
        Ok(true)
    }
}
