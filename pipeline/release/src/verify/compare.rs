//! Compares what a file states with what the verifier derived, and names the first place where they differ.

use std::path::Path;

use census_model::{
    canonical::first_difference,
    files::{self, FileError},
    text::one_line,
};
use serde::{Serialize, de::DeserializeOwned};

use crate::rows::to_json;

/// Where a derived value comes from, in words that complete "X is 3, but … 4".
pub(super) const FROM_ROWS: &str = "the rows give";
pub(super) const FROM_EVIDENCE: &str = "the evidence gives";

/// `part` says where in `file` the value is, as a JSON pointer or a line.
pub(super) fn expect_same<T: Serialize + PartialEq>(
    file: &Path,
    part: &str,
    stated: &T,
    derived: &T,
    origin: &str,
) -> files::Result<()> {
    if stated == derived {
        return Ok(());
    }
    let (pointer, stated, derived) = first_difference(&to_json(stated), &to_json(derived)).unwrap_or_default();
    let stated = one_line(&stated.to_string(), 100);
    let derived = one_line(&derived.to_string(), 100);
    Err(FileError::invalid(file, format!("{part}{pointer} is {stated}, but {origin} {derived}")))
}

/// The same for one line of a file of rows. A side that has ended is `None`.
pub(super) fn expect_line<T: Serialize + PartialEq>(
    file: &Path,
    index: usize,
    stated: Option<T>,
    derived: Option<T>,
    origin: &str,
) -> files::Result<()> {
    if stated == derived {
        return Ok(());
    }
    expect_same(file, &format!("line {}", index + 1), &stated, &derived, origin)
}

/// Fails unless the file holds exactly these rows.
pub(super) fn expect_rows<T: Serialize + DeserializeOwned + PartialEq>(
    file: &Path,
    derived: &[T],
    origin: &str,
) -> files::Result<()> {
    let mut stated_rows = files::read_rows::<T>(file)?;
    // One line more than was derived, to see that the file ends there.
    for index in 0..=derived.len() {
        let stated = stated_rows.next().transpose()?;
        expect_line(file, index, stated.as_ref(), derived.get(index), origin)?;
    }
    Ok(())
}
