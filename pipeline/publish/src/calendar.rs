//! `stamp` and `upgrade`: the OpenTimestamps calendar protocol. Proofs are only ever added.

use std::path::Path;

use census_model::{
    evidence::HttpMethod,
    files::{self, FileError, MAX_DOCUMENT_BYTES, RelativePath},
    layout,
    record::RecordVersion,
    run::{self, Run, Stage},
};
use census_net::Outgoing;
use census_release::{
    Chain,
    timestamp::{Attestation, MAX_PROOF_BYTES, NotedProof, Proof, ProofState, StampNote, Tree, proof_paths},
    verify::{self, Options},
};
use serde::Serialize;
use url::Url;

use crate::{Client, Error, client::under};

/// The public aggregators. Their proofs name the calendars behind them.
pub const DEFAULT_CALENDARS: [&str; 4] = [
    "https://a.pool.opentimestamps.org",
    "https://b.pool.opentimestamps.org",
    "https://a.pool.eternitywall.com",
    "https://ots.btc.catallaxy.com",
];
const PUBLIC_CALENDAR_DOMAINS: [&str; 3] =
    [".calendar.opentimestamps.org", ".calendar.eternitywall.com", ".calendar.catallaxy.com"];
const MAX_REPLY_BYTES: usize = 10_000;

/// What became of one file's proof.
#[derive(Debug, Serialize)]
pub struct Stamped {
    pub proof: RelativePath,
    pub state: ProofState,
    /// This call wrote it.
    pub is_new: bool,
    /// What went wrong with any calendar.
    pub notes: Vec<String>,
}

/// Which of the calendars that a proof names may be asked. The proof itself is not to be trusted.
pub struct Trusted {
    pub named: Vec<Url>,
    pub public_ones_too: bool,
}

impl Trusted {
    fn admits(&self, calendar: &str) -> Option<Url> {
        let url = Url::parse(calendar).ok()?;
        let is_public = url.domain().is_some_and(|domain| {
            calendar == format!("https://{domain}")
                && PUBLIC_CALENDAR_DOMAINS.iter().any(|suffix| domain.ends_with(suffix))
        });
        let is_named =
            self.named.iter().any(|named| named.as_str().trim_end_matches('/') == url.as_str().trim_end_matches('/'));
        (is_named || (is_public && self.public_ones_too)).then_some(url)
    }
}

fn ask(method: HttpMethod, url: Url) -> Outgoing {
    Outgoing::new(method, url, MAX_REPLY_BYTES).header("accept", "application/vnd.opentimestamps.v1")
}

fn read_proof(root: &Path, name: &RelativePath, stamped: &RelativePath) -> Result<(Proof, ProofState), FileError> {
    let path = name.under(root);
    let of = files::read(&stamped.under(root), MAX_DOCUMENT_BYTES)?;
    let proof = Proof::parse(&files::read(&path, MAX_PROOF_BYTES)?).map_err(|why| FileError::invalid(&path, why))?;
    let standing = proof.judge(Some(&of), |_| None).map_err(|why| FileError::invalid(&path, why))?;
    Ok((proof, standing.state))
}

fn signed_files(version: RecordVersion) -> [RelativePath; 2] {
    [version.record_path(), version.signature_path()]
}

/// Stamps each record of a release and its signature, or the plan of a run that has not been probed.
pub fn stamp(root: &Path, calendars: &[Url], needed: usize, client: &Client) -> Result<Vec<Stamped>, Error> {
    let calendars: Vec<_> = calendars.iter().collect::<std::collections::BTreeSet<_>>().into_iter().collect();
    if calendars.len() < needed {
        return Err(Error::Refused(format!(
            "{needed} calendars must accept, and fewer are named; add --calendar, or lower --min-calendars"
        )));
    }
    let stamp_all = |stamped: &[RelativePath]| stamp_files(root, stamped, &calendars, needed, client);
    if !root.join(layout::RECORD).exists() {
        if !root.join(Stage::Frame.as_str()).exists() {
            return Err(Error::Refused(format!(
                "{} is not the folder of a release or of a planned run",
                root.display()
            )));
        }
        let run = Run::open(root)?;
        run.plan()?;
        if !run.path(layout::PLAN_PROOF).exists()
            && (run.probe().is_ok() || (run.path(layout::PROBE_JOURNAL).exists() && !run.has(Stage::Probe)))
        {
            let why = "probing has begun, so a proof could no longer show that the plan came first";
            return Err(Error::Refused(format!("{why}; stamp the release instead")));
        }
        return stamp_all(&[RelativePath::known(layout::PLAN_SUMMARY)]);
    }
    let _only_writer = run::lock(root)?;
    if let Some(problem) =
        verify::verify(root, &Options { skip_derivation: true, ..Options::default() })?.first_damage()
    {
        return Err(Error::Unverified(problem));
    }
    let mut all = Vec::new();
    for version in Chain::open(root)?.links.iter().map(|link| link.record.record_version) {
        all.extend(stamp_all(&signed_files(version))?);
        write_note(root, version)?;
    }
    Ok(all)
}

fn stamp_files(
    root: &Path,
    stamped: &[RelativePath],
    calendars: &[&Url],
    needed: usize,
    client: &Client,
) -> Result<Vec<Stamped>, Error> {
    let stamp_one = |name: &RelativePath| {
        let [path, _] = proof_paths(name);
        let is_new = !path.under(root).exists();
        let mut notes = Vec::new();
        if is_new {
            let proof =
                submit(&files::read(&name.under(root), MAX_DOCUMENT_BYTES)?, calendars, needed, client, &mut notes)?;
            files::create(&path.under(root), &proof.to_bytes())?;
        }
        Ok(Stamped { state: read_proof(root, &path, name)?.1, proof: path, is_new, notes })
    };
    stamped.iter().map(stamp_one).collect()
}

fn submit(
    bytes: &[u8],
    calendars: &[&Url],
    needed: usize,
    client: &Client,
    notes: &mut Vec<String>,
) -> Result<Proof, Error> {
    // With a nonce, a calendar learns nothing about the file.
    let mut nonce = vec![0; 16];
    getrandom::fill(&mut nonce).map_err(|why| Error::Refused(format!("the system gave no randomness: {why}")))?;
    let commitment = Proof::commitment(bytes, &nonce);
    let mut tree = Tree::default();
    for calendar in calendars {
        let reply = client
            .call(ask(HttpMethod::Post, under(calendar, "digest")).body(commitment.clone()))
            .map_err(|why| why.to_string());
        let is_promise = |branch: &Tree| {
            branch.attestations(&commitment).iter().any(|(_, claim)| matches!(claim, Attestation::Pending(_)))
        };
        match reply.and_then(|reply| {
            Tree::parse(&reply, &commitment).ok().filter(is_promise).ok_or(format!("{calendar}: its reply is no proof"))
        }) {
            Ok(branch) => tree.merge(branch),
            Err(why) => notes.push(why),
        }
    }
    if calendars.len() - notes.len() < needed {
        let accepted = calendars.len() - notes.len();
        return Err(Error::Refused(format!(
            "{accepted} of the {needed} calendars needed accepted; try again later. {}",
            notes.join("; ")
        )));
    }
    Ok(Proof::new(bytes, &nonce, tree))
}

fn write_note(root: &Path, version: RecordVersion) -> Result<(), FileError> {
    let mut note = StampNote::default();
    let path = version.stamp_note_path().under(root);
    for stamped in signed_files(version) {
        let [name, _] = proof_paths(&stamped);
        let (proof, state) = read_proof(root, &name, &stamped)?;
        let sha256 = files::FileEntry::of_stored(&name.under(root))?.sha256;
        let calendars = pending(&proof).into_iter().map(|(url, _)| url).collect();
        note.proofs.insert(name, NotedProof { sha256, state, calendars });
    }
    if path.exists() { Ok(()) } else { files::create(&path, &files::pretty_json(&note)) }
}

/// Each calendar that has made a promise, with the message that it is about.
fn pending(proof: &Proof) -> Vec<(String, Vec<u8>)> {
    let promises = proof.attestations().into_iter().filter_map(|(message, claim)| match claim {
        Attestation::Pending(calendar) => Some((calendar.clone(), message)),
        _ => None,
    });
    promises.collect()
}

/// Asks calendars whether they have reached Bitcoin, and writes what they have as new files.
pub fn upgrade(root: &Path, trusted: &Trusted, client: &Client) -> Result<Vec<Stamped>, Error> {
    let _only_writer = run::lock(root)?;
    let chain = root.join(layout::RECORD).exists().then(|| Chain::open(root)).transpose()?;
    let signed = chain.iter().flat_map(|chain| &chain.links).flat_map(|link| signed_files(link.record.record_version));
    let stamped: Vec<_> = signed
        .chain([RelativePath::known(layout::PLAN_SUMMARY)])
        .filter(|name| proof_paths(name)[0].under(root).exists())
        .collect();
    if stamped.is_empty() {
        return Err(Error::Refused(format!("{0} has no proof; run `mcp-census stamp {0}` first", root.display())));
    }
    stamped.iter().map(|name| upgrade_one(root, name, trusted, client)).collect()
}

fn upgrade_one(root: &Path, stamped: &RelativePath, trusted: &Trusted, client: &Client) -> Result<Stamped, Error> {
    const MOST_CALENDARS_ASKED: usize = 16;
    let [first, upgraded] = proof_paths(stamped);
    if upgraded.under(root).exists() {
        return Ok(Stamped {
            state: read_proof(root, &upgraded, stamped)?.1,
            proof: upgraded,
            is_new: false,
            notes: Vec::new(),
        });
    }
    let (mut proof, state) = read_proof(root, &first, stamped)?;
    let mut notes = Vec::new();
    let mut has_answer = false;
    for (calendar, message) in pending(&proof).into_iter().take(MOST_CALENDARS_ASKED) {
        let Some(url) = trusted.admits(&calendar) else {
            notes.push(format!("{calendar} was not asked; if you trust it, pass --calendar {calendar}"));
            continue;
        };
        let reply = client
            .find(ask(HttpMethod::Get, under(&url, &format!("timestamp/{}", hex::encode(&message)))))
            .map_err(|why| why.to_string());
        match reply.and_then(|reply| {
            reply.map(|reply| Tree::parse(&reply, &message).map_err(|why| format!("{calendar}: {why}"))).transpose()
        }) {
            Ok(branch) => {
                has_answer = true;
                branch.iter().for_each(|branch| proof.graft(&message, branch));
            }
            Err(why) => notes.push(why),
        }
    }
    if !has_answer {
        return Err(Error::Refused(format!("no calendar answered for {first}: {}", notes.join("; "))));
    }
    // Reading it back applies the limits on depth to the grafted whole.
    let reached = Proof::parse(&proof.to_bytes()).ok().and_then(|proof| proof.judge(None, |_| None).ok());
    if reached.is_none_or(|standing| standing.state != ProofState::Claimed)
        || proof.to_bytes().len() as u64 > MAX_PROOF_BYTES
    {
        return Ok(Stamped { proof: first, state, is_new: false, notes });
    }
    files::create(&upgraded.under(root), &proof.to_bytes())?;
    Ok(Stamped { proof: upgraded, state: ProofState::Claimed, is_new: true, notes })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_named_and_public_calendars_are_asked() {
        let named = vec!["https://mine.example/ots/".parse().unwrap()];
        let alice = "https://alice.btc.calendar.opentimestamps.org";
        let both = Trusted { named, public_ones_too: true };
        assert!(both.admits(alice).is_some() && both.admits("https://mine.example/ots").is_some());
        for other in [
            &alice.replace("https", "http"),
            &format!("{alice}/x"),
            &format!("{alice}:8443"),
            &format!("{alice}.example"),
            "https://mine.example",
        ] {
            assert!(both.admits(other).is_none(), "{other}");
        }
        assert!(Trusted { public_ones_too: false, ..both }.admits(alice).is_none());
    }
}
