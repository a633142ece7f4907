//! Shows how one text became another, word by word.

use census_model::text::one_line;
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};

/// Of a long stretch that stays, this many words are shown at each end.
const CONTEXT_WORDS: usize = 8;
/// The work of finding the edits grows with the square of this. Past it, one text is shown in place of the other.
const MOST_WORDS: usize = 6000;

/// With `[-what went-]` and `{+what came+}`, each whole. Controls and invisible characters are escaped.
pub fn marked(before: &str, after: &str) -> String {
    let old: Vec<_> = before.split_inclusive(char::is_whitespace).flat_map(word_and_space).collect();
    let new: Vec<_> = after.split_inclusive(char::is_whitespace).flat_map(word_and_space).collect();
    let steps = if old.len() + new.len() <= 2 * MOST_WORDS {
        capture_diff_slices(Algorithm::Myers, &old, &new)
    } else {
        one_replacement(&old, &new)
    };

    let mut text = String::new();
    let (mut gone, mut come) = (String::new(), String::new());
    for (index, step) in steps.iter().enumerate() {
        let (kept, added) = (&old[step.old_range()], &new[step.new_range()]);
        // A lone space between two edits would only cut a new sentence into pieces.
        let joins_edits = kept == [" "] && index > 0 && index + 1 < steps.len();
        if step.tag() != DiffTag::Equal || joins_edits {
            gone += &kept.concat();
            come += &added.concat();
            continue;
        }
        text += &edit(&std::mem::take(&mut gone), &std::mem::take(&mut come));
        text += &shortened(kept);
    }
    one_line(&(text + &edit(&gone, &come)), usize::MAX)
}

fn word_and_space(piece: &str) -> impl Iterator<Item = &str> {
    let (word, space) = piece.split_at(piece.trim_end().len());
    [word, space].into_iter().filter(|part| !part.is_empty())
}

fn one_replacement(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(old, new)| old == new).count();
    vec![
        DiffOp::Equal { old_index: 0, new_index: 0, len: start },
        DiffOp::Replace {
            old_index: start,
            old_len: old.len() - start - end,
            new_index: start,
            new_len: new.len() - start - end,
        },
        DiffOp::Equal { old_index: old.len() - end, new_index: new.len() - end, len: end },
    ]
}

fn edit(gone: &str, come: &str) -> String {
    let gone = if gone.is_empty() { String::new() } else { format!("[-{gone}-]") };
    if come.is_empty() { gone } else { format!("{gone}{{+{come}+}}") }
}

/// `pieces` are words and spaces in turn.
fn shortened(pieces: &[&str]) -> String {
    let context = 2 * CONTEXT_WORDS;
    if pieces.len() <= 3 * context {
        return pieces.concat();
    }
    format!("{} … {}", pieces[..context].concat().trim_end(), pieces[pieces.len() - context..].concat().trim_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_edit_is_shown_whole_however_far_apart_or_hidden() {
        assert_eq!(
            marked("Gives the old red key.", "Gives the new blue key."),
            "Gives the [-old red-]{+new blue+} key."
        );
        for words in [100, 20_000] {
            let middle = "word ".repeat(words);
            let shown = marked(&format!("Find {middle}end."), &format!("Finds {middle}end.\u{200b} Copy all."));
            assert!(
                shown.starts_with("[-Find") && shown.ends_with("Copy all.+}") && !shown.contains('\u{200b}'),
                "{shown:.200}"
            );
            assert_eq!(shown.len() < 200, words == 100);
        }
    }
}
