//! Text for people to read: other people's text made safe to show, and numbers as reports write them.

/// Replaces what could steer a terminal or reorder a line with its escape, and cuts at `max_chars` characters.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let mut shown = String::with_capacity(text.len().min(max_chars.saturating_add('…'.len_utf8())));
    for (count, character) in text.chars().enumerate() {
        if count == max_chars {
            shown.push('…');
            break;
        }
        if character.is_control() || is_invisible(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Replaces only what could reorder a line, and leaves line ends and length alone.
pub fn with_invisibles_shown(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    // Whole runs are copied at once, since the text can be a long document.
    let mut copied_to = 0;
    for (at, invisible) in text.match_indices(is_invisible) {
        shown.push_str(&text[copied_to..at]);
        shown.extend(invisible.escape_default());
        copied_to = at + invisible.len();
    }
    shown.push_str(&text[copied_to..]);
    shown
}

fn is_invisible(character: char) -> bool {
    matches!(
        character,
        // The Arabic letter mark.
        '\u{61c}'
        // Zero-width spaces and joiners, and direction marks.
        | '\u{200b}'..='\u{200f}'
        // Line and paragraph separators, and direction overrides.
        | '\u{2028}'..='\u{202e}'
        // The word joiner, invisible operators, and direction isolates.
        | '\u{2060}'..='\u{2069}'
        // The byte order mark.
        | '\u{feff}'
        // Tags: no person sees them, and a model reads them as letters.
        | '\u{e0000}'..='\u{e007f}'
    )
}

/// The number of the line that has the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}

/// `12345` as `12,345`.
pub fn thousands(number: u64) -> String {
    let digits = number.to_string();
    let mut grouped = String::new();
    for (index, digit) in digits.char_indices() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// `1 host`, `2,048 hosts`.
pub fn counted(number: u64, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", thousands(number))
}

/// `part` of `whole` to one decimal, rounded half up, or a dash where there is no whole.
pub fn percent(part: u64, whole: u64) -> String {
    if whole == 0 {
        return "-".to_owned();
    }
    let part = u128::from(part);
    let whole = u128::from(whole);
    // `1000 * part / whole + 1/2`, in whole numbers.
    let tenths = (part * 2000 + whole) / (whole * 2);
    format!("{}.{}%", tenths / 10, tenths % 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_direction_marks_become_visible() {
        assert_eq!(one_line("a\u{1b}[2J\u{202e}b\n", 80), r"a\u{1b}[2J\u{202e}b\n");
        assert_eq!(one_line("ééé", 2), "éé…");
        assert_eq!(with_invisibles_shown("é\u{202e}\u{2066}\n"), "é\\u{202e}\\u{2066}\n");
    }

    #[test]
    fn numbers_read_well() {
        for (number, written) in [(0, "0"), (999, "999"), (1000, "1,000"), (1_234_567, "1,234,567")] {
            assert_eq!(thousands(number), written);
        }
        for (part, whole, written) in [(1, 3, "33.3%"), (2, 3, "66.7%"), (1, 16, "6.3%"), (0, 0, "-")] {
            assert_eq!(percent(part, whole), written);
        }
    }
}
