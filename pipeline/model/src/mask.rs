//! Replaces secrets with numbered placeholders before anything is written.
//!
//! A URL can carry a token in its userinfo, query or fragment. Evidence keeps `MASKED-1` in its place. The value
//! stays in memory, so that a live request can still follow the URL.

pub mod spelling;

use std::collections::HashMap;

use crate::endpoint::UrlParts;

const PREFIX: &str = "MASKED-";

/// Gives equal values equal placeholders, and remembers the values so that a live request can use them.
#[derive(Debug, Default)]
pub struct Masker {
    /// The placeholder number of each secret, counted from 1.
    numbers: HashMap<String, usize>,
    /// The secrets in the order of their numbers.
    secrets: Vec<String>,
}

impl Masker {
    /// The placeholder for `secret`.
    pub fn value(&mut self, secret: &str) -> String {
        if let Some(number) = self.numbers.get(secret) {
            return format!("{PREFIX}{number}");
        }
        self.secrets.push(secret.to_owned());
        let number = self.secrets.len();
        self.numbers.insert(secret.to_owned(), number);
        format!("{PREFIX}{number}")
    }

    /// The values that it has masked, in the order of their numbers.
    pub fn secrets(&self) -> &[String] {
        &self.secrets
    }

    /// Masks the userinfo, query values and fragment of an absolute or relative URL that a server named.
    pub fn url(&mut self, url: &str) -> String {
        self.url_keeping(url, |_| false)
    }

    /// The same for a URL in a listing, where a `{template}` is no secret and stays.
    pub fn listed_url(&mut self, url: &str) -> String {
        self.url_keeping(url, has_template)
    }

    fn url_keeping(&mut self, url: &str, keep: impl Fn(&str) -> bool) -> String {
        let mut mask = |value: &str| if value.is_empty() || keep(value) { value.to_owned() } else { self.value(value) };
        let parts = UrlParts::of(url);
        let mut masked = parts.scheme.to_owned();
        if let Some(userinfo) = parts.userinfo {
            masked.push_str(&mask(userinfo));
            masked.push('@');
        }
        masked.push_str(parts.location);
        if let Some(query) = parts.query {
            masked.push('?');
            masked.push_str(&map_query_values(query, &mut mask));
        }
        if let Some(fragment) = parts.fragment {
            masked.push('#');
            masked.push_str(&mask(fragment));
        }
        masked
    }

    /// The value behind a placeholder; any other text as it is.
    pub fn reveal<'a>(&'a self, text: &'a str) -> &'a str {
        self.secret_behind(text).unwrap_or(text)
    }

    fn secret_behind(&self, placeholder: &str) -> Option<&str> {
        let number: usize = placeholder.strip_prefix(PREFIX)?.parse().ok()?;
        let index = number.checked_sub(1)?;
        self.secrets.get(index).map(String::as_str)
    }

    /// Undoes the masking of a query.
    pub fn reveal_query(&self, query: &str) -> String {
        map_query_values(query, |value| self.reveal(value).to_owned())
    }
}

/// Whether `text` is the placeholder of a value.
pub fn is_placeholder(text: &str) -> bool {
    text.strip_prefix(PREFIX).is_some_and(|number| number.parse::<usize>().is_ok())
}

/// Whether the first braces in `value` hold a name, as in `{api_key}`. JSON in braces is no template.
fn has_template(value: &str) -> bool {
    let Some((_, after_brace)) = value.split_once('{') else { return false };
    let Some((name, _)) = after_brace.split_once('}') else { return false };
    name.chars().all(|character| character.is_alphanumeric() || matches!(character, '_' | '-' | '.' | ':'))
}

fn map_query_values(query: &str, mut change: impl FnMut(&str) -> String) -> String {
    let mut parameters = Vec::new();
    for parameter in query.split('&') {
        let changed = match parameter.split_once('=') {
            Some((name, value)) if !value.trim_end_matches('=').is_empty() => format!("{name}={}", change(value)),
            // A bare token is written with no `=`, or with only base64's padding, so all of it is the value.
            _ => change(parameter),
        };
        parameters.push(changed);
    }
    parameters.join("&")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_values_share_a_placeholder_and_come_back() {
        let mut masker = Masker::default();
        let masked = masker.url("https://u:p@a.example/@x?k=s3&again=s3&dG9rZW4=#frag");
        assert_eq!(masked, "https://MASKED-1@a.example/@x?k=MASKED-2&again=MASKED-2&MASKED-3#MASKED-4");
        assert_eq!(masker.reveal_query("k=MASKED-2&MASKED-3"), "k=s3&dG9rZW4=");
        assert_eq!(masker.url("/messages?sessionId=s3"), "/messages?sessionId=MASKED-2");
    }

    #[test]
    fn templates_stay_only_in_listings() {
        let url = r#"https://a.example/?k={key}&j={"token":"t"}"#;
        assert_eq!(Masker::default().listed_url(url), "https://a.example/?k={key}&j=MASKED-1");
        assert_eq!(Masker::default().url(url), "https://a.example/?k=MASKED-1&j=MASKED-2");
    }

    #[test]
    fn a_value_that_looks_like_a_placeholder_comes_back_as_it_was() {
        let mut masker = Masker::default();
        assert_eq!(masker.url("/?a=secret&b=MASKED-1"), "/?a=MASKED-1&b=MASKED-2");
        assert_eq!(masker.reveal_query("b=MASKED-2"), "b=MASKED-1");
    }
}
