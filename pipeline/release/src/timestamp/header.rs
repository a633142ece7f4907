//! Bitcoin block headers, and whether the work in one is real for the main chain.

use std::{collections::BTreeMap, str::FromStr};

use census_model::{Digest, Timestamp};

/// From each height or time on, the main chain's targets have had at least this many leading zero bits.
/// Each figure is set below the chain's own. Without them a header could be mined at home in minutes.
const LEAST_ZERO_BITS: [(u64, i64, u32); 7] = [
    (0, 0, 32),
    (100_000, 1_293_840_000, 45),
    (200_000, 1_356_998_400, 53),
    (300_000, 1_420_070_400, 64),
    (400_000, 1_483_228_800, 69),
    (500_000, 1_514_764_800, 72),
    (600_000, 1_577_836_800, 75),
];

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

    fn field(&self, at: usize) -> u32 {
        u32::from_le_bytes(std::array::from_fn(|index| self.0[at + index]))
    }

    /// `None` if the compact form is negative or does not fit.
    fn target(&self) -> Option<[u8; 32]> {
        let [length, mantissa @ ..] = self.field(72).to_be_bytes();
        let mut target = [0; 32];
        let start = 32_usize.checked_sub(length.into())?;
        target.get_mut(start..start + 3).filter(|_| mantissa[0] < 0x80)?.copy_from_slice(&mantissa);
        Some(target)
    }

    /// The block's time, if its work is real and `message` is its Merkle root.
    pub(super) fn attests(&self, height: u64, message: &[u8]) -> Result<Timestamp, String> {
        let seconds = i64::from(self.field(68));
        let reached = LEAST_ZERO_BITS
            .iter()
            .filter(|(from_height, from_time, _)| height >= *from_height || seconds >= *from_time);
        let least = reached.map(|(.., bits)| *bits).max().unwrap_or(u32::MAX);
        let zero_bits =
            |target: &[u8; 32]| u128::from_be_bytes(std::array::from_fn(|index| target[index])).leading_zeros();
        if !self.target().is_some_and(|target| self.hash().0 <= target && zero_bits(&target) >= least) {
            return Err(format!("the header given for block {height} lacks the main chain's proof of work"));
        }
        if self.0[36..68] != *message {
            return Err(format!("it claims block {height}, whose header has another Merkle root"));
        }
        Ok(Timestamp::from_millis(seconds * 1000))
    }
}

impl FromStr for Header {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut bytes = [0; 80];
        hex::decode_to_slice(text.trim(), &mut bytes).map_err(|_| "a block header has 160 hex digits")?;
        Ok(Self(bytes))
    }
}

/// Headers by height, from lines of `HEIGHT HEX`.
#[derive(Debug, Clone, Default)]
pub struct Headers(pub BTreeMap<u64, Header>);

impl FromStr for Headers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut headers = BTreeMap::new();
        for (number, line) in census_catalogue::text::listed_lines(text) {
            let fields = line.split_once([' ', '\t', ',', ';']);
            let parsed =
                fields.and_then(|(height, header)| height.parse::<u64>().ok().zip(header.parse::<Header>().ok()));
            let (height, header) = parsed.ok_or(format!("line {number} is not a height and 160 hex digits"))?;
            if headers.insert(height, header).is_some_and(|earlier| earlier != header) {
                return Err(format!("line {number} gives block {height} a second header"));
            }
        }
        Ok(Self(headers))
    }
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
        assert!(header.attests(0, &[0; 32]).unwrap_err().contains("Merkle root"));
        assert!(header.attests(900_000, root).unwrap_err().contains("proof of work"));
        let mut altered = header;
        altered.0[68] ^= 1;
        assert!(altered.attests(0, root).unwrap_err().contains("proof of work"));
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
