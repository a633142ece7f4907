//! Client addresses, and the keyed hashes that stand for them.

use std::net::{IpAddr, SocketAddr};

use sha2::{Digest as _, Sha256};

const BLOCK_BYTES: usize = 64;
/// There are few enough addresses to try them all, so the key is all that hides them.
const SHORTEST_KEY: usize = 16;

/// A key for HMAC-SHA-256, as the states after its inner and outer pad.
pub struct Key {
    pads: [Sha256; 2],
    pub(super) is_random: bool,
}

impl Key {
    pub fn new(secret: &[u8]) -> Result<Self, String> {
        if secret.len() < SHORTEST_KEY {
            return Err(format!("a key needs {SHORTEST_KEY} characters or more, or the addresses could be guessed"));
        }
        let mut block = if secret.len() > BLOCK_BYTES { Sha256::digest(secret).to_vec() } else { secret.to_vec() };
        block.resize(BLOCK_BYTES, 0);
        let padded = |pad: u8| Sha256::new_with_prefix(block.iter().map(|byte| byte ^ pad).collect::<Vec<_>>());
        Ok(Self { pads: [0x36, 0x5c].map(padded), is_random: false })
    }

    pub fn random() -> Result<Self, String> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(|why| format!("the system gave no randomness: {why}"))?;
        Ok(Self { is_random: true, ..Self::new(&secret)? })
    }

    /// The first 64 bits.
    pub(super) fn hash(&self, text: &str) -> u64 {
        let [inner, outer] = self.pads.clone();
        let mac = outer.chain_update(inner.chain_update(text).finalize()).finalize();
        u64::from_be_bytes(std::array::from_fn(|index| mac[index]))
    }
}

/// The first of a forwarded list, without its port.
pub(super) fn parse(text: &str) -> Option<IpAddr> {
    let first = text.split(',').next()?.trim();
    let address = first.trim_matches(['[', ']']).parse().or_else(|_| first.parse().map(|it: SocketAddr| it.ip()));
    Some(IpAddr::to_canonical(&address.ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_that_of_rfc_4231() {
        assert_eq!(Key::new(&[0x0b; 20]).unwrap().hash("Hi There"), 0xb034_4c61_d8db_3853);
        let long = Key::new(&[0xaa; 131]).unwrap();
        assert_eq!(long.hash("Test Using Larger Than Block-Size Key - Hash Key First"), 0x60e4_3159_1ee0_b67f);
    }

    #[test]
    fn every_spelling_of_an_address_is_one() {
        for text in ["192.0.2.1", "192.0.2.1:443", "192.0.2.1, 10.0.0.1", "::ffff:192.0.2.1", "[::FFFF:c000:201]:80"] {
            assert_eq!(parse(text), Some([192, 0, 2, 1].into()), "{text}");
        }
    }
}
