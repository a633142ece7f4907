//! `correct`: adds a record that supersedes the newest one. No signed byte is touched.
//!
//! A correction rewords the record, regrades the rows from the same evidence, or withdraws the release. Step 7 of
//! `verify` checks what is written here.

pub(crate) mod regrade;
pub(crate) mod statement;

use std::{
    fs,
    path::{Path, PathBuf},
};

use census_model::{Timestamp, correction::Scope, files, record::Wording, text::one_line};
use serde_json::Value;

use crate::{
    Chain, Error, Link, Record,
    chain::did_document_path,
    documents, envelope,
    evidence::EvidenceFiles,
    identity::{DidDocument, Signer},
    rows::to_json,
    verify::{Options, verify},
};

pub const MAX_SOURCE_BYTES: u64 = 32 << 20;

#[derive(Debug, thiserror::Error)]
pub enum CorrectError {
    #[error(
        "a correction must come from {}, and this key is {signer}'s; pass that key with --key",
        one_line(publisher, 100)
    )]
    OtherSigner { publisher: String, signer: String },
    #[error("the release is withdrawn, and that is final; publish a new one")]
    Withdrawn,
    #[error("say what was wrong with --wrong, and what is right with --right")]
    NoExplanation,
    #[error("--replace belongs to --scope wording; make one correction for each scope")]
    ReplaceOutOfScope,
    #[error("the release is damaged; restore it before correcting it: {problem}")]
    Damaged { problem: String },
    #[error("{record} does not say \"{}\"; quote it word for word", one_line(quote, 80))]
    NotInRecord { record: files::RelativePath, quote: String },
    #[error("{url} does not say \"{}\"; quote its bytes exactly, markup included", one_line(quote, 80))]
    NotInSource { url: String, quote: String },
    #[error(
        "\"{}\" is not in the record's `wording`, and a correction of wording changes nothing else",
        one_line(passage, 80)
    )]
    NotInWording { passage: String },
    #[error("a regrade needs the evidence; pass the run folder with --evidence DIR")]
    NoEvidence,
    #[error("this mcp-census derives the same rows and figures from the evidence, so there is nothing to regrade")]
    NothingToRegrade,
    #[error("the correction does not verify, so it was not added: {problem}")]
    DoesNotVerify { problem: String },
}

/// A primary source as it was fetched, and the passages that the correction rests on.
pub struct Citation {
    /// With any secrets masked.
    pub url: String,
    pub fetched_at: Timestamp,
    pub bytes: Vec<u8>,
    pub quotes: Vec<String>,
}

/// A passage of the record's wording, and what takes its place.
pub struct Replacement {
    pub old: String,
    pub new: String,
}

/// The correction that the publisher asks for.
pub struct Request<'a> {
    pub scope: Scope,
    pub what_was_wrong: String,
    pub what_is_right: String,
    /// Passages of the old record.
    pub quotes: Vec<String>,
    /// Only for a correction of wording.
    pub replacements: Vec<Replacement>,
    pub citations: Vec<Citation>,
    /// For a regrade of a release whose evidence is withheld.
    pub evidence: Option<PathBuf>,
    pub signer: &'a Signer,
    pub signed_at: Timestamp,
}

/// What a correction has added so far. Dropping it removes all of that, unless it was committed.
#[derive(Default)]
struct Rollback(Vec<PathBuf>);

impl Rollback {
    fn create_file(&mut self, path: PathBuf, bytes: &[u8]) -> files::Result<()> {
        files::create(&path, bytes)?;
        self.0.push(path);
        Ok(())
    }

    fn add_folder(&mut self, path: PathBuf) {
        self.0.push(path);
    }

    fn commit(mut self) {
        self.0.clear();
    }
}

impl Drop for Rollback {
    fn drop(&mut self) {
        for path in &self.0 {
            let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
            if let Err(error) = removed {
                tracing::debug!(path = %path.display(), %error, "a file of the failed correction was not removed");
            }
        }
    }
}

pub fn correct(root: &Path, request: Request<'_>) -> Result<Chain, Error> {
    let _span = tracing::info_span!("correct", scope = %request.scope).entered();
    let _lock = census_model::run::lock(root)?;
    let mut chain = Chain::open(root)?;
    check_request(&chain, &request)?;
    // The rows may be wrong: that is a reason to correct a release, so steps 4 to 6 must not prevent it.
    let mut options = Options {
        trusted: Some(request.signer.document.clone()),
        evidence: request.evidence.clone(),
        skip_derivation: true,
        ..Options::default()
    };
    if let Some(problem) = verify(root, &options)?.first_damage() {
        return Err(CorrectError::Damaged { problem }.into());
    }

    let mut rollback = Rollback::default();
    let link = Link::of(corrected_record(&chain, &request, &mut rollback)?);
    write_signed(&chain, &link, &request, &mut rollback)?;
    options.skip_derivation = request.scope != Scope::Regrade;
    if let Some(problem) = verify(root, &options)?.first_damage() {
        return Err(CorrectError::DoesNotVerify { problem }.into());
    }
    rollback.commit();
    chain.links.push(link);
    documents::write(&chain)?;
    Ok(chain)
}

fn check_request(chain: &Chain, request: &Request<'_>) -> Result<(), CorrectError> {
    let publisher = &chain.newest().record.did;
    let signer = request.signer.document.did();
    if publisher != signer {
        return Err(CorrectError::OtherSigner { publisher: publisher.clone(), signer: signer.to_owned() });
    }
    if chain.is_withdrawn() {
        return Err(CorrectError::Withdrawn);
    }
    if request.what_was_wrong.trim().is_empty() || request.what_is_right.trim().is_empty() {
        return Err(CorrectError::NoExplanation);
    }
    if request.scope != Scope::Wording && !request.replacements.is_empty() {
        return Err(CorrectError::ReplaceOutOfScope);
    }
    Ok(())
}

/// The next record of the chain. It also writes the files that only this record pins.
fn corrected_record(chain: &Chain, request: &Request<'_>, rollback: &mut Rollback) -> Result<Record, Error> {
    let root = &chain.root;
    let old = &chain.newest().record;
    let mut record = Record { record_version: old.record_version.next(), ..old.clone() };
    let mut correction = statement::write(root, chain.newest(), request, rollback)?;
    match request.scope {
        Scope::Wording => record.wording = reworded(&old.wording, &request.replacements)?,
        Scope::Withdrawn => {}
        Scope::Regrade => {
            rollback.add_folder(root.join(regrade::folder(record.record_version)));
            let evidence = EvidenceFiles { root, disclosed: request.evidence.as_deref(), record: old };
            regrade::regrade(evidence, chain.gathered_under()?, &mut record)?;
            correction.changed_rows = regrade::changed_rows(root, old, &record)?;
            if correction.changed_rows.is_empty() && regrade::has_same_figures(&record, old) {
                return Err(CorrectError::NothingToRegrade.into());
            }
        }
    }
    record.correction = Some(correction);
    Ok(record)
}

fn write_signed(chain: &Chain, link: &Link, request: &Request<'_>, rollback: &mut Rollback) -> files::Result<()> {
    let root = &chain.root;
    let document = &request.signer.document;
    if newest_did_document(chain).as_ref() != Some(document) {
        rollback.create_file(did_document_path(link.record.record_version).under(root), &document.to_bytes())?;
    }
    let signature = envelope::sign(link.path().as_str(), &link.bytes, request.signer, request.signed_at);
    rollback.create_file(link.signature_path().under(root), &signature)?;
    rollback.create_file(link.path().under(root), &link.bytes)
}

fn newest_did_document(chain: &Chain) -> Option<DidDocument> {
    let mut versions = chain.links.iter().rev().map(|link| link.record.record_version);
    versions.find_map(|version| DidDocument::read(&did_document_path(version).under(&chain.root)).ok())
}

fn reworded(wording: &Wording, replacements: &[Replacement]) -> Result<Wording, CorrectError> {
    let mut value = to_json(wording);
    for replacement in replacements {
        let before = value.clone();
        replace_in_strings(&mut value, replacement);
        if value == before {
            return Err(CorrectError::NotInWording { passage: replacement.old.clone() });
        }
    }
    Ok(serde_json::from_value(value).expect("only free text was changed"))
}

fn replace_in_strings(value: &mut Value, replacement: &Replacement) {
    match value {
        Value::String(text) => *text = text.replace(&replacement.old, &replacement.new),
        Value::Array(items) => {
            for item in items {
                replace_in_strings(item, replacement);
            }
        }
        Value::Object(members) => {
            for member in members.values_mut() {
                replace_in_strings(member, replacement);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
