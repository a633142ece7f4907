//! `upgrade`: asks the calendars that a proof names whether they have reached Bitcoin.

use std::path::Path;

use census_model::{
    evidence::HttpMethod,
    files::{self, RelativePath},
    layout, run,
};
use census_net::ServiceClient;
use census_release::{
    Chain,
    timestamp::{MAX_PROOF_BYTES, Proof, ProofState, Tree, proof_paths},
};
use url::Url;

use super::{CalendarError, CalendarFault, Promise, Stamped, calendar_request, promises, read_proof, signed_files};
use crate::{
    Error,
    request::{Repeat, find, under},
};

const PUBLIC_CALENDAR_DOMAINS: [&str; 3] =
    [".calendar.opentimestamps.org", ".calendar.eternitywall.com", ".calendar.catallaxy.com"];
/// A crafted proof could otherwise send us to a calendar thousands of times.
const MOST_PROMISES_ASKED: usize = 16;

/// Which of the calendars that a proof names may be asked. The proof itself is not to be trusted.
pub struct Trusted {
    pub named: Vec<Url>,
    pub public_ones_too: bool,
}

impl Trusted {
    fn admits(&self, calendar: &str) -> Option<Url> {
        let url = Url::parse(calendar).ok()?;
        let is_named =
            self.named.iter().any(|named| named.as_str().trim_end_matches('/') == url.as_str().trim_end_matches('/'));
        // A public calendar is its bare origin, with no port and no path.
        let is_public = url.domain().is_some_and(|domain| {
            calendar == format!("https://{domain}")
                && PUBLIC_CALENDAR_DOMAINS.iter().any(|suffix| domain.ends_with(suffix))
        });
        if is_named || (is_public && self.public_ones_too) { Some(url) } else { None }
    }
}

/// Upgrades every proof in a release or a run, and writes those that have reached Bitcoin as new files.
#[tracing::instrument(skip_all)]
pub async fn upgrade(root: &Path, trusted: &Trusted, client: &mut ServiceClient) -> Result<Vec<Stamped>, Error> {
    let _only_writer = run::lock(root)?;
    let stamped = stamped_files(root)?;
    if stamped.is_empty() {
        return Err(CalendarError::NotStamped(root.to_owned()).into());
    }
    files::clear_leftovers(root)?;
    let mut upgraded = Vec::new();
    for name in &stamped {
        upgraded.push(upgrade_proof_of(root, name, trusted, client).await?);
    }
    Ok(upgraded)
}

fn stamped_files(root: &Path) -> Result<Vec<RelativePath>, Error> {
    let mut names = Vec::new();
    if root.join(layout::RECORD).exists() {
        for link in &Chain::open(root)?.links {
            names.extend(signed_files(link.record.record_version));
        }
    }
    names.push(RelativePath::known(layout::PLAN_SUMMARY));
    names.retain(|name| {
        let [pending, _upgraded] = proof_paths(name);
        pending.under(root).exists()
    });
    Ok(names)
}

async fn upgrade_proof_of(
    root: &Path,
    stamped: &RelativePath,
    trusted: &Trusted,
    client: &mut ServiceClient,
) -> Result<Stamped, Error> {
    let [pending, upgraded] = proof_paths(stamped);
    if upgraded.under(root).exists() {
        let (_, state) = read_proof(root, &upgraded, stamped)?;
        return Ok(Stamped { proof: upgraded, state, is_new: false, notes: Vec::new() });
    }
    let (mut proof, state) = read_proof(root, &pending, stamped)?;
    let mut notes = Vec::new();
    let mut has_answer = false;
    for promise in promises(&proof).iter().take(MOST_PROMISES_ASKED) {
        match ask_for_anchor(client, trusted, promise).await {
            Ok(Some(branch)) => {
                proof.graft(&promise.message, &branch);
                has_answer = true;
            }
            Ok(None) => has_answer = true,
            Err(fault) => notes.push(fault.to_string()),
        }
    }
    if !has_answer {
        return Err(CalendarError::NoAnswer { proof: pending, notes }.into());
    }
    let bytes = proof.to_bytes();
    if !claims_a_block(&bytes) {
        return Ok(Stamped { proof: pending, state, is_new: false, notes });
    }
    files::create(&upgraded.under(root), &bytes)?;
    Ok(Stamped { proof: upgraded, state: ProofState::Claimed, is_new: true, notes })
}

/// `None` if the calendar has nothing yet.
async fn ask_for_anchor(
    client: &mut ServiceClient,
    trusted: &Trusted,
    promise: &Promise,
) -> Result<Option<Tree>, CalendarFault> {
    let Promise { calendar, message } = promise;
    let base = trusted.admits(calendar).ok_or_else(|| CalendarFault::Untrusted(calendar.clone()))?;
    let url = under(&base, &format!("timestamp/{}", hex::encode(message)));
    let Some(reply) = find(client, calendar_request(HttpMethod::Get, url), Repeat::Never).await? else {
        return Ok(None);
    };
    let branch = Tree::parse(&reply, message).map_err(|why| CalendarFault::BadReply(calendar.clone(), why))?;
    Ok(Some(branch))
}

/// The bytes are read back, since the grafted whole must keep to the limits that `verify` will apply.
fn claims_a_block(bytes: &[u8]) -> bool {
    if bytes.len() as u64 > MAX_PROOF_BYTES {
        return false;
    }
    let Ok(proof) = Proof::parse(bytes) else { return false };
    proof.judge(None, |_| None).is_ok_and(|standing| standing.state == ProofState::Claimed)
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
