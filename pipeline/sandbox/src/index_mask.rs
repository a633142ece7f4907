//! Keeps the user's index out of what a sandbox reports.
//!
//! A company's mirror is nobody else's business, and its path or query may be a token. The installer prints that URL,
//! and leaves it in lock files which the package can read and repeat.

use std::{cmp::Reverse, collections::BTreeSet};

use census_model::{
    endpoint::UrlParts,
    evidence::Trial,
    mask::spelling::{hide_in, replace_spellings},
    token::looks_like_token,
};

const PLACEHOLDER: &str = "INDEX";
/// A shorter value in a query is a setting, and masking it could alter an answer.
const MIN_QUERY_VALUE_BYTES: usize = 12;

#[derive(Default)]
pub(crate) struct IndexMask {
    /// Each with what stands for it, the longest first. They are masked only in messages, since a tool's description
    /// may well name a public index.
    locations: Vec<(String, String)>,
    /// These are masked everywhere.
    tokens: Vec<String>,
}

impl IndexMask {
    /// `index_options` are the installer's, and `destinations` are the `HOST:PORT` that it reached.
    pub fn new(index_options: &[String], destinations: &BTreeSet<String>) -> Self {
        let mut mask = Self::default();
        for option in index_options {
            mask.add_url(UrlParts::of(option));
        }
        for (host, _port) in destinations.iter().filter_map(|destination| destination.rsplit_once(':')) {
            mask.locations.push((host.to_owned(), PLACEHOLDER.to_owned()));
        }
        mask.locations.sort_by_key(|(location, _)| Reverse(location.len()));
        mask
    }

    fn add_url(&mut self, url: UrlParts<'_>) {
        let location = url.location.trim_end_matches('/');
        self.locations.push((location.to_owned(), PLACEHOLDER.to_owned()));
        // An index keeps its files beside its own path, as in `/TOKEN/files` beside `/TOKEN/simple`.
        for (slash, _) in location.match_indices('/').skip(1) {
            self.locations.push((location[..=slash].to_owned(), format!("{PLACEHOLDER}/")));
        }
        let segments = location.split('/').skip(1).filter(|segment| looks_like_token(segment));
        let parameters = url.query.unwrap_or_default().split('&');
        let values = parameters.map(|parameter| parameter.split_once('=').map_or(parameter, |(_, value)| value));
        let long_values = values.filter(|value| value.len() >= MIN_QUERY_VALUE_BYTES);
        self.tokens.extend(segments.chain(long_values).map(String::from));
    }

    pub fn hide_in_trial(&self, trial: &mut Trial) {
        if let Some(install) = &mut trial.install {
            self.hide_in_message(&mut install.stderr);
        }
        let Some(launch) = &mut trial.launch else { return };
        self.hide_in_message(&mut launch.stderr);
        self.hide_in_message(&mut launch.noise.end);
        for exchange in &mut launch.conversation {
            // A cursor or an id goes back as it came, so both sides must be masked alike to replay.
            self.hide_tokens(&mut exchange.sent);
            let body = &mut exchange.received.body;
            for token in &self.tokens {
                *body = replace_spellings(&body.bytes(), token, PLACEHOLDER).into();
            }
        }
        for sent in launch.load.iter_mut().flat_map(|load| &mut load.sent) {
            self.hide_tokens(sent);
        }
    }

    pub fn hide_tokens(&self, text: &mut String) {
        for token in &self.tokens {
            hide_in(text, token, PLACEHOLDER);
        }
    }

    fn hide_in_message(&self, text: &mut String) {
        for (location, placeholder) in &self.locations {
            hide_in(text, location, placeholder);
        }
        self.hide_tokens(text);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const TOKEN: &str = "k7Qe2Lx9Vb4Tn8Rw1Zc6Hy3J";

    #[test]
    fn the_index_is_hidden_in_messages_and_its_token_in_answers_too() {
        let options = [format!("--default-index=https://mirror.test/short/{TOKEN}/simple/?key=hush-hush-hush")];
        let mask = IndexMask::new(&options, &BTreeSet::from(["mirror.test:443".to_owned()]));
        let said = format!("mirror.test/short/{TOKEN}/simple/a mirror.test%2Fshort%2Fb {TOKEN} hush-hush-hush");
        let received = json!({"started": "2026-01-01T00:00:00.000Z", "ms": 1, "ending": "complete",
                              "body": format!("mirror.test/{TOKEN}")});
        let trial = json!({
            "order": {"ecosystem": "pypi", "name": "a", "arguments": []}, "refused_connections": 0,
            "install": {"ms": 1, "stderr": said},
            "launch": {"conversation": [{"sent": TOKEN, "received": received}], "noise": {"lines": 1, "end": said},
                       "stderr": said, "has_flooded": false},
        });
        let mut trial: Trial = serde_json::from_value(trial).unwrap();
        mask.hide_in_trial(&mut trial);

        let launch = trial.launch.unwrap();
        for message in [trial.install.unwrap().stderr, launch.stderr, launch.noise.end] {
            assert_eq!(message, "INDEX/a INDEX/b INDEX INDEX");
        }
        assert_eq!(launch.conversation[0].sent, "INDEX");
        assert_eq!(launch.conversation[0].received.body.text(), "mirror.test/INDEX");
    }
}
