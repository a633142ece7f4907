//! Replaces secrets with numbered placeholders before anything is written.

use std::collections::HashMap;

use crate::endpoint::UrlParts;

const PREFIX: &str = "MASKED-";

/// Gives equal values equal placeholders, and remembers the values so that a live request can use them.
#[derive(Debug, Default)]
pub struct Masker {
    numbers: HashMap<String, usize>,
    secrets: Vec<String>,
}

impl Masker {
    pub fn value(&mut self, secret: &str) -> String {
        let number = *self.numbers.entry(secret.to_owned()).or_insert_with(|| {
            self.secrets.push(secret.to_owned());
            self.secrets.len()
        });
        format!("{PREFIX}{number}")
    }

    /// Masks the userinfo, query values and fragment of an absolute or relative URL that a server named.
    pub fn url(&mut self, url: &str) -> String {
        self.url_keeping(url, |_| false)
    }

    /// The same for a URL in a listing, where a `{template}` is no secret and stays.
    pub fn listed_url(&mut self, url: &str) -> String {
        self.url_keeping(url, |value| {
            let name = value.split_once('{').and_then(|(_, rest)| rest.split_once('}'));
            name.is_some_and(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || "_-.:".contains(c)))
        })
    }

    fn url_keeping(&mut self, url: &str, keep: impl Fn(&str) -> bool) -> String {
        let mut hide = |value: &str| if value.is_empty() || keep(value) { value.to_owned() } else { self.value(value) };
        let parts = UrlParts::of(url);
        let mut masked = parts.scheme.to_owned();
        if let Some(userinfo) = parts.userinfo {
            masked.extend([&hide(userinfo), "@"]);
        }
        masked.push_str(parts.location);
        if let Some(query) = parts.query {
            masked.extend(["?", &map_query_values(query, &mut hide)]);
        }
        if let Some(fragment) = parts.fragment {
            masked.extend(["#", &hide(fragment)]);
        }
        masked
    }

    /// The value behind a placeholder; any other text as it is.
    pub fn reveal<'a>(&'a self, text: &'a str) -> &'a str {
        let number = text.strip_prefix(PREFIX).and_then(|digits| digits.parse::<usize>().ok());
        number.and_then(|number| self.secrets.get(number.checked_sub(1)?)).map_or(text, String::as_str)
    }

    /// Undoes the masking of a query.
    pub fn reveal_query(&self, query: &str) -> String {
        map_query_values(query, |value| self.reveal(value).to_owned())
    }
}

/// A parameter with no `=` is all value: bare tokens are written that way.
fn map_query_values(query: &str, mut change: impl FnMut(&str) -> String) -> String {
    let parameters = query.split('&').map(|parameter| match parameter.split_once('=') {
        Some((name, value)) if !value.trim_end_matches('=').is_empty() => format!("{name}={}", change(value)),
        _ => change(parameter),
    });
    parameters.collect::<Vec<_>>().join("&")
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
