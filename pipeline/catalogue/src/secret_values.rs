//! Masks the secrets of a listing: the values of its variables, headers, environment variables and arguments.
//!
//! All four are objects with a mark beside their `value`, `default` and `choices`, in every shape that the registry has
//! had. Listings often forget the mark, so a name such as `API_KEY` counts as one. The text is read token by token and
//! not parsed as a whole, so that a page which is cut off is masked too.

use std::{borrow::Cow, ops::Range};

use census_model::{
    endpoint::UrlParts,
    json::{self, Json},
    mask::{Masker, is_placeholder, spelling::replace_places},
};

use crate::{packages::is_name_of_secret, row::text};

const MARKS: [&str; 3] = ["isSecret", "is_secret", "secret"];
const NAME_KEYS: [&str; 3] = ["name", "valueHint", "value_hint"];
const VALUE_KEYS: [&str; 4] = ["value", "default", "choices", "placeholder"];
/// Before a `{variable}`, these leave a header's value a plain template.
const AUTH_SCHEMES: [&str; 3] = ["bearer", "basic", "token"];
/// What lies deeper is taken for secret, so that the memory needed has a bound.
const MAX_DEPTH: usize = 1024;

/// Whether a variable, a header or an argument is marked as secret, or has had its value masked.
pub(crate) fn holds_secret(input: Json<'_>) -> bool {
    let is_marked = input.pick(MARKS).into_iter().flatten().any(|mark| says_yes(mark.text()));
    let mut values = input.pick(["value", "default"]).into_iter().filter_map(text);
    is_marked || values.any(|value| is_placeholder(&value))
}

fn says_yes(token: &str) -> bool {
    token.trim_matches('"').eq_ignore_ascii_case("true")
}

/// Gives each secret value a placeholder, and leaves all else byte for byte.
pub(crate) fn mask_secret_values(json_text: &str, masker: &mut Masker) -> String {
    let masked = replace_places(json_text.as_bytes(), secret_places(json_text), |token| {
        let token = String::from_utf8_lossy(token);
        let value = content(&token);
        if is_plain_template(&value) { token.to_string() } else { json::quoted(&masker.value(&value)) }
    });
    String::from_utf8_lossy(&masked).into_owned()
}

/// Such as `Bearer {api_key}`, or the empty string.
fn is_plain_template(value: &str) -> bool {
    value.split_whitespace().all(|word| {
        let variable = word.trim_start_matches('$').strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
        match variable {
            Some(name) => name.chars().all(|character| character.is_ascii_alphanumeric() || "_-.".contains(character)),
            None => AUTH_SCHEMES.iter().any(|scheme| word.eq_ignore_ascii_case(scheme)),
        }
    })
}

/// Whether it is a URL with a password or a query value, as a database's often is.
fn is_url_with_secret(value: &str) -> bool {
    if !value.contains("://") {
        return false;
    }
    let parts = UrlParts::of(value);
    let has_password = parts.userinfo.is_some_and(|userinfo| userinfo.contains(':'));
    (has_password || parts.query.is_some()) && Masker::default().listed_url(value) != value
}

/// What the key of a member says of it.
#[derive(Clone, Copy, Default, PartialEq)]
enum Member {
    Mark,
    Name,
    Value,
    /// The key itself is a name such as `API_KEY`, as in a map of variables.
    NamedAsSecret,
    #[default]
    Other,
}

/// An object whose end has not come yet.
#[derive(Default)]
struct OpenObject {
    /// Where its own values start in [`Scan::undecided`].
    first_value: usize,
    member: Member,
    is_part_of_value: bool,
    is_marked: bool,
    has_name_of_secret: bool,
    has_value: bool,
}

#[derive(Default)]
struct Scan {
    open: Vec<OpenObject>,
    /// Objects that are open past [`MAX_DEPTH`].
    too_deep: usize,
    /// A mark may follow its value, and that of a header also covers the header's variables.
    undecided: Vec<Range<usize>>,
    secret: Vec<Range<usize>>,
}

fn secret_places(text: &str) -> Vec<Range<usize>> {
    let mut scan = Scan::default();
    let mut at = 0;
    while let Some(byte) = text.as_bytes().get(at) {
        let mut end = at + 1;
        match byte {
            b'{' => scan.open_object(),
            b'}' => scan.close_object(),
            b'"' | b'-' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => {
                end = at + token_length(&text.as_bytes()[at..]);
                if text[end..].trim_ascii_start().starts_with(':') {
                    scan.key(&text[at..end]);
                } else {
                    scan.scalar(&text[at..end], at..end);
                }
            }
            _ => {}
        }
        at = end;
    }
    // The mark of an object that is cut off may have been in the part that is lost.
    if !scan.open.is_empty() {
        scan.secret.append(&mut scan.undecided);
    }
    scan.secret.sort_by_key(|place| place.start);
    scan.secret
}

/// Of the string, number or word that `text` starts with. A string that is never closed runs to the end.
fn token_length(text: &[u8]) -> usize {
    if text[0] != b'"' {
        return text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-._".contains(byte)).count();
    }
    let mut at = 1;
    while let Some(byte) = text.get(at) {
        match byte {
            b'"' => return at + 1,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    text.len()
}

fn content(token: &str) -> Cow<'_, str> {
    Json::parse(token).ok().and_then(Json::as_str).unwrap_or(token.into())
}

impl Scan {
    fn open_object(&mut self) {
        if self.open.len() == MAX_DEPTH {
            self.too_deep += 1;
            return;
        }
        let is_part_of_value = self.open.last().is_some_and(OpenObject::is_at_value);
        let has_name_of_secret = self.open.last().is_some_and(|parent| parent.member == Member::NamedAsSecret);
        let first_value = self.undecided.len();
        self.open.push(OpenObject { first_value, is_part_of_value, has_name_of_secret, ..OpenObject::default() });
    }

    fn close_object(&mut self) {
        if self.too_deep > 0 {
            self.too_deep -= 1;
            return;
        }
        let Some(object) = self.open.pop() else { return };
        // A server may be called `vault-token` too, and has no value.
        if object.is_marked || (object.has_name_of_secret && object.has_value) {
            self.secret.extend(self.undecided.drain(object.first_value..));
        }
    }

    fn key(&mut self, token: &str) {
        let Some(object) = self.open.last_mut() else { return };
        object.member = match &*content(token) {
            key if NAME_KEYS.contains(&key) => Member::Name,
            key if MARKS.contains(&key) => Member::Mark,
            key if VALUE_KEYS.contains(&key) => Member::Value,
            key if is_name_of_secret(key) => Member::NamedAsSecret,
            _ => Member::Other,
        };
    }

    fn scalar(&mut self, token: &str, place: Range<usize>) {
        let Some(object) = self.open.last_mut() else { return };
        match object.member {
            Member::Mark => object.is_marked |= says_yes(token),
            Member::Name => object.has_name_of_secret |= is_name_of_secret(&content(token)),
            Member::Value => object.has_value = true,
            Member::NamedAsSecret if token.starts_with('"') => return self.secret.push(place),
            Member::NamedAsSecret | Member::Other => {}
        }
        if !object.is_at_value() || matches!(token, "null" | "true" | "false") {
            return;
        }
        if self.too_deep > 0 || is_url_with_secret(&content(token)) {
            self.secret.push(place);
        } else {
            self.undecided.push(place);
        }
    }
}

impl OpenObject {
    fn is_at_value(&self) -> bool {
        self.is_part_of_value || self.member == Member::Value
    }
}

#[cfg(test)]
mod tests;
