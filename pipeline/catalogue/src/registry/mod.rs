//! The official MCP registry, and any other that speaks its API.

mod pages;
mod row;

use census_model::{json::Json, mask::Masker};
pub(crate) use pages::RegistryPages;
pub(crate) use row::read_row;

pub use crate::providers::{PAGE_BYTES, PageWalk as RegistryWalk};

/// The name of the source, and where it is unless a setting says otherwise.
pub const NAME: &str = "mcp-registry";
pub const DEFAULT_URL: &str = "https://registry.modelcontextprotocol.io";

/// Masks the string of every member named `url` and leaves all else as it is, even in text that is cut off.
pub fn mask_urls(text: &str, masker: &mut Masker) -> String {
    crate::row::mask_members(text, &["url"], masker)
}

/// The cursor that a page names, in any of the API's spellings.
pub(crate) fn next_cursor(page: Json<'_>) -> Option<Json<'_>> {
    let spellings = page.get("metadata")?.pick(["nextCursor", "next_cursor"]);
    spellings.into_iter().flatten().find(|cursor| !cursor.is_null() && cursor.text() != r#""""#)
}
