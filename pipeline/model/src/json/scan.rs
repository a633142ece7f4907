//! The JSON grammar, without recursion, so that no nesting can overflow the stack.

pub fn skip_space(bytes: &[u8], mut at: usize) -> usize {
    while matches!(bytes.get(at), Some(b' ' | b'\t' | b'\r' | b'\n')) {
        at += 1;
    }
    at
}

/// Where the value that starts at `at` ends, or where it stops being JSON.
pub fn check_value(bytes: &[u8], mut at: usize) -> Result<usize, usize> {
    let mut closers = Vec::new();
    loop {
        at = skip_space(bytes, at);
        if closers.last() == Some(&b'}') {
            at = skip_space(bytes, check_string(bytes, at)?);
            at = skip_space(bytes, expect(bytes, at, b":")?);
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
        loop {
            let Some(&closer) = closers.last() else { return Ok(at) };
            at = skip_space(bytes, at) + 1;
            match bytes.get(at - 1) {
                Some(b',') => break,
                Some(&byte) if byte == closer => closers.truncate(closers.len() - 1),
                _ => return Err(at - 1),
            }
        }
    }
}

fn expect(bytes: &[u8], at: usize, word: &[u8]) -> Result<usize, usize> {
    if bytes[at..].starts_with(word) { Ok(at + word.len()) } else { Err(at) }
}

fn check_string(bytes: &[u8], start: usize) -> Result<usize, usize> {
    let mut at = expect(bytes, start, b"\"")?;
    loop {
        at += match *bytes.get(at).ok_or(bytes.len())? {
            b'"' => return Ok(at + 1),
            b'\\' => match bytes.get(at + 1) {
                Some(b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't') => 2,
                Some(b'u') if bytes.get(at + 2..at + 6).is_some_and(|hex| hex.iter().all(u8::is_ascii_hexdigit)) => 6,
                _ => return Err(at),
            },
            ..b' ' => return Err(at),
            _ => 1,
        };
    }
}

fn check_number(bytes: &[u8], start: usize) -> Result<usize, usize> {
    let digits = |from: usize| match bytes[from..].iter().take_while(|byte| byte.is_ascii_digit()).count() {
        0 => Err(from),
        count => Ok(from + count),
    };
    let mut at = start + usize::from(bytes[start] == b'-');
    at = if bytes.get(at) == Some(&b'0') { at + 1 } else { digits(at)? };
    if bytes.get(at) == Some(&b'.') {
        at = digits(at + 1)?;
    }
    if matches!(bytes.get(at), Some(b'e' | b'E')) {
        at = digits(at + 1 + usize::from(matches!(bytes.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Ok(at)
}

/// Like [`check_value`], but faster, for text that has passed it.
pub fn end_of_checked_value(bytes: &[u8], start: usize) -> usize {
    let mut at = start;
    let mut depth = 0_usize;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => at = end_of_string(bytes, at) - 1,
            b'{' | b'[' => depth += 1,
            b',' | b'}' | b']' | b' ' | b'\t' | b'\r' | b'\n' if depth == 0 => return at,
            b'}' | b']' => depth -= 1,
            _ => {
                at += 1;
                continue;
            }
        }
        at += 1;
        if depth == 0 {
            break;
        }
    }
    at
}

fn end_of_string(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(offset) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[at + offset] == b'"' {
            return at + offset + 1;
        }
        at += offset + 2;
    }
    bytes.len()
}

/// The characters of checked string text with escapes undone; a lone surrogate is an `Err`.
pub fn characters(mut text: &str) -> impl Iterator<Item = Result<char, u16>> {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    std::iter::from_fn(move || {
        if let Some(first) = unit(text) {
            let read = char::decode_utf16([first, unit(&text[6..]).unwrap_or(0)]).next()?.map_err(|_| first);
            text = &text[6 * read.map_or(1, char::len_utf16)..];
            return Some(read);
        }
        let mut rest = text.chars();
        let character = match rest.next()? {
            '\\' => match rest.next()? {
                'b' => '\u{8}',
                'f' => '\u{c}',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                itself => itself,
            },
            plain => plain,
        };
        text = rest.as_str();
        Some(Ok(character))
    })
}
