//! Changes several files of a folder so that its path shows all of the change or none of it.
//!
//! The new files are first written into a hidden [`Draft`] inside the folder. While they move into place, a stand-in
//! made of hard links has the folder's name. The folder then gets its name back, and so a shell, a mount or a web
//! server that has it open is not left with a deleted one.

use std::{
    fs::{self, Permissions},
    io,
    os::unix::fs::PermissionsExt as _,
    path::{Path, PathBuf},
};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use walkdir::{DirEntry, WalkDir};

use super::{At as _, Result, Sibling, TEMPORARY_PREFIX, make_parent, sibling::clear_siblings};

/// The next files of a folder, whose lock the caller holds. It is removed when it is dropped.
pub struct Draft {
    folder: PathBuf,
    name: String,
}

impl Draft {
    /// Clears away what killed commands have left, and begins an empty draft. `label` says what it is of.
    pub fn begin(folder: &Path, label: &str) -> Result<Self> {
        clear_leftovers(folder)?;
        let draft = Self { folder: folder.to_owned(), name: draft_name(label) };
        fs::create_dir(draft.path()).at(folder)?;
        Ok(draft)
    }

    /// Whether a command was killed while it had a draft with this label.
    pub fn was_left(folder: &Path, label: &str) -> bool {
        folder.join(draft_name(label)).exists()
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join(&self.name)
    }

    /// Gives the draft all the files of the folder that are not hidden, so that it can be checked as a whole.
    /// They may be hard links: replace them, and never write into them.
    pub fn link_existing_files(&self) -> Result<()> {
        let walk = WalkDir::new(&self.folder).min_depth(1).follow_links(true);
        // A file that cannot be reached is left out, and the check of the draft says so if it matters.
        for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry)).flatten() {
            let link = self.path().join(within(&self.folder, &entry));
            let original = entry.path().canonicalize().at(entry.path())?;
            if entry.file_type().is_dir() {
                fs::create_dir(&link).at(&link)?;
            } else if entry.file_type().is_file() && fs::hard_link(&original, &link).is_err() {
                fs::copy(&original, &link).at(&link)?;
            }
        }
        Ok(())
    }

    /// The files that the draft has and the folder lacks, by their paths from the top.
    pub fn new_files(&self) -> Result<Vec<PathBuf>> {
        let root = self.path();
        let mut names = Vec::new();
        for entry in WalkDir::new(&root).sort_by_file_name() {
            let entry = entry.map_err(io::Error::from).at(&root)?;
            let name = within(&root, &entry);
            if entry.file_type().is_file() && !self.folder.join(name).exists() {
                names.push(name.to_owned());
            }
        }
        Ok(names)
    }

    /// Lets `change` move the draft's files into the folder, and remove others. It must keep to [`Swap::folder`].
    ///
    /// Where the folder cannot be exchanged with another, as a mount point cannot, the change is made in plain view.
    /// So its steps need an order from which the same command can go on.
    pub fn commit(self, change: impl FnOnce(&Swap) -> Result<()>) -> Result<()> {
        let place = self.folder.canonicalize().at(&self.folder)?;
        let swap_in = |folder: &Path| Swap { folder: folder.to_owned(), draft: folder.join(&self.name) };
        let aside = match put_stand_in(&place) {
            Ok(aside) => aside,
            Err(error) if error.is_disk_full() => return Err(error),
            Err(_) => return change(&swap_in(&place)),
        };
        // After a failure the stand-in stays, since it has the old state.
        change(&swap_in(aside.path()))?;
        exchange(aside.path(), &place)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // Whatever stays is removed by the next command in any case.
        fs::remove_dir_all(self.path()).ok();
    }
}

/// A folder and its draft, at the paths that they have while the change is made.
pub struct Swap {
    pub folder: PathBuf,
    draft: PathBuf,
}

impl Swap {
    /// Moves one file of the draft into the folder, in place of any that is there.
    pub fn move_in(&self, name: impl AsRef<Path>) -> Result<()> {
        let target = self.folder.join(&name);
        make_parent(&target)?;
        fs::rename(self.draft.join(&name), &target).at(&target)
    }
}

/// Removes the temporary files, drafts and stand-ins of killed commands. The caller holds the lock of `folder`.
pub fn clear_leftovers(folder: &Path) -> Result<()> {
    clear_siblings(&folder.canonicalize().at(folder)?)?;
    let mut walk = WalkDir::new(folder).min_depth(1).into_iter();
    while let Some(entry) = walk.next() {
        // What we cannot read, we have not written.
        let Ok(entry) = entry else { continue };
        let is_folder = entry.file_type().is_dir();
        if is_folder && is_hidden(&entry) {
            walk.skip_current_dir();
        }
        if is_temporary(&entry) {
            let path = entry.path();
            let removed = if is_folder { fs::remove_dir_all(path) } else { fs::remove_file(path) };
            removed.at(path)?;
        }
    }
    Ok(())
}

/// Puts a copy of the folder in its place. The sibling's path then leads to the folder itself.
fn put_stand_in(place: &Path) -> Result<Sibling> {
    let stand_in = Sibling::of(place)?;
    for entry in WalkDir::new(place).into_iter().filter_entry(|entry| !is_temporary(entry)) {
        let entry = entry.map_err(io::Error::from).at(place)?;
        let copy = stand_in.path().join(within(place, &entry));
        if entry.file_type().is_dir() {
            let mode = fs::metadata(entry.path()).at(entry.path())?.permissions().mode();
            fs::create_dir_all(&copy).at(place)?;
            // We must be able to fill it, and to remove it.
            fs::set_permissions(&copy, Permissions::from_mode(mode | 0o700)).at(place)?;
        } else {
            fs::hard_link(entry.path(), &copy).at(place)?;
        }
    }
    exchange(stand_in.path(), place)?;
    Ok(stand_in)
}

fn exchange(sibling: &Path, place: &Path) -> Result<()> {
    renameat_with(CWD, sibling, CWD, place, RenameFlags::EXCHANGE).map_err(io::Error::from).at(place)
}

fn draft_name(label: &str) -> String {
    format!("{TEMPORARY_PREFIX}{label}")
}

fn within<'a>(root: &Path, entry: &'a DirEntry) -> &'a Path {
    entry.path().strip_prefix(root).expect("a walk stays under its root")
}

fn is_hidden(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
}

fn is_temporary(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::MetadataExt as _;

    use super::*;
    use crate::files::FileError;

    /// A folder with one file and a host's hidden one, and a draft that replaces the first.
    fn drafted(parent: &Path) -> (PathBuf, Draft) {
        let folder = parent.join("site");
        fs::create_dir_all(folder.join(".git")).unwrap();
        fs::write(folder.join(".git/HEAD"), "theirs").unwrap();
        fs::write(folder.join("page"), "old").unwrap();
        let draft = Draft::begin(&folder, "test").unwrap();
        fs::write(draft.path().join("page"), "new").unwrap();
        (folder, draft)
    }

    #[test]
    fn a_change_shows_only_when_it_is_whole_and_the_folder_stays_the_same_one() {
        let parent = tempfile::tempdir().unwrap();
        let (folder, draft) = drafted(parent.path());
        let inode = folder.metadata().unwrap().ino();
        let change = |swap: &Swap| {
            swap.move_in("page")?;
            assert_eq!(fs::read(folder.join("page")).unwrap(), b"old");
            Ok(())
        };
        draft.commit(change).unwrap();
        assert_eq!(fs::read(folder.join("page")).unwrap(), b"new");
        assert_eq!(folder.metadata().unwrap().ino(), inode);
        assert_eq!(WalkDir::new(parent.path()).min_depth(1).into_iter().count(), 4);
    }

    #[test]
    fn a_change_that_fails_leaves_the_old_files_and_those_of_others() {
        let parent = tempfile::tempdir().unwrap();
        let (folder, draft) = drafted(parent.path());
        let change = |swap: &Swap| {
            swap.move_in("page")?;
            Err(FileError::invalid(&swap.folder, "it failed"))
        };
        draft.commit(change).unwrap_err();
        assert_eq!(fs::read(folder.join("page")).unwrap(), b"old");
        assert_eq!(fs::read(folder.join(".git/HEAD")).unwrap(), b"theirs");
        assert_eq!(WalkDir::new(parent.path()).min_depth(1).into_iter().count(), 4);
    }
}
