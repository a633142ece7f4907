//! Whose releases a view takes: the signers that the user has named, or else any one signer.

use std::{
    collections::{BTreeSet, HashMap},
    path::PathBuf,
};

use census_model::text::one_line;

use super::SeriesError;
use crate::{
    identity::{DidDocument, did_of},
    verify::{Options, ReadTable, SignedChain},
};

/// What the releases of a view are verified with. See [`Options`].
#[derive(Default)]
pub struct Trust {
    /// `--did`
    pub documents: Vec<DidDocument>,
    /// `--signer`
    pub signers: Vec<String>,
    pub read_table: Option<ReadTable>,
    /// `--evidence`, for a view of one release.
    pub evidence: Option<PathBuf>,
    /// Where views keep their checkpoints.
    pub cache: Option<PathBuf>,
    /// A release that a checkpoint covers, or that is withdrawn, may lack all files but its records.
    pub has_partial_copies: bool,
}

/// How many signers the releases of one view have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signers {
    One,
    Several,
}

impl Signers {
    pub fn of<'a>(dids: impl IntoIterator<Item = &'a str>) -> Self {
        let distinct: BTreeSet<_> = dids.into_iter().collect();
        if distinct.len() > 1 { Self::Several } else { Self::One }
    }
}

impl Trust {
    /// For a release that is signed by `did`.
    ///
    /// Of several signers, each may be named by either flag. A lone signer must satisfy both, as it must for `verify`.
    pub fn options(&self, did: &str, signers: Signers) -> Options<'static> {
        let mut document = self.document_of(did);
        let mut signer = self.signers.iter().find(|signer| did_of(signer) == did);
        let is_named = document.is_some() || signer.is_some();
        if signers == Signers::One || !is_named {
            // Step 2 then fails, and says who was expected.
            document = document.or(self.documents.first());
            signer = signer.or(self.signers.first());
        }
        Options {
            trusted: document.cloned(),
            signer: signer.cloned(),
            read_table: self.read_table,
            evidence: self.evidence.clone(),
            ..Options::default()
        }
    }

    fn document_of(&self, did: &str) -> Option<&DidDocument> {
        self.documents.iter().find(|document| document.did() == did)
    }

    /// Refuses several signers if none is named. If some are, the release of any other fails when it is verified.
    pub(super) fn check_signers(&self, releases: &[SignedChain]) -> Result<Signers, SeriesError> {
        check_keys(releases)?;
        let dids: BTreeSet<_> = releases.iter().map(|release| release.chain.newest().record.did.as_str()).collect();
        let signers = Signers::of(dids.iter().copied());
        if signers == Signers::Several && self.documents.is_empty() && self.signers.is_empty() {
            return Err(SeriesError::SeveralSigners(dids.into_iter().map(|did| one_line(did, 150)).collect()));
        }
        Ok(signers)
    }
}

/// Anyone can put a did:web's name on a key, so two keys under one id are two signers.
fn check_keys(releases: &[SignedChain]) -> Result<(), SeriesError> {
    let mut first_seen = HashMap::new();
    for (key_id, key) in releases.iter().flat_map(|release| &release.keys) {
        if *first_seen.entry(key_id).or_insert(key) != key {
            return Err(SeriesError::TwoKeys(one_line(key_id, 150)));
        }
    }
    Ok(())
}
