//! What the readers of every catalogue's rows share: their result, and helpers for JSON members and listed URLs.

use std::borrow::Cow;

use census_model::{
    Timestamp,
    endpoint::{MAX_URL_BYTES, identify, with_placeholders_as_variables},
    frame::{DeclaredHeader, Entry, Remote},
    json::{self, Json},
    mask::Masker,
};

use crate::secret_values::mask_secret_values;

/// A longer JSON string, quotes included, is not taken for a key that holds a URL.
const LONGEST_URL_KEY: usize = 20;

/// One version of a server, as one row gives it.
pub struct Version {
    pub entry: Entry,
    pub recency: Recency,
}

/// Of two versions of one server, the greater is the later. The catalogue's own word outweighs the time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Recency {
    pub is_latest: bool,
    pub published: Option<Timestamp>,
}

/// For a catalogue that lists each server once.
impl From<Entry> for Version {
    fn from(entry: Entry) -> Self {
        Self { entry, recency: Recency { is_latest: true, published: None } }
    }
}

/// Why a row gives no server. The text is published in `frame/rejected.jsonl.gz`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct UnusableRow(pub &'static str);

pub(crate) type ReadRow = fn(Json<'_>) -> Result<Version, UnusableRow>;

/// The value if it is a string that is not empty.
pub fn text(value: Option<Json<'_>>) -> Option<String> {
    let text = value?.as_str()?;
    if text.is_empty() { None } else { Some(text.into_owned()) }
}

/// The member with this key, if it is `true` or `false`.
pub(crate) fn flag(object: Json<'_>, key: &str) -> Option<bool> {
    object.get(key)?.as_bool()
}

/// Gives each `{variable}` of a registry's URL or argument its value, or else its default.
pub(crate) fn fill_defaults<'a>(template: &str, variables: impl Iterator<Item = (Cow<'a, str>, Json<'a>)>) -> String {
    let mut filled = template.to_owned();
    for (name, variable) in variables {
        let Some(value) = text(variable.get("value").or(variable.get("default"))) else { continue };
        // Defaults that name each other could otherwise grow without bound.
        if value.len() <= MAX_URL_BYTES && filled.len() <= MAX_URL_BYTES {
            filled = filled.replace(&format!("{{{name}}}"), &value);
        }
    }
    filled
}

/// A listed URL with the endpoint that it names, if any.
pub(crate) fn remote(url: &str, transport: Option<String>, headers: Vec<DeclaredHeader>) -> Remote {
    let identity = identify(url).ok();
    let had_query = identity.as_ref().is_some_and(|identity| identity.had_query);
    Remote { url: url.to_owned(), endpoint: identity.map(|identity| identity.endpoint), had_query, transport, headers }
}

/// Makes the endpoint a template if it has a placeholder such as `[YOUR_TOKEN]`.
pub(crate) fn leave_placeholders_unfilled(remote: &mut Remote) {
    let listed = remote.endpoint.as_ref().unwrap_or(&remote.url);
    let template = with_placeholders_as_variables(listed);
    if template != *listed
        && let Ok(identity) = identify(&template)
    {
        remote.had_query |= identity.had_query;
        remote.endpoint = Some(identity.endpoint);
    }
}

/// Masks the values that are secret, and the URL in every member with one of these keys. All else stays byte for byte.
pub(crate) fn mask_members(json_text: &str, keys: &[&str], masker: &mut Masker) -> String {
    mask_secret_values(&mask_urls(json_text, keys, masker), masker)
}

/// It goes from string to string and does not parse the whole, so that it also masks a page that is cut off.
fn mask_urls(json_text: &str, keys: &[&str], masker: &mut Masker) -> String {
    let mut masked = String::with_capacity(json_text.len());
    let mut rest = json_text;
    let mut follows_url_key = false;
    while let Some(start) = rest.find('"') {
        let (between, from_quote) = rest.split_at(start);
        masked.push_str(between);
        let is_url = follows_url_key && between.trim() == ":";
        match Json::parse_prefix(from_quote) {
            Ok((string, after)) => {
                let content = if is_url || string.text().len() <= LONGEST_URL_KEY {
                    string.as_str().unwrap_or_default()
                } else {
                    Default::default()
                };
                if is_url {
                    masked.push_str(&masked_string(string, &content, masker));
                } else {
                    masked.push_str(string.text());
                }
                follows_url_key = keys.contains(&&*content);
                rest = after;
            }
            Err(_) => {
                let (broken, after) = split_after_broken_string(from_quote);
                if is_url {
                    masked.push_str(&masker.listed_url(broken));
                } else {
                    masked.push_str(broken);
                }
                follows_url_key = false;
                rest = after;
            }
        }
    }
    masked + rest
}

/// A URL with nothing to mask keeps its own escapes.
fn masked_string(string: Json<'_>, url: &str, masker: &mut Masker) -> String {
    let masked = masker.listed_url(url);
    if masked == url { string.text().to_owned() } else { json::quoted(&masked) }
}

/// Splits after the next quote, or at the end if the string is never closed.
fn split_after_broken_string(from_quote: &str) -> (&str, &str) {
    match from_quote[1..].find('"') {
        Some(length) => from_quote.split_at(length + 2),
        None => (from_quote, ""),
    }
}
