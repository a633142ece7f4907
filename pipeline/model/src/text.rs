//! Other people's text, made safe to show.

/// Replaces what could steer a terminal or reorder a line with its escape, and cuts at `most` characters.
pub fn one_line(text: &str, most: usize) -> String {
    let mut shown = String::new();
    for (count, character) in text.chars().enumerate() {
        if count == most {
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
    for piece in text.split_inclusive(is_invisible) {
        let visible = piece.trim_end_matches(is_invisible);
        shown.push_str(visible);
        shown.extend(piece[visible.len()..].escape_default());
    }
    shown
}

fn is_invisible(character: char) -> bool {
    matches!(character, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
        // Tags: no person sees them, and a model reads them as letters.
        || ('\u{e0000}'..='\u{e007f}').contains(&character)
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
    format!("{} {noun}{}", thousands(number), if number == 1 { "" } else { "s" })
}

/// `part` of `whole` to one decimal, rounded half up, or a dash where there is no whole.
pub fn percent(part: u64, whole: u64) -> String {
    match (u128::from(part) * 2000 + u128::from(whole)).checked_div(u128::from(whole) * 2) {
        Some(tenths) => format!("{}.{}%", tenths / 10, tenths % 10),
        None => "-".to_owned(),
    }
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
        assert_eq!([0, 999, 1000, 1_234_567].map(thousands), ["0", "999", "1,000", "1,234,567"]);
        assert_eq!([(1, 3), (2, 3), (1, 16), (0, 0)].map(|(a, b)| percent(a, b)), ["33.3%", "66.7%", "6.3%", "-"]);
    }
}
