//! The official MCP registry, and any other that speaks its API.

mod row;
mod walk;

use census_model::{json::Json, mask::Masker};
pub(crate) use row::Version;
pub use walk::{PAGE_BYTES, RegistryWalk};

/// The name of the source, and where it is unless a setting says otherwise.
pub const NAME: &str = "mcp-registry";
pub const DEFAULT_URL: &str = "https://registry.modelcontextprotocol.io";

/// Masks the string of every member named `url` and leaves all else as it is, even in text that is cut off.
pub fn mask_urls(mut rest: &str, masker: &mut Masker) -> String {
    let mut masked = String::with_capacity(rest.len());
    let mut follows_url_key = false;
    while let Some(start) = rest.find('"') {
        let (between, from_quote) = rest.split_at(start);
        masked.push_str(between);
        let is_url = follows_url_key && between.trim() == ":";
        let Ok((string, after)) = Json::parse_prefix(from_quote) else {
            let (broken, after) =
                from_quote.split_at(from_quote[1..].find('"').map_or(from_quote.len(), |end| end + 2));
            masked.push_str(&if is_url { masker.listed_url(broken) } else { broken.to_owned() });
            (rest, follows_url_key) = (after, false);
            continue;
        };
        let text = (is_url || string.text().len() <= 20).then(|| string.as_str()).flatten().unwrap_or_default();
        match is_url.then(|| masker.listed_url(&text)).filter(|hidden| *hidden != text) {
            Some(hidden) => masked.push_str(&census_model::json::quoted(&hidden)),
            None => masked.push_str(string.text()),
        }
        (rest, follows_url_key) = (after, text == "url");
    }
    masked + rest
}

/// The cursor that a page names, in any of the API's spellings.
pub(crate) fn next_cursor(page: Json<'_>) -> Option<Json<'_>> {
    let spellings = page.get("metadata")?.pick(["nextCursor", "next_cursor"]);
    spellings.into_iter().flatten().find(|cursor| !cursor.is_null() && cursor.text() != r#""""#)
}
