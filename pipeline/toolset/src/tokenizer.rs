//! Counts tokens exactly as tiktoken-rs does, and far faster, since tool lists repeat the same few words.
//!
//! The tokenizer splits text into pieces by a pattern, and encodes each on its own. No piece goes on from an ASCII letter
//! to other ASCII but an apostrophe, and the pattern never looks back. So the text can be cut at each such place, and the
//! count of each part remembered.

use std::{cell::RefCell, collections::HashSet};

use census_model::method::Tokenizer;

/// A longer part is seldom seen twice.
const LONGEST_REMEMBERED: usize = 27;
/// About 8 MiB for each thread.
const MOST_REMEMBERED: usize = 200_000;

/// A part, padded with zeros, and then its length.
type Key = [u8; LONGEST_REMEMBERED + 1];

thread_local! {
    static O200K_COUNTS: RefCell<foldhash::HashMap<Key, u32>> = RefCell::default();
}

/// `None` if the tokenizer gives up.
pub fn count_tokens(text: &str, tokenizer: Tokenizer) -> Option<u32> {
    match tokenizer {
        Tokenizer::O200kTiktoken0_12_1 => O200K_COUNTS.with_borrow_mut(|counts| {
            parts(text).try_fold(0_u32, |sum, part| sum.checked_add(remembered_count(part, counts)?))
        }),
    }
}

fn parts(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let cut = text.as_bytes().windows(2).position(|pair| ends_a_piece(pair[0], pair[1]));
        let (part, rest) = text.split_at(cut.map_or(text.len(), |before| before + 1));
        text = rest;
        if part.is_empty() { None } else { Some(part) }
    })
}

fn ends_a_piece(byte: u8, next: u8) -> bool {
    byte.is_ascii_alphabetic() && next.is_ascii() && !next.is_ascii_alphabetic() && next != b'\''
}

fn remembered_count(part: &str, counts: &mut foldhash::HashMap<Key, u32>) -> Option<u32> {
    if part.len() > LONGEST_REMEMBERED {
        return o200k_count(part);
    }
    let mut key = Key::default();
    key[..part.len()].copy_from_slice(part.as_bytes());
    key[LONGEST_REMEMBERED] = part.len() as u8;
    if let Some(count) = counts.get(&key) {
        return Some(*count);
    }
    if counts.len() == MOST_REMEMBERED {
        counts.clear();
    }
    let count = o200k_count(part)?;
    counts.insert(key, count);
    Some(count)
}

fn o200k_count(text: &str) -> Option<u32> {
    // With no special token allowed, their text counts as ordinary, and a failure is an error and not a panic.
    let count = tiktoken_rs::o200k_base_singleton().count(text, &HashSet::new());
    count.ok()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const FRAGMENTS: &[&str] = &[
        "a",
        "Z",
        "the",
        "HTTP",
        "camelCase",
        "s",
        "'",
        "'s",
        "'LL",
        "’",
        " ",
        "   ",
        "\n",
        "\r\n",
        "\t",
        "/",
        "\\n",
        "\":\"",
        "{",
        "_",
        "-",
        "1",
        "2345",
        "é",
        "\u{301}",
        "ſ",
        "天気",
        "😀",
        "\u{a0}",
        "\0",
        "<|endoftext|>",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn counts_are_those_of_the_whole_text(fragments in prop::collection::vec(prop::sample::select(FRAGMENTS), 0..24)) {
            let text = fragments.concat();
            prop_assert_eq!(count_tokens(&text, Tokenizer::O200kTiktoken0_12_1), o200k_count(&text));
        }
    }
}
