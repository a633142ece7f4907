//! Fetches a release that is given by URL. Nothing here is trusted: `verify` judges what arrives.

use std::path::Path;

use census_model::{
    files::{self, MAX_DOCUMENT_BYTES, RelativePath},
    layout,
    record::RecordVersion,
};
use census_release::{Link, MOST_CORRECTIONS, companion_files};
use url::Url;

use crate::{
    Client, Error,
    client::{MAX_FILE_BYTES, under},
};

/// A release of 350,000 endpoints has about 1 GiB, in 100 files.
const MAX_RELEASE_BYTES: u64 = 16 << 30;
const MAX_FILES: usize = 10_000;

/// Puts the release at `url` into the empty folder `into`. Files that the server lacks stay missing.
pub fn download(url: &Url, into: &Path, client: &Client) -> Result<(), Error> {
    let mut base = url.clone();
    let path = url.path().trim_end_matches("record.signed.json").trim_end_matches(layout::RECORD);
    // A hub shows a folder under /tree/ and serves its files under /resolve/.
    base.set_path(&if path.starts_with("/datasets/") {
        path.replacen("/tree/", "/resolve/", 1)
    } else {
        path.to_owned()
    });
    let mut bytes_left = MAX_RELEASE_BYTES;
    let mut files_left = MAX_FILES;
    let mut fetch = |name: &RelativePath, limit: u64| -> Result<Option<Vec<u8>>, Error> {
        if name.under(into).exists() {
            return Ok(None);
        }
        files_left = files_left
            .checked_sub(1)
            .ok_or_else(|| Error::Refused(format!("{base} lists more than {MAX_FILES} files")))?;
        let body = client.get(&under(&base, name.as_str()), limit.min(MAX_FILE_BYTES).min(bytes_left))?;
        if let Some(body) = &body {
            bytes_left -= body.len() as u64;
            files::create(&name.under(into), body)?;
        }
        Ok(body)
    };
    let mut absent = 0;
    for version in (0..=MOST_CORRECTIONS).map(RecordVersion) {
        let Some(record) = fetch(&version.record_path(), MAX_DOCUMENT_BYTES)? else {
            // Looking one past the first absent record shows a gap.
            absent += 1;
            match (version.0, absent) {
                (0, _) => {
                    return Err(Error::Refused(format!(
                        "there is no record.json at {base}; give the URL of one release's folder, which on a site or \
                         a data hub is releases/ID/"
                    )));
                }
                (_, 2) => break,
                _ => continue,
            }
        };
        for name in companion_files(version) {
            fetch(&name, MAX_DOCUMENT_BYTES)?;
        }
        for name in Link::parse(&record).iter().flat_map(Link::pinned_files) {
            fetch(name, MAX_FILE_BYTES)?;
        }
    }
    Ok(())
}
