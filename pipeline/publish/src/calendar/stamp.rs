//! `stamp`: submits a salted hash of each file to the calendars, and stores their promises as its proof.

use std::{collections::BTreeSet, path::Path};

use census_model::{
    evidence::HttpMethod,
    files::{self, FileEntry, FileError, MAX_DOCUMENT_BYTES, RelativePath},
    layout,
    mask::Masker,
    record::RecordVersion,
    run::{self, Run, Stage},
};
use census_net::ServiceClient;
use census_release::{
    Chain,
    timestamp::{Attestation, NotedProof, Proof, StampNote, Tree, proof_paths},
    verify::{self, Options},
};
use url::Url;

use super::{CalendarError, CalendarFault, Stamped, calendar_request, promises, read_proof, signed_files};
use crate::{
    Error,
    request::{Repeat, call, under},
};

const NONCE_BYTES: usize = 16;

/// Stamps each record of a release and its signature, or the plan of a run that has not been probed.
/// `needed` of the calendars must accept each file.
#[tracing::instrument(skip_all)]
pub async fn stamp(
    root: &Path,
    calendars: &[Url],
    needed: usize,
    client: &mut ServiceClient,
) -> Result<Vec<Stamped>, Error> {
    // A calendar that is named twice counts once.
    let calendars = BTreeSet::from_iter(calendars);
    if calendars.len() < needed {
        return Err(CalendarError::TooFewNamed { needed }.into());
    }
    let mut stamper = Stamper { root, calendars, needed, client };
    if root.join(layout::RECORD).exists() { stamper.stamp_release().await } else { stamper.stamp_plan().await }
}

struct Stamper<'a> {
    root: &'a Path,
    calendars: BTreeSet<&'a Url>,
    needed: usize,
    client: &'a mut ServiceClient,
}

impl Stamper<'_> {
    async fn stamp_release(&mut self) -> Result<Vec<Stamped>, Error> {
        let _only_writer = run::lock(self.root)?;
        let report = verify::verify(self.root, &Options { skip_derivation: true, ..Options::default() })?;
        if let Some(problem) = report.first_damage() {
            return Err(Error::Unverified(problem));
        }
        files::clear_leftovers(self.root)?;
        let mut stamped = Vec::new();
        for link in &Chain::open(self.root)?.links {
            let version = link.record.record_version;
            for name in signed_files(version) {
                stamped.push(self.stamp_file(&name).await?);
            }
            write_note(self.root, version)?;
        }
        Ok(stamped)
    }

    async fn stamp_plan(&mut self) -> Result<Vec<Stamped>, Error> {
        if !self.root.join(Stage::Frame.as_str()).exists() {
            return Err(CalendarError::NothingToStamp(self.root.to_owned()).into());
        }
        let run = Run::open(self.root)?;
        run.plan()?;
        if !run.path(layout::PLAN_PROOF).exists() && has_begun_probing(&run) {
            return Err(CalendarError::ProbingHasBegun.into());
        }
        Ok(vec![self.stamp_file(&RelativePath::known(layout::PLAN_SUMMARY)).await?])
    }

    /// A file that has a proof keeps it.
    async fn stamp_file(&mut self, name: &RelativePath) -> Result<Stamped, Error> {
        let [proof_name, _upgraded] = proof_paths(name);
        let path = proof_name.under(self.root);
        let is_new = !path.exists();
        let mut notes = Vec::new();
        if is_new {
            let bytes = files::read(&name.under(self.root), MAX_DOCUMENT_BYTES)?;
            let proof = self.submit(&bytes, &mut notes).await?;
            files::create(&path, &proof.to_bytes())?;
        }
        let (_, state) = read_proof(self.root, &proof_name, name)?;
        Ok(Stamped { proof: proof_name, state, is_new, notes })
    }

    /// Adds a note for each calendar that did not accept.
    async fn submit(&mut self, bytes: &[u8], notes: &mut Vec<String>) -> Result<Proof, CalendarError> {
        let mut nonce = [0; NONCE_BYTES];
        getrandom::fill(&mut nonce).map_err(CalendarError::NoRandomness)?;
        let commitment = Proof::commitment(bytes, &nonce);
        let mut replies = Tree::default();
        let mut accepted = 0;
        for calendar in &self.calendars {
            match ask_for_promise(self.client, calendar, &commitment).await {
                Ok(reply) => {
                    replies.merge(reply);
                    accepted += 1;
                }
                Err(fault) => notes.push(fault.to_string()),
            }
        }
        tracing::info!(accepted, needed = self.needed, "submitted a file to the calendars");
        if accepted < self.needed {
            return Err(CalendarError::TooFewAccepted { accepted, needed: self.needed, notes: notes.clone() });
        }
        Ok(Proof::new(bytes, &nonce, replies))
    }
}

/// A probe of an earlier plan does not count.
fn has_begun_probing(run: &Run) -> bool {
    let is_unfinished = run.path(layout::PROBE_JOURNAL).exists() && !run.has(Stage::Probe);
    run.probe().is_ok() || is_unfinished
}

async fn ask_for_promise(client: &mut ServiceClient, calendar: &Url, commitment: &[u8]) -> Result<Tree, CalendarFault> {
    let request = calendar_request(HttpMethod::Post, under(calendar, "digest")).body(commitment.to_vec());
    let reply = call(client, request, Repeat::Never).await?;
    match Tree::parse(&reply, commitment) {
        Ok(tree) if has_promise(&tree, commitment) => Ok(tree),
        _ => Err(CalendarFault::NoPromise(Masker::default().url(calendar.as_str()))),
    }
}

fn has_promise(tree: &Tree, message: &[u8]) -> bool {
    tree.attestations(message).iter().any(|(_, attestation)| matches!(attestation, Attestation::Pending(_)))
}

/// Writes `record.ots.json`, unless it is there.
fn write_note(root: &Path, version: RecordVersion) -> Result<(), FileError> {
    let mut note = StampNote::default();
    for stamped in signed_files(version) {
        let [name, _upgraded] = proof_paths(&stamped);
        let (proof, state) = read_proof(root, &name, &stamped)?;
        let sha256 = FileEntry::of_stored(&name.under(root))?.sha256;
        let calendars = promises(&proof).into_iter().map(|promise| promise.calendar).collect();
        note.proofs.insert(name, NotedProof { sha256, state, calendars });
    }
    let path = version.stamp_note_path().under(root);
    if path.exists() { Ok(()) } else { files::create(&path, &files::pretty_json(&note)) }
}
