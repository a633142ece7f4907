//! The packs of the previous release, and which of them a new one takes over.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use census_model::{
    Digest,
    files::{self, FileEntry, Lines, PackedBody, RelativePath},
    layout,
};
use serde_json::value::RawValue;

use super::writer::PackWriter;
use crate::Chain;

/// The packs that may be taken over.
#[derive(Default)]
pub(super) struct Inherited {
    packs: Vec<OldPack>,
    /// By body, the place of its pack among those.
    homes: HashMap<Digest, usize>,
    used: HashSet<Digest>,
}

struct OldPack {
    path: PathBuf,
    entry: FileEntry,
    bytes: usize,
    used_bytes: usize,
}

impl Inherited {
    /// `previous` has had its files checked. A withdrawal may be for what a pack holds, so nothing comes from one.
    pub fn of(previous: &Chain, has_opted_out: impl Fn(&str) -> bool) -> files::Result<Self> {
        let mut inherited = Self::default();
        if previous.is_withdrawn() {
            return Ok(inherited);
        }
        for (name, entry) in previous.newest().record.packs() {
            let path = name.under(&previous.root);
            // A partial copy may lack it.
            if path.exists() {
                inherited.add_pack(path, entry, &has_opted_out)?;
            }
        }
        Ok(inherited)
    }

    fn add_pack(
        &mut self,
        path: PathBuf,
        entry: &FileEntry,
        has_opted_out: impl Fn(&str) -> bool,
    ) -> files::Result<()> {
        let mut lines = Lines::of_evidence(&path)?;
        let mut bodies = Vec::new();
        let mut bytes = 0;
        while let Some(packed) = lines.next_row::<PackedBody<Box<RawValue>>>()? {
            if packed.from.as_deref().is_some_and(&has_opted_out) {
                return Ok(());
            }
            bodies.push(packed.sha256);
            bytes += packed.body.get().len();
        }
        self.homes.extend(bodies.into_iter().map(|body| (body, self.packs.len())));
        self.packs.push(OldPack { path, entry: entry.clone(), bytes, used_bytes: 0 });
        Ok(())
    }

    /// Tells whether one of them has the body. `bytes` is its length as a JSON string.
    pub fn note_use(&mut self, body: Digest, bytes: usize) -> bool {
        let Some(&home) = self.homes.get(&body) else { return false };
        if self.used.insert(body) {
            self.packs[home].used_bytes += bytes;
        }
        true
    }

    /// Links each pack that is mostly in use into the release at `root`. Of any other, what is in use is packed anew.
    pub fn take_over(self, root: &Path, writer: &mut PackWriter) -> files::Result<()> {
        let is_kept = |pack: &OldPack| pack.used_bytes > 0 && 2 * pack.used_bytes >= pack.bytes;
        for body in &self.used {
            let pack = &self.packs[self.homes[body]];
            if is_kept(pack) {
                writer.homes.insert(*body, Some(pack.entry.sha256));
            }
        }
        for pack in &self.packs {
            if is_kept(pack) {
                let name = RelativePath::known(layout::pack(pack.entry.sha256));
                files::link_or_copy(&pack.path, &name.under(root))?;
                writer.files.insert(name, pack.entry.clone());
            } else if pack.used_bytes > 0 {
                self.repack(&pack.path, writer)?;
            }
        }
        Ok(())
    }

    fn repack(&self, path: &Path, writer: &mut PackWriter) -> files::Result<()> {
        let mut lines = Lines::of_evidence(path)?;
        while let Some(PackedBody { sha256, from, body }) = lines.next_row::<PackedBody>()? {
            if self.used.contains(&sha256) {
                writer.add(&PackedBody { sha256, from, body: &body })?;
            }
        }
        Ok(())
    }
}
