//! Step 8: each proof is of its file, and says no more than a real block header bears out.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use census_model::{
    Digest,
    files::{self, FileError, RelativePath},
    layout,
};

use super::{Check, Options, ProofReport, Report, Step, hashes::say_missing, signature::Signed};
use crate::timestamp::{Header, MAX_PROOF_BYTES, Proof, ProofState, StampNote, proof_paths};

const MAX_STAMPED_BYTES: u64 = 512 << 20;
/// A crafted proof could otherwise send us to the explorers thousands of times.
const MOST_HEADERS_FETCHED: usize = 32;

/// Headers from the user's file, or else from explorers.
struct Blocks<'a> {
    options: &'a Options<'a>,
    fetched: BTreeMap<u64, Result<(Header, String), String>>,
}

impl Blocks<'_> {
    fn get(&mut self, height: u64) -> Option<(Header, String)> {
        if let Some(header) = self.options.headers.0.get(&height) {
            return Some((*header, "--headers".to_owned()));
        }
        let online = self
            .options
            .online
            .filter(|_| self.fetched.len() < MOST_HEADERS_FETCHED || self.fetched.contains_key(&height))?;
        self.fetched.entry(height).or_insert_with(|| online.header(height)).clone().ok()
    }

    fn judge(&mut self, path: &Path, stamped: &Path, allow_missing: bool) -> Result<ProofReport, FileError> {
        let proof = Proof::parse(&files::read(path, MAX_PROOF_BYTES)?).map_err(|why| FileError::invalid(path, why))?;
        let bytes = match files::read(stamped, MAX_STAMPED_BYTES) {
            Err(error) if error.is_missing() && allow_missing => None,
            read => Some(read.map_err(say_missing)?),
        };
        let standing = proof
            .judge(bytes.as_deref(), |height| Some(self.get(height)?.0))
            .map_err(|why| FileError::invalid(path, why))?;
        let header_from = standing
            .block
            .filter(|_| standing.state == ProofState::Attested)
            .and_then(|height| Some(self.get(height)?.1));
        Ok(ProofReport { path: path.display().to_string(), of: stamped.display().to_string(), standing, header_from })
    }

    /// `weakest` is the best proof of the file that has the least.
    fn conclude(&self, weakest: Option<&ProofReport>) -> Check {
        let Some(ProofReport { standing, header_from, .. }) = weakest else {
            return Check::not_checked("there is no proof, or not for every record and signature");
        };
        let state = standing.state;
        let block = standing.block.unwrap_or_default();
        let trouble = self.fetched.values().find_map(|fetched| fetched.as_ref().err());
        match (standing.existed_by, header_from) {
            (Some(time), Some(source)) => Check::passed(format!(
                "{state}: existed by {}, block {block}, header from {source}",
                time.to_the_second()
            )),
            _ if state == ProofState::Pending => Check::not_checked(format!("{state}: {}", state.meaning())),
            _ => Check::not_checked(format!(
                "{state}: block {block} was not checked; {}",
                trouble.map_or("pass --headers FILE or --online", String::as_str)
            )),
        }
    }
}

pub(super) fn check(
    root: &Path,
    signed: &[Signed],
    is_release: bool,
    options: &Options<'_>,
    proofs: &mut Vec<ProofReport>,
) -> Check {
    let mut blocks = Blocks { options, fetched: BTreeMap::new() };
    let mut problems = Vec::new();
    // Other publishers may stamp only their record.
    let envelopes = signed.iter().filter_map(|one| one.envelope_name.parse().ok());
    let required: Vec<RelativePath> =
        signed.iter().map(|one| one.name.clone()).chain(envelopes.clone().filter(|_| is_release)).collect();
    let optional =
        envelopes.filter(|_| !is_release).chain(is_release.then(|| RelativePath::known(layout::PLAN_SUMMARY)));
    for stamped in required.iter().cloned().chain(optional).filter(|name| name.as_str().len() < 200) {
        for name in proof_paths(&stamped).into_iter().filter(|name| name.under(root).symlink_metadata().is_ok()) {
            match blocks.judge(&name.under(root), &stamped.under(root), options.allow_missing) {
                Ok(report) => proofs.push(ProofReport { path: name.to_string(), of: stamped.to_string(), ..report }),
                Err(problem) => problems.push(problem),
            }
        }
    }
    let notes =
        signed.iter().filter(|_| is_release).map(|one| root.join(one.name.as_str().replace(".json", ".ots.json")));
    problems
        .extend(notes.filter(|note| note.exists()).filter_map(|note| check_note(root, &note, proofs, options).err()));
    let best = |name: &RelativePath| {
        proofs.iter().filter(|proof| proof.of == name.as_str()).max_by_key(|proof| proof.standing.state)
    };
    let weakest = required
        .iter()
        .map(best)
        .min_by_key(|best| best.map(|proof| (proof.standing.state, std::cmp::Reverse(proof.standing.block))));
    blocks.conclude(weakest.flatten()).unless(problems)
}

/// Readers may believe the note, so it must not say more than its proofs do.
fn check_note(root: &Path, path: &Path, proofs: &[ProofReport], options: &Options<'_>) -> Result<(), FileError> {
    let (note, _): (StampNote, _) = files::read_json(path)?;
    for (name, noted) in note.proofs.iter().filter(|(name, _)| !options.allow_missing || name.under(root).exists()) {
        let is_borne_out =
            proofs.iter().any(|proof| proof.path == name.as_str() && proof.standing.state >= noted.state);
        if !is_borne_out || Digest::of(files::read(&name.under(root), MAX_PROOF_BYTES)?) != noted.sha256 {
            return Err(FileError::invalid(path, format!("{name} is not the {} proof that it states", noted.state)));
        }
    }
    Ok(())
}

pub(super) fn lone_proof(path: &Path, options: &Options<'_>) -> Report {
    let mut blocks = Blocks { options, fetched: BTreeMap::new() };
    let mut report = Report::default();
    let stem = path.with_extension("");
    let stamped: PathBuf = if !stem.exists() && stem.extension().is_some_and(|last| last == "bitcoin") {
        stem.with_extension("")
    } else {
        stem
    };
    let judged = blocks.judge(path, &stamped, options.allow_missing);
    let mut check =
        judged.as_ref().map_or_else(|problem| Check::failed([problem]), |proof| blocks.conclude(Some(proof)));
    if judged.is_ok() && !stamped.exists() {
        check = Check::not_checked(format!("{}; but the file that it is said to date is missing", check.detail));
    }
    report.proofs.extend(judged.ok());
    report.add(Step::Timestamps, check);
    report
}
