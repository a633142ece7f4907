//! The `correction` member of a record: what was wrong, what is right, and the quotations and sources that show it.

use std::{collections::BTreeMap, path::Path};

use census_model::{
    Digest,
    correction::{CitedSource, Correction},
    files::{self, FileEntry, RelativePath},
    json, layout,
};

use super::{Citation, CorrectError, Request};
use crate::{Error, Link, timestamp::proof_paths};

pub(crate) fn source_contains(bytes: &[u8], quote: &str) -> bool {
    !quote.trim().is_empty() && memchr::memmem::find(bytes, quote.as_bytes()).is_some()
}

/// A passage may be quoted as the record's bytes have it, or as one of its strings reads before JSON escapes it.
pub(crate) fn record_contains(bytes: &[u8], quote: &str) -> bool {
    let quoted = json::quoted(quote);
    let escaped = &quoted[1..quoted.len() - 1];
    source_contains(bytes, quote) || source_contains(bytes, escaped)
}

/// Checks every quotation, and stores the cited sources in the release.
pub(super) fn write(root: &Path, old: &Link, request: &Request<'_>) -> Result<Correction, Error> {
    let quotes = request.all_quotes();
    if let Some(quote) = quotes.iter().find(|quote| !record_contains(&old.bytes, quote)) {
        return Err(CorrectError::NotInRecord { record: old.path(), quote: quote.clone() }.into());
    }
    let mut sources = Vec::new();
    for citation in &request.citations {
        sources.push(store_source(root, citation)?);
    }
    Ok(Correction {
        scope: request.scope,
        supersedes: superseded_files(root, old)?,
        what_was_wrong: request.what_was_wrong.clone(),
        quotes,
        what_is_right: request.what_is_right.clone(),
        sources,
        changed_rows: Vec::new(),
    })
}

fn store_source(root: &Path, citation: &Citation) -> Result<CitedSource, Error> {
    let Citation { url, fetched_at, bytes, quotes } = citation;
    if let Some(quote) = quotes.iter().find(|quote| !source_contains(bytes, quote)) {
        return Err(CorrectError::NotInSource { url: url.clone(), quote: quote.clone() }.into());
    }
    let sha256 = Digest::of(bytes);
    // The ending keeps a browser from running a fetched page.
    let path = RelativePath::known(format!("{}{sha256}.txt", layout::CITED_SOURCES));
    if !path.under(root).exists() {
        files::create(&path.under(root), bytes)?;
    }
    Ok(CitedSource { url: url.clone(), fetched_at: *fetched_at, path, sha256, quotes: quotes.clone() })
}

/// The hashes of the old record, its signature, and whatever proofs of those two there are.
fn superseded_files(root: &Path, old: &Link) -> files::Result<BTreeMap<RelativePath, Digest>> {
    let mut hashes = BTreeMap::new();
    for signed in [old.path(), old.signature_path()] {
        for name in proof_paths(&signed).into_iter().chain([signed]) {
            let path = name.under(root);
            if path.exists() {
                hashes.insert(name, FileEntry::of_stored(&path)?.sha256);
            }
        }
    }
    Ok(hashes)
}
