//! Parses client addresses, and makes the keyed hashes that stand for them in a report.

use std::net::{IpAddr, SocketAddr};

use hmac::{Hmac, KeyInit as _, Mac as _};
use sha2::Sha256;

/// There are few enough addresses to try them all, so the key is all that hides them.
const SHORTEST_KEY: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error("a key needs {SHORTEST_KEY} characters or more, or the addresses could be guessed")]
    TooShort,
    #[error("the system gave no randomness: {0}")]
    NoRandomness(getrandom::Error),
}

/// A key for HMAC-SHA-256.
pub struct Key {
    mac: Hmac<Sha256>,
    pub(super) is_random: bool,
}

impl Key {
    pub fn new(secret: &[u8]) -> Result<Self, KeyError> {
        if secret.len() < SHORTEST_KEY {
            return Err(KeyError::TooShort);
        }
        let mac = Hmac::new_from_slice(secret).expect("HMAC takes a key of any length");
        Ok(Self { mac, is_random: false })
    }

    pub fn random() -> Result<Self, KeyError> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(KeyError::NoRandomness)?;
        Ok(Self { is_random: true, ..Self::new(&secret)? })
    }

    /// The first 64 bits of the text's HMAC.
    pub(super) fn hash(&self, text: &str) -> u64 {
        let tag = self.mac.clone().chain_update(text).finalize().into_bytes();
        let mut first = [0; 8];
        first.copy_from_slice(&tag[..8]);
        u64::from_be_bytes(first)
    }
}

/// The address without its port. Of a forwarded list, the first.
pub(super) fn parse(text: &str) -> Option<IpAddr> {
    let first = text.split(',').next()?.trim();
    let address = match first.parse::<SocketAddr>() {
        Ok(with_port) => with_port.ip(),
        Err(_) => first.trim_matches(['[', ']']).parse().ok()?,
    };
    Some(address.to_canonical())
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
