//! Paths that come from a manifest, and so from a stranger. They are checked once, when they are parsed.

use std::{
    borrow::Borrow,
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
};

use crate::text::one_line;

const MAX_PATH_BYTES: usize = 255;

/// A path that cannot leave the folder it is joined to, and needs no escaping in a URL or a shell.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RelativePath(String);

impl RelativePath {
    /// For names that this program makes up.
    pub fn known(path: impl AsRef<str>) -> Self {
        path.as_ref().parse().expect("the program's own names are plain")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn under(&self, folder: &Path) -> PathBuf {
        folder.join(&self.0)
    }
}

/// Text that is no [`RelativePath`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the path \"{}\" is not a plain name inside the release", one_line(.0, 100))]
pub struct InvalidPath(String);

impl FromStr for RelativePath {
    type Err = InvalidPath;

    fn from_str(path: &str) -> Result<Self, InvalidPath> {
        if path.len() > MAX_PATH_BYTES || !path.split('/').all(is_plain_segment) {
            return Err(InvalidPath(path.to_owned()));
        }
        Ok(Self(path.to_owned()))
    }
}

/// The rule for the first character keeps out `..`, hidden files, and names that a shell takes for options.
fn is_plain_segment(segment: &str) -> bool {
    segment.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
        && segment.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'_'))
}

impl fmt::Display for RelativePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Borrow<str> for RelativePath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

crate::stored_as_string!(RelativePath, "pattern": "^[A-Za-z0-9_][A-Za-z0-9._-]*(/[A-Za-z0-9_][A-Za-z0-9._-]*)*$");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_path_leaves_its_folder() {
        for path in ["", "/etc/passwd", "../x", "a/../../x", "a//b", "a/", ".", "a\\..\\b", "C:x", "-rf", "a\0"] {
            assert!(path.parse::<RelativePath>().is_err(), "{path}");
        }
        assert!("v1.0.1/probe/results.public.jsonl.gz".parse::<RelativePath>().is_ok());
    }
}
