//! What the readers of every catalogue's rows share.

use census_model::{
    Timestamp,
    endpoint::identify,
    frame::{DeclaredHeader, Entry, Remote},
    json::{self, Json},
    mask::Masker,
};

/// One version of a server.
pub(crate) struct Version {
    pub entry: Entry,
    /// Of two versions of one server, the greater is the later.
    pub recency: (bool, Option<Timestamp>),
}

impl From<Entry> for Version {
    fn from(entry: Entry) -> Self {
        Self { entry, recency: (true, None) }
    }
}

/// Gives a row's server, or why the row is unusable.
pub(crate) type ReadRow = fn(Json<'_>) -> Result<Version, &'static str>;

pub(crate) fn text(value: Option<Json<'_>>) -> Option<String> {
    Some(value?.as_str()?.into_owned()).filter(|text| !text.is_empty())
}

pub(crate) fn remote(url: &str, transport: Option<String>, headers: Vec<DeclaredHeader>) -> Remote {
    let identity = identify(url).ok();
    let had_query = identity.as_ref().is_some_and(|identity| identity.had_query);
    Remote { url: url.to_owned(), endpoint: identity.map(|identity| identity.endpoint), had_query, transport, headers }
}

/// Masks the URL in every member with one of these short keys and leaves all else, even in text that is cut off.
pub(crate) fn mask_members(mut rest: &str, keys: &[&str], masker: &mut Masker) -> String {
    let mut masked = String::with_capacity(rest.len());
    let mut follows_url_key = false;
    while let Some(start) = rest.find('"') {
        let (between, from_quote) = rest.split_at(start);
        masked.push_str(between);
        let is_url = follows_url_key && between.trim() == ":";
        let Ok((string, after)) = Json::parse_prefix(from_quote) else {
            let (broken, after) =
                from_quote.split_at(from_quote[1..].find('"').map_or(from_quote.len(), |end| end + 2));
            masked.push_str(&if is_url { masker.listed_url(broken) } else { broken.to_owned() });
            (rest, follows_url_key) = (after, false);
            continue;
        };
        let text = (is_url || string.text().len() <= 20).then(|| string.as_str()).flatten().unwrap_or_default();
        match is_url.then(|| masker.listed_url(&text)).filter(|hidden| *hidden != text) {
            Some(hidden) => masked.push_str(&json::quoted(&hidden)),
            None => masked.push_str(string.text()),
        }
        (rest, follows_url_key) = (after, keys.contains(&&*text));
    }
    masked + rest
}
