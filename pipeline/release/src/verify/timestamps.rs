//! Step 8: each proof is of its file, and says no more than a real block header bears out.
//!
//! The step is as good as the weakest of the files that must be dated: every record, and every envelope.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use census_model::{
    files::{self, FileError, RelativePath},
    layout,
};

use super::{
    Check, LookupError, Options, ProofReport, Report, Step, hashes::name_if_missing, is_present, signature::SignedFiles,
};
use crate::timestamp::{Header, MAX_PROOF_BYTES, Proof, ProofState, StampNote, proof_paths};

const MAX_STAMPED_BYTES: u64 = 512 << 20;
/// With a longer name, there would be no room for the ending of its proof.
const MAX_STAMPED_NAME_BYTES: usize = 199;
/// A crafted proof could otherwise send us to the explorers thousands of times.
const MAX_HEADERS_FETCHED: usize = 32;

pub(super) struct Timestamps {
    pub check: Check,
    pub proofs: Vec<ProofReport>,
}

pub(super) fn check(root: &Path, signed: &SignedFiles, options: &Options<'_>) -> Timestamps {
    let stamped = StampedFiles::of(signed);
    let mut checker = ProofChecker::new(options);
    let mut proofs = Vec::new();
    let mut problems = Vec::new();
    for file in stamped.required.iter().chain(&stamped.optional) {
        if file.as_str().len() > MAX_STAMPED_NAME_BYTES {
            continue;
        }
        for name in proof_paths(file).into_iter().filter(|name| is_present(&name.under(root))) {
            match checker.check(&name.under(root), &file.under(root)) {
                Ok(proof) => proofs.push(ProofReport { path: name.to_string(), of: file.to_string(), ..proof }),
                Err(problem) => problems.push(problem),
            }
        }
    }
    if signed.is_release {
        for version in &signed.versions {
            let note = version.stamp_note_path().under(root);
            if note.exists()
                && let Err(problem) = check_note(root, &note, &proofs, options)
            {
                problems.push(problem);
            }
        }
    }
    let check = match weakest_proof(&stamped.required, &proofs) {
        Some(proof) => checker.conclude(proof),
        None => Check::not_checked("there is no proof, or not for every record and signature"),
    };
    Timestamps { check: check.unless(problems), proofs }
}

/// Verifies one `*.ots` against the file beside it.
pub(super) fn check_lone_proof(path: &Path, options: &Options<'_>) -> Report {
    let stamped = stamped_by(path);
    let mut checker = ProofChecker::new(options);
    let mut report = Report::default();
    match checker.check(path, &stamped) {
        Ok(proof) => {
            let mut check = checker.conclude(&proof);
            if !stamped.exists() {
                let why = format!("{}; but the file that it is said to date is missing", check.detail);
                check = Check::not_checked(why);
            }
            report.add(Step::Timestamps, check);
            report.proofs.push(proof);
        }
        Err(problem) => report.add(Step::Timestamps, Check::failed([problem])),
    }
    report
}

/// `FILE` for `FILE.ots` or `FILE.bitcoin.ots`.
fn stamped_by(proof: &Path) -> PathBuf {
    let stem = proof.with_extension("");
    if !stem.exists() && stem.extension().is_some_and(|ending| ending == "bitcoin") {
        return stem.with_extension("");
    }
    stem
}

struct StampedFiles {
    /// The step passes only if each of these is attested.
    required: Vec<RelativePath>,
    /// Their proofs are checked if there are any.
    optional: Vec<RelativePath>,
}

impl StampedFiles {
    fn of(signed: &SignedFiles) -> Self {
        let records: Vec<_> = signed.files.iter().map(|file| file.name.clone()).collect();
        let envelopes: Vec<_> = signed.files.iter().filter_map(|file| file.envelope_name.parse().ok()).collect();
        if signed.is_release {
            Self { required: [records, envelopes].concat(), optional: vec![RelativePath::known(layout::PLAN_SUMMARY)] }
        } else {
            // Other publishers may stamp only their record.
            Self { required: records, optional: envelopes }
        }
    }
}

/// Of each file's best proof, the one that shows the least. `None` if a file has no proof.
fn weakest_proof<'a>(required: &[RelativePath], proofs: &'a [ProofReport]) -> Option<&'a ProofReport> {
    let mut best_proofs = Vec::new();
    for file in required {
        let own_proofs = proofs.iter().filter(|proof| proof.of == file.as_str());
        best_proofs.push(own_proofs.max_by_key(|proof| proof.standing.state)?);
    }
    best_proofs.into_iter().min_by_key(|proof| (proof.standing.state, Reverse(proof.standing.block)))
}

/// Readers may believe the note, so it must not say more than its proofs do. Its hashes are not compared, since the
/// standard client upgrades a proof in place.
fn check_note(root: &Path, path: &Path, proofs: &[ProofReport], options: &Options<'_>) -> files::Result<()> {
    let (note, _) = files::read_json::<StampNote>(path)?;
    for (name, noted) in &note.proofs {
        let proof_file = name.under(root);
        if options.allow_missing && !proof_file.exists() {
            continue;
        }
        let is_borne_out =
            proofs.iter().any(|proof| proof.path == name.as_str() && proof.standing.state >= noted.state);
        if !is_borne_out {
            return Err(FileError::invalid(path, format!("{name} is not the {} proof that it states", noted.state)));
        }
    }
    Ok(())
}

#[derive(Clone)]
struct KnownHeader {
    header: Header,
    /// Who vouches for it, in words for the report.
    origin: String,
}

/// Checks proofs against block headers, which come from the user's file or else from explorers.
struct ProofChecker<'a> {
    options: &'a Options<'a>,
    /// By height. Each height is asked for once, and is then in one of these two.
    fetched: BTreeMap<u64, KnownHeader>,
    fetch_failures: BTreeMap<u64, LookupError>,
}

impl<'a> ProofChecker<'a> {
    fn new(options: &'a Options<'a>) -> Self {
        Self { options, fetched: BTreeMap::new(), fetch_failures: BTreeMap::new() }
    }

    fn header(&mut self, height: u64) -> Option<KnownHeader> {
        if let Some(header) = self.options.headers.0.get(&height) {
            return Some(KnownHeader { header: *header, origin: "--headers".to_owned() });
        }
        let online = self.options.online?;
        let was_asked = self.fetched.contains_key(&height) || self.fetch_failures.contains_key(&height);
        if !was_asked && self.fetched.len() + self.fetch_failures.len() < MAX_HEADERS_FETCHED {
            match online.header(height) {
                Ok((header, origin)) => {
                    self.fetched.insert(height, KnownHeader { header, origin });
                }
                Err(why) => {
                    self.fetch_failures.insert(height, why);
                }
            }
        }
        self.fetched.get(&height).cloned()
    }

    fn check(&mut self, path: &Path, stamped: &Path) -> files::Result<ProofReport> {
        let proof = Proof::parse(&files::read(path, MAX_PROOF_BYTES)?).map_err(|why| FileError::invalid(path, why))?;
        let stamped_bytes = match files::read(stamped, MAX_STAMPED_BYTES) {
            Ok(bytes) => Some(bytes),
            Err(error) if error.is_missing() && self.options.allow_missing => None,
            Err(error) => return Err(name_if_missing(error)),
        };
        let standing = proof
            .judge(stamped_bytes.as_deref(), |height| Some(self.header(height)?.header))
            .map_err(|why| FileError::invalid(path, why))?;
        let header_from = match standing.block {
            Some(height) if standing.state == ProofState::Attested => self.header(height).map(|known| known.origin),
            _ => None,
        };
        Ok(ProofReport { path: path.display().to_string(), of: stamped.display().to_string(), standing, header_from })
    }

    /// How the step ends if this is its weakest proof.
    fn conclude(&self, proof: &ProofReport) -> Check {
        let state = proof.standing.state;
        let block = proof.standing.block.unwrap_or_default();
        if let Some(time) = proof.standing.existed_by
            && let Some(origin) = &proof.header_from
        {
            let time = time.to_the_second();
            return Check::passed(format!("{state}: existed by {time}, block {block}, header from {origin}"));
        }
        if state == ProofState::Pending {
            return Check::not_checked(format!("{state}: {}", state.meaning()));
        }
        let why = self
            .fetch_failures
            .values()
            .next()
            .map_or("pass --headers FILE or --online".to_owned(), ToString::to_string);
        Check::not_checked(format!("{state}: block {block} was not checked; {why}"))
    }
}
