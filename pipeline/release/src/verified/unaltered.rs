//! A release that is as it was signed, for commands that only repeat what it says: `show` and `serve`.
//!
//! Steps 4 to 6 are left out. They take minutes on a large release, and test the publisher rather than the copy.

use std::path::{Path, PathBuf};

use super::{Trust, Unverified, check_is_release, is_about};
use crate::{
    Chain, Error,
    verify::{Options, Report, SignedChain, verify},
};

/// Its signatures hold, and every file that is there has its signed hash. It may be a partial copy, or withdrawn.
pub struct UnalteredRelease {
    chain: Chain,
    disclosed: Option<PathBuf>,
    report: Report,
}

impl UnalteredRelease {
    pub fn open(folder: &Path, options: Options<'_>) -> Result<Self, Error> {
        check_is_release(folder)?;
        let options = Options { skip_derivation: true, skip_unpacking: true, allow_missing: true, ..options };
        let report = verify(folder, &options)?;
        let unverified = |problem| Error::from(Unverified { release: folder.to_owned(), problem });
        if let Some(problem) = report.first_problem() {
            return Err(unverified(problem));
        }
        match Chain::open(folder) {
            Ok(chain) if is_about(&report, &chain) => Ok(Self { chain, disclosed: options.evidence, report }),
            _ => Err(unverified("its record.json is not the record that was signed".to_owned())),
        }
    }

    /// Several releases, whose signers must be named if they differ.
    pub fn open_all(folders: &[PathBuf], trust: &Trust) -> Result<Vec<Self>, Error> {
        let mut signed = Vec::new();
        for folder in folders {
            check_is_release(folder)?;
            signed.push(SignedChain::open(folder, &trust.documents)?);
        }
        let signers = trust.check_signers(&signed)?;
        signed
            .iter()
            .map(|release| Self::open(&release.chain.root, trust.options(&release.chain.newest().record.did, signers)))
            .collect()
    }

    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// The signer, if nothing from outside the release vouches for its key.
    pub fn unconfirmed_signer(&self) -> Option<&str> {
        self.report.unconfirmed_signer()
    }

    /// The folder of withheld evidence that was checked with it.
    pub(crate) fn disclosed(&self) -> Option<&Path> {
        self.disclosed.as_deref()
    }

    /// Fails unless the file is there and the record lists it, so that its hash was checked.
    pub(crate) fn require(&self, name: &str) -> Result<(), Unverified> {
        let problem = if !self.chain.newest().record.published_files.contains_key(name) {
            format!("its record does not list {name}")
        } else if !self.chain.root.join(name).exists() {
            format!("step 3, {name}: it is missing")
        } else {
            return Ok(());
        };
        Err(Unverified { release: self.chain.root.clone(), problem })
    }
}
