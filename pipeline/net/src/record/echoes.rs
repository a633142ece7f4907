//! Masks a session id, a cookie or the query of a server's URL wherever the server repeats it.
//!
//! The server chooses these values, and most queries and many cookies are no secret: `v=2` must not be masked in
//! `"jsonrpc":"2.0"`. So only a value that looks like a token is looked for, and in a tool list only a random one.
//! An echo can be part of an event id, a cursor or a URL, so it is put back in what goes to the origin that sent it.

use std::{collections::VecDeque, ops::Range};

use census_model::{
    endpoint::MAX_URL_BYTES,
    json::Json,
    mask::spelling::{find_spellings, replace_places, unescaped},
};
use memchr::memmem;
use url::{Origin, Position, Url};

/// No placeholder is as long, so masking never makes a body larger.
const MIN_TOKEN_BYTES: usize = 12;
/// Each costs a pass over every body. The one that was seen longest ago makes room.
const MAX_TOKENS: usize = 64;
/// Further spellings are masked, and cannot be put back.
const MAX_ECHOES: usize = 256;
/// How often one echo is put back in one text.
const MAX_REPEATS: usize = 8;
/// The specification asks for tool names of up to 128 characters.
const NAME_LOOKBACK_BYTES: usize = 512;

#[derive(Default)]
pub(super) struct Echoes {
    tokens: VecDeque<String>,
    /// Each spelling that was masked and who sent it, in the order of their numbers.
    echoes: Vec<(Origin, String)>,
}

impl Echoes {
    /// Looks for the tokens of `secret` from here on. What is part of `url`, which a row may state, is no secret.
    pub fn learn(&mut self, secret: &str, url: &Url) {
        let plain = String::from_utf8_lossy(&unescaped(secret.as_bytes())).into_owned();
        // A cookie's attributes are no secret, and neither is a URL before its query.
        let mut value = plain.split("; ").next().unwrap_or_default();
        if value.contains("://") {
            value = value.split_once('?').map_or("", |(_, query)| query);
        }
        let dotted = value.split(|character: char| !character.is_ascii_alphanumeric() && !"-_+/.~".contains(character));
        // A signed cookie is `ID.SIGNATURE`, and a server may repeat only the id.
        let parts = dotted.flat_map(|whole| whole.split('.').chain([whole]));
        for token in parts.filter(|part| is_token(part)) {
            self.learn_whole(token, url);
        }
    }

    /// The same for a value that is a secret whatever it looks like, as a session id is.
    pub fn learn_whole(&mut self, token: &str, url: &Url) {
        if token.len() < MIN_TOKEN_BYTES || url[..Position::AfterPath].contains(token) {
            return;
        }
        self.tokens.retain(|known| known != token);
        self.tokens.push_front(token.to_owned());
        self.tokens.truncate(MAX_TOKENS);
    }

    /// Masks what `origin` sent.
    pub fn mask(&mut self, text: Vec<u8>, origin: &Origin) -> Vec<u8> {
        let mut places = find_spellings(&text, self.tokens.make_contiguous());
        if places.is_empty() {
            return text;
        }
        let tools = tool_list(&text);
        places.retain(|place| {
            if is_number(&text, place) {
                return false;
            }
            if !tools.contains(&place.start) {
                return true;
            }
            is_random(&unescaped(&text[place.clone()])) && !is_in_name(&text, place.start)
        });
        replace_places(&text, places, |spelling| self.placeholder(origin, &String::from_utf8_lossy(spelling)))
    }

    pub fn mask_text(&mut self, text: &mut String, origin: &Origin) {
        let masked = self.mask(std::mem::take(text).into_bytes(), origin);
        *text = String::from_utf8_lossy(&masked).into_owned();
    }

    /// Undoes the masking of what `origin` itself sent.
    pub fn reveal(&self, text: &str, origin: &Origin) -> String {
        let mut real = text.to_owned();
        for (index, (sender, spelling)) in self.echoes.iter().enumerate() {
            // A server that writes placeholders itself must not make a request grow without bound.
            if sender == origin && real.len() <= text.len() + MAX_URL_BYTES {
                real = real.replacen(&numbered(index), spelling, MAX_REPEATS);
            }
        }
        real
    }

    fn placeholder(&mut self, origin: &Origin, spelling: &str) -> String {
        if let Some(index) = self.echoes.iter().position(|(sender, known)| known == spelling && sender == origin) {
            return numbered(index);
        }
        if self.echoes.len() == MAX_ECHOES {
            return "MASKED".to_owned();
        }
        self.echoes.push((origin.clone(), spelling.to_owned()));
        numbered(self.echoes.len() - 1)
    }
}

/// It needs no escape in a URL, a header or JSON, and its end shows even before a digit.
fn numbered(index: usize) -> String {
    format!("MASKED~{}~", index + 1)
}

/// Words, such as `authentication_required`, can decide a row.
fn is_token(value: &str) -> bool {
    value.len() >= MIN_TOKEN_BYTES && (value.bytes().any(|byte| byte.is_ascii_digit()) || is_random(value.as_bytes()))
}

/// Whether digits and letters, or the two cases, take turns more often than in a name that someone chose.
fn is_random(value: &[u8]) -> bool {
    let turns = |first: fn(&u8) -> bool, second: fn(&u8) -> bool| {
        let is_turn = |pair: &&[u8]| (first(&pair[0]) && second(&pair[1])) || (second(&pair[0]) && first(&pair[1]));
        value.windows(2).filter(is_turn).count()
    };
    turns(u8::is_ascii_digit, u8::is_ascii_alphabetic) >= 3
        || turns(u8::is_ascii_lowercase, u8::is_ascii_uppercase) >= 8
}

/// Whether it is a JSON number or a part of one, where a placeholder would make the message unreadable.
fn is_number(text: &[u8], place: &Range<usize>) -> bool {
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || b".-+eE".contains(byte);
    if !text[place.clone()].iter().all(is_numeric) {
        return false;
    }
    let before = text[..place.start].trim_ascii_end().last();
    let after = text[place.end..].trim_ascii_start().first();
    before.is_some_and(|byte| is_numeric(byte) || b":,[".contains(byte))
        && after.is_some_and(|byte| is_numeric(byte) || b",]}".contains(byte))
}

/// Where the array under `tools` is. One that is cut off, or spread over several lines of an event, runs to the end.
fn tool_list(text: &[u8]) -> Range<usize> {
    const KEY: &[u8] = b"\"tools\"";
    for at in memmem::find_iter(text, KEY) {
        let Some(value) = text[at + KEY.len()..].trim_ascii_start().strip_prefix(b":") else { continue };
        let value = value.trim_ascii_start();
        if value.starts_with(b"[") {
            let start = text.len() - value.len();
            let array = str::from_utf8(value).ok().and_then(|value| Json::parse_prefix(value).ok());
            return start..array.map_or(text.len(), |(array, _)| start + array.text().len());
        }
    }
    0..0
}

/// Whether the byte at `offset` is in the string of a member called `name`.
fn is_in_name(text: &[u8], offset: usize) -> bool {
    let before = &text[offset.saturating_sub(NAME_LOOKBACK_BYTES)..offset];
    let Some(quote) = memchr::memrchr(b'"', before) else { return false };
    let key = before[..quote].trim_ascii_end().strip_suffix(b":");
    key.is_some_and(|key| key.trim_ascii_end().ends_with(b"\"name\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    const RANDOM: &str = "k7Qe2Lx9/Vb4Tn8+Rw1";

    fn url(text: &str) -> Url {
        Url::parse(text).unwrap()
    }

    fn masked(secret: &str, text: &str) -> String {
        let url = url("https://a.test/tenant-42-east/mcp");
        let mut echoes = Echoes::default();
        echoes.learn(secret, &url);
        let mut masked = text.to_owned();
        echoes.mask_text(&mut masked, &url.origin());
        assert_eq!(echoes.reveal(&masked, &url.origin()), text);
        masked
    }

    #[test]
    fn a_token_is_masked_in_each_spelling_and_comes_back_as_it_was() {
        let text = r"id: k7Qe2Lx9/Vb4Tn8+Rw1_7 k7Qe2Lx9\/Vb4Tn8+Rw1 k7Qe2Lx9%2FVb4Tn8%2BRw1";
        for secret in
            [RANDOM.to_owned(), format!("sid=s%3A{RANDOM}.c2ln; Path=/"), format!("https://b.test/?k={RANDOM}")]
        {
            assert_eq!(masked(&secret, text), "id: MASKED~1~_7 MASKED~2~ MASKED~3~", "{secret}");
        }
        assert_eq!(masked("123456789012", r#"["no 123456789012",123456789012]"#), r#"["no MASKED~1~",123456789012]"#);
    }

    #[test]
    fn what_can_decide_a_row_is_left_alone() {
        let text = r#"{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-11-25","e":"authentication_required",
            "resource":"https://a.test/tenant-42-east/mcp","issuer":"https://login2.example.test",
            "tools":[{"name":"get_a1b2c3d4e5f6","description":"Calls search_documents_v2"}]}}"#;
        for secret in [
            "1",
            "2.0",
            "2025-11-25",
            "protocolVersion",
            r#""jsonrpc":"2.0","id":1"#,
            "authentication_required",
            "tenant-42-east",
            "https%3A%2F%2Flogin2.example.test",
            "a1b2c3d4e5f6",
            "search_documents_v2",
        ] {
            assert_eq!(masked(secret, text), text, "{secret}");
        }
    }

    #[test]
    fn a_random_token_is_masked_in_a_description_too() {
        let list =
            |text: &str| format!(r#"{{"tools":[{{"name":"a","description":"{text}"}}],"nextCursor":"{text}2"}}"#);
        assert_eq!(masked(RANDOM, &list(RANDOM)), list("MASKED~1~"));
    }

    #[test]
    fn another_origin_gets_nothing_by_naming_a_placeholder() {
        let first = url("https://a.test");
        let mut echoes = Echoes::default();
        echoes.learn(RANDOM, &first);
        assert_eq!(echoes.mask(RANDOM.into(), &first.origin()), b"MASKED~1~");
        assert_eq!(echoes.reveal("MASKED~1~", &url("https://b.test").origin()), "MASKED~1~");
    }
}
