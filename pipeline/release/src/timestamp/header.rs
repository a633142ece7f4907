//! Bitcoin block headers, and whether the work in one is real for the main chain.
//!
//! A header comes from the user's file or from explorers, and neither is trusted to have checked it.

use std::{collections::BTreeMap, ops::Range, str::FromStr};

use census_model::{Digest, Timestamp};

const MERKLE_ROOT: Range<usize> = 36..68;
const TIME_AT: usize = 68;
const TARGET_AT: usize = 72;

/// From a height or a time on, the main chain's targets have had at least this many leading zero bits.
struct Era {
    from_height: u64,
    from_second: i64,
    zero_bits: u32,
}

/// Each figure is set below the chain's own. Without them a header could be mined at home in minutes.
const ERAS: [Era; 7] = [
    Era { from_height: 0, from_second: 0, zero_bits: 32 },
    Era { from_height: 100_000, from_second: 1_293_840_000, zero_bits: 45 },
    Era { from_height: 200_000, from_second: 1_356_998_400, zero_bits: 53 },
    Era { from_height: 300_000, from_second: 1_420_070_400, zero_bits: 64 },
    Era { from_height: 400_000, from_second: 1_483_228_800, zero_bits: 69 },
    Era { from_height: 500_000, from_second: 1_514_764_800, zero_bits: 72 },
    Era { from_height: 600_000, from_second: 1_577_836_800, zero_bits: 75 },
];

/// Why the header at a height does not bear out a proof's claim.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum HeaderMismatch {
    #[error("the header given for block {0} lacks the main chain's proof of work")]
    NoWork(u64),
    #[error("it claims block {0}, whose header has another Merkle root")]
    OtherRoot(u64),
}

/// The 80 bytes of a block header.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Header(pub [u8; 80]);

impl Header {
    /// The block's hash, most significant byte first, as explorers show it.
    pub fn hash(&self) -> Digest {
        let mut hash = Digest::of(Digest::of(self.0).0);
        hash.0.reverse();
        hash
    }

    /// The block's time, if its work is real and `message` is its Merkle root.
    pub(super) fn attests(&self, height: u64, message: &[u8]) -> Result<Timestamp, HeaderMismatch> {
        if !self.has_real_work(height) {
            return Err(HeaderMismatch::NoWork(height));
        }
        if self.0[MERKLE_ROOT] != *message {
            return Err(HeaderMismatch::OtherRoot(height));
        }
        Ok(Timestamp::from_millis(self.second() * 1000))
    }

    /// The hash meets the header's own target, and that target is as hard as the chain's was.
    fn has_real_work(&self, height: u64) -> bool {
        let Some(target) = self.target() else { return false };
        let zero_bits = u128::from_be_bytes(std::array::from_fn(|index| target[index])).leading_zeros();
        let mut begun = ERAS.iter().filter(|era| height >= era.from_height || self.second() >= era.from_second);
        self.hash().0 <= target && begun.all(|era| zero_bits >= era.zero_bits)
    }

    fn second(&self) -> i64 {
        self.field(TIME_AT).into()
    }

    /// The target is stored as its length in bytes and its first three bytes. `None` if it is negative or does not fit.
    fn target(&self) -> Option<[u8; 32]> {
        let [length, mantissa @ ..] = self.field(TARGET_AT).to_be_bytes();
        if mantissa[0] >= 0x80 {
            return None;
        }
        let mut target = [0; 32];
        let start = target.len().checked_sub(length.into())?;
        target.get_mut(start..start + mantissa.len())?.copy_from_slice(&mantissa);
        Some(target)
    }

    fn field(&self, at: usize) -> u32 {
        u32::from_le_bytes(std::array::from_fn(|index| self.0[at + index]))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("a block header has 160 hex digits")]
pub struct BadHeader;

impl FromStr for Header {
    type Err = BadHeader;

    fn from_str(text: &str) -> Result<Self, BadHeader> {
        let mut bytes = [0; 80];
        hex::decode_to_slice(text.trim(), &mut bytes).map_err(|_| BadHeader)?;
        Ok(Self(bytes))
    }
}

/// Headers by height, from lines of `HEIGHT HEX`.
#[derive(Debug, Clone, Default)]
pub struct Headers(pub BTreeMap<u64, Header>);

#[derive(Debug, thiserror::Error)]
pub enum HeadersError {
    #[error("line {line} is not a height and 160 hex digits")]
    BadLine { line: usize },
    #[error("line {line} gives block {height} a second header")]
    Conflict { line: usize, height: u64 },
}

impl FromStr for Headers {
    type Err = HeadersError;

    fn from_str(text: &str) -> Result<Self, HeadersError> {
        let mut headers = BTreeMap::new();
        for (line, fields) in census_catalogue::text::listed_lines(text) {
            let (height, header) = height_and_header(fields).ok_or(HeadersError::BadLine { line })?;
            if headers.insert(height, header).is_some_and(|earlier| earlier != header) {
                return Err(HeadersError::Conflict { line, height });
            }
        }
        Ok(Self(headers))
    }
}

fn height_and_header(line: &str) -> Option<(u64, Header)> {
    let (height, header) = line.split_once([' ', '\t', ',', ';'])?;
    Some((height.parse().ok()?, header.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first block of the main chain.
    const GENESIS: &str = "0100000000000000000000000000000000000000000000000000000000000000000000003ba3edfd7a7b12b27ac72c3e\
                           67768f617fc81bc3888a51323a9fb8aa4b1e5e4a29ab5f49ffff001d1dac2b7c";

    #[test]
    fn work_must_be_real_and_enough_for_the_height() {
        let header: Header = GENESIS.parse().unwrap();
        let root = &header.0[36..68];
        assert_eq!(header.attests(0, root).unwrap().to_the_second(), "2009-01-03T18:15:05Z");
        assert_eq!(header.attests(0, &[0; 32]), Err(HeaderMismatch::OtherRoot(0)));
        assert_eq!(header.attests(900_000, root), Err(HeaderMismatch::NoWork(900_000)));
        let mut altered = header;
        altered.0[68] ^= 1;
        assert_eq!(altered.attests(0, root), Err(HeaderMismatch::NoWork(0)));
    }

    #[test]
    fn a_header_that_sets_itself_an_easy_target_is_refused() {
        let mut easy: Header = GENESIS.parse().unwrap();
        easy.0[72..76].copy_from_slice(&0x207f_ffff_u32.to_le_bytes());
        while easy.hash().0 > easy.target().unwrap() {
            easy.0[76] += 1;
        }
        assert!(easy.attests(0, &easy.0[36..68]).is_err());
    }
}
