//! An `.ots` file: the hash of the file that it dates, and the tree that starts from that hash.

use opentimestamps::error::Error as OtsError;

use super::{
    Tree,
    encoding::{Attestation, Op, ProofError, Reader, Writer},
};

/// Real proofs have a few kilobytes.
pub const MAX_PROOF_BYTES: u64 = 64 << 10;

/// The proof of one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Proof {
    hash: Op,
    digest: Vec<u8>,
    tree: Tree,
}

impl Proof {
    /// What calendars are sent for a file. With a random nonce, they learn nothing about it.
    pub fn commitment(stamped: &[u8], nonce: &[u8]) -> Vec<u8> {
        let digest = Op::SHA_256.apply(stamped);
        Op::SHA_256.apply(&Op::append(nonce).apply(&digest))
    }

    /// `replies` is what calendars answered to the [`Self::commitment`] of the same file and nonce.
    pub fn new(stamped: &[u8], nonce: &[u8], replies: Tree) -> Self {
        let tree = replies.after(Op::SHA_256).after(Op::append(nonce));
        Self { hash: Op::SHA_256, digest: Op::SHA_256.apply(stamped), tree }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, ProofError> {
        let mut reader = Reader(bytes);
        reader.magic_and_version()?;
        let tag = reader.byte()?;
        let hash = reader.op(tag)?;
        if !hash.is_hash() {
            return Err(ProofError::NoHash);
        }
        let digest_bytes = hash.apply(&[]).len();
        let digest = reader.take(digest_bytes)?.to_vec();
        let tree = Tree::parse(reader.0, &digest)?;
        Ok(Self { hash, digest, tree })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Writer::new(Vec::new());
        self.write(&mut out).expect("writing to memory does not fail");
        out.into_inner()
    }

    fn write(&self, out: &mut Writer) -> Result<(), OtsError> {
        out.write_magic()?;
        out.write_version()?;
        self.hash.write(out)?;
        out.write_fixed_bytes(&self.digest)?;
        self.tree.write(out)
    }

    pub(super) fn is_of(&self, stamped: &[u8]) -> bool {
        self.hash.apply(stamped) == self.digest
    }

    /// Each claim, with the message that it is about.
    pub fn attestations(&self) -> Vec<(Vec<u8>, &Attestation)> {
        self.tree.attestations(&self.digest)
    }

    /// Adds what a calendar has learnt about the message `at`.
    pub fn graft(&mut self, at: &[u8], branch: &Tree) {
        self.tree.graft(&self.digest, at, branch);
    }
}
