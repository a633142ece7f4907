//! Writing a value again, as JavaScript would after parsing it.

use std::{borrow::Cow, fmt::Write as _};

use super::{Json, scan};

/// The deepest nesting that is written again.
pub const MAX_DEPTH: usize = 256;

/// The value nests deeper than [`MAX_DEPTH`].
#[derive(Debug, PartialEq, Eq)]
pub struct TooDeep;

/// A member of an object: its key as `JSON.stringify` writes it, quotes included, and its value.
type Member<'a> = (Cow<'a, str>, Json<'a>);

impl<'a> Json<'a> {
    /// Fails if the value nests deeper than [`MAX_DEPTH`]. Writers recurse, so they need this first.
    pub fn check_depth(self) -> Result<(), TooDeep> {
        let bytes = self.0.as_bytes();
        let mut at = 0;
        let mut depth = 0;
        while let Some(byte) = bytes.get(at) {
            match byte {
                b'"' => at = scan::end_of_checked_value(bytes, at) - 1,
                b'{' | b'[' if depth == MAX_DEPTH => return Err(TooDeep),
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
            out.push('{');
            for (index, (key, value)) in self.members_in_property_order().into_iter().enumerate() {
                out.extend([if index == 0 { "" } else { "," }, &key, ":"]);
                value.stringify(out);
            }
            out.push('}');
        } else if self.is_array() {
            out.push('[');
            for (index, item) in self.items().enumerate() {
                out.push_str(if index == 0 { "" } else { "," });
                item.stringify(out);
            }
            out.push(']');
        } else {
            out.push_str(&self.scalar());
        }
    }

    /// A string, number, boolean or null as `JSON.stringify` writes it.
    pub fn scalar(self) -> Cow<'a, str> {
        match self.as_number() {
            Some(number) if number.is_finite() => ryu_js::Buffer::new().format_finite(number).to_owned().into(),
            Some(_) => "null".into(),
            None if self.0.contains('\\') => quote(&self.0[1..self.0.len() - 1]).into(),
            None => self.0.into(),
        }
    }

    /// The distinct members, sorted by the bytes of their quoted keys. A repeated key has its last value.
    pub fn sorted_members(self) -> Vec<Member<'a>> {
        self.distinct_members().into_iter().map(|(_, member)| member).collect()
    }

    /// JavaScript puts array indices first, in rising order, and other keys where they first came.
    fn members_in_property_order(self) -> Vec<Member<'a>> {
        let mut members = self.distinct_members();
        members.sort_unstable_by_key(|(position, (key, _))| (array_index(key).unwrap_or(u32::MAX), *position));
        members.into_iter().map(|(_, member)| member).collect()
    }

    fn distinct_members(self) -> Vec<(usize, Member<'a>)> {
        let mut members: Vec<_> = self.raw_members().map(|(key, value)| (key.scalar(), value)).enumerate().collect();
        members.sort_by(|(_, (a, _)), (_, (b, _))| a.cmp(b));
        members.dedup_by(|(_, later), (_, first)| {
            let repeated = later.0 == first.0;
            if repeated {
                first.1 = later.1;
            }
            repeated
        });
        members
    }
}

fn array_index(quoted_key: &str) -> Option<u32> {
    let key = &quoted_key[1..quoted_key.len() - 1];
    let is_canonical = key == "0" || key.starts_with(|first| matches!(first, '1'..='9'));
    key.parse().ok().filter(|index| is_canonical && *index < u32::MAX)
}

fn quote(escaped: &str) -> String {
    let mut out = String::with_capacity(escaped.len() + 2);
    out.push('"');
    for read in scan::characters(escaped) {
        match read {
            Ok('"') => out.push_str("\\\""),
            Ok('\\') => out.push_str("\\\\"),
            Ok('\u{8}') => out.push_str("\\b"),
            Ok('\u{c}') => out.push_str("\\f"),
            Ok('\n') => out.push_str("\\n"),
            Ok('\r') => out.push_str("\\r"),
            Ok('\t') => out.push_str("\\t"),
            Ok(control @ ..' ') => _ = write!(out, "\\u{:04x}", u32::from(control)),
            Ok(plain) => out.push(plain),
            Err(surrogate) => _ = write!(out, "\\u{surrogate:04x}"),
        }
    }
    out.push('"');
    out
}
