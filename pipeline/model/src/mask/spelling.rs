//! Finds a known secret in a text, however the text escapes it.
//!
//! Encoders differ in which characters they escape, so spellings are not listed. The text is unescaped once and
//! searched in that form, which also keeps the time linear in its length.

use std::ops::Range;

use memchr::{memchr3, memmem};

/// Stands for an escaped character that is not ASCII, or is a control character.
const OTHER: u8 = 0;

/// `text` without its JSON escapes, percent-encoding and HTML character references.
pub fn unescaped(text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = memchr3(b'\\', b'%', b'&', rest) {
        let (byte, length) = first_byte(&rest[at..]);
        plain.extend(&rest[..at]);
        plain.push(byte);
        rest = &rest[at + length..];
    }
    plain.extend(rest);
    plain
}

/// Where `text` spells one of `secrets`, in order. Places that overlap are joined.
pub fn find_spellings(text: &[u8], secrets: &[impl AsRef<[u8]>]) -> Vec<Range<usize>> {
    if secrets.is_empty() {
        return Vec::new();
    }
    let plain = unescaped(text);
    let mut found = Vec::new();
    for secret in secrets {
        let secret = unescaped(secret.as_ref());
        let known = found.len();
        if !secret.is_empty() {
            found.extend(memmem::find_iter(&plain, &secret).map(|start| start..start + secret.len()));
        }
        if found.len() > known {
            join_overlaps(&mut found);
        }
    }
    let mut offsets = Offsets { text, in_text: 0, in_plain: 0 };
    found.into_iter().map(|place| offsets.advance_to(place.start)..offsets.advance_to(place.end)).collect()
}

/// `text` with each of these ordered places replaced by what `replacement` makes of it.
pub fn replace_places(
    text: &[u8],
    places: impl IntoIterator<Item = Range<usize>>,
    mut replacement: impl FnMut(&[u8]) -> String,
) -> Vec<u8> {
    let mut replaced = Vec::with_capacity(text.len());
    let mut copied_to = 0;
    for place in places {
        replaced.extend(&text[copied_to..place.start]);
        copied_to = place.end;
        replaced.extend(replacement(&text[place]).as_bytes());
    }
    replaced.extend(&text[copied_to..]);
    replaced
}

/// `text` with `placeholder` for every spelling of `secret`.
pub fn replace_spellings(text: &[u8], secret: &str, placeholder: &str) -> Vec<u8> {
    replace_places(text, find_spellings(text, &[secret]), |_| placeholder.to_owned())
}

/// [`replace_spellings`] in a string.
pub fn hide_in(text: &mut String, secret: &str, placeholder: &str) {
    *text = String::from_utf8_lossy(&replace_spellings(text.as_bytes(), secret, placeholder)).into_owned();
}

fn join_overlaps(places: &mut Vec<Range<usize>>) {
    places.sort_by_key(|place| place.start);
    places.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
}

/// Turns rising offsets in the unescaped text into offsets in the text.
struct Offsets<'a> {
    text: &'a [u8],
    in_text: usize,
    in_plain: usize,
}

impl Offsets<'_> {
    fn advance_to(&mut self, in_plain: usize) -> usize {
        while self.in_plain < in_plain {
            self.in_text += first_byte(&self.text[self.in_text..]).1;
            self.in_plain += 1;
        }
        self.in_text
    }
}

/// The byte that `text` starts with, and the length of its spelling.
fn first_byte(text: &[u8]) -> (u8, usize) {
    let escape = match text[0] {
        b'\\' => Some(json_escape(text)),
        b'%' => percent_escape(text),
        b'&' => character_reference(text),
        _ => None,
    };
    escape.unwrap_or((text[0], 1))
}

/// JSON inside a JSON string has its backslashes doubled, so they are taken as a run.
fn json_escape(text: &[u8]) -> (u8, usize) {
    let run = text.iter().take_while(|byte| **byte == b'\\').count();
    let is_open = run % 2 == 1;
    match text.get(run) {
        Some(b'/') => (b'/', run + 1),
        Some(b'"') if is_open => (b'"', run + 1),
        Some(b'b' | b'f' | b'n' | b'r' | b't') if is_open => (OTHER, run + 1),
        Some(b'u') => match text.get(run + 1..run + 5).and_then(|digits| ascii_of(digits, 16)) {
            Some(byte) => (byte, run + 5),
            None => (b'\\', run),
        },
        _ => (b'\\', run),
    }
}

/// A URL inside a query is encoded twice, as in `%252F`.
fn percent_escape(text: &[u8]) -> Option<(u8, usize)> {
    let byte = ascii_of(text.get(1..3)?, 16)?;
    match text.get(3..5).and_then(|digits| ascii_of(digits, 16)) {
        Some(inner) if byte == b'%' => Some((inner, 5)),
        _ => Some((byte, 3)),
    }
}

/// Such as `&#47;` or `&#x2F;`.
fn character_reference(text: &[u8]) -> Option<(u8, usize)> {
    let rest = text.strip_prefix(b"&#")?;
    let end = rest.iter().take(6).position(|byte| *byte == b';')?;
    let byte = match &rest[..end] {
        [b'x' | b'X', digits @ ..] => ascii_of(digits, 16)?,
        digits => ascii_of(digits, 10)?,
    };
    Some((byte, end + 3))
}

fn ascii_of(digits: &[u8], radix: u32) -> Option<u8> {
    let mut code = 0;
    for digit in digits {
        code = code * radix + char::from(*digit).to_digit(radix)?;
    }
    Some(u8::try_from(code).ok().filter(u8::is_ascii).unwrap_or(OTHER))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_is_replaced_and_the_escapes_around_it_stay() {
        for spelling in
            ["a/b+c", r"a\/b\u002Bc", r"a\\\/b+c", "a%2Fb%2bc", "a/b%2Bc", "a%252Fb%252Bc", "a&#x2F;b&#43;c"]
        {
            let mut text = format!(r#"é%20\n{spelling}\"100%"#);
            hide_in(&mut text, "a%2Fb+c", "X");
            assert_eq!(text, r#"é%20\nX\"100%"#, "{spelling}");
        }
    }

    #[test]
    fn no_place_starts_inside_an_escape_and_overlaps_are_joined() {
        assert!(find_spellings(br"\u00e9x \name", &["00e9x", "name", ""]).is_empty());
        assert_eq!(find_spellings(b"-abcd-ab", &["bcd", "ab"]), [1..5, 6..8]);
    }
}
