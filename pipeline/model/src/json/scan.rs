//! The JSON grammar: checks text once, and then finds its way through checked text quickly.
//!
//! Nothing here recurses, so no nesting can overflow the stack. Positions are byte offsets.

/// The offset just after what was checked, or the offset of the first byte that is not JSON.
type Scan = Result<usize, usize>;

/// The length of an escape like `\u00e9`.
const UNICODE_ESCAPE_BYTES: usize = 6;

pub fn skip_space(bytes: &[u8], mut at: usize) -> usize {
    while matches!(bytes.get(at), Some(b' ' | b'\t' | b'\r' | b'\n')) {
        at += 1;
    }
    at
}

/// Where the value that starts at `at` ends, or where it stops being JSON.
pub fn check_value(bytes: &[u8], mut at: usize) -> Scan {
    // The closing bracket of each array and object that is open, innermost last.
    let mut closers = Vec::new();
    loop {
        at = skip_space(bytes, at);
        if closers.last() == Some(&b'}') {
            at = check_key(bytes, at)?;
        }
        at = match *bytes.get(at).ok_or(at)? {
            opener @ (b'{' | b'[') => {
                let closer = if opener == b'{' { b'}' } else { b']' };
                at = skip_space(bytes, at + 1);
                if bytes.get(at) != Some(&closer) {
                    closers.push(closer);
                    continue;
                }
                at + 1
            }
            b'"' => check_string(bytes, at)?,
            b't' => expect(bytes, at, b"true")?,
            b'f' => expect(bytes, at, b"false")?,
            b'n' => expect(bytes, at, b"null")?,
            _ => check_number(bytes, at)?,
        };
        at = check_after_value(bytes, at, &mut closers)?;
        if closers.is_empty() {
            return Ok(at);
        }
    }
}

/// A member's key and its colon, up to where its value starts.
fn check_key(bytes: &[u8], start: usize) -> Scan {
    let after_key = check_string(bytes, start)?;
    let after_colon = expect(bytes, skip_space(bytes, after_key), b":")?;
    Ok(skip_space(bytes, after_colon))
}

/// Closes arrays and objects until a comma announces another value, or none is left open.
fn check_after_value(bytes: &[u8], mut at: usize, closers: &mut Vec<u8>) -> Scan {
    while let Some(&closer) = closers.last() {
        at = skip_space(bytes, at);
        if bytes.get(at) == Some(&b',') {
            return Ok(at + 1);
        }
        if bytes.get(at) != Some(&closer) {
            return Err(at);
        }
        closers.pop();
        at += 1;
    }
    Ok(at)
}

fn expect(bytes: &[u8], at: usize, word: &[u8]) -> Scan {
    if bytes[at..].starts_with(word) { Ok(at + word.len()) } else { Err(at) }
}

fn check_string(bytes: &[u8], start: usize) -> Scan {
    let mut at = expect(bytes, start, b"\"")?;
    loop {
        at = skip_plain_text(bytes, at);
        match *bytes.get(at).ok_or(bytes.len())? {
            b'"' => return Ok(at + 1),
            b'\\' => at = check_escape(bytes, at)?,
            // Control characters must be escaped.
            ..b' ' => return Err(at),
            _ => at += 1,
        }
    }
}

fn check_escape(bytes: &[u8], start: usize) -> Scan {
    match bytes.get(start + 1) {
        Some(b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't') => Ok(start + 2),
        Some(b'u') => {
            let end = start + UNICODE_ESCAPE_BYTES;
            let digits = bytes.get(start + 2..end).ok_or(start)?;
            if digits.iter().all(u8::is_ascii_hexdigit) { Ok(end) } else { Err(start) }
        }
        _ => Err(start),
    }
}

fn check_number(bytes: &[u8], mut at: usize) -> Scan {
    if bytes[at] == b'-' {
        at += 1;
    }
    // No digit may follow a leading zero.
    if bytes.get(at) == Some(&b'0') {
        at += 1;
    } else {
        at = check_digits(bytes, at)?;
    }
    if bytes.get(at) == Some(&b'.') {
        at = check_digits(bytes, at + 1)?;
    }
    if matches!(bytes.get(at), Some(b'e' | b'E')) {
        at += 1;
        if matches!(bytes.get(at), Some(b'+' | b'-')) {
            at += 1;
        }
        at = check_digits(bytes, at)?;
    }
    Ok(at)
}

/// One digit or more.
fn check_digits(bytes: &[u8], start: usize) -> Scan {
    let count = bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    if count == 0 { Err(start) } else { Ok(start + count) }
}

/// Like [`check_value`], but faster, for text that has passed it.
pub fn end_of_checked_value(bytes: &[u8], start: usize) -> usize {
    let mut at = start;
    let mut depth = 0_usize;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => {
                at = end_of_checked_string(bytes, at);
                if depth == 0 {
                    break;
                }
            }
            b'{' | b'[' => {
                depth += 1;
                at += 1;
            }
            // A number, `true`, `false` or `null` has no mark of its own at its end.
            b',' | b'}' | b']' | b' ' | b'\t' | b'\r' | b'\n' if depth == 0 => break,
            b'}' | b']' => {
                depth -= 1;
                at += 1;
                if depth == 0 {
                    break;
                }
            }
            _ => at += 1,
        }
    }
    at
}

/// The offset after the closing quote of the string that opens at `start`.
pub fn end_of_checked_string(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    loop {
        at = skip_plain_text(bytes, at);
        match bytes.get(at) {
            None => return bytes.len(),
            Some(b'"') => return at + 1,
            // The byte after a backslash never ends the string.
            Some(b'\\') => at += 2,
            Some(_) => at += 1,
        }
    }
}

/// Goes on to the next quote, backslash or control character, or to within eight bytes of the end. Most strings are too short
/// to repay a call of `memchr`, so this tests eight bytes at a time as one integer.
fn skip_plain_text(bytes: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::MAX / 255;
    // Sets the top bit of the first byte that is below `limit`, and of no byte before it.
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
    while let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*chunk);
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let found = equal(b'"') | equal(b'\\') | below(word, b' ');
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at
}

/// Half of a UTF-16 surrogate pair. A JavaScript string can hold one, and a Rust string cannot.
#[derive(Clone, Copy)]
pub struct LoneSurrogate(pub u16);

/// The characters of checked string text, with escapes undone.
pub fn unescape(mut text: &str) -> impl Iterator<Item = Result<char, LoneSurrogate>> {
    std::iter::from_fn(move || {
        if let Some(first) = escaped_code_unit(text) {
            text = &text[UNICODE_ESCAPE_BYTES..];
            // Zero is no surrogate, so it never completes a pair.
            let second = escaped_code_unit(text).unwrap_or(0);
            let Ok(character) = char::decode_utf16([first, second]).next()? else {
                return Some(Err(LoneSurrogate(first)));
            };
            if character.len_utf16() == 2 {
                text = &text[UNICODE_ESCAPE_BYTES..];
            }
            return Some(Ok(character));
        }
        let mut rest = text.chars();
        let character = match rest.next()? {
            '\\' => short_escape(rest.next()?),
            plain => plain,
        };
        text = rest.as_str();
        Some(Ok(character))
    })
}

/// The value of the `\uXXXX` that `text` starts with.
fn escaped_code_unit(text: &str) -> Option<u16> {
    let digits = text.strip_prefix("\\u")?.get(..4)?;
    u16::from_str_radix(digits, 16).ok()
}

/// What a backslash and `letter` stand for.
fn short_escape(letter: char) -> char {
    match letter {
        'b' => '\u{8}',
        'f' => '\u{c}',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        itself => itself,
    }
}
