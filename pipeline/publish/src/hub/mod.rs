//! `upload`: adds a release to the series in a Hugging Face dataset.
//!
//! Each call compares the hub with the folder and sends what is missing, so it is safe to repeat. The records
//! and the index go last, so that a reader never finds a record whose files have not arrived.

mod api;
mod error;
mod index;
mod lfs;

use std::{collections::BTreeSet, path::Path};

use census_model::{
    Timestamp,
    files::{self, FileError},
    mask::Masker,
    record::ReleaseId,
};
use census_net::ServiceClient;
use census_release::{
    Chain, companion_files, documents,
    identity::Signer,
    series,
    verify::{self, Options},
};
pub use error::HubError;
use serde::Serialize;
use url::Url;

use self::api::{Api, NewFile};
use crate::{Error, request::MAX_FILE_BYTES};

pub const DEFAULT_URL: &str = "https://huggingface.co";
/// The hub asks for commits of under 100 files.
const FILES_PER_COMMIT: usize = 64;
/// A commit's files are held in memory.
const BYTES_PER_COMMIT: usize = 128 << 20;

pub struct Destination<'a> {
    pub url: Url,
    /// `owner/name`
    pub repo: String,
    pub token: Option<String>,
    /// Needed only if the index changes, which a new proof does not make it do.
    pub signer: Option<&'a Signer>,
    pub signed_at: Timestamp,
    /// Reads the hub, and writes nothing.
    pub dry_run: bool,
}

#[derive(Debug, Serialize)]
pub struct Uploaded {
    pub id: ReleaseId,
    pub url: String,
    pub dry_run: bool,
    /// Paths in the dataset.
    pub sent: Vec<String>,
    pub already_there: usize,
    /// Unsigned files for readers that differ on the hub, and stay as they were first published.
    pub left_as_published: Vec<String>,
}

/// Verifies the release in `root` with `options`, and sends what the dataset lacks of it.
#[tracing::instrument(skip_all)]
pub async fn upload(
    root: &Path,
    destination: &Destination<'_>,
    options: &Options<'_>,
    client: &mut ServiceClient,
) -> Result<Uploaded, Error> {
    let mut api = Api::new(destination, client)?;
    let _only_writer = census_model::run::lock(root)?;
    if let Some(problem) = verify::verify(root, options)?.first_damage() {
        return Err(Error::Unverified(problem));
    }
    let chain = Chain::open(root)?;
    let newest = &chain.newest().record;
    let folder = Folder { root, on_hub: series::folder(&newest.id) };

    api.read_head().await?;
    let comparison = compare(&mut api, &folder, &chain).await?;
    let series_files = index::changed_files(&mut api, &chain, destination).await?;
    let (records, others): (Vec<_>, Vec<_>) =
        comparison.missing.into_iter().partition(|name| name.starts_with("record."));
    let mut sent: Vec<_> = others.iter().chain(&records).map(|name| folder.hub_path(name)).collect();
    sent.extend(series_files.iter().map(|file| file.path.clone()));

    if !destination.dry_run {
        commit_in_batches(&mut api, &format!("Add files of {}", newest.id), &folder, &others).await?;
        let mut closing = records.iter().map(|name| folder.load(name)).collect::<Result<Vec<_>, _>>()?;
        closing.extend(series_files);
        api.commit(&format!("Publish {}, record {}", newest.id, newest.record_version), &closing).await?;
    }
    Ok(Uploaded {
        id: newest.id.clone(),
        url: Masker::default().url(api.file_url("main", &folder.on_hub).as_str()),
        dry_run: destination.dry_run,
        sent,
        already_there: comparison.already_there,
        left_as_published: comparison.left_as_published,
    })
}

/// The release's folder, here and in the dataset.
struct Folder<'a> {
    root: &'a Path,
    /// With a final slash.
    on_hub: String,
}

impl Folder<'_> {
    fn hub_path(&self, name: &str) -> String {
        format!("{}{name}", self.on_hub)
    }

    fn load(&self, name: &str) -> Result<NewFile, FileError> {
        Ok(NewFile { path: self.hub_path(name), bytes: files::read(&self.root.join(name), MAX_FILE_BYTES)? })
    }
}

/// How the dataset stands to the release's files.
#[derive(Default)]
struct Comparison {
    /// Names in the release.
    missing: Vec<String>,
    already_there: usize,
    left_as_published: Vec<String>,
}

async fn compare(api: &mut Api<'_>, folder: &Folder<'_>, chain: &Chain) -> Result<Comparison, Error> {
    let for_readers = documents::names(chain);
    let mut comparison = Comparison::default();
    for name in file_names(chain) {
        if !folder.root.join(&name).exists() {
            continue;
        }
        let path = folder.hub_path(&name);
        match api.read(&path).await? {
            None => comparison.missing.push(name),
            Some(there) if there == folder.load(&name)?.bytes => comparison.already_there += 1,
            Some(_) if for_readers.contains(&name) => comparison.left_as_published.push(path),
            Some(_) => return Err(HubError::OtherFile(path).into()),
        }
    }
    Ok(comparison)
}

/// Only what belongs to the release: a stray file, or evidence that is meant to be withheld, is never sent.
fn file_names(chain: &Chain) -> BTreeSet<String> {
    let mut names = BTreeSet::from_iter(documents::names(chain));
    for link in &chain.links {
        let version = link.record.record_version;
        names.insert(version.record_path().to_string());
        names.extend(companion_files(version).into_iter().map(|name| name.to_string()));
        names.extend(link.pinned_files().map(ToString::to_string));
    }
    names
}

async fn commit_in_batches(
    api: &mut Api<'_>,
    summary: &str,
    folder: &Folder<'_>,
    names: &[String],
) -> Result<(), Error> {
    let mut batch = Vec::new();
    for name in names {
        batch.push(folder.load(name)?);
        let bytes: usize = batch.iter().map(|file| file.bytes.len()).sum();
        if batch.len() == FILES_PER_COMMIT || bytes > BYTES_PER_COMMIT {
            api.commit(summary, &batch).await?;
            batch.clear();
        }
    }
    Ok(api.commit(summary, &batch).await?)
}
