//! A repository: one branch of commits, each a whole map of files.

use std::{collections::BTreeMap, sync::Arc};

use sha1::Sha1;
use sha2::{Digest, Sha256};

/// How much of a file a client shows in preupload.
pub(super) const SAMPLE_BYTES: usize = 512;
const MAX_INLINE_BYTES: usize = 1 << 20;
const ATTRIBUTES: &str = "*.gz filter=lfs diff=lfs merge=lfs -text\n*.parquet filter=lfs diff=lfs merge=lfs -text\n";

pub(super) type Files = BTreeMap<String, File>;

#[derive(Clone)]
pub(super) struct File {
    pub bytes: Arc<[u8]>,
    pub is_lfs: bool,
    /// SHA-256 for a large file, and git's blob id for a regular one.
    pub oid: String,
    pub committed_at: u64,
}

impl File {
    pub fn new(bytes: Arc<[u8]>, is_lfs: bool, committed_at: u64) -> File {
        let oid = if is_lfs { sha256(&bytes) } else { blob_id(&bytes) };
        File { bytes, is_lfs, oid, committed_at }
    }

    /// What git holds in place of a large file.
    pub fn pointer(&self) -> String {
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {}\n", self.oid, self.bytes.len())
    }
}

pub(super) struct Commit {
    pub sha: String,
    pub files: Files,
}

pub(super) struct Repo {
    pub head: Commit,
    earlier: Vec<Commit>,
}

impl Repo {
    pub fn new(name: &str) -> Repo {
        let attributes = File::new(ATTRIBUTES.as_bytes().into(), false, 0);
        let files = Files::from([(".gitattributes".to_owned(), attributes)]);
        Repo { head: Commit { sha: blob_id(name.as_bytes()), files }, earlier: Vec::new() }
    }

    pub fn commit(&mut self, files: Files) {
        // Clients cache by commit, so the sha must depend on the content and not only on the position.
        let listing: String = files.iter().map(|(path, file)| format!("{} {path}\n", file.oid)).collect();
        let sha = blob_id(format!("{}\n{listing}", self.head.sha).as_bytes());
        let parent = std::mem::replace(&mut self.head, Commit { sha, files });
        self.earlier.push(parent);
    }

    pub fn commit_count(&self) -> usize {
        self.earlier.len() + 1
    }

    pub fn find(&self, revision: &str) -> Option<&Commit> {
        if revision == "main" || revision == self.head.sha {
            return Some(&self.head);
        }
        self.earlier.iter().find(|commit| commit.sha == revision)
    }
}

/// Looks at no more of `start` than preupload is shown, so that preupload and commit always agree.
pub(super) fn belongs_in_lfs(path: &str, size: usize, start: &[u8]) -> bool {
    let sample = &start[..start.len().min(SAMPLE_BYTES)];
    // A sample may end in the middle of a character.
    let is_binary = sample.contains(&0) || str::from_utf8(sample).is_err_and(|error| error.error_len().is_some());
    size > 0 && (is_binary || size > MAX_INLINE_BYTES || path.ends_with(".gz") || path.ends_with(".parquet"))
}

pub(super) fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The id that git gives a file with these bytes.
pub(super) fn blob_id(bytes: &[u8]) -> String {
    let mut hasher = Sha1::new();
    hasher.update(format!("blob {}\0", bytes.len()));
    hasher.update(bytes);
    hex::encode(hasher.finalize())
}
