//! Markdown for the reports of `check` and `diff`.

pub use super::markdown::text;
use super::markdown::{self, Heading};

/// `header` has cells divided by `|`. Cells are Markdown already.
pub fn table<const N: usize>(header: &'static str, rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut names = header.split('|');
    markdown::table(std::array::from_fn(|_| Heading::Text(names.next().unwrap_or_default())), rows)
}
