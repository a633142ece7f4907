//! An OpenTimestamps calendar whose chain is made up.
//!
//! A proof is a list of operations that leads from a digest to an attestation. It is written by hand here, so that
//! the lab shares no encoder with the census.

use std::{
    collections::HashSet,
    io,
    sync::{Arc, Mutex},
    time::SystemTime,
};

use sha2::{Digest, Sha256};
use tokio::task::JoinSet;

use crate::wire::{
    lock,
    reply::{BINARY, Reply, TEXT},
    request::Request,
    server::{self, Handler},
};

const MAX_DIGEST_BYTES: usize = 64;

// The bytes that start an attestation or an operation.
const ATTESTATION: u8 = 0x00;
const SHA256: u8 = 0x08;
const APPEND: u8 = 0xf0;
const PREPEND: u8 = 0xf1;

// The tags of the two kinds of attestation.
const PENDING: [u8; 8] = [0x83, 0xdf, 0xe3, 0x0d, 0x2e, 0xf9, 0x0c, 0x8e];
const BITCOIN: [u8; 8] = [0x05, 0x88, 0x96, 0x0d, 0x73, 0xd7, 0x19, 0x01];

/// Serves `POST /digest` and `GET /timestamp/HEX` until dropped.
pub struct Calendar {
    api: Arc<CalendarApi>,
    _tasks: JoinSet<()>,
}

/// A way for every answer of a calendar to go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CalendarFault {
    /// 500 with a line of text.
    Status500,
    /// 200 with bytes that are no proof.
    Garbage,
    /// 200 with a well-formed proof of about 100 kB, ten times what the reference client reads.
    Oversized,
}

impl Calendar {
    /// Starts with no digests and no block.
    pub async fn start() -> io::Result<Calendar> {
        let (listener, port) = server::listen()?;
        let api = Arc::new(CalendarApi { url: server::origin(port), state: Mutex::default() });
        let mut tasks = JoinSet::new();
        tasks.spawn(server::serve(listener, None, api.clone()));
        Ok(Calendar { api, _tasks: tasks })
    }

    /// `http://127.0.0.1:PORT`, which its pending attestations also name.
    pub fn url(&self) -> String {
        self.api.url.clone()
    }

    /// From now on, every known commitment upgrades to a Bitcoin attestation at `height`. No real block has the
    /// Merkle root that such a proof ends in.
    pub fn mine(&self, height: u64) {
        lock(&self.api.state).height = Some(height);
    }

    /// Makes every request fail, until the fault is set to `None`.
    pub fn set_fault(&self, fault: Option<CalendarFault>) {
        lock(&self.api.state).fault = fault;
    }

    /// Every digest accepted so far, oldest first.
    pub fn digests(&self) -> Vec<Vec<u8>> {
        lock(&self.api.state).digests.clone()
    }
}

struct CalendarApi {
    url: String,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    digests: Vec<Vec<u8>>,
    /// What each pending proof ends in. A client asks for the rest of the proof by it.
    commitments: HashSet<Vec<u8>>,
    /// The height of the block, once one is mined.
    height: Option<u64>,
    fault: Option<CalendarFault>,
}

impl Handler for CalendarApi {
    fn answer(&self, request: &Request) -> Reply {
        let seen = &request.seen;
        if seen.is_chunked() {
            return Reply::new(400, TEXT, "Content-Length is required").closing();
        }
        let fault = lock(&self.state).fault;
        if let Some(fault) = fault {
            return self.faulty_reply(fault);
        }
        match (seen.method.as_str(), seen.path()) {
            ("POST", "/digest") => self.submit(request),
            ("GET", path) if let Some(commitment) = path.strip_prefix("/timestamp/") => self.upgrade(commitment),
            _ => Reply::new(404, TEXT, "no such path"),
        }
    }
}

impl CalendarApi {
    fn faulty_reply(&self, fault: CalendarFault) -> Reply {
        match fault {
            CalendarFault::Status500 => Reply::new(500, TEXT, "the calendar is down"),
            CalendarFault::Garbage => Reply::new(200, BINARY, "this is no proof"),
            CalendarFault::Oversized => {
                let step = [with_argument(APPEND, &[0; 1000]), vec![SHA256]].concat();
                Reply::new(200, BINARY, [step.repeat(100), self.pending_attestation()].concat())
            }
        }
    }

    fn submit(&self, request: &Request) -> Reply {
        let digest = &request.body;
        if request.seen.header("content-length").is_none() {
            return Reply::new(400, TEXT, "Content-Length is required");
        }
        if digest.len() > MAX_DIGEST_BYTES {
            return Reply::new(400, TEXT, "a digest has at most 64 bytes");
        }
        let mut state = lock(&self.state);
        // Distinct for each calendar and submission, so that no two proofs share a branch.
        let salt = Sha256::digest(format!("{} {}", self.url, state.digests.len()));
        let nonce = &salt[..16];
        let tag = &salt[16..24];
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let time = (now.as_secs() as u32).to_be_bytes();
        let leaf = Sha256::digest([digest, nonce].concat());
        state.commitments.insert([&time[..], &leaf[..], tag].concat());
        state.digests.push(digest.clone());
        let tree = [
            with_argument(APPEND, nonce),
            vec![SHA256],
            with_argument(PREPEND, &time),
            with_argument(APPEND, tag),
            self.pending_attestation(),
        ];
        Reply::new(200, BINARY, tree.concat())
    }

    fn upgrade(&self, commitment: &str) -> Reply {
        let Ok(commitment) = hex::decode(commitment) else { return Reply::new(400, TEXT, "the commitment is not hex") };
        let state = lock(&self.state);
        if !state.commitments.contains(&commitment) {
            return Reply::new(404, TEXT, "no such commitment");
        }
        let Some(height) = state.height else { return Reply::new(404, TEXT, "waiting for a block") };
        // The shape of a real proof: into a transaction, then one step up the block's Merkle tree.
        let tree = [
            vec![SHA256],
            with_argument(PREPEND, b"the start of a made-up transaction"),
            with_argument(APPEND, &[0; 4]),
            vec![SHA256, SHA256],
            with_argument(PREPEND, &Sha256::digest(height.to_le_bytes())),
            vec![SHA256, SHA256],
            attestation(BITCOIN, &leb128(height)),
        ];
        Reply::new(200, BINARY, tree.concat())
    }

    fn pending_attestation(&self) -> Vec<u8> {
        attestation(PENDING, &length_prefixed(self.url.as_bytes()))
    }
}

fn attestation(tag: [u8; 8], payload: &[u8]) -> Vec<u8> {
    [&[ATTESTATION][..], &tag, &length_prefixed(payload)].concat()
}

fn with_argument(operation: u8, argument: &[u8]) -> Vec<u8> {
    [vec![operation], length_prefixed(argument)].concat()
}

fn length_prefixed(bytes: &[u8]) -> Vec<u8> {
    [&leb128(bytes.len() as u64), bytes].concat()
}

/// Seven bits to a byte, lowest first. The top bit says that more follow.
fn leb128(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_commitment_is_pending_until_a_block_is_mined() {
        let calendar = Calendar::start().await.unwrap();
        let tree = calendar.api.answer(&Request::for_test("POST /digest", &[], [7; 32])).body;
        assert!(tree.ends_with(calendar.url().as_bytes()));
        assert_eq!(calendar.digests(), [[7; 32]]);

        let leaf = Sha256::digest([&[7; 32], &tree[2..18]].concat());
        let commitment = hex::encode([&tree[21..25], &leaf[..], &tree[27..35]].concat());
        let upgrade = |hex: &str| calendar.api.answer(&Request::for_test(&format!("GET /timestamp/{hex}"), &[], ""));
        assert_eq!(upgrade(&commitment).status, 404);
        calendar.mine(300);
        assert!(upgrade(&commitment).body.ends_with(&[&BITCOIN[..], &[2, 0xac, 0x02]].concat()));
        assert_eq!(upgrade("00").status, 404);
        assert_eq!(upgrade("0g").status, 400);
    }

    #[tokio::test]
    async fn a_digest_must_be_short_and_of_stated_length() {
        let calendar = Calendar::start().await.unwrap();
        assert_eq!(calendar.api.answer(&Request::for_test("POST /digest", &[], [7; 65])).status, 400);
        let unstated = Request::new("POST".into(), "/digest".into(), Vec::new(), Vec::new());
        assert_eq!(calendar.api.answer(&unstated).status, 400);
        assert!(calendar.digests().is_empty());
    }
}
