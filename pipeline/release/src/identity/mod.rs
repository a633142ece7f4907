//! Who signs: keys on disk, and the DID documents that name them.

mod document;
mod keys;

pub use document::{DidDocument, Key, did_of, did_web, did_web_url};
pub use keys::{Signer, generate, revoke, rotate};
