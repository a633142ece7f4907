//! Writes new packs.

use std::{
    collections::HashMap,
    io::Write as _,
    path::{Path, PathBuf},
};

use census_model::{
    Digest, Hasher,
    files::{self, At as _, FileEntry, Manifest, PackedBody, RelativePath},
    layout,
};
use flate2::{Compression, write::GzEncoder};

/// A gzip member ends after this much. Reading one body then unpacks little else, and short bodies still share their words.
const MEMBER_BYTES: usize = 64 << 10;
/// A pack ends after this much, unpacked.
const PACK_BYTES: usize = 32 << 20;
const GZIP_LEVEL: u32 = 5;

pub(super) struct PackWriter {
    root: PathBuf,
    open: OpenPack,
    /// By body, its pack. That is `None` until the pack has been written.
    pub homes: HashMap<Digest, Option<Digest>>,
    pub files: Manifest,
}

#[derive(Default)]
struct OpenPack {
    bodies: Vec<Digest>,
    /// The lines that are in no member yet.
    lines: Vec<u8>,
    members: Vec<u8>,
    content: Hasher,
    content_bytes: usize,
}

impl PackWriter {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), open: OpenPack::default(), homes: HashMap::new(), files: Manifest::new() }
    }

    /// Adds a body, unless it has a pack already.
    pub fn add(&mut self, body: &PackedBody<&str>) -> files::Result<()> {
        if self.homes.contains_key(&body.sha256) {
            return Ok(());
        }
        self.homes.insert(body.sha256, None);
        self.open.bodies.push(body.sha256);
        serde_json::to_writer(&mut self.open.lines, body).expect("a body has only strings");
        self.open.lines.push(b'\n');
        if self.open.lines.len() >= MEMBER_BYTES {
            self.end_member()?;
        }
        if self.open.content_bytes >= PACK_BYTES { self.end_pack() } else { Ok(()) }
    }

    fn end_member(&mut self) -> files::Result<()> {
        let pack = &mut self.open;
        if pack.lines.is_empty() {
            return Ok(());
        }
        let mut encoder = GzEncoder::new(&mut pack.members, Compression::new(GZIP_LEVEL));
        encoder.write_all(&pack.lines).and_then(|()| encoder.finish()).at(&self.root)?;
        pack.content.update(&pack.lines);
        pack.content_bytes += pack.lines.len();
        pack.lines.clear();
        Ok(())
    }

    pub fn end_pack(&mut self) -> files::Result<()> {
        self.end_member()?;
        let pack = std::mem::take(&mut self.open);
        if pack.bodies.is_empty() {
            return Ok(());
        }
        let sha256 = Digest::of(&pack.members);
        let name = RelativePath::known(layout::pack(sha256));
        let stored = files::replace(&name.under(&self.root), &pack.members)?;
        let rows = Some(pack.bodies.len() as u64);
        self.files.insert(name, FileEntry { rows, content_sha256: Some(pack.content.finish()), ..stored });
        self.homes.extend(pack.bodies.into_iter().map(|body| (body, Some(sha256))));
        Ok(())
    }
}
