//! Step 1 alone, for a view that must put releases in order before it verifies each of them whole.

use std::path::Path;

use census_model::{files::FileError, record::RecordVersion};
use ed25519_dalek::VerifyingKey;

use super::{
    Options, Report, Step,
    keys::Keys,
    signature::{self, SignedFiles},
};
use crate::{
    Chain,
    identity::{DidDocument, did_of},
    verified::Unverified,
};

/// Records whose signatures hold. Whose keys those are, and the files that the records pin, are not checked.
pub(crate) struct SignedChain {
    pub chain: Chain,
    /// The keys that signed, each with its full id.
    pub keys: Vec<(String, VerifyingKey)>,
}

impl SignedChain {
    /// `documents` are those that the user trusts, of any DIDs.
    pub fn open(root: &Path, documents: &[DidDocument]) -> Result<Self, Unverified> {
        let unverified = |problem: String| Unverified { release: root.to_owned(), problem };
        let unreadable = |error: FileError| unverified(format!("step 1, {error}"));
        let envelope = RecordVersion::default().signature_path();
        let signed = SignedFiles::open(root, envelope.as_str()).map_err(unreadable)?;

        let did = did_of(&signed.files[0].envelope.key_id);
        let trusted = documents.iter().find(|document| document.did() == did).cloned();
        let known = Keys::gather(root, &signed, &Options { trusted, ..Options::default() });
        let mut report = Report::default();
        report.add(Step::Signature, signature::check(&signed.files, &known));
        if let Some(problem) = report.first_problem() {
            return Err(unverified(problem));
        }

        let mut keys = Vec::new();
        for file in &signed.files {
            let key_id = &file.envelope.key_id;
            if let Ok((key, _)) = known.find(key_id) {
                keys.push((key_id.clone(), key.public));
            }
        }
        Ok(Self { chain: signed.chain(root).map_err(unreadable)?, keys })
    }
}
