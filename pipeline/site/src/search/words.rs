//! How text becomes the terms of the search index. `assets/search.js` reads a query by the same rules.

const MAX_WORD_BYTES: usize = 64;

/// Each run of letters and digits in lower case, and also each part of one in camelCase.
pub(super) fn for_each_word(text: &str, mut take: impl FnMut(&str)) {
    let mut take_lowered = |word: &str| match word.len() {
        0 => {}
        1..=MAX_WORD_BYTES if word.contains(char::is_uppercase) => take(&word.to_lowercase()),
        1..=MAX_WORD_BYTES => take(word),
        _ => {}
    };
    for word in text.split(|character: char| !character.is_alphanumeric()) {
        take_lowered(word);
        let mut start = 0;
        for (index, pair) in word.as_bytes().windows(2).enumerate() {
            if pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase() {
                take_lowered(&word[start..=index]);
                start = index + 1;
            }
        }
        if start > 0 {
            take_lowered(&word[start..]);
        }
    }
}

/// What all spellings of a name have in common: no case, scheme, query or final slash, and for a package no index or version.
pub(crate) fn lookup_form(name: &str) -> String {
    let name = name.trim().split(['?', '#']).next().unwrap_or_default().to_lowercase();
    if let Some((_scheme, address)) = name.split_once("://") {
        return address.trim_end_matches('/').to_owned();
    }
    let name = name.strip_prefix("npm:").or(name.strip_prefix("pypi:")).unwrap_or(&name);
    match name.rsplit_once('@') {
        Some((package, version)) if !package.is_empty() && !version.contains('/') => package.to_owned(),
        _ => name.trim_end_matches('/').to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_split_at_signs_and_at_capitals() {
        let mut words = Vec::new();
        for_each_word("getForecast_v2, Über", |word| words.push(word.to_owned()));
        assert_eq!(words, ["getforecast", "get", "forecast", "v2", "über"]);
    }

    #[test]
    fn spellings_of_one_name_have_one_form() {
        for (name, form) in [
            (" HTTP://A.example/mcp/?key=1", "a.example/mcp"),
            ("a.example/@b/mcp/", "a.example/@b/mcp"),
            ("npm:@a/b@1.0", "@a/b"),
            ("@a/b", "@a/b"),
            ("pypi:c", "c"),
        ] {
            assert_eq!(lookup_form(name), form);
        }
    }
}
