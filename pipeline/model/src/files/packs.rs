//! Packs: immutable files of large bodies, each under its hash, which the releases of a series share.
//!
//! Evidence has [`Parts`] in place of a string that is kept in packs. Expanding a line gives back its very bytes, so
//! nothing that reads evidence needs to know of packs.

use std::{
    collections::HashMap,
    io::{self, BufRead as _, BufReader, Read as _, Seek as _, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use flate2::bufread::GzDecoder;
use memchr::memmem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{At as _, FileError, Lines, MAX_EVENT_BYTES, Result, open};
use crate::{Digest, Hasher, layout};

/// No string can hold this, since its quotes would be escaped.
const PARTS_START: &[u8] = br#"{"parts":["#;
/// A pack ends after the body that takes it past 32 MiB.
const MAX_PACK_BYTES: u64 = 2 * MAX_EVENT_BYTES;
/// What one reader keeps of the gzip members that it has unpacked.
const MOST_KEPT_BYTES: usize = 16 << 20;

/// A line of a pack.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PackedBody<Text = String> {
    /// The hash of the body's UTF-8 bytes.
    pub sha256: Digest,
    /// The endpoint that first gave it. Null for a catalogue's row.
    pub from: Option<String>,
    pub body: Text,
}

/// A string of the evidence, as the pieces that make it up.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Parts {
    pub parts: Vec<Part>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Part {
    Text(String),
    /// The body with this hash, in the pack with that one.
    Packed {
        sha256: Digest,
        pack: Digest,
    },
}

/// The packs of one release. Each is indexed, and its bodies are held against their hashes, when it is first needed.
pub struct Packs {
    root: PathBuf,
    indexes: Mutex<HashMap<Digest, Arc<LazyIndex>>>,
    /// Of each file that has been expanded to its end, so that no check has to expand it again.
    expansions: Mutex<HashMap<PathBuf, Arc<Expansion>>>,
}

/// The hashes of a file as it was before any bodies went into packs.
pub struct Expansion {
    pub content_sha256: Digest,
    /// Of each line without its line end.
    pub lines: Vec<Digest>,
}

/// A fault is kept as its kind and its words, since it may be reported more than once.
type LazyIndex = OnceLock<std::result::Result<Index, (io::ErrorKind, String)>>;

/// By the hash of a body.
type Index = HashMap<Digest, Place>;

#[derive(Clone)]
struct Place {
    /// Where its gzip member starts in the file.
    member: u64,
    /// Where its JSON string is in that member, unpacked.
    string: Range<usize>,
}

impl Packs {
    pub fn of(root: &Path) -> Arc<Self> {
        Arc::new(Self { root: root.to_owned(), indexes: Mutex::default(), expansions: Mutex::default() })
    }

    pub fn expansion_of(self: &Arc<Self>, path: &Path) -> Result<Arc<Expansion>> {
        let expansions = || self.expansions.lock().unwrap_or_else(PoisonError::into_inner);
        if !expansions().contains_key(path) {
            Lines::of_evidence(path)?.expanded_from(self).skip_to_end()?;
        }
        Ok(expansions()[path].clone())
    }

    /// Those that have been needed so far.
    pub fn used(&self) -> Vec<Digest> {
        self.indexes.lock().unwrap_or_else(PoisonError::into_inner).keys().copied().collect()
    }

    /// Fails unless every body in the pack has its hash.
    pub fn check(&self, pack: Digest) -> Result<()> {
        self.with_index(pack, |_| ())
    }

    pub fn path(&self, pack: Digest) -> PathBuf {
        self.root.join(layout::pack(pack))
    }

    fn with_index<T>(&self, pack: Digest, read: impl FnOnce(&Index) -> T) -> Result<T> {
        let slot = self.indexes.lock().unwrap_or_else(PoisonError::into_inner).entry(pack).or_default().clone();
        let make = || index(&self.path(pack)).map_err(|failed| (failed.cause.kind(), failed.cause.to_string()));
        match slot.get_or_init(make) {
            Ok(index) => Ok(read(index)),
            Err((kind, why)) => Err(FileError { path: self.path(pack), cause: io::Error::new(*kind, why.as_str()) }),
        }
    }
}

fn index(path: &Path) -> Result<Index> {
    let mut reader = BufReader::with_capacity(1 << 16, open(path)?);
    let mut index = Index::new();
    let mut bytes_left = MAX_PACK_BYTES;
    while !reader.fill_buf().at(path)?.is_empty() {
        let member = reader.stream_position().at(path)?;
        let content = unpack_member(&mut reader, bytes_left, path)?;
        bytes_left -= content.len() as u64;
        for line in content.split_inclusive(|byte| *byte == b'\n') {
            let invalid = |why| FileError::invalid(path, why);
            let packed: PackedBody<&RawValue> = serde_json::from_slice(line).map_err(invalid)?;
            let string = packed.body.get();
            if Digest::of(serde_json::from_str::<String>(string).map_err(invalid)?) != packed.sha256 {
                return Err(FileError::invalid(
                    path,
                    format!("it holds another body than the hash {} says", packed.sha256),
                ));
            }
            let start = string.as_ptr().addr() - content.as_ptr().addr();
            index.insert(packed.sha256, Place { member, string: start..start + string.len() });
        }
    }
    Ok(index)
}

fn unpack_member(reader: impl io::BufRead, limit: u64, path: &Path) -> Result<Vec<u8>> {
    let mut content = Vec::with_capacity(1 << 17);
    let unpacked = GzDecoder::new(reader).take(limit + 1).read_to_end(&mut content);
    unpacked.map_err(|why| FileError::invalid(path, format!("it is not whole gzip: {why}")))?;
    if content.len() as u64 > limit {
        return Err(FileError::invalid(path, "it unpacks to more than the limit"));
    }
    Ok(content)
}

/// Expands the lines of one file. Its bodies come mostly in the order of their packs, so it keeps a member of each.
pub(super) struct Expander {
    packs: Arc<Packs>,
    /// By pack, the last member that was unpacked, and where that starts.
    members: HashMap<Digest, (u64, Vec<u8>)>,
    kept_bytes: usize,
    /// A packed `body` becomes the empty string.
    skips_bodies: bool,
    /// Of the content and of each line so far. `None` once anything has been passed over.
    hashes: Option<(Hasher, Vec<Digest>)>,
}

impl Expander {
    pub fn new(packs: Arc<Packs>) -> Self {
        Self { packs, members: HashMap::new(), kept_bytes: 0, skips_bodies: false, hashes: Some(Default::default()) }
    }

    pub fn skipping_bodies(packs: Arc<Packs>) -> Self {
        Self { skips_bodies: true, hashes: None, ..Self::new(packs) }
    }

    pub fn pass_over_line(&mut self) {
        self.hashes = None;
    }

    /// The file `path` has ended.
    pub fn finish(&mut self, path: &Path) {
        if let Some((content, lines)) = self.hashes.take() {
            let expansion = Arc::new(Expansion { content_sha256: content.finish(), lines });
            self.packs.expansions.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned(), expansion);
        }
    }

    /// Puts strings in the place of all [`Parts`] in a line of the file `path`.
    pub fn expand(&mut self, line: &mut Vec<u8>, max_line: u64, path: &Path) -> Result<()> {
        let mut expanded = Vec::new();
        let mut rest = line.as_slice();
        while let Some(start) = memmem::find(rest, PARTS_START) {
            expanded.extend(&rest[..start]);
            let mut values = serde_json::Deserializer::from_slice(&rest[start..]).into_iter::<Parts>();
            let parts = values.next().transpose().map_err(|why| FileError::invalid(path, why))?;
            expanded.push(b'"');
            let is_skipped = self.skips_bodies && rest[..start].ends_with(br#","body":"#);
            for part in parts.into_iter().filter(|_| !is_skipped).flat_map(|parts| parts.parts) {
                self.add(part, &mut expanded)?;
                if expanded.len() as u64 > max_line {
                    return Err(FileError::invalid(path, "a line expands to more than the limit"));
                }
            }
            expanded.push(b'"');
            rest = &rest[start + values.byte_offset()..];
        }
        if !expanded.is_empty() {
            expanded.extend(rest);
            *line = expanded;
        }
        if let Some((content, lines)) = &mut self.hashes {
            content.update(&line[..]);
            lines.push(Digest::of(line.trim_ascii_end()));
        }
        Ok(())
    }

    fn add(&mut self, part: Part, expanded: &mut Vec<u8>) -> Result<()> {
        match part {
            Part::Text(text) => expanded.extend(without_quotes(crate::json::quoted(&text).as_bytes())),
            Part::Packed { sha256, pack } => expanded.extend(without_quotes(self.string(sha256, pack)?)),
        }
        Ok(())
    }

    /// A body as a JSON string.
    fn string(&mut self, sha256: Digest, pack: Digest) -> Result<&[u8]> {
        let path = self.packs.path(pack);
        let place = self.packs.with_index(pack, |index| index.get(&sha256).cloned())?;
        let place = place.ok_or_else(|| FileError::invalid(&path, format!("it lacks the body {sha256}")))?;
        if self.members.get(&pack).is_none_or(|(start, _)| *start != place.member) {
            let mut file = open(&path)?;
            file.seek(SeekFrom::Start(place.member)).at(&path)?;
            let content = unpack_member(BufReader::with_capacity(1 << 15, file), MAX_PACK_BYTES, &path)?;
            self.keep(pack, place.member, content);
        }
        let (_, content) = &self.members[&pack];
        content.get(place.string).ok_or_else(|| FileError::invalid(&path, "it has changed while it was in use"))
    }

    fn keep(&mut self, pack: Digest, start: u64, content: Vec<u8>) {
        if self.kept_bytes > MOST_KEPT_BYTES {
            self.members.clear();
            self.kept_bytes = 0;
        }
        self.kept_bytes += content.len();
        if let Some((_, replaced)) = self.members.insert(pack, (start, content)) {
            self.kept_bytes -= replaced.len();
        }
    }
}

fn without_quotes(string: &[u8]) -> &[u8] {
    string.get(1..string.len().saturating_sub(1)).unwrap_or_default()
}
