//! `upload`: adds a release to the series in a Hugging Face dataset.
//!
//! Each call compares the hub with the folder and sends what is missing, so it is safe to repeat. The records
//! and the index go last, so that a reader never finds a record whose files have not arrived.

mod api;
mod lfs;

use std::path::Path;

use api::{Api, NewFile};
use census_model::{Timestamp, files, record::ReleaseId};
use census_release::{
    Chain, companion_files, documents,
    identity::Signer,
    series::{self, INDEX, INDEX_SIGNATURE, Index},
    verify::{self, Options},
};
use serde::Serialize;
use url::Url;

use crate::{Client, Error, client::MAX_FILE_BYTES};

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

pub fn upload(
    root: &Path,
    destination: &Destination<'_>,
    options: &Options<'_>,
    client: &Client,
) -> Result<Uploaded, Error> {
    let mut api = Api::new(destination, client)?;
    let _only_writer = census_model::run::lock(root)?;
    if let Some(problem) = verify::verify(root, options)?.first_damage() {
        return Err(Error::Unverified(problem));
    }
    let chain = Chain::open(root)?;
    let id = chain.newest().record.id.clone();
    let for_readers = documents::names(&chain);
    let folder = series::folder(&id);
    api.open()?;
    let url = api.url_of(&folder);
    let mut report = Uploaded {
        id,
        url,
        dry_run: destination.dry_run,
        sent: Vec::new(),
        already_there: 0,
        left_as_published: Vec::new(),
    };
    let read = |name: &str| files::read(&root.join(name), MAX_FILE_BYTES);
    let mut missing = Vec::new();
    for name in file_names(&chain).into_iter().filter(|name| root.join(name).exists()) {
        match api.read(&format!("{folder}{name}"))? {
            None => missing.push(name),
            Some(there) if there == read(&name)? => report.already_there += 1,
            Some(_) if for_readers.contains(&name) => report.left_as_published.push(format!("{folder}{name}")),
            Some(_) => {
                return Err(Error::Refused(format!(
                    "the hub has another {folder}{name}, and signed files and proofs are never replaced"
                )));
            }
        }
    }
    let top = series_files(&api, &chain, destination)?;
    let (last, first): (Vec<_>, Vec<_>) = missing.into_iter().partition(|name| name.starts_with("record."));
    report.sent = first
        .iter()
        .chain(&last)
        .map(|name| format!("{folder}{name}"))
        .chain(top.iter().map(|file| file.path.clone()))
        .collect();
    if destination.dry_run || report.sent.is_empty() {
        return Ok(report);
    }
    let new_file = |name: &String| files::Result::Ok(NewFile { path: format!("{folder}{name}"), bytes: read(name)? });
    let mut batch = Vec::new();
    for name in &first {
        batch.push(new_file(name)?);
        if batch.len() == FILES_PER_COMMIT
            || batch.iter().map(|file| file.bytes.len()).sum::<usize>() > BYTES_PER_COMMIT
            || Some(name) == first.last()
        {
            api.commit(&format!("Add files of {}", report.id), &std::mem::take(&mut batch))?;
        }
    }
    let closing: Vec<_> = last.iter().map(new_file).chain(top.into_iter().map(Ok)).collect::<Result<_, _>>()?;
    if !closing.is_empty() {
        api.commit(&format!("Publish {}, record {}", report.id, chain.newest().record.record_version), &closing)?;
    }
    Ok(report)
}

/// Only what belongs to the release: a stray file, or evidence that is meant to be withheld, is never sent.
fn file_names(chain: &Chain) -> std::collections::BTreeSet<String> {
    let of_records = chain.links.iter().flat_map(|link| {
        let version = link.record.record_version;
        link.pinned_files().cloned().chain(companion_files(version)).chain([version.record_path()])
    });
    of_records.map(|name| name.to_string()).chain(documents::names(chain)).collect()
}

/// The index, its signature and the root card, if this release changes them.
fn series_files(api: &Api<'_>, chain: &Chain, destination: &Destination<'_>) -> Result<Vec<NewFile>, Error> {
    let did = &chain.newest().record.did;
    let unusable = |why: String| {
        Error::Refused(format!("the hub's {INDEX} cannot take this release: {why}; use another dataset, or another id"))
    };
    let there = api.read(INDEX)?;
    let signature = api.read(INDEX_SIGNATURE)?.unwrap_or_default();
    let mut index = there
        .as_ref()
        .map_or(Ok(Index::empty(did)), |bytes| serde_json::from_slice(bytes))
        .map_err(|why| unusable(why.to_string()))?;
    let signer = destination.signer.filter(|signer| signer.document.did() == did);
    if index.did != *did {
        return Err(unusable("it belongs to another DID".to_owned()));
    }
    let was_signed_by = |signer: &Signer| {
        there.as_ref().map(|bytes| Index::open_with(bytes, &signature, &signer.document)).transpose().map_err(unusable)
    };
    let needs_new_key = signer.map(was_signed_by).transpose()?.flatten().is_some_and(|(_, key)| key.revoked.is_some());
    if !index.enter(chain).map_err(unusable)? && !needs_new_key {
        return Ok(Vec::new());
    }
    let Some(signer) = signer else {
        return Err(Error::Refused(format!(
            "the series' index must be signed again, by {did}; pass that key with --key"
        )));
    };
    let (bytes, signature) = index.sign(signer, destination.signed_at);
    let files =
        [(INDEX, bytes), (INDEX_SIGNATURE, signature), (documents::CARD, documents::series_card(&index).into_bytes())];
    Ok(files.map(|(path, bytes)| NewFile { path: path.to_owned(), bytes }).into())
}
