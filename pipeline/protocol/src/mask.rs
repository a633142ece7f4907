//! Masks the session secret in the `endpoint` event of the old HTTP+SSE transport, before a body becomes evidence.

use census_model::{endpoint::MAX_URL_BYTES, mask::Masker};

use crate::stream::{BYTE_ORDER_MARK, Shape};

/// Placeholders can be longer than what they hide, so only this many lines are masked. The rest lose their data.
const MAX_MASKED_LINES: usize = 4;

/// Masks the URL of every `endpoint` event, whole or cut off, and leaves all other bytes as they are.
pub fn mask_endpoint_events(body: Vec<u8>, masker: &mut Masker) -> Vec<u8> {
    if Shape::of(&body) != Some(Shape::Lines) || memchr::memmem::find(&body, b"endpoint").is_none() {
        return body;
    }
    let mark_bytes = if body.starts_with(BYTE_ORDER_MARK.as_bytes()) { BYTE_ORDER_MARK.len() } else { 0 };
    let mut output = MaskedBody { bytes: body[..mark_bytes].to_vec(), masker, data_lines: 0 };
    let mut rest = &body[mark_bytes..];
    while !rest.is_empty() {
        let (event, after) = rest.split_at(first_event_bytes(rest));
        if is_endpoint_event(event) {
            output.add_endpoint_event(event);
        } else {
            output.bytes.extend(event);
        }
        rest = after;
    }
    output.bytes
}

/// The URL in the first `endpoint` event.
pub fn announced_endpoint(body: &[u8]) -> Option<&str> {
    if Shape::of(body) != Some(Shape::Lines) {
        return None;
    }
    memchr::memmem::find(body, b"endpoint")?;
    let mut rest = body.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(body);
    while !rest.is_empty() {
        let (event, after) = rest.split_at(first_event_bytes(rest));
        if is_endpoint_event(event) {
            let data = lines(event).find_map(|line| line.text.strip_prefix(b"data:"))?;
            return str::from_utf8(data.trim_ascii()).ok();
        }
        rest = after;
    }
    None
}

fn is_endpoint_event(event: &[u8]) -> bool {
    lines(event).any(|line| matches!(line.text, b"event: endpoint" | b"event:endpoint"))
}

/// The length of the lines before the first blank one. At a blank line it is 1, so that the caller moves on.
fn first_event_bytes(text: &[u8]) -> usize {
    let event_lines = lines(text).take_while(|line| !line.text.is_empty());
    event_lines.map(|line| line.text.len() + line.ending.len()).sum::<usize>().max(1)
}

struct MaskedBody<'a> {
    bytes: Vec<u8>,
    masker: &'a mut Masker,
    /// The `data` lines of `endpoint` events so far.
    data_lines: usize,
}

impl MaskedBody<'_> {
    fn add_endpoint_event(&mut self, event: &[u8]) {
        let mut is_first_data = true;
        for line in lines(event) {
            match line.text.strip_prefix(b"data:") {
                Some(data) => {
                    self.add_data(&String::from_utf8_lossy(data), is_first_data);
                    is_first_data = false;
                }
                None => self.bytes.extend(line.text),
            }
            self.bytes.extend(line.ending);
        }
    }

    /// The first line of an event's data is the URL. A later one continues it, and is masked whole.
    fn add_data(&mut self, data: &str, is_first: bool) {
        self.data_lines += 1;
        let masked = if data.len() > MAX_URL_BYTES {
            "about:too-long".to_owned()
        } else if self.data_lines > MAX_MASKED_LINES {
            String::new()
        } else if is_first {
            self.masker.url(data.trim())
        } else {
            self.masker.value(data.trim())
        };
        self.bytes.extend(b"data:");
        if !masked.is_empty() {
            self.bytes.push(b' ');
            self.bytes.extend(masked.as_bytes());
        }
    }
}

struct Line<'a> {
    text: &'a [u8],
    /// CRLF, CR, LF or nothing.
    ending: &'a [u8],
}

fn lines(mut rest: &[u8]) -> impl Iterator<Item = Line<'_>> {
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let text_bytes = memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len());
        let (text, after_text) = rest.split_at(text_bytes);
        let ending_bytes = if after_text.starts_with(b"\r\n") { 2 } else { after_text.len().min(1) };
        let (ending, after_line) = after_text.split_at(ending_bytes);
        rest = after_line;
        Some(Line { text, ending })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masking_cannot_make_a_body_much_larger() {
        let event = |parameters| format!("event: endpoint\ndata: /?{}\n\n", "a&".repeat(parameters));
        for body in [event(100_000), event(1000).repeat(100)] {
            assert!(mask_endpoint_events(body.clone().into(), &mut Masker::default()).len() < body.len());
        }
    }

    #[test]
    fn only_endpoint_events_are_masked() {
        let body =
            "data: /a?keep=endpoint\r\n\r\ndata:/m?s=secret\r\nevent: endpoint\r\n\r\nevent:endpoint\ndata: /m?s=secr";
        let masked = mask_endpoint_events(body.into(), &mut Masker::default());
        assert_eq!(
            String::from_utf8(masked).unwrap(),
            "data: /a?keep=endpoint\r\n\r\ndata: /m?s=MASKED-1\r\nevent: endpoint\r\n\r\nevent:endpoint\ndata: \
             /m?s=MASKED-2"
        );
    }
}
