//! The eight steps of VERIFY.md, one file for each.

mod corrections;
mod figures;
mod frame;
mod hashes;
mod identity;
mod plan;
mod replay;
mod report;
mod signature;
mod timestamps;

use std::path::{Path, PathBuf};

use census_kinds::ListWatcher;
use census_model::{
    files::{self, FileError},
    layout,
    record::RecordVersion,
};
use census_tables::Table;
pub use report::{Check, Numbered, ProofReport, Report, Status, Step, Subject};
use signature::Signed;

use crate::{
    Chain, Error, chain,
    derive::Archive,
    error::refuse,
    identity::DidDocument,
    timestamp::{Header, Headers},
};

/// What `--online` can look up. Failures are in words for the report.
pub trait Online {
    /// `None` if the server says that there is no such file.
    fn get(&self, url: &url::Url) -> Result<Option<Vec<u8>>, String>;

    /// The header at a height, and who vouches for it.
    fn header(&self, height: u64) -> Result<(Header, String), String>;
}

/// Compares a table with its file of rows. See [`Table::compare`] for why a caller may want to do this itself.
pub type CompareTable = fn(Table, &Path, &Path) -> Result<(), FileError>;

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
    /// A step that is not checked counts as a failure.
    pub strict: bool,
    /// Leaves out steps 4 to 6, for a release that is about to be corrected because they may fail.
    pub skip_derivation: bool,
    pub online: Option<&'a dyn Online>,
    pub compare_table: Option<CompareTable>,
    /// Sees the tool lists during replay. What it saw holds only if that step passes.
    pub watcher: Option<ListWatcher<'a>>,
}

/// Verifies a release, a `*.signed.json` or a `*.ots`. It is an error only if `path` is none of these.
pub fn verify(path: &Path, options: &Options<'_>) -> Result<Report, Error> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let first_signature = RecordVersion::default().signature_path();
    if let Some(folder) = options.evidence.as_ref().filter(|folder| !folder.is_dir()) {
        return refuse(format!("--evidence {} is not a folder", folder.display()));
    }
    std::fs::symlink_metadata(path).map_err(|cause| FileError { path: path.to_owned(), cause })?;
    let report = if path.is_dir() {
        if [layout::RECORD, first_signature.as_str()].iter().all(|name| path.join(name).symlink_metadata().is_err()) {
            return refuse(format!("{} has no record.json; name the folder of one release", path.display()));
        }
        verify_signed(path, first_signature.as_str(), options)
    } else if name.ends_with(".signed.json") {
        verify_signed(files::parent(path), &name, options)
    } else if name.ends_with(".ots") {
        timestamps::lone_proof(path, options)
    } else {
        return refuse(format!(
            "{} is not a release's folder, a *.signed.json or a *.ots; for a record, name the folder that holds it",
            path.display()
        ));
    };
    Ok(report.judged(if path.is_dir() { path } else { files::parent(path) }, options.strict))
}

fn verify_signed(root: &Path, envelope: &str, options: &Options<'_>) -> Report {
    let mut report = Report::default();
    let named = Signed::open(root, envelope);
    let is_release = named.as_ref().is_ok_and(Signed::is_our_record);
    // A broken chain is step 7's to report. The first record can be checked all the same.
    let versions = chain::versions(root).unwrap_or_else(|_| vec![RecordVersion::default()]);
    let opened = if is_release {
        versions.iter().map(|version| Signed::open(root, version.signature_path().as_str())).collect()
    } else {
        named.map(|one| vec![one])
    };
    let signed = match opened {
        Ok(signed) => signed,
        Err(problem) => {
            return report.stop_at(Step::Signature, Check::failed([problem]), "nothing is known to be signed");
        }
    };
    let keys = identity::Keys::gather(root, &signed, &versions, options);
    let signatures = signature::check(&signed, &keys);
    let timestamps = timestamps::check(root, &signed, is_release, options, &mut report.proofs);
    report.add(Step::Identity, identity::check(&signed, &keys, &report.proofs, options));
    if signatures.status == Status::Failed {
        return report.stop_at(Step::Signature, signatures, "nothing is known to be signed");
    }
    report.add(Step::Signature, signatures);
    report.add(Step::Timestamps, timestamps);
    let hashes = hashes::check(root, &signed, options, &mut report.uncovered);
    if !is_release {
        return report.stop_at(
            Step::Files,
            hashes.check,
            "this is not a record in a format that this mcp-census can derive",
        );
    }
    let links = match signature::links(&signed, &versions) {
        Ok(links) => links,
        Err(problem) => {
            report.add(Step::Files, hashes.check);
            return report.stop_at(Step::Figures, Check::failed([problem]), "the record cannot be read");
        }
    };
    let chain = Chain { root: root.to_owned(), links };
    report.subject = Some(Subject::of(&chain));
    report.add(Step::Corrections, corrections::check(&chain, &keys, &hashes, options));
    let obstacle = match () {
        () if hashes.check.status == Status::Failed => Some("files are missing or altered"),
        () if !hashes.has_rows => Some("files are missing"),
        () if chain.is_withdrawn() => Some("the release is withdrawn"),
        () => options.skip_derivation.then_some("it was not asked for"),
    };
    if let Some(why) = obstacle {
        return report.stop_at(Step::Files, hashes.check, why);
    }
    report.add(Step::Files, hashes.check);
    derive_again(&chain, options, report)
}

/// Steps 4 to 6, on the record that stands.
fn derive_again(chain: &Chain, options: &Options<'_>, mut report: Report) -> Report {
    let root = chain.root.as_path();
    let record = &chain.newest().record;
    let archive = Archive { root, disclosed: options.evidence.as_deref(), record };
    let (counted, rows) = match figures::check(root, record, options.compare_table.unwrap_or(Table::compare)) {
        Ok(counted) => counted,
        Err(problem) => return report.stop_at(Step::Figures, Check::failed([problem]), "the rows cannot be read"),
    };
    report.add(Step::Figures, counted);
    report.add(Step::Plan, plan::check(root, record, &rows).unwrap_or_else(|problem| Check::failed([problem])));
    report.add(
        Step::Replay,
        replay::check(archive, &rows, chain.fidelity(), options.watcher)
            .unwrap_or_else(|problem| Check::failed([problem])),
    );
    report
}

/// Fails, naming the first place where what `file` states is not what was derived.
fn expect_same<T: serde::Serialize + PartialEq>(
    file: &Path,
    part: &str,
    stated: &T,
    derived: &T,
    source: &str,
) -> Result<(), FileError> {
    if stated == derived {
        return Ok(());
    }
    let [stated, derived] = [stated, derived].map(|side| serde_json::to_value(side).unwrap_or_default());
    let (path, stated, derived) = census_model::canonical::first_difference(&stated, &derived).unwrap_or_default();
    let [stated, derived] = [stated, derived].map(|value| census_model::text::one_line(&value.to_string(), 100));
    Err(FileError::invalid(file, format!("{part}{path} is {stated}, but {source} {derived}")))
}

/// Fails unless the file holds exactly these rows.
fn expect_rows<T>(file: &Path, derived: &[T], source: &str) -> Result<(), FileError>
where
    T: serde::Serialize + serde::de::DeserializeOwned + PartialEq,
{
    let mut stated = files::read_rows::<T>(file)?;
    let mut derived = derived.iter();
    for number in 1_u64.. {
        match (stated.next().transpose()?, derived.next()) {
            (None, None) => break,
            (stated, derived) if stated.as_ref() == derived => {}
            (stated, derived) => expect_same(file, &format!("line {number}"), &stated.as_ref(), &derived, source)?,
        }
    }
    Ok(())
}
