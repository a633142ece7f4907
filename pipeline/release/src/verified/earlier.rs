//! Opens an earlier release from which a new plan takes a cohort: a control, or old addresses.
//!
//! It must verify, since the new record will say that these were its endpoints.

use std::path::{Path, PathBuf};

use census_catalogue::plan::Control;
use census_kinds::AnyKind;
use census_model::{
    files::{self, all_rows},
    layout,
};

use super::VerifiedRelease;
use crate::{
    Chain, Error,
    verify::{Options, Step},
};

#[derive(Debug, thiserror::Error)]
#[error("{} cannot {}: {why}", release.display(), purpose.in_words())]
pub struct UnfitRelease {
    release: PathBuf,
    purpose: Purpose,
    why: Unfit,
}

#[derive(Debug, thiserror::Error)]
enum Unfit {
    #[error("it does not verify ({0}). Restore it, or name another release")]
    Unverified(String),
    #[error("it is withdrawn; name another release")]
    Withdrawn,
    #[error("its plan could not be checked; name another release")]
    PlanNotChecked,
    #[error("it is of the kind {0}; name a remote census")]
    OtherKind(AnyKind),
}

/// What the new plan wants of the release.
#[derive(Debug, Clone, Copy)]
pub enum Purpose {
    Control,
    OldAddresses,
}

impl Purpose {
    fn in_words(self) -> &'static str {
        match self {
            Self::Control => "be a control",
            Self::OldAddresses => "give old addresses",
        }
    }
}

/// The release's own draw, as a control.
pub fn control(folder: &Path, options: &Options<'_>) -> Result<Control, Error> {
    Ok(open(folder, options, Purpose::Control)?.own_draw()?)
}

pub fn open(folder: &Path, options: &Options<'_>, purpose: Purpose) -> Result<VerifiedRelease, Error> {
    let unfit = |why| Error::from(UnfitRelease { release: folder.to_owned(), purpose, why });
    let chain = Chain::open(folder)?;
    if chain.is_withdrawn() {
        return Err(unfit(Unfit::Withdrawn));
    }
    let release = match VerifiedRelease::verify(chain, options, None) {
        Ok(release) => release,
        Err(Error::Unverified(unverified)) => return Err(unfit(Unfit::Unverified(unverified.problem))),
        Err(error) => return Err(error),
    };
    if release.records.not_checked.contains(&Step::Plan) {
        return Err(unfit(Unfit::PlanNotChecked));
    }
    let kind = release.record().kind;
    if !kind.supports.cohorts {
        return Err(unfit(Unfit::OtherKind(kind)));
    }
    Ok(release)
}

impl VerifiedRelease {
    /// The endpoints that its plan drew. They are named by its first record, since no correction changes a plan.
    pub fn own_draw(&self) -> files::Result<Control> {
        let first = self.records.chain.first();
        Ok(Control::of(first.record.id.clone(), first.sha256, all_rows(&self.path(layout::PLAN))?))
    }
}
