//! Who signs: keys on disk, and the DID documents that name them.

mod document;
mod keys;

pub use census_model::endpoint::did_web_url;
pub use document::{DidDocument, Key, did_of, did_web};
pub use keys::{Signer, generate, revoke, rotate};
