//! The parts of the `.ots` format, read and written by the `opentimestamps` crate.
//!
//! Proofs come from strangers, and the crate trusts its input: an endless number overflows, and a stated length is
//! allocated unseen. So [`Reader`] checks each number and length before the crate gets it.
//!
//! The crate's reader of whole files is not used. It refuses a proof with a Keccak-256 step, which real ones have in
//! their branch for Ethereum, and it bounds no message. [`super::Tree`] joins the parts instead.

use std::cmp::Ordering;

use opentimestamps::{
    attestation::Attestation as OtsAttestation,
    error::Error as OtsError,
    op::Op as OtsOp,
    ser::{Deserializer, Serializer},
};
use sha3::{Digest as _, Keccak256};

const KECCAK_256_TAG: u8 = 0x67;
/// The tags of append and prepend, which a length follows.
const TAGS_WITH_ARGUMENT: [u8; 2] = [0xf0, 0xf1];
/// The tags of Bitcoin's and the pending attestation, whose payloads begin with a number.
const TAGS_WITH_NUMBER: [&[u8]; 2] = [b"\x05\x88\x96\x0d\x73\xd7\x19\x01", b"\x83\xdf\xe3\x0d\x2e\xf9\x0c\x8e"];
const ATTESTATION_TAG_BYTES: usize = 8;
const MAX_PAYLOAD_BYTES: usize = 8192;
/// Numbers are LEB128, so this allows 63 bits.
const MAX_NUMBER_BYTES: usize = 9;
const VERSION: u8 = 1;

/// Why bytes are no proof.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum ProofError {
    #[error("it is not an OpenTimestamps proof of version 1")]
    NotAProof,
    #[error("it does not start with a hash")]
    NoHash,
    #[error("it is cut short")]
    CutShort,
    #[error("it has bytes after its end")]
    TrailingBytes,
    #[error("a number in it is too large")]
    NumberTooLarge,
    #[error("a length in it is out of range")]
    BadLength,
    #[error("it nests too deep, or makes too long a message")]
    TooDeep,
    #[error("unsupported operation {0:#04x}")]
    UnknownOp(u8),
    #[error("a calendar's URL has a forbidden character")]
    BadCalendarUrl,
}

impl From<OtsError> for ProofError {
    fn from(error: OtsError) -> Self {
        match error {
            OtsError::BadMagic(_) | OtsError::BadVersion(_) => Self::NotAProof,
            OtsError::BadDigestTag(_) => Self::NoHash,
            // Reading from a slice fails only at its end.
            OtsError::Io(_) => Self::CutShort,
            OtsError::TrailingBytes => Self::TrailingBytes,
            OtsError::BadLength { .. } => Self::BadLength,
            OtsError::StackOverflow => Self::TooDeep,
            OtsError::BadOpTag(tag) => Self::UnknownOp(tag),
            OtsError::InvalidUriChar(_) | OtsError::Utf8(_) => Self::BadCalendarUrl,
        }
    }
}

/// A step from one message to the next.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Op {
    Standard(OtsOp),
    /// The one operation of the format that the crate lacks.
    Keccak256,
}

impl Op {
    pub const SHA_256: Self = Self::Standard(OtsOp::Sha256);

    pub fn append(bytes: &[u8]) -> Self {
        Self::Standard(OtsOp::Append(bytes.to_vec()))
    }

    pub fn apply(&self, message: &[u8]) -> Vec<u8> {
        match self {
            Self::Standard(op) => op.execute(message),
            Self::Keccak256 => Keccak256::digest(message).to_vec(),
        }
    }

    pub fn is_hash(&self) -> bool {
        matches!(self, Self::Standard(OtsOp::Sha1 | OtsOp::Ripemd160 | OtsOp::Sha256) | Self::Keccak256)
    }

    pub fn write(&self, out: &mut Writer) -> Result<(), OtsError> {
        match self {
            Self::Standard(op) => op.serialize(out),
            Self::Keccak256 => out.write_byte(KECCAK_256_TAG),
        }
    }

    fn tag_and_argument(&self) -> (u8, &[u8]) {
        match self {
            Self::Standard(op @ (OtsOp::Append(argument) | OtsOp::Prepend(argument))) => (op.tag(), argument),
            Self::Standard(op) => (op.tag(), &[]),
            Self::Keccak256 => (KECCAK_256_TAG, &[]),
        }
    }
}

/// The order in which a proof lists the steps from one message.
impl Ord for Op {
    fn cmp(&self, other: &Self) -> Ordering {
        self.tag_and_argument().cmp(&other.tag_and_argument())
    }
}

impl PartialOrd for Op {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A claim that a message existed. A proof lists those about one message in this order.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Attestation {
    /// It is the Merkle root of the block at this height.
    Bitcoin(u64),
    /// The calendar at this URL will anchor it.
    Pending(String),
    /// Of another chain or notary. It is kept, and shows nothing.
    Unknown { tag: Vec<u8>, data: Vec<u8> },
}

impl Attestation {
    pub(super) fn write(&self, out: &mut Writer) -> Result<(), OtsError> {
        let attestation = match self.clone() {
            Self::Bitcoin(height) => OtsAttestation::Bitcoin { height: height as usize },
            Self::Pending(uri) => OtsAttestation::Pending { uri },
            Self::Unknown { tag, data } => OtsAttestation::Unknown { tag, data },
        };
        attestation.serialize(out)
    }
}

pub(super) type Writer = Serializer<Vec<u8>>;

/// The bytes that are left to read.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    fn deserializer(&mut self) -> Deserializer<&mut &'a [u8]> {
        Deserializer::new(&mut self.0)
    }

    pub fn magic_and_version(&mut self) -> Result<(), ProofError> {
        if self.deserializer().read_magic().is_err() || self.byte() != Ok(VERSION) {
            return Err(ProofError::NotAProof);
        }
        Ok(())
    }

    pub fn byte(&mut self) -> Result<u8, ProofError> {
        Ok(self.deserializer().read_byte()?)
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8], ProofError> {
        self.0.split_off(..length).ok_or(ProofError::CutShort)
    }

    /// The operation whose tag has just been read.
    pub fn op(&mut self, tag: u8) -> Result<Op, ProofError> {
        if tag == KECCAK_256_TAG {
            return Ok(Op::Keccak256);
        }
        if TAGS_WITH_ARGUMENT.contains(&tag) {
            self.check_number()?;
        }
        Ok(Op::Standard(OtsOp::deserialize_with_tag(&mut self.deserializer(), tag)?))
    }

    pub fn attestation(&mut self) -> Result<Attestation, ProofError> {
        // The crate ignores the stated length of a payload that it knows, so it gets these bytes and no more.
        let mut own_bytes = Reader(self.take(self.attestation_length()?)?);
        let attestation = OtsAttestation::deserialize(&mut own_bytes.deserializer())?;
        own_bytes.end()?;
        Ok(match attestation {
            OtsAttestation::Bitcoin { height } => Attestation::Bitcoin(height as u64),
            OtsAttestation::Pending { uri } => Attestation::Pending(uri),
            OtsAttestation::Unknown { tag, data } => Attestation::Unknown { tag, data },
        })
    }

    pub fn end(mut self) -> Result<(), ProofError> {
        Ok(self.deserializer().check_eof()?)
    }

    /// How many bytes the next attestation has, if its numbers are in range.
    fn attestation_length(self) -> Result<usize, ProofError> {
        let mut ahead = self;
        let tag = ahead.take(ATTESTATION_TAG_BYTES)?;
        ahead.check_number()?;
        let payload_bytes = ahead.deserializer().read_uint()?;
        if payload_bytes > MAX_PAYLOAD_BYTES {
            return Err(ProofError::BadLength);
        }
        let payload = Reader(ahead.take(payload_bytes)?);
        if TAGS_WITH_NUMBER.contains(&tag) {
            payload.check_number()?;
        }
        Ok(self.0.len() - ahead.0.len())
    }

    /// Refuses a number at the start that goes on for too long. Each byte but its last has the top bit set.
    fn check_number(self) -> Result<(), ProofError> {
        match self.0.get(..MAX_NUMBER_BYTES) {
            Some(bytes) if bytes.iter().all(|byte| byte & 0x80 != 0) => Err(ProofError::NumberTooLarge),
            _ => Ok(()),
        }
    }
}
