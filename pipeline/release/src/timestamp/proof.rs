//! The `.ots` format. Every length, depth and message is bounded as it is read, since proofs come from strangers.

use std::collections::{BTreeMap, BTreeSet};

use sha2::Digest as _;

const MAGIC: &[u8] = b"\x00OpenTimestamps\x00\x00Proof\x00\xbf\x89\xe2\xe8\x84\xe8\x92\x94\x01";
const PENDING: [u8; 8] = [0x83, 0xdf, 0xe3, 0x0d, 0x2e, 0xf9, 0x0c, 0x8e];
const BITCOIN: [u8; 8] = [0x05, 0x88, 0x96, 0x0d, 0x73, 0xd7, 0x19, 0x01];
/// Real proofs have a few kilobytes.
pub const MAX_PROOF_BYTES: u64 = 64 << 10;
const MAX_MESSAGE: usize = 4096;
const MAX_DEPTH: usize = 256;

/// A step from one message to the next. The order is that of the tags, in which proofs list them.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Op {
    Sha1,
    Ripemd160,
    Sha256,
    Keccak256,
    Append(Vec<u8>),
    Prepend(Vec<u8>),
    Reverse,
    Hexlify,
}

impl Op {
    pub fn apply(&self, message: &[u8]) -> Vec<u8> {
        match self {
            Self::Sha1 => sha1::Sha1::digest(message).to_vec(),
            Self::Ripemd160 => ripemd::Ripemd160::digest(message).to_vec(),
            Self::Sha256 => sha2::Sha256::digest(message).to_vec(),
            Self::Keccak256 => sha3::Keccak256::digest(message).to_vec(),
            Self::Append(bytes) => [message, bytes].concat(),
            Self::Prepend(bytes) => [bytes, message].concat(),
            Self::Reverse => message.iter().rev().copied().collect(),
            Self::Hexlify => hex::encode(message).into_bytes(),
        }
    }

    fn read(tag: u8, input: &mut Input<'_>) -> Result<Self, String> {
        Ok(match tag {
            0x02 => Self::Sha1,
            0x03 => Self::Ripemd160,
            0x08 => Self::Sha256,
            0x67 => Self::Keccak256,
            0xf0 => Self::Append(input.counted(1..=MAX_MESSAGE)?.to_vec()),
            0xf1 => Self::Prepend(input.counted(1..=MAX_MESSAGE)?.to_vec()),
            0xf2 => Self::Reverse,
            0xf3 => Self::Hexlify,
            _ => return Err(format!("unsupported operation {tag:#04x}")),
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(match self {
            Self::Sha1 => 0x02,
            Self::Ripemd160 => 0x03,
            Self::Sha256 => 0x08,
            Self::Keccak256 => 0x67,
            Self::Append(_) => 0xf0,
            Self::Prepend(_) => 0xf1,
            Self::Reverse => 0xf2,
            Self::Hexlify => 0xf3,
        });
        if let Self::Append(bytes) | Self::Prepend(bytes) = self {
            write_counted(bytes, out);
        }
    }
}

/// A claim that a message existed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Attestation {
    /// It is the Merkle root of the block at this height.
    Bitcoin(u64),
    /// The calendar at this URL will anchor it.
    Pending(String),
    Unknown([u8; 8], Vec<u8>),
}

impl Attestation {
    fn read(input: &mut Input<'_>) -> Result<Self, String> {
        let tag: [u8; 8] = input.take(8)?.try_into().unwrap_or_default();
        let mut payload = Input(input.counted(0..=8192)?);
        let attestation = match tag {
            BITCOIN => Self::Bitcoin(payload.number()?),
            PENDING => {
                let url = Some(payload.counted(0..=1000)?)
                    .filter(|url| url.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-._/:".contains(byte)));
                Self::Pending(
                    String::from_utf8_lossy(url.ok_or("a calendar's URL has a forbidden character")?).into_owned(),
                )
            }
            _ => return Ok(Self::Unknown(tag, payload.0.to_vec())),
        };
        payload.end().map(|()| attestation)
    }

    fn write(&self, out: &mut Vec<u8>) {
        let mut payload = Vec::new();
        let tag = match self {
            Self::Bitcoin(height) => {
                write_number(*height, &mut payload);
                BITCOIN
            }
            Self::Pending(url) => {
                write_counted(url.as_bytes(), &mut payload);
                PENDING
            }
            Self::Unknown(tag, bytes) => {
                payload.extend(bytes);
                *tag
            }
        };
        out.push(0);
        out.extend(tag);
        write_counted(&payload, out);
    }
}

/// What is known of one message: claims about it, and steps to further messages.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tree {
    attestations: BTreeSet<Attestation>,
    steps: BTreeMap<Op, Tree>,
}

impl Tree {
    /// A bare tree that starts from `message`, as calendars answer.
    pub fn parse(bytes: &[u8], message: &[u8]) -> Result<Self, String> {
        let mut input = Input(bytes);
        let tree = Self::read(&mut input, message, 0)?;
        input.end().map(|()| tree)
    }

    fn read(input: &mut Input<'_>, message: &[u8], depth: usize) -> Result<Self, String> {
        if depth > MAX_DEPTH || message.len() > MAX_MESSAGE {
            return Err("it nests too deep, or makes too long a message".to_owned());
        }
        let mut tree = Self::default();
        loop {
            let first = input.byte()?;
            match if first == 0xff { input.byte()? } else { first } {
                0 => _ = tree.attestations.insert(Attestation::read(input)?),
                tag => {
                    let op = Op::read(tag, input)?;
                    let rest = Self::read(input, &op.apply(message), depth + 1)?;
                    tree.steps.entry(op).or_default().merge(rest);
                }
            }
            if first != 0xff {
                return Ok(tree);
            }
        }
    }

    fn write(&self, out: &mut Vec<u8>) {
        let mut forks = 1..self.attestations.len() + self.steps.len();
        for attestation in &self.attestations {
            out.extend(forks.next().map(|_| 0xff));
            attestation.write(out);
        }
        for (op, rest) in &self.steps {
            out.extend(forks.next().map(|_| 0xff));
            op.write(out);
            rest.write(out);
        }
    }

    /// The tree of the message from which `op` leads to this one.
    pub fn after(self, op: Op) -> Self {
        Self { attestations: BTreeSet::new(), steps: BTreeMap::from([(op, self)]) }
    }

    /// Adds what another tree knows of the same message.
    pub fn merge(&mut self, other: Self) {
        self.attestations.extend(other.attestations);
        other.steps.into_iter().for_each(|(op, rest)| self.steps.entry(op).or_default().merge(rest));
    }

    /// Each claim, with the message that it is about.
    pub fn attestations(&self, message: &[u8]) -> Vec<(Vec<u8>, &Attestation)> {
        let own = self.attestations.iter().map(|attestation| (message.to_vec(), attestation));
        own.chain(self.steps.iter().flat_map(|(op, rest)| rest.attestations(&op.apply(message)))).collect()
    }

    fn graft(&mut self, message: &[u8], at: &[u8], branch: &Self) {
        if message == at {
            return self.merge(branch.clone());
        }
        self.steps.iter_mut().for_each(|(op, rest)| rest.graft(&op.apply(message), at, branch));
    }
}

/// The proof of one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Proof {
    hash: Op,
    digest: Vec<u8>,
    tree: Tree,
}

impl Proof {
    /// `tree` starts from the SHA-256 of `stamped`.
    pub fn new(stamped: &[u8], tree: Tree) -> Self {
        Self { hash: Op::Sha256, digest: Op::Sha256.apply(stamped), tree }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let mut input = Input(bytes.strip_prefix(MAGIC).ok_or("it is not an OpenTimestamps proof of version 1")?);
        let hash = Op::read(input.byte()?, &mut input)?;
        if hash > Op::Keccak256 {
            return Err("it does not start with a hash".to_owned());
        }
        let digest = input.take(hash.apply(&[]).len())?.to_vec();
        Ok(Self { tree: Tree::parse(input.0, &digest)?, hash, digest })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = MAGIC.to_vec();
        self.hash.write(&mut out);
        out.extend(&self.digest);
        self.tree.write(&mut out);
        out
    }

    pub fn is_of(&self, stamped: &[u8]) -> bool {
        self.hash.apply(stamped) == self.digest
    }

    pub fn attestations(&self) -> Vec<(Vec<u8>, &Attestation)> {
        self.tree.attestations(&self.digest)
    }

    /// Adds what a calendar has learnt about the message `at`.
    pub fn graft(&mut self, at: &[u8], branch: &Tree) {
        self.tree.graft(&self.digest, at, branch);
    }
}

struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8], String> {
        self.0.split_off(..length).ok_or_else(|| "it is cut short".to_owned())
    }

    fn byte(&mut self) -> Result<u8, String> {
        Ok(self.take(1)?[0])
    }

    /// LEB128, of at most 63 bits.
    fn number(&mut self) -> Result<u64, String> {
        let mut number = 0;
        for shift in (0..63).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err("a number in it is too large".to_owned())
    }

    fn counted(&mut self, allowed: std::ops::RangeInclusive<usize>) -> Result<&'a [u8], String> {
        let length = usize::try_from(self.number()?).ok().filter(|length| allowed.contains(length));
        self.take(length.ok_or("a length in it is out of range")?)
    }

    fn end(self) -> Result<(), String> {
        self.0.is_empty().then_some(()).ok_or_else(|| "it has bytes after its end".to_owned())
    }
}

fn write_number(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn write_counted(bytes: &[u8], out: &mut Vec<u8>) {
    write_number(bytes.len() as u64, out);
    out.extend(bytes);
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn trees() -> impl Strategy<Value = Tree> {
        let attestation = prop_oneof![
            (0..1_u64 << 40).prop_map(Attestation::Bitcoin),
            "[a-z:/.]{0,20}".prop_map(Attestation::Pending)
        ];
        let leaf = prop::collection::btree_set(attestation, 1..3)
            .prop_map(|attestations| Tree { attestations, steps: BTreeMap::new() });
        leaf.prop_recursive(5, 20, 3, |inner| {
            let plain = prop::sample::select(vec![
                Op::Sha1,
                Op::Ripemd160,
                Op::Sha256,
                Op::Keccak256,
                Op::Reverse,
                Op::Hexlify,
            ]);
            let op = prop_oneof![plain, prop::collection::vec(any::<u8>(), 1..40).prop_map(Op::Append)];
            prop::collection::btree_map(op, inner, 1..3).prop_map(|steps| Tree { attestations: BTreeSet::new(), steps })
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(6), ..ProptestConfig::default() })]

        #[test]
        fn a_proof_reads_back_and_no_damage_panics(tree in trees(), at: prop::sample::Index, byte: u8) {
            let proof = Proof::new(b"file", tree);
            let mut bytes = proof.to_bytes();
            prop_assert_eq!(Proof::parse(&bytes), Ok(proof));
            let at = at.index(bytes.len());
            prop_assert!(Proof::parse(&bytes[..at]).is_err());
            bytes[at] = byte;
            if let Ok(damaged) = Proof::parse(&bytes) {
                prop_assert_eq!(Proof::parse(&damaged.to_bytes()), Ok(damaged));
            }
        }
    }

    #[test]
    fn small_bombs_are_refused() {
        for (tree, cause) in [
            (vec![0xf3; 60], "too long a message"),
            (vec![0x08; 5000], "nests too deep"),
            ([&[0xf0][..], &[0xff; 8], &[0x7f]].concat(), "out of range"),
            ([&[0xf0][..], &[0xff; 20]].concat(), "too large"),
            (vec![0x42], "unsupported operation 0x42"),
        ] {
            assert!(Tree::parse(&tree, &[0; 32]).unwrap_err().contains(cause), "{cause}");
        }
    }
}
