//! `upload`: adds a release to the series in a Hugging Face dataset.
//!
//! Each call compares the hub with the folder and sends what is missing, so it is safe to repeat. The records
//! and the index go last, so that a reader never finds a record whose files have not arrived.

use std::path::{Path, PathBuf};

use census_model::{
    Digest, Timestamp,
    files::{self, FileEntry, FileError},
    layout,
    mask::Masker,
    record::ReleaseId,
};
use census_net::ServiceClient;
use census_release::{Chain, Link, documents, identity::Signer, series, series::ListedRecheck, verify::Options};
use schemars::JsonSchema;

use serde::Serialize;

use super::{
    Dataset, HubError, MAX_FILE_BYTES,
    api::{Api, Listing, NewFile},
    index,
};
use crate::{Error, verified_chain};

/// The hub asks for commits of under 100 files.
const FILES_PER_COMMIT: usize = 64;
/// A commit's files are held in memory.
const BYTES_PER_COMMIT: usize = 128 << 20;
/// How often the dataset is read, if it changes under us. A commit of ours that got no answer is such a change.
const MOST_ROUNDS: u32 = 6;

pub struct Destination<'a> {
    pub dataset: Dataset,
    /// Needed only if the index changes, which a new proof does not make it do.
    pub signer: Option<&'a Signer>,
    pub signed_at: Timestamp,
    /// Reads the hub, and writes nothing.
    pub dry_run: bool,
    /// Rechecks of the release to list beside it, each with its folder. The caller has checked them.
    pub rechecks: Vec<(ListedRecheck, PathBuf)>,
}

#[derive(Debug, Serialize, JsonSchema)]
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
    let mut api = Api::new(&destination.dataset, client)?;
    if destination.dataset.token.is_none() && !destination.dry_run {
        return Err(HubError::NoToken.into());
    }
    let _only_writer = census_model::run::lock(root)?;
    let chain = verified_chain(root, options)?;
    let id = &chain.newest().record.id;
    let folder = Folder { root, on_hub: series::folder(id) };
    let mut changes = Changes::of(&mut api, &folder, &chain, destination).await?;
    let uploaded = Uploaded {
        id: id.clone(),
        url: Masker::default().url(api.file_url("main", &folder.on_hub).as_str()),
        dry_run: destination.dry_run,
        sent: changes.paths(&folder),
        already_there: changes.comparison.already_there,
        left_as_published: changes.comparison.left_as_published.clone(),
    };
    if destination.dry_run {
        return Ok(uploaded);
    }
    for _ in 0..MOST_ROUNDS {
        match changes.commit(&mut api, &folder, &chain).await {
            Ok(()) => return Ok(uploaded),
            Err(Error::Hub(HubError::HeadMoved)) => tracing::info!("the dataset has changed, and is read again"),
            Err(other) => return Err(other),
        }
        changes = Changes::of(&mut api, &folder, &chain, destination).await?;
    }
    Err(HubError::HeadMoved.into())
}

/// What must change in the dataset, as it is at one commit.
struct Changes<'a> {
    comparison: Comparison,
    /// Of each recheck, its folder and what the hub lacks of it.
    rechecks: Vec<(Folder<'a>, Vec<String>)>,
    series_files: Vec<NewFile>,
}

impl<'a> Changes<'a> {
    async fn of(
        api: &mut Api<'_>,
        folder: &Folder<'_>,
        chain: &Chain,
        destination: &'a Destination<'_>,
    ) -> Result<Self, Error> {
        api.read_head().await?;
        let comparison = compare(api, folder, chain).await?;
        let series_files = index::changed_files(api, chain, destination).await?;
        let mut rechecks = Vec::new();
        for (listed, root) in &destination.rechecks {
            let folder = Folder { root, on_hub: listed.folder() };
            let missing = compare(api, &folder, &Chain::open(root)?).await?;
            rechecks.push((folder, [missing.missing_files, missing.missing_records].concat()));
        }
        Ok(Self { comparison, rechecks, series_files })
    }

    fn paths(&self, folder: &Folder<'_>) -> Vec<String> {
        let names = self.comparison.missing_files.iter().chain(&self.comparison.missing_records);
        let series_paths = self.series_files.iter().map(|file| file.path.clone());
        let of_rechecks =
            self.rechecks.iter().flat_map(|(folder, names)| names.iter().map(|name| folder.hub_path(name)));
        names.map(|name| folder.hub_path(name)).chain(of_rechecks).chain(series_paths).collect()
    }

    async fn commit(self, api: &mut Api<'_>, folder: &Folder<'_>, chain: &Chain) -> Result<(), Error> {
        let newest = &chain.newest().record;
        let Comparison { missing_files, missing_records, leftovers, .. } = self.comparison;
        commit_in_batches(api, &format!("Add files of {}", newest.id), folder, &missing_files).await?;
        for (folder, names) in &self.rechecks {
            commit_in_batches(api, &format!("Add a recheck of {}", newest.id), folder, names).await?;
        }
        let mut closing = missing_records.iter().map(|name| folder.load(name)).collect::<Result<Vec<_>, _>>()?;
        closing.extend(self.series_files);
        let summary = format!("Publish {}, record {}", newest.id, newest.record_version);
        Ok(api.commit(&summary, &closing, &leftovers).await?)
    }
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
    missing_files: Vec<String>,
    missing_records: Vec<String>,
    /// Paths of an abandoned upload that this release lacks.
    leftovers: Vec<String>,
    already_there: usize,
    left_as_published: Vec<String>,
}

async fn compare(api: &mut Api<'_>, folder: &Folder<'_>, chain: &Chain) -> Result<Comparison, Error> {
    let mut listing = api.list(&folder.on_hub).await?;
    // Files under an id that has no record were never published.
    let is_published = listing.contains_key(&folder.hub_path(layout::RECORD));
    let mut comparison = Comparison::default();
    for name in chain.file_names() {
        let path = folder.hub_path(&name);
        match is_same(api, folder, &name, &listing).await? {
            Some(true) => comparison.already_there += 1,
            Some(false) if is_published && may_differ(chain, &name) => comparison.left_as_published.push(path.clone()),
            Some(false) if is_published => return Err(HubError::OtherFile(path).into()),
            _ if name.starts_with("record.") => comparison.missing_records.push(name),
            _ => comparison.missing_files.push(name),
        }
        listing.remove(&path);
    }
    if !is_published {
        comparison.leftovers = listing.into_keys().collect();
    }
    Ok(comparison)
}

/// `None` if the hub lacks the file.
async fn is_same(api: &mut Api<'_>, folder: &Folder<'_>, name: &str, listing: &Listing) -> Result<Option<bool>, Error> {
    let path = folder.hub_path(name);
    let there = match listing.get(&path) {
        None => None,
        Some(Some(hash)) => Some(*hash),
        Some(None) => api.read(&path).await?.map(Digest::of),
    };
    let Some(there) = there else { return Ok(None) };
    Ok(Some(there == FileEntry::of_stored(&folder.root.join(name))?.sha256))
}

/// The files for readers, and a proof that `ots upgrade` may have rewritten, unless a correction pins it.
fn may_differ(chain: &Chain, name: &str) -> bool {
    let is_pinned = chain.links.iter().flat_map(Link::pinned_files).any(|pinned| pinned.as_str() == name);
    let is_proof = name.ends_with(".ots");
    documents::names(chain).iter().any(|document| document == name) || (is_proof && !is_pinned)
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
            api.commit(summary, &batch, &[]).await?;
            batch.clear();
        }
    }
    Ok(api.commit(summary, &batch, &[]).await?)
}
