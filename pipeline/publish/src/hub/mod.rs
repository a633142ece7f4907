//! A series in a Hugging Face dataset: `upload` adds a release to it, and [`Mirror`] reads it back.

mod api;
mod error;
mod index;
mod lfs;
mod mirror;
mod upload;

pub use error::HubError;
pub use mirror::Mirror;
pub use upload::{Destination, Uploaded, upload};
use url::Url;

pub const DEFAULT_URL: &str = "https://huggingface.co";
/// The largest file that is sent. It is held in memory.
const MAX_FILE_BYTES: u64 = 512 << 20;

/// It has no `Debug`, since it holds a token.
#[derive(Clone)]
pub struct Dataset {
    /// Of the hub.
    pub url: Url,
    /// `owner/name`
    pub repo: String,
    pub token: Option<String>,
}
