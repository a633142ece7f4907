//! Copies releases from the hub into a folder, going by the series' signed index and never by a list of folders.

use std::{
    fs,
    path::{Path, PathBuf},
};

use census_model::{
    files::{self, At as _, FileEntry},
    layout,
};
use census_net::ServiceClient;
use census_release::{
    Chain, Extent,
    identity::DidDocument,
    series::{self, INDEX, INDEX_SIGNATURE, Index, Listed, ListedRecheck},
    timestamp::proof_paths,
};

use super::{Dataset, HubError, api::Api};
use crate::{
    Error,
    download::{download, download_documents},
};

/// A series as it stands at one commit.
pub struct Mirror<'a> {
    api: Api<'a>,
    dataset: &'a Dataset,
}

impl<'a> Mirror<'a> {
    /// Also gives the index, which a key in `publisher` must have signed. For a private dataset, `client` needs the
    /// token too.
    pub async fn open(
        dataset: &'a Dataset,
        publisher: &DidDocument,
        client: &'a mut ServiceClient,
    ) -> Result<(Self, Index), Error> {
        let mut mirror = Self { api: Api::new(dataset, client)?, dataset };
        mirror.api.read_head().await?;
        // A private dataset that cannot be seen must not pass for a series with no release yet.
        mirror.url_of(INDEX)?;
        let Some(bytes) = mirror.api.read(INDEX).await? else { return Ok((mirror, Index::empty(publisher.did()))) };
        let signature = mirror.api.read(INDEX_SIGNATURE).await?.unwrap_or_default();
        let (index, _) =
            Index::open_with(&bytes, &signature, publisher).map_err(|why| HubError::UntrustedIndex(why.to_string()))?;
        Ok((mirror, index))
    }

    fn url_of(&self, path: &str) -> Result<url::Url, HubError> {
        self.api.url_at_head(path).ok_or_else(|| HubError::NoDataset(self.dataset.repo.clone()))
    }

    /// Adds what `series` lacks of a release, and gives its folder there. The caller is to verify it.
    pub async fn fetch(&mut self, listed: &Listed, extent: Extent, series: &Path) -> Result<PathBuf, Error> {
        let folder = series::folder(&listed.id);
        let url = self.url_of(&folder)?;
        let root = series.join(folder);
        fs::create_dir_all(&root).at(&root)?;
        // Nothing more can come for such a copy, and a series of years has many.
        let has_records = extent == Extent::Records
            && Chain::open(&root).is_ok_and(|chain| listed.is_held_by(&chain) && is_attested(&chain));
        if has_records {
            return Ok(root);
        }
        download(&url, &root, &|name| extent.has(name) && !name.starts_with(layout::PACKS), self.api.client).await?;
        let chain = Chain::open(&root)?;
        if !listed.is_held_by(&chain) {
            return Err(HubError::NotAsListed(listed.id.clone()).into());
        }
        if extent == Extent::Whole {
            link_packs_from_siblings(&chain)?;
            download(&url, &root, &|_| true, self.api.client).await?;
            download_documents(&url, &chain, self.api.client).await?;
        }
        Ok(root)
    }

    /// Adds what `series` lacks of a recheck, and gives its folder there.
    pub async fn fetch_recheck(&mut self, recheck: &ListedRecheck, series: &Path) -> Result<PathBuf, Error> {
        let root = series.join(recheck.folder());
        fs::create_dir_all(&root).at(&root)?;
        download(&self.url_of(&recheck.folder())?, &root, &|_| true, self.api.client).await?;
        Ok(root)
    }

    /// Whether the hub has a proof of one of its records that has not reached Bitcoin.
    pub async fn awaits_proof(&mut self, listed: &Listed) -> Result<bool, Error> {
        let folder = series::folder(&listed.id);
        let listing = self.api.list(&folder).await?;
        let has = |name| listing.contains_key(&format!("{folder}{name}"));
        let signed =
            listed.records.iter().flat_map(|record| [record.version.record_path(), record.version.signature_path()]);
        Ok(signed.map(|name| proof_paths(&name)).any(|[pending, upgraded]| has(pending) && !has(upgraded)))
    }
}

fn is_attested(chain: &Chain) -> bool {
    let [_, upgraded] = proof_paths(&chain.newest().record.record_version.signature_path());
    upgraded.under(&chain.root).exists()
}

/// A pack is named by its hash, so one that another release here has need not be fetched.
fn link_packs_from_siblings(chain: &Chain) -> files::Result<()> {
    let releases = files::parent(&chain.root);
    let siblings: Vec<_> = releases.read_dir().at(releases)?.flatten().map(|entry| entry.path()).collect();
    for (name, stated) in chain.newest().record.packs().filter(|(name, _)| !name.under(&chain.root).exists()) {
        let mut copies = siblings.iter().map(|sibling| name.under(sibling));
        if let Some(copy) = copies.find(|copy| FileEntry::of_stored(copy).is_ok_and(|found| found.same_bytes(stated))) {
            files::link_or_copy(&copy, &name.under(&chain.root))?;
        }
    }
    Ok(())
}
