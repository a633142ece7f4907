//! A hidden folder beside another, which can take its place with one rename.

use std::{
    fs::{self, File, Permissions, TryLockError},
    os::unix::fs::PermissionsExt as _,
    path::Path,
};

use tempfile::TempDir;

use super::{At as _, Result, make_parent, parent};
use crate::Digest;

/// It is removed when it is dropped. If its process is killed, the next one for the same place removes it.
pub struct Sibling {
    folder: TempDir,
    /// Tells other processes that the folder is in use.
    _lock: File,
}

impl Sibling {
    /// `place` need not exist.
    pub fn of(place: &Path) -> Result<Self> {
        let parent = make_parent(place)?;
        clear_siblings(place)?;
        // A temporary folder is private by default. This one is to be seen, so the umask decides.
        let folder = tempfile::Builder::new()
            .prefix(&prefix(place))
            .permissions(Permissions::from_mode(0o777))
            .tempdir_in(parent)
            .at(parent)?;
        let lock = File::open(folder.path()).at(parent)?;
        // Some network file systems cannot lock a folder. That matters only if two processes aim at one place.
        lock.try_lock().ok();
        Ok(Self { folder, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// With a hash, since the name itself may be as long as a name can be.
fn prefix(place: &Path) -> String {
    let name = place.file_name().unwrap_or_default();
    format!(".mcp-census-for-{}-", Digest::of(name.as_encoded_bytes()).short())
}

/// Removes the siblings of `place` that no living process holds.
pub(super) fn clear_siblings(place: &Path) -> Result<()> {
    let Ok(entries) = parent(place).read_dir() else { return Ok(()) };
    let prefix = prefix(place);
    for entry in entries.flatten() {
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        if !is_folder || !entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()) {
            continue;
        }
        let path = entry.path();
        let folder = File::open(&path).at(&path)?;
        if !matches!(folder.try_lock(), Err(TryLockError::WouldBlock)) {
            fs::remove_dir_all(&path).at(&path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_abandoned_sibling_of_the_same_place_is_cleared() {
        let parent = tempfile::tempdir().unwrap();
        let place = parent.path().join("a");
        let in_use = Sibling::of(&place).unwrap();
        let abandoned = Sibling::of(&place).unwrap().folder.keep();
        let of_another = Sibling::of(&parent.path().join("b")).unwrap().folder.keep();
        assert!(abandoned.exists());
        clear_siblings(&place).unwrap();
        assert!(in_use.path().exists() && of_another.exists() && !abandoned.exists());
    }
}
