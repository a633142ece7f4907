//! Why an upload stopped.

use census_release::series::INDEX;

use crate::request::RequestError;

#[derive(Debug, thiserror::Error)]
pub enum HubError {
    #[error("--repo is written OWNER/NAME")]
    BadRepo,
    #[error("set HF_TOKEN to a token that may write to the dataset")]
    NoToken,
    #[error("HF_TOKEN holds a space or a control character; set it to the token alone")]
    BadToken,
    #[error(transparent)]
    Request(#[from] RequestError),
    #[error("the hub's answer at {path} is not understood: {why}")]
    BadAnswer { path: String, why: serde_json::Error },
    #[error("the hub has another {0}, and signed files and proofs are never replaced")]
    OtherFile(String),
    #[error("the hub's {INDEX} cannot take this release: {0}; use another dataset, or another id")]
    UnusableIndex(String),
    #[error("the series' index must be signed again, by {0}; pass that key with --key")]
    NoKey(String),
    #[error("the dataset was not there, or not empty, once it was created")]
    NotCreated,
    #[error("the dataset's .gitignore excludes {0}; remove that rule")]
    Ignored(String),
    #[error("the hub refused {path}: {why}")]
    ObjectRefused { path: String, why: String },
    #[error("the hub's parts do not add up to the file")]
    BadParts,
    #[error("the hub did not name the commit")]
    UnnamedCommit,
    #[error("the hub's listing of the release's folder cannot be read to its end")]
    EndlessListing,
    #[error("the dataset keeps changing during the upload. It is safe to run the same command again")]
    HeadMoved,
    #[error("there is no dataset {0} that can be read; create it, or if it is private set HF_TOKEN")]
    NoDataset(String),
    #[error("the hub's {INDEX} cannot be trusted: {0}; check the dataset's name and the DID document")]
    UntrustedIndex(String),
    #[error("the hub's copy of {0} is not the release that its signed index lists")]
    NotAsListed(census_model::record::ReleaseId),
    #[error("{0} reads back differently from how it was sent")]
    ReadsBackDifferently(String),
    #[error("{0}. Check that HF_TOKEN may write to the dataset")]
    CommitForbidden(RequestError),
    #[error("{0}. It is safe to run the same command again")]
    CommitFailed(Box<HubError>),
}
