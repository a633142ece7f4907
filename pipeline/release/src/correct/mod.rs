//! `correct`: adds a record that supersedes the newest one. No signed byte is touched.
//!
//! A correction rewords the record, regrades the rows from the same evidence, or withdraws the release. Step 7 of
//! `verify` checks what is written here.
//!
//! It is written and verified in a draft of the whole release, and only then put in place.

mod commit;
pub(crate) mod regrade;
pub(crate) mod statement;

use std::path::{Path, PathBuf};

use census_model::{
    Timestamp,
    correction::Scope,
    files::{self, Draft, Packs},
    record::Wording,
    text::one_line,
};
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

impl Request<'_> {
    /// The passages of the old record that the correction quotes, the replaced ones included.
    fn all_quotes(&self) -> Vec<String> {
        let replaced = self.replacements.iter().map(|replacement| &replacement.old);
        self.quotes.iter().chain(replaced).cloned().collect()
    }

    fn is_stated_in(&self, link: &Link) -> bool {
        link.record.correction.as_ref().is_some_and(|correction| {
            correction.scope == self.scope
                && correction.what_was_wrong == self.what_was_wrong
                && correction.what_is_right == self.what_is_right
                && correction.quotes == self.all_quotes()
        })
    }
}

pub fn correct(root: &Path, request: Request<'_>) -> Result<Chain, Error> {
    let _span = tracing::info_span!("correct", scope = %request.scope).entered();
    let _lock = census_model::run::lock(root)?;
    commit::clear_unfinished(root)?;
    let chain = Chain::open(root)?;
    if commit::was_killed_after_adding(&chain) && request.is_stated_in(chain.newest()) {
        documents::write(&chain, documents::Doi::of(&chain).as_ref())?;
        files::clear_leftovers(root)?;
        return Ok(chain);
    }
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

    let draft = Draft::begin(root, &chain.newest().record.record_version.next().to_string())?;
    draft.link_existing_files()?;
    let mut drafted = Chain { root: draft.path(), ..chain };
    let link = Link::of(corrected_record(&drafted, &request)?);
    write_signed(&drafted, &link, &request)?;
    options.skip_derivation = request.scope != Scope::Regrade;
    if let Some(problem) = verify(&drafted.root, &options)?.first_damage() {
        return Err(CorrectError::DoesNotVerify { problem }.into());
    }
    drafted.links.push(link);
    documents::write(&drafted, None)?;
    commit::put_in_place(draft, &drafted)?;
    Ok(Chain { root: root.to_owned(), ..drafted })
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
fn corrected_record(chain: &Chain, request: &Request<'_>) -> Result<Record, Error> {
    let root = &chain.root;
    let old = &chain.newest().record;
    let mut record = Record { record_version: old.record_version.next(), ..old.clone() };
    let mut correction = statement::write(root, chain.newest(), request)?;
    match request.scope {
        Scope::Wording => record.wording = reworded(&old.wording, &request.replacements)?,
        Scope::Withdrawn => {}
        Scope::Regrade => {
            let evidence =
                EvidenceFiles { root, disclosed: request.evidence.as_deref(), record: old, packs: &Packs::of(root) };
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

fn write_signed(chain: &Chain, link: &Link, request: &Request<'_>) -> files::Result<()> {
    let root = &chain.root;
    let document = &request.signer.document;
    if newest_did_document(chain).as_ref() != Some(document) {
        files::create(&did_document_path(link.record.record_version).under(root), &document.to_bytes())?;
    }
    let signature = envelope::sign(link.path().as_str(), &link.bytes, request.signer, request.signed_at);
    files::create(&link.signature_path().under(root), &signature)?;
    files::create(&link.path().under(root), &link.bytes)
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
