//! Who signs: private keys on disk, and the DID documents in which others find the public keys.
//!
//! A publisher is a did:key, which is one key and nothing more, or a did:web, whose keys can rotate and be revoked.

mod document;
mod keys;

pub use census_model::endpoint::did_web_url;
pub(crate) use document::did_of;
pub use document::{DidDocument, DocumentError, Key, KeyLookupError, did_web};
pub use keys::{KeyError, Signer, generate, revoke, rotate};
