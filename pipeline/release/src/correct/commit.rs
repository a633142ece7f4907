//! Puts a drafted correction in place, and deals with what a killed one has left.
//!
//! A correction's draft is labelled with its version. Where the file system cannot show all its files at once, the
//! record comes after all that it needs, so the correction has been made if and only if the record is there.

use std::{
    fs,
    path::{Path, PathBuf},
};

use census_model::{
    files::{self, At as _, Draft},
    layout,
    record::RecordVersion,
};

use super::regrade;
use crate::{Chain, chain::did_document_path, documents, timestamp::proof_paths};

/// `drafted` is the chain in the draft, with the correction.
pub(super) fn put_in_place(draft: Draft, drafted: &Chain) -> files::Result<()> {
    let newest = drafted.newest();
    let mut last = vec![newest.signature_path().to_string(), newest.path().to_string()];
    for name in documents::names(drafted) {
        if name != layout::DID_DOCUMENT && !last.contains(&name) && drafted.root.join(&name).exists() {
            last.push(name);
        }
    }
    let last: Vec<_> = last.into_iter().map(PathBuf::from).collect();
    let mut names = draft.new_files()?;
    names.retain(|name| !last.contains(name));
    names.extend(last);
    draft.commit(|swap| names.iter().try_for_each(|name| swap.move_in(name)))
}

/// Whether the command that added the newest record did not live to clear its draft away.
pub(super) fn was_killed_after_adding(chain: &Chain) -> bool {
    Draft::was_left(&chain.root, &chain.newest().record.record_version.to_string())
}

/// Removes the signature, DID document and rows of a correction whose record never came.
pub(super) fn clear_unfinished(root: &Path) -> files::Result<()> {
    let mut version = RecordVersion::default();
    while version.record_path().under(root).exists() {
        version = version.next();
    }
    // A proof or a later correction shows that the record was there once. That is damage, and not ours to hide.
    let [proof, _upgraded] = proof_paths(&version.record_path());
    let was_finished = proof.under(root).exists() || version.next().signature_path().under(root).exists();
    if version == RecordVersion::default() || was_finished {
        return Ok(());
    }
    for name in [version.signature_path(), did_document_path(version)] {
        let path = name.under(root);
        if path.exists() {
            fs::remove_file(&path).at(&path)?;
        }
    }
    let rows = root.join(regrade::folder(version));
    if rows.exists() {
        fs::remove_dir_all(&rows).at(&rows)?;
    }
    Ok(())
}
