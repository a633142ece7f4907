//! The body of a proof: operations that lead from one message to others, and claims about those messages.
//!
//! Branches are kept sorted and without repeats, so two trees merge, and equal trees have equal bytes.

use std::collections::{BTreeMap, BTreeSet};

use opentimestamps::error::Error as OtsError;

use super::encoding::{Attestation, Op, ProofError, Reader, Writer};

/// Comes before each branch of a node but the last.
const FORK_TAG: u8 = 0xff;
const ATTESTATION_TAG: u8 = 0x00;
/// The format's own limits. Without them, 60 bytes of "hexlify" would ask for a message of 2^60 bytes.
const MAX_MESSAGE_BYTES: usize = 4096;
const MAX_DEPTH: usize = 256;

/// What is known of one message: claims about it, and steps to further messages.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tree {
    pub(super) attestations: BTreeSet<Attestation>,
    pub(super) steps: BTreeMap<Op, Tree>,
}

impl Tree {
    /// A bare tree that starts from `message`, as calendars answer.
    pub fn parse(bytes: &[u8], message: &[u8]) -> Result<Self, ProofError> {
        let mut reader = Reader(bytes);
        let tree = Self::read(&mut reader, message, 0)?;
        reader.end()?;
        Ok(tree)
    }

    fn read(reader: &mut Reader<'_>, message: &[u8], depth: usize) -> Result<Self, ProofError> {
        if depth > MAX_DEPTH || message.len() > MAX_MESSAGE_BYTES {
            return Err(ProofError::TooDeep);
        }
        let mut tree = Self::default();
        loop {
            let mut tag = reader.byte()?;
            let is_last_branch = tag != FORK_TAG;
            if !is_last_branch {
                tag = reader.byte()?;
            }
            if tag == ATTESTATION_TAG {
                tree.attestations.insert(reader.attestation()?);
            } else {
                let op = reader.op(tag)?;
                let rest = Self::read(reader, &op.apply(message), depth + 1)?;
                tree.steps.entry(op).or_default().merge(rest);
            }
            if is_last_branch {
                return Ok(tree);
            }
        }
    }

    pub(super) fn write(&self, out: &mut Writer) -> Result<(), OtsError> {
        let mut branches_left = self.attestations.len() + self.steps.len();
        let mut begin_branch = |out: &mut Writer| {
            branches_left -= 1;
            if branches_left > 0 { out.write_byte(FORK_TAG) } else { Ok(()) }
        };
        for attestation in &self.attestations {
            begin_branch(out)?;
            out.write_byte(ATTESTATION_TAG)?;
            attestation.write(out)?;
        }
        for (op, rest) in &self.steps {
            begin_branch(out)?;
            op.write(out)?;
            rest.write(out)?;
        }
        Ok(())
    }

    /// The tree of the message from which `op` leads to this one.
    pub(super) fn after(self, op: Op) -> Self {
        Self { attestations: BTreeSet::new(), steps: BTreeMap::from([(op, self)]) }
    }

    /// Adds what another tree knows of the same message.
    pub fn merge(&mut self, other: Self) {
        self.attestations.extend(other.attestations);
        for (op, rest) in other.steps {
            self.steps.entry(op).or_default().merge(rest);
        }
    }

    /// Each claim, with the message that it is about. The tree starts from `message`.
    pub fn attestations(&self, message: &[u8]) -> Vec<(Vec<u8>, &Attestation)> {
        let mut all: Vec<_> = self.attestations.iter().map(|attestation| (message.to_vec(), attestation)).collect();
        for (op, rest) in &self.steps {
            all.extend(rest.attestations(&op.apply(message)));
        }
        all
    }

    /// Merges `branch` wherever the tree, which starts from `message`, reaches the message `at`.
    pub(super) fn graft(&mut self, message: &[u8], at: &[u8], branch: &Self) {
        if message == at {
            self.merge(branch.clone());
            return;
        }
        for (op, rest) in &mut self.steps {
            rest.graft(&op.apply(message), at, branch);
        }
    }
}
