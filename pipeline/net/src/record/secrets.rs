//! The secrets of one attempt: masked in what comes in, and put back in what goes out.

use census_model::{evidence::Headers, mask::Masker, token::looks_like_token};
use census_protocol::{announced_endpoint, mask_endpoint_events};
use reqwest::Response;
use url::Url;

use super::{echoes::Echoes, headers::kept_headers};

#[derive(Default)]
pub(super) struct Secrets {
    /// For the places that are known to hold one.
    masker: Masker,
    /// For the same values anywhere else.
    echoes: Echoes,
    /// How many of the masker's values the echoes have had their chance to learn.
    learnt: usize,
}

impl Secrets {
    /// Masks the query of a URL that the user gave. Its echoes are the caller's to mask, who knows the user's other secrets.
    pub fn mask_own_query(&mut self, url: &mut Url) {
        let masked = url.query().map(|query| self.masker.url(&format!("?{query}")));
        url.set_query(masked.as_deref().and_then(|masked| masked.strip_prefix('?')));
        self.learnt = self.masker.secrets().len();
    }

    pub fn placeholder(&mut self, secret: &str) -> String {
        self.masker.value(secret)
    }

    /// The headers that evidence keeps of the response from `url`, and `more` of them.
    pub fn mask_headers(&mut self, response: &Response, more: Headers, url: &Url) -> Headers {
        let mut headers = kept_headers(response, &mut self.masker);
        headers.extend(more);
        self.learn(url);
        if let Some(session) = headers.get("mcp-session-id") {
            self.echoes.learn_whole(self.masker.reveal(session), url);
        }
        let origin = url.origin();
        for (name, value) in &mut headers {
            // The guards must see the very URL that another origin would be asked for.
            let leads_elsewhere = name == "location" && !url.join(value).is_ok_and(|to| to.origin() == origin);
            if !leads_elsewhere {
                self.echoes.mask_text(value, &origin);
            }
        }
        headers
    }

    pub fn mask_body(&mut self, body: Vec<u8>, url: &Url) -> Vec<u8> {
        let body = mask_endpoint_events(body, &mut self.masker);
        self.learn(url);
        // Some servers of the old transport have the session id in the path of their endpoint.
        if let Some(endpoint) = announced_endpoint(&body).and_then(|endpoint| url.join(endpoint).ok()) {
            for segment in endpoint.path().split('/').filter(|segment| looks_like_token(segment)) {
                self.echoes.learn_whole(segment, url);
            }
        }
        self.echoes.mask(body, &url.origin())
    }

    pub fn mask_text(&mut self, text: &mut String, url: &Url) {
        self.echoes.mask_text(text, &url.origin());
    }

    pub fn real_url(&self, masked: &Url) -> Url {
        let mut url = masked.clone();
        url.set_path(&self.real_text(masked.path(), masked));
        if let Some(query) = masked.query() {
            url.set_query(Some(&self.real_text(&self.masker.reveal_query(query), masked)));
        }
        url
    }

    /// The session id or the cookies behind a placeholder. As they go out to `url`, they are the likeliest echoes.
    pub fn real_value(&mut self, placeholder: &str, url: &Url) -> String {
        let value = self.masker.reveal(placeholder);
        for part in value.split("; ") {
            self.echoes.learn(part, url);
        }
        value.to_owned()
    }

    /// An event id or a message for `url`, with what was masked in the server's own words put back.
    pub fn real_text(&self, text: &str, url: &Url) -> String {
        self.echoes.reveal(text, &url.origin())
    }

    fn learn(&mut self, url: &Url) {
        let secrets = self.masker.secrets();
        for secret in &secrets[self.learnt..] {
            self.echoes.learn(secret, url);
        }
        self.learnt = secrets.len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_in_the_path_of_an_endpoint_is_masked_and_put_back() {
        let session = "3f2b8c1e-7a4d-4e9b-b6c5-0d1e2f3a4b5c";
        let stream = Url::parse("https://a.test/sse").unwrap();
        let mut secrets = Secrets::default();
        let body = secrets.mask_body(format!("event: endpoint\ndata: /messages/{session}\n\n").into_bytes(), &stream);
        assert_eq!(body, b"event: endpoint\ndata: /messages/MASKED~1~\n\n");
        let real = secrets.real_url(&stream.join("/messages/MASKED~1~").unwrap());
        assert_eq!(real.path(), format!("/messages/{session}"));
    }
}
