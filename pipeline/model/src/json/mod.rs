//! Other people's JSON, read as `JSON.parse` reads it.
//!
//! serde_json refuses lone surrogates, huge numbers and deep nesting, all of which a JavaScript client
//! accepts. A [`Json`] is a checked slice of the text, so reading one allocates nothing.

mod scan;
mod write;

use std::borrow::Cow;

pub use write::{MAX_DEPTH, TooDeep};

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
        match scan::skip_space(rest.as_bytes(), 0) {
            end if end == rest.len() => Ok(value),
            stray => Err(text.len() - rest.len() + stray),
        }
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
        self.text().parse().ok().filter(|count| *count < 1 << 53)
    }

    pub fn as_number(self) -> Option<f64> {
        self.0.starts_with(|first: char| first == '-' || first.is_ascii_digit()).then(|| self.0.parse().ok())?
    }

    /// The string's text. A lone surrogate becomes U+FFFD, as it does when JavaScript encodes it.
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        let inner = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if !inner.contains('\\') {
            return Some(inner.into());
        }
        Some(scan::characters(inner).map(|read| read.unwrap_or(char::REPLACEMENT_CHARACTER)).collect())
    }

    /// Whether any string inside holds half of a surrogate pair.
    pub fn has_lone_surrogate(self) -> bool {
        (self.0.contains("\\ud") || self.0.contains("\\uD")) && scan::characters(self.0).any(|read| read.is_err())
    }

    /// The items of an array; nothing for any other value.
    pub fn items(self) -> impl Iterator<Item = Json<'a>> {
        self.parts(self.is_array())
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

    fn raw_members(self) -> impl Iterator<Item = (Json<'a>, Json<'a>)> {
        let mut parts = self.parts(self.is_object());
        std::iter::from_fn(move || Some((parts.next()?, parts.next()?)))
    }

    fn parts(self, is_container: bool) -> impl Iterator<Item = Json<'a>> {
        let bytes = self.0.as_bytes();
        let mut at = if is_container { 1 } else { bytes.len() };
        std::iter::from_fn(move || {
            while matches!(bytes.get(at)?, b' ' | b'\t' | b'\r' | b'\n' | b',' | b':' | b']' | b'}') {
                at += 1;
            }
            let start = at;
            at = scan::end_of_checked_value(bytes, start);
            Some(Json(&self.0[start..at]))
        })
    }
}

#[cfg(test)]
mod tests;
