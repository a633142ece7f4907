//! Writes a value as JavaScript would after parsing it, so that a hash made here equals one made in a browser.

use std::{borrow::Cow, fmt::Write as _};

use super::{
    Json,
    scan::{self, LoneSurrogate},
};

/// The deepest nesting that can be written.
pub const MAX_DEPTH: usize = 256;

/// The value nests deeper than [`MAX_DEPTH`].
#[derive(Debug, PartialEq, Eq)]
pub struct TooDeep;

/// One member of an object.
struct Member<'a> {
    /// As `JSON.stringify` writes it, quotes included.
    key: Cow<'a, str>,
    value: Json<'a>,
    /// Where in the object the key first came.
    position: usize,
}

impl<'a> Json<'a> {
    /// Fails if the value nests deeper than [`MAX_DEPTH`]. Writers recurse, so they need this first.
    pub fn check_depth(self) -> Result<(), TooDeep> {
        self.check_depth_within(MAX_DEPTH)
    }

    /// The same for the limit of a method.
    pub fn check_depth_within(self, limit: usize) -> Result<(), TooDeep> {
        let bytes = self.0.as_bytes();
        let mut at = 0;
        let mut depth = 0;
        while let Some(byte) = bytes.get(at) {
            match byte {
                b'"' => {
                    at = scan::end_of_checked_string(bytes, at);
                    continue;
                }
                b'{' | b'[' if depth == limit => return Err(TooDeep),
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
            at += 1;
        }
        Ok(())
    }

    /// Appends `JSON.stringify(JSON.parse(text))`. The value must have passed [`Json::check_depth`].
    pub fn stringify(self, out: &mut String) {
        if self.is_object() {
            self.stringify_object(out);
        } else if self.is_array() {
            self.stringify_array(out);
        } else {
            out.push_str(&self.scalar());
        }
    }

    fn stringify_object(self, out: &mut String) {
        // JavaScript puts array indices first, in rising order, and other keys where they first came.
        let mut members = self.distinct_members();
        members.sort_unstable_by_key(|member| (array_index(&member.key).unwrap_or(u32::MAX), member.position));

        out.push('{');
        for (index, member) in members.iter().enumerate() {
            if index > 0 {
                out.push(',');
            }
            out.push_str(&member.key);
            out.push(':');
            member.value.stringify(out);
        }
        out.push('}');
    }

    fn stringify_array(self, out: &mut String) {
        out.push('[');
        for (index, item) in self.items().enumerate() {
            if index > 0 {
                out.push(',');
            }
            item.stringify(out);
        }
        out.push(']');
    }

    /// A string, number, boolean or null as `JSON.stringify` writes it.
    pub fn scalar(self) -> Cow<'a, str> {
        if let Some(number) = self.as_number() {
            if !number.is_finite() {
                return Cow::Borrowed("null");
            }
            return Cow::Owned(ryu_js::Buffer::new().format_finite(number).to_owned());
        }
        if needs_respelling(self.0) {
            return Cow::Owned(quote(without_quotes(self.0)));
        }
        Cow::Borrowed(self.0)
    }

    /// The distinct members, sorted by the bytes of their keys. Each key is as `JSON.stringify` writes it, quotes
    /// included. A repeated key has its last value.
    pub fn sorted_members(self) -> Vec<(Cow<'a, str>, Json<'a>)> {
        self.distinct_members().into_iter().map(|member| (member.key, member.value)).collect()
    }

    /// Sorted by key. As in JavaScript, a repeated key keeps its first position and takes its last value.
    fn distinct_members(self) -> Vec<Member<'a>> {
        let mut members = Vec::new();
        for (position, (key, value)) in self.raw_members().enumerate() {
            members.push(Member { key: key.scalar(), value, position });
        }
        // The sort is stable, so repeats of a key stay in the order written.
        members.sort_by(|a, b| a.key.cmp(&b.key));
        members.dedup_by(|later, first| {
            let is_repeat = later.key == first.key;
            if is_repeat {
                first.value = later.value;
            }
            is_repeat
        });
        members
    }
}

/// Every other escape is already as `JSON.stringify` writes it.
fn needs_respelling(scalar: &str) -> bool {
    let mut after_backslashes = scalar.split('\\').skip(1);
    after_backslashes.any(|rest| rest.starts_with(['u', '/']))
}

fn without_quotes(string: &str) -> &str {
    &string[1..string.len() - 1]
}

/// The number in a key that JavaScript takes for an array index: no sign, no leading zero, and below 2^32 - 1.
fn array_index(quoted_key: &str) -> Option<u32> {
    let key = without_quotes(quoted_key);
    let is_canonical = key == "0" || key.starts_with(|first| matches!(first, '1'..='9'));
    if !is_canonical {
        return None;
    }
    let index = key.parse().ok()?;
    if index < u32::MAX { Some(index) } else { None }
}

/// Quotes string text, with only the escapes that `JSON.stringify` uses.
fn quote(escaped: &str) -> String {
    let mut out = String::with_capacity(escaped.len() + 2);
    out.push('"');
    for character in scan::unescape(escaped) {
        match character {
            Ok('"') => out.push_str("\\\""),
            Ok('\\') => out.push_str("\\\\"),
            Ok('\u{8}') => out.push_str("\\b"),
            Ok('\u{c}') => out.push_str("\\f"),
            Ok('\n') => out.push_str("\\n"),
            Ok('\r') => out.push_str("\\r"),
            Ok('\t') => out.push_str("\\t"),
            Ok(control @ ..' ') => push_unicode_escape(&mut out, u32::from(control)),
            Ok(plain) => out.push(plain),
            Err(LoneSurrogate(unit)) => push_unicode_escape(&mut out, u32::from(unit)),
        }
    }
    out.push('"');
    out
}

fn push_unicode_escape(out: &mut String, code_unit: u32) {
    write!(out, "\\u{code_unit:04x}").expect("writing to a String cannot fail");
}
