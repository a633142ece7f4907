//! `verify`: the eight steps of VERIFY.md. [`verify_signed`] runs them, and each has a file of its own.
//!
//! | step | file | checks that |
//! |--:|---|---|
//! | 1 | `signature` | each record is signed by the key that its envelope names, and not before its probe ended |
//! | 2 | `identity` | that key is the publisher's, and is not revoked |
//! | 3 | `hashes` | every listed file is there and unaltered |
//! | 4 | `figures` | every figure follows from the rows |
//! | 5 | `plan` | the plan follows from the frame and its rule |
//! | 6 | `replay` | the frame and the rows follow from the evidence |
//! | 7 | `corrections` | each correction pins the record before it, and keeps to its scope |
//! | 8 | `timestamps` | each proof dates its file |
//!
//! They do not run in that order. Step 2 needs the proofs of step 8, and the slow steps 4 to 6 come last.

mod compare;
mod corrections;
mod figures;
mod frame;
mod hashes;
mod identity;
mod keys;
mod methods;
mod packs;
mod plan;
mod proof;
mod replay;
mod report;
mod signature;
mod signed_chain;
mod signing_time;
mod summaries;
mod tables;
mod timestamps;

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use census_kinds::Rules;
use census_model::{
    files::{self, At as _, FileError, Packs},
    layout,
    record::RecordVersion,
    text::one_line,
};
use census_tables::Content;
use hashes::FileHashes;
use keys::Keys;
use methods::Methods;
pub use report::{Check, ProofReport, Report, Status, Step, StepReport, Subject};
use signature::SignedFiles;
pub(crate) use signed_chain::SignedChain;
pub(crate) use tables::check_text_files;

use crate::{
    Chain, Error,
    evidence::{EvidenceFiles, Watcher},
    identity::{DidDocument, did_of},
    timestamp::{Header, Headers},
};

/// Why there is nothing to verify.
#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("--evidence {} is not a folder", .0.display())]
    EvidenceNotAFolder(PathBuf),
    #[error("{} has no record.json; name the folder of one release", .0.display())]
    NoRecord(PathBuf),
    #[error(
        "{} is not a release's folder, a whole proof, a *.signed.json or a *.ots; for a record, name its folder",
        .0.display()
    )]
    UnknownFile(PathBuf),
}

/// Why a look-up failed. The verifier makes no requests, so it only passes this on to the report.
pub type LookupError = Box<dyn std::error::Error>;

/// What `--online` can look up.
pub trait Online {
    /// `None` if the server says that there is no such file.
    fn get(&self, url: &url::Url) -> Result<Option<Vec<u8>>, LookupError>;

    /// The header at a height, and who vouches for it.
    fn header(&self, height: u64) -> Result<(Header, String), LookupError>;
}

/// Like [`census_tables::read_content`], which says why a caller may want to do this itself.
pub type ReadTable = fn(&Path, u64) -> Result<Content, FileError>;

#[derive(Default)]
pub struct Options<'a> {
    /// A DID document that the user got from somewhere they trust.
    pub trusted: Option<DidDocument>,
    /// The DID that the user expects.
    pub signer: Option<String>,
    pub headers: Headers,
    /// Evidence that was disclosed after the release.
    pub evidence: Option<PathBuf>,
    pub allow_missing: bool,
    /// The steps that must pass. For these, not checked counts as a failure.
    pub required: Vec<Step>,
    /// Step 3 does not unpack a file whose stored bytes are the signed ones. That shows it unaltered, and is far faster.
    pub skip_unpacking: bool,
    /// Leaves out steps 4 to 6, for a release that is about to be corrected because they may fail.
    pub skip_derivation: bool,
    pub online: Option<&'a dyn Online>,
    pub read_table: Option<ReadTable>,
}

/// Verifies a release, the proof of a row, a `*.signed.json` or a `*.ots`. It is an error only if `path` is none of these.
pub fn verify(path: &Path, options: &Options<'_>) -> Result<Report, Error> {
    verify_watched(path, options, None)
}

/// `watcher` sees the findings during step 6. What it saw holds only if that step passes.
pub(crate) fn verify_watched(
    path: &Path,
    options: &Options<'_>,
    watcher: Option<Watcher<'_>>,
) -> Result<Report, Error> {
    let _span = tracing::info_span!("verify").entered();
    if let Some(folder) = &options.evidence
        && !folder.is_dir()
    {
        return Err(InputError::EvidenceNotAFolder(folder.clone()).into());
    }
    path.symlink_metadata().at(path)?;
    if path.is_dir() {
        let envelope = RecordVersion::default().signature_path();
        if !is_present(&path.join(layout::RECORD)) && !is_present(&envelope.under(path)) {
            return Err(InputError::NoRecord(path.to_owned()).into());
        }
        return Ok(verify_signed(path, envelope.as_str(), options, watcher).finish(path, &options.required));
    }
    let folder = files::parent(path);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let report = if name.ends_with(".signed.json") {
        verify_signed(folder, &name, options, watcher)
    } else if name.ends_with(".ots") {
        timestamps::check_lone_proof(path, options)
    } else {
        return Ok(proof::check(path, options)?.ok_or_else(|| InputError::UnknownFile(path.to_owned()))?);
    };
    Ok(report.finish(folder, &options.required))
}

/// Unlike `exists`, this is true of a broken link, which is then reported and not passed over.
fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Runs every step that can be run. One that cannot is reported as not checked, with the reason.
fn verify_signed(root: &Path, envelope: &str, options: &Options<'_>, watcher: Option<Watcher<'_>>) -> Report {
    const UNSIGNED: &str = "nothing is known to be signed";
    let mut report = Report::default();
    let signed = match SignedFiles::open(root, envelope) {
        Ok(signed) => signed,
        Err(problem) => {
            report.add(Step::Signature, Check::failed([problem]));
            return report.skip_the_rest(UNSIGNED);
        }
    };

    let keys = Keys::gather(root, &signed, options);
    let signatures = timed(Step::Signature, || signature::check(&signed.files, &keys));
    let timestamps = timed(Step::Timestamps, || timestamps::check(root, &signed, options));
    let identity = timed(Step::Identity, || identity::check(&signed.files, &keys, &timestamps.proofs, options));
    let is_signed = signatures.status != Status::Failed;
    report.add(Step::Signature, signatures);
    report.add(Step::Identity, identity);
    report.proofs = timestamps.proofs;
    if !is_signed {
        return report.skip_the_rest(UNSIGNED);
    }
    report.signer = Some(one_line(did_of(&signed.files[0].envelope.key_id), 150));
    report.add(Step::Timestamps, timestamps.check);

    let hashes = timed(Step::Files, || hashes::check(root, &signed.files, options));
    report.add(Step::Files, hashes.check.clone());
    report.uncovered = hashes.uncovered.clone();
    if !signed.is_release {
        return report.skip_the_rest("this is not a record in a format that this mcp-census can derive");
    }

    let chain = match signed.chain(root) {
        Ok(chain) => chain,
        Err(problem) => {
            report.add(Step::Figures, Check::failed([problem]));
            return report.skip_the_rest("the record cannot be read");
        }
    };
    report.subject = Some(Subject::of(&chain));
    signing_time::check(&signed.files, &chain, &mut report);
    report.add(Step::Corrections, timed(Step::Corrections, || corrections::check(&chain, &keys, &hashes, options)));

    let methods = match Methods::of(&chain) {
        Ok(methods) => methods,
        Err(problem) => {
            report.add(Step::Replay, Check::failed([problem]));
            return report.skip_the_rest("its method is not known");
        }
    };
    match why_not_to_derive(&chain, &hashes, options) {
        Some(why) => report.skip_the_rest(why),
        None => {
            let evidence = EvidenceFiles {
                root,
                disclosed: options.evidence.as_deref(),
                record: &chain.newest().record,
                packs: &Packs::of(root),
            };
            let read_table = options.read_table.unwrap_or(census_tables::read_content);
            derive_again(evidence, &methods, read_table, watcher, report)
        }
    }
}

fn why_not_to_derive(chain: &Chain, hashes: &FileHashes, options: &Options<'_>) -> Option<&'static str> {
    if hashes.check.status == Status::Failed {
        Some("files are missing or altered")
    } else if !hashes.has_rows {
        Some("files are missing")
    } else if chain.is_withdrawn() {
        Some("the release is withdrawn")
    } else if options.skip_derivation {
        Some("it was not asked for")
    } else {
        None
    }
}

/// Steps 4 to 6 alone, on a first record that is yet to be signed.
pub(crate) fn check_unsigned(evidence: EvidenceFiles<'_>, rules: Rules, watcher: Option<Watcher<'_>>) -> Report {
    let methods = Methods { gathered: rules, graded: rules, superseded: Vec::new() };
    derive_again(evidence, &methods, census_tables::read_content, watcher, Report::default()).finish(evidence.root, &[])
}

/// Steps 4 to 6, on the newest record.
fn derive_again(
    evidence: EvidenceFiles<'_>,
    methods: &Methods<'_>,
    read_table: ReadTable,
    watcher: Option<Watcher<'_>>,
    mut report: Report,
) -> Report {
    let EvidenceFiles { root, record, .. } = evidence;
    let (figures, rows) = match timed(Step::Figures, || figures::check(root, record, methods, read_table)) {
        Ok(checked) => checked,
        Err(problem) => {
            report.add(Step::Figures, Check::failed([problem]));
            return report.skip_the_rest("the rows cannot be read");
        }
    };
    report.add(Step::Figures, figures);

    let plan = timed(Step::Plan, || plan::check(root, record, methods.gathered, &rows));
    report.add(Step::Plan, Check::from_result(plan));

    let replay = timed(Step::Replay, || replay::check(evidence, &rows, methods, watcher));
    report.add(Step::Replay, Check::from_result(replay));
    report
}

/// Runs one step in a span of its own, and logs how long it took.
fn timed<T>(step: Step, run: impl FnOnce() -> T) -> T {
    let _span = tracing::info_span!("step", number = step.number(), name = step.as_str()).entered();
    tracing::debug!("started");
    let started = Instant::now();
    let result = run();
    tracing::info!(elapsed = ?started.elapsed(), "finished");
    result
}
