//! What evidence keeps of the head of a response: who answered, and the headers that can matter, with secrets masked.

use std::{collections::BTreeSet, sync::LazyLock};

use census_model::{
    Digest,
    endpoint::MAX_URL_BYTES,
    evidence::{Headers, Peer, REPEATED_HEADERS},
    mask::Masker,
};
use census_protocol::{quota::QUOTA_HEADERS, signatures};
use reqwest::{Response, header::HeaderValue, tls::TlsInfo};

/// Kept beside those that the signatures read.
const PROTOCOL_HEADERS: [&str; 12] = [
    "allow",
    "content-encoding",
    "content-type",
    "date",
    "location",
    "mcp-protocol-version",
    "mcp-session-id",
    "retry-after",
    "server",
    "set-cookie",
    "www-authenticate",
    "x-powered-by",
];

static KEPT_HEADERS: LazyLock<BTreeSet<&str>> =
    LazyLock::new(|| PROTOCOL_HEADERS.into_iter().chain(signatures::header_names()).collect());

/// The values of these are joined. Of any other header, the first counts.
const LIST_HEADERS: [&str; 4] = ["allow", "content-encoding", "set-cookie", "www-authenticate"];

/// Just past the longest URL that is followed, so that a cut `Location` is still too long.
const MAX_VALUE_BYTES: usize = MAX_URL_BYTES + 8;

pub(crate) fn peer(response: &Response) -> Option<Peer> {
    let certificate = response.extensions().get().and_then(TlsInfo::peer_certificate);
    Some(Peer { address: response.remote_addr()?.ip(), certificate_sha256: certificate.map(Digest::of) })
}

pub(crate) fn kept_headers(response: &Response, masker: &mut Masker) -> Headers {
    let mut kept = Headers::new();
    for &name in KEPT_HEADERS.iter() {
        let max_values = if LIST_HEADERS.contains(&name) { usize::MAX } else { 1 };
        let values = response.headers().get_all(name).iter().filter(|value| !value.is_empty()).take(max_values);
        let values: Vec<_> = values.map(|value| masked_value(name, value, masker)).collect();
        if values.is_empty() {
            continue;
        }
        let mut joined = values.join(", ");
        joined.truncate(joined.floor_char_boundary(MAX_VALUE_BYTES));
        kept.insert(name.to_owned(), joined);
    }
    if response.headers().get_all("mcp-session-id").iter().count() > 1 {
        kept.insert(REPEATED_HEADERS.to_owned(), "mcp-session-id".to_owned());
    }
    kept
}

/// What a 429 says of the quota behind it.
pub(super) fn quota_headers(response: &Response) -> impl Iterator<Item = (String, String)> {
    QUOTA_HEADERS.into_iter().filter_map(|name| {
        let value = response.headers().get(name)?.to_str().ok()?;
        Some((name.to_owned(), value[..value.len().min(MAX_VALUE_BYTES)].to_owned()))
    })
}

fn masked_value(name: &str, value: &HeaderValue, masker: &mut Masker) -> String {
    let text = String::from_utf8_lossy(value.as_bytes());
    match name {
        "location" => masker.url(&text),
        "set-cookie" => masker.value(&text),
        "mcp-session-id" => masker.value(&latin1(value)),
        _ => text.into_owned(),
    }
}

/// For a value that must go back byte for byte: each byte becomes one character.
pub(super) fn latin1(value: &HeaderValue) -> String {
    value.as_bytes().iter().copied().map(char::from).collect()
}
