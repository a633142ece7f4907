//! Other people's JSON, read as `JSON.parse` reads it.
//!
//! serde_json refuses lone surrogates, huge numbers and deep nesting, all of which a JavaScript client
//! accepts. A [`Json`] is a checked slice of the text, so reading one allocates nothing.

mod scan;
mod write;

use std::borrow::Cow;

pub use write::{MAX_DEPTH, TooDeep};

/// JavaScript's `Number.MAX_SAFE_INTEGER`. Above it, a reader that uses doubles cannot tell neighbours apart.
pub(crate) const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// `text` as a JSON string.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// One well-formed JSON value, as it was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Json<'a>(&'a str);

impl<'a> Json<'a> {
    /// On failure, gives the offset of the first byte that is not JSON.
    pub fn parse(text: &'a str) -> Result<Self, usize> {
        let (value, rest) = Self::parse_prefix(text)?;
        let trailing_space = scan::skip_space(rest.as_bytes(), 0);
        if trailing_space < rest.len() {
            let end_of_value = text.len() - rest.len();
            return Err(end_of_value + trailing_space);
        }
        Ok(value)
    }

    /// The value that `text` starts with, and the text after it.
    pub fn parse_prefix(text: &'a str) -> Result<(Self, &'a str), usize> {
        let start = scan::skip_space(text.as_bytes(), 0);
        let end = scan::check_value(text.as_bytes(), start)?;
        Ok((Self(&text[start..end]), &text[end..]))
    }

    pub fn text(self) -> &'a str {
        self.0
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub fn as_bool(self) -> Option<bool> {
        self.0.parse().ok()
    }

    /// A whole number from 0 that a record can hold exactly.
    pub fn as_count(self) -> Option<u64> {
        let count = self.0.parse().ok()?;
        if count <= MAX_SAFE_INTEGER { Some(count) } else { None }
    }

    pub fn as_number(self) -> Option<f64> {
        let is_number = self.0.starts_with(|first: char| first == '-' || first.is_ascii_digit());
        if !is_number {
            return None;
        }
        self.0.parse().ok()
    }

    /// The string's text. A lone surrogate becomes U+FFFD, as it does when JavaScript encodes it.
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        let inner = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if !inner.contains('\\') {
            return Some(Cow::Borrowed(inner));
        }
        let characters = scan::unescape(inner).map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER));
        Some(characters.collect())
    }

    /// Whether any string inside holds half of a surrogate pair.
    pub fn has_lone_surrogate(self) -> bool {
        // Searching is much faster than decoding, and rules out nearly all text.
        let may_have_surrogate = self.0.contains("\\ud") || self.0.contains("\\uD");
        may_have_surrogate && scan::unescape(self.0).any(|character| character.is_err())
    }

    /// The items of an array; nothing for any other value.
    pub fn items(self) -> impl Iterator<Item = Json<'a>> {
        if self.is_array() { Children::of(self) } else { Children::NONE }
    }

    /// The keys and values of an object as written, repeats included; nothing for any other value.
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> {
        self.raw_members().map(|(key, value)| (key.as_str().unwrap_or_default(), value))
    }

    /// The last member with this key.
    pub fn get(self, key: &str) -> Option<Json<'a>> {
        let [found] = self.pick([key]);
        found
    }

    /// [`Json::get`] for several keys in one pass.
    pub fn pick<const N: usize>(self, keys: [&str; N]) -> [Option<Json<'a>>; N] {
        let mut found = [None; N];
        for (key, value) in self.members() {
            if let Some(index) = keys.iter().position(|wanted| *wanted == key) {
                found[index] = Some(value);
            }
        }
        found
    }

    /// The text of the member with this key, if it is a string.
    pub fn string(self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.as_str()
    }

    /// Like [`Json::members`], with each key still in its quotes and escapes.
    fn raw_members(self) -> impl Iterator<Item = (Json<'a>, Json<'a>)> {
        let mut children = if self.is_object() { Children::of(self) } else { Children::NONE };
        std::iter::from_fn(move || {
            let key = children.next()?;
            let value = children.next()?;
            Some((key, value))
        })
    }
}

/// A [`Json`] that owns its text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JsonBuf(String);

impl JsonBuf {
    pub fn as_json(&self) -> Json<'_> {
        Json(&self.0)
    }
}

impl From<Json<'_>> for JsonBuf {
    fn from(json: Json<'_>) -> Self {
        Self(json.0.to_owned())
    }
}

/// The values directly inside an array or an object. For an object, keys and values take turns.
struct Children<'a> {
    container: &'a str,
    at: usize,
}

impl<'a> Children<'a> {
    const NONE: Self = Self { container: "", at: 0 };

    fn of(container: Json<'a>) -> Self {
        // Start after the opening bracket.
        Self { container: container.0, at: 1 }
    }
}

impl<'a> Iterator for Children<'a> {
    type Item = Json<'a>;

    #[inline]
    fn next(&mut self) -> Option<Json<'a>> {
        let bytes = self.container.as_bytes();
        let mut start = self.at;
        // The text is well formed, so punctuation can be skipped without checking its order.
        while matches!(bytes.get(start)?, b' ' | b'\t' | b'\r' | b'\n' | b',' | b':' | b']' | b'}') {
            start += 1;
        }
        self.at = scan::end_of_checked_value(bytes, start);
        Some(Json(&self.container[start..self.at]))
    }
}

#[cfg(test)]
mod tests;
