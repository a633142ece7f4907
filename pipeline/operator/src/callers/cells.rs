//! Splits one row of a table into cells.
//!
//! The CSV reader is given one row at a time, because on a whole log it would let a stray quote swallow the rest.

use std::io::{Cursor, SeekFrom};

use csv::{Position, Reader, ReaderBuilder, StringRecord};

pub(super) struct Splitter {
    separator: char,
    /// Building a reader is slow, so this one is rewound for each row.
    reader: Reader<Cursor<String>>,
    record: StringRecord,
}

impl Splitter {
    pub fn new(separator: u8) -> Self {
        let reader =
            ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(Cursor::default());
        Self { separator: char::from(separator), reader, record: StringRecord::new() }
    }

    /// `None` if a quote is still open at the end of the row.
    pub fn split(&mut self, row: &str) -> Option<Vec<String>> {
        let mut input = self.without_padding(row);
        // A whole row ends at the first of these line feeds. An open quote takes in both.
        input.push_str("\n\n");
        let input_length = input.len() as u64;
        *self.reader.get_mut() = Cursor::new(input);
        self.reader.seek_raw(SeekFrom::Start(0), Position::new()).ok()?;
        self.reader.read_record(&mut self.record).ok()?;
        if self.reader.position().byte() == input_length {
            return None;
        }
        Some(self.record.iter().map(str::to_owned).collect())
    }

    /// Log formats written by hand put a space before a quoted cell, where CSV would take the quote for text.
    /// Inside a quoted cell a lone quote can only close it, so nothing is lost there but trailing space.
    fn without_padding(&self, row: &str) -> String {
        let mut unpadded = String::with_capacity(row.len() + 2);
        for piece in row.split_inclusive(self.separator) {
            let trimmed = piece.trim_start_matches(|c: char| c.is_whitespace() && c != self.separator);
            let starts_with_lone_quote = trimmed.starts_with('"') && !trimmed.starts_with("\"\"");
            unpadded.push_str(if starts_with_lone_quote { trimmed } else { piece });
        }
        unpadded
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_hold_a_cell_together_also_after_a_space() {
        let mut splitter = Splitter::new(b',');
        assert_eq!(splitter.split(r#"a,"b, ""c""",5" disk,"#).unwrap(), ["a", r#"b, "c""#, r#"5" disk"#, ""]);
        assert_eq!(splitter.split(r#""a", "b, c""#).unwrap(), ["a", "b, c"]);
        assert_eq!(splitter.split("a,\"b\n\"").unwrap(), ["a", "b\n"]);
    }

    #[test]
    fn an_open_quote_is_told_and_does_not_reach_the_next_row() {
        let mut splitter = Splitter::new(b'\t');
        assert_eq!(splitter.split("a\t\"b"), None);
        assert_eq!(splitter.split("a\t\t\"b\"").unwrap(), ["a", "", "b"]);
    }
}
