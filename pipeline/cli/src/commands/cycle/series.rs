//! The series on the hub, as the steps of a cycle use it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use census_kinds::AnyKind;
use census_net::ServiceClient;
use census_publish::hub::{Dataset, Destination, Mirror, Uploaded};
use census_release::{
    Extent,
    identity::{DidDocument, Signer},
    series::{Index, Listed, folder},
};

use crate::{
    commands::{block_on, upload::to_hub},
    config::Config,
    located::DOWNLOAD_TIMEOUT,
    options::{HubOptions, NetworkOptions},
    output::print_error,
    signing::{Signing, signed_at},
};

#[derive(clap::Args)]
pub struct SeriesOptions {
    #[command(flatten)]
    hub: HubOptions,
    #[command(flatten)]
    pub signing: Signing,
    #[command(flatten)]
    pub network: NetworkOptions,
}

pub struct Series<'a> {
    options: &'a SeriesOptions,
    config: &'a Config,
    dataset: Dataset,
    pub publisher: DidDocument,
}

impl<'a> Series<'a> {
    pub fn new(options: &'a SeriesOptions, config: &'a Config) -> Result<Self> {
        Ok(Self {
            options,
            config,
            dataset: options.hub.dataset(config)?,
            publisher: options.signing.document(config)?,
        })
    }

    fn client(&self) -> Result<ServiceClient> {
        let client = self.options.network.client("hub", self.config, DOWNLOAD_TIMEOUT)?;
        Ok(match &self.dataset.token {
            Some(token) => client.with_token(self.dataset.url.origin(), token.clone()),
            None => client,
        })
    }

    pub fn index(&self) -> Result<Index> {
        let mut client = self.client()?;
        let (_, index) = block_on(Mirror::open(&self.dataset, &self.publisher, &mut client))?;
        Ok(index)
    }

    /// The releases that have a proof which has not reached Bitcoin.
    pub fn awaiting_proofs(&self) -> Result<Vec<Listed>> {
        let mut client = self.client()?;
        block_on(async {
            let (mut mirror, index) = Mirror::open(&self.dataset, &self.publisher, &mut client).await?;
            let mut waiting = Vec::new();
            for listed in index.releases {
                if mirror.awaits_proof(&listed).await? {
                    waiting.push(listed);
                }
            }
            anyhow::Ok(waiting)
        })
    }

    /// Gives the release's folder under `into`.
    pub fn fetch(&self, listed: &Listed, into: &Path) -> Result<PathBuf> {
        self.fetch_each(&[(listed, Extent::Whole)], into)?;
        Ok(into.join(folder(&listed.id)))
    }

    pub fn fetch_each(&self, wanted: &[(&Listed, Extent)], into: &Path) -> Result<()> {
        let mut client = self.client()?;
        block_on(async {
            let (mut mirror, _) = Mirror::open(&self.dataset, &self.publisher, &mut client).await?;
            for (listed, extent) in wanted {
                if *extent == Extent::Whole {
                    print_error(&format!("fetching {}", listed.id));
                }
                mirror.fetch(listed, *extent, into).await?;
            }
            anyhow::Ok(())
        })
    }

    /// Gives the folders under `into` of the rechecks that are listed beside a release.
    pub fn fetch_rechecks(&self, listed: &Listed, into: &Path) -> Result<Vec<PathBuf>> {
        let mut client = self.client()?;
        block_on(async {
            let (mut mirror, _) = Mirror::open(&self.dataset, &self.publisher, &mut client).await?;
            let mut folders = Vec::new();
            for recheck in &listed.rechecks {
                folders.push(mirror.fetch_recheck(recheck, into).await?);
            }
            anyhow::Ok(folders)
        })
    }

    /// The newest release of this kind, if the series has any.
    pub fn fetch_previous(&self, index: &Index, kind: AnyKind, into: &Path) -> Result<Option<PathBuf>> {
        index.newest_of(kind).map(|listed| self.fetch(listed, into)).transpose()
    }

    pub fn upload(&self, release: &Path, signer: Option<&Signer>) -> Result<Uploaded> {
        let destination = Destination {
            dataset: self.dataset.clone(),
            signer,
            signed_at: signed_at()?,
            dry_run: false,
            rechecks: Vec::new(),
        };
        to_hub(release, &destination, &self.options.network, self.config)
    }
}
