//! Why a command of this crate could not do its work. Each message says what to do about it.
//!
//! To `verify`, a release that fails its checks is a report and not an error. To anything that needs a sound release,
//! it is [`Error::Unverified`].

use census_model::{files::FileError, run::RunError};

use crate::{
    PublishError,
    correct::CorrectError,
    explain::ExplainError,
    gate::Objection,
    identity::KeyError,
    verified::{SeriesError, Unverified, earlier::UnfitRelease},
    verify::InputError,
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    UnknownKind(#[from] census_kinds::UnknownKind),
    #[error("{0}; install a newer one")]
    UnknownMethod(#[from] census_kinds::UnknownMethod),
    #[error(transparent)]
    Run(#[from] RunError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Key(#[from] KeyError),
    #[error(transparent)]
    Publish(#[from] PublishError),
    #[error(transparent)]
    Objection(#[from] Objection),
    #[error(transparent)]
    Correct(#[from] CorrectError),
    #[error(transparent)]
    Explain(#[from] ExplainError),
    #[error(transparent)]
    Prove(#[from] crate::proof::ProveError),
    #[error(transparent)]
    VerifyInput(#[from] InputError),
    #[error(transparent)]
    Unverified(#[from] Unverified),
    #[error(transparent)]
    Series(#[from] SeriesError),
    #[error(transparent)]
    UnfitRelease(#[from] UnfitRelease),
}
