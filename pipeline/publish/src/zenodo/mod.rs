//! `upload --to zenodo`: deposits a release as one archive, as the next version of its series.
//!
//! Zenodo itself holds all the state, so the command is safe to repeat: it takes up a draft that was left, and finds
//! a version that was published, be it by hand.

mod api;
mod archive;
mod metadata;

use std::path::Path;

use census_model::{record::ReleaseId, run};
use census_net::ServiceClient;
use census_release::{
    Chain,
    documents::{self, Doi},
    verify::Options,
};
use schemars::JsonSchema;
use serde::Serialize;
use url::Url;

use self::api::{Api, Deposition};
use crate::{Error, request::RequestError, verified_chain};

pub const DEFAULT_URL: &str = "https://zenodo.org/api";

#[derive(Debug, thiserror::Error)]
pub enum ZenodoError {
    #[error(transparent)]
    Request(#[from] RequestError),
    #[error("{0}. Check that ZENODO_TOKEN is for this site, with the scopes deposit:write and deposit:actions")]
    Forbidden(RequestError),
    #[error("Zenodo's answer is not understood: {0}")]
    BadAnswer(String),
    #[error("the series has a draft of {version}, and can have only one; publish or discard deposit {id} first")]
    OtherDraft { id: u64, version: String },
    #[error("the series has published another {0}, in deposit {1}; give this release an id of its own")]
    OtherRecord(String, u64),
    #[error("the archive arrived with another checksum; run the same command again")]
    Corrupted,
    #[error("the release is larger than the limit of {} GiB for an archive", archive::MAX_BYTES >> 30)]
    TooLarge,
}

/// How far to go.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Reads, and writes nothing.
    DryRun,
    Draft,
    /// It cannot be undone.
    Published,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Deposited {
    pub id: ReleaseId,
    pub stage: Stage,
    /// Zenodo's number for this version. Null if a dry run found none.
    pub deposit: Option<u64>,
    /// It resolves only once the deposit is published.
    #[schemars(with = "Option<String>")]
    pub doi: Option<Doi>,
}

/// Verifies the release in `root` with `options`, and takes it to the `wanted` stage. `client` has the token.
#[tracing::instrument(skip_all)]
pub async fn deposit(
    root: &Path,
    url: &Url,
    wanted: Stage,
    options: &Options<'_>,
    client: &mut ServiceClient,
) -> Result<Deposited, Error> {
    let _only_writer = run::lock(root)?;
    let chain = verified_chain(root, options)?;
    let record = &chain.newest().record;
    let mut api = Api { url, client };
    let mut series = api.list().await?;
    series.retain(|deposition| deposition.metadata.keywords.contains(&metadata::series_keyword(record)));
    let (published, drafts): (Vec<_>, Vec<_>) = series.into_iter().partition(|deposition| deposition.submitted);

    let version = metadata::version(record);
    if let Some(known) = published.iter().find(|known| known.metadata.version == version) {
        if !known.metadata.description.contains(&chain.newest().sha256.to_string()) {
            return Err(ZenodoError::OtherRecord(version, known.id).into());
        }
        if wanted != Stage::DryRun {
            documents::write(&chain, Some(&known.doi()?))?;
        }
        return report(&chain, Stage::Published, Some(known));
    }
    let left_over = usable_draft(drafts, &published, &version)?;
    if wanted == Stage::DryRun {
        return report(&chain, wanted, left_over.as_ref());
    }

    let draft = match (left_over, published.iter().max_by_key(|known| known.id)) {
        (Some(draft), _) => api.get(draft.id).await?,
        (None, Some(latest)) => api.new_version(latest.id).await?,
        (None, None) => api.create(&metadata::of(chain.newest())).await?,
    };
    fill(&mut api, &draft, &chain).await?;
    if wanted == Stage::Published {
        api.publish(draft.id).await?;
        documents::write(&chain, Some(&draft.doi()?))?;
    }
    report(&chain, wanted, Some(&draft))
}

/// A draft of this release, or one that is still a copy of a published version. Any other awaits its owner.
fn usable_draft(
    mut drafts: Vec<Deposition>,
    published: &[Deposition],
    version: &str,
) -> Result<Option<Deposition>, ZenodoError> {
    let Some(draft) = drafts.pop() else { return Ok(None) };
    let stated = &draft.metadata.version;
    let is_copy = stated.is_empty() || published.iter().any(|known| known.metadata.version == *stated);
    if stated != version && !is_copy {
        return Err(ZenodoError::OtherDraft { id: draft.id, version: stated.clone() });
    }
    Ok(Some(draft))
}

/// A new version starts with the old one's files, so those go first.
async fn fill(api: &mut Api<'_>, draft: &Deposition, chain: &Chain) -> Result<(), Error> {
    let archive = archive::of(chain, &draft.doi()?)?;
    for file in &draft.files {
        api.delete_file(draft.id, &file.id).await?;
    }
    api.put_file(draft, &format!("{}.tar.gz", chain.newest().record.id), archive).await?;
    Ok(api.describe(draft.id, &metadata::of(chain.newest())).await?)
}

fn report(chain: &Chain, stage: Stage, deposition: Option<&Deposition>) -> Result<Deposited, Error> {
    Ok(Deposited {
        id: chain.newest().record.id.clone(),
        stage,
        deposit: deposition.map(|deposition| deposition.id),
        doi: deposition.map(Deposition::doi).transpose()?,
    })
}
