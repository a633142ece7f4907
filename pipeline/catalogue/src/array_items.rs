//! Finds where each item of a JSON array ends, so that a log which is one array can be streamed like one of lines.

/// Whether a text that begins with `head` is an array of objects.
pub(crate) fn starts_array(head: &[u8]) -> bool {
    let Some(rest) = head.trim_ascii_start().strip_prefix(b"[") else { return false };
    rest.trim_ascii_start().starts_with(b"{")
}

#[derive(Default)]
pub(crate) struct ItemScanner {
    /// 1 between the items of the array.
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl ItemScanner {
    /// The place of the first byte that stands between items. The next call goes on after that byte.
    pub fn next_separator(&mut self, bytes: &[u8]) -> Option<usize> {
        bytes.iter().position(|byte| self.is_separator(*byte))
    }

    fn is_separator(&mut self, byte: u8) -> bool {
        if self.is_in_string {
            // No string spans lines, so a quote that was never closed does not swallow the rest.
            self.is_in_string = byte != b'\n' && (self.is_escaped || byte != b'"');
            self.is_escaped = self.is_in_string && !self.is_escaped && byte == b'\\';
            return false;
        }
        match byte {
            b'"' => {
                self.is_in_string = true;
                false
            }
            b'[' | b'{' => {
                self.depth += 1;
                self.depth == 1 && byte == b'['
            }
            b']' | b'}' => {
                self.depth = self.depth.saturating_sub(1);
                self.depth == 0 && byte == b']'
            }
            b',' => self.depth == 1,
            b'\n' => self.depth == 0,
            _ => false,
        }
    }
}
