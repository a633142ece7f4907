//! The exclusions list: domains and endpoints whose operators asked to be left alone.
//!
//! An entry is read generously. Where it is unclear it covers more, since a miss would contact somebody who opted out.
//! Entries are kept as hashes, since a release must carry them on and may not name a host that no catalogue lists.

use std::collections::BTreeSet;

use census_model::{
    Digest,
    endpoint::{host_of, identify},
    evidence::Invocation,
};
use url::{Host, Position, Url};

/// Why a line cannot be an opt-out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum OptOutError {
    #[error("it is neither a domain nor a URL")]
    Unreadable,
    #[error("it has a template")]
    Template,
}

/// Each entry is the hash of a domain, or of a host with its port and path.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct OptOuts(BTreeSet<Digest>);

impl OptOuts {
    /// Those that were in force in `invocation`.
    pub fn of(invocation: &Invocation) -> Self {
        let mut opt_outs = Self::default();
        opt_outs.add_hashes(invocation.opt_outs.iter().copied());
        opt_outs.add_hashes(invocation.exclusions.iter().map(Digest::of));
        opt_outs
    }

    pub fn add_hashes(&mut self, hashes: impl IntoIterator<Item = Digest>) {
        self.0.extend(hashes);
    }

    /// Adds a domain (`example.com`, `*.example.com`) or a URL. A URL with no path stands for its host.
    pub fn add(&mut self, entry: &str) -> Result<(), OptOutError> {
        let name = entry.trim_start_matches("*.").trim_matches('.');
        // An IPv6 address may be written without its brackets.
        match Host::parse(name).or_else(|_| Host::parse(&format!("[{name}]"))) {
            Ok(host) => self.add_host(host.to_string()),
            Err(_) => self.add_url(entry),
        }
    }

    fn add_host(&mut self, host: String) -> Result<(), OptOutError> {
        if !host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_[]:".contains(&byte)) {
            return Err(OptOutError::Unreadable);
        }
        self.0.insert(Digest::of(host));
        Ok(())
    }

    /// A wildcard or a second cell could be part of a URL, but would then match nothing. So they widen the entry.
    fn add_url(&mut self, entry: &str) -> Result<(), OptOutError> {
        const CELL_SEPARATORS: [char; 3] = [',', ';', '|'];
        let with_scheme = if entry.contains("://") { entry.to_owned() } else { format!("https://{entry}") };
        let with_scheme = with_scheme.replacen("://*.", "://", 1);
        if with_scheme.contains(CELL_SEPARATORS) {
            for cell in with_scheme.split(CELL_SEPARATORS).map(str::trim) {
                if cell.contains("://") || (cell.contains('.') && !entry.contains('?')) {
                    // A cell that is no address is a remark.
                    self.add(cell).ok();
                }
            }
        }
        let identity = identify(&with_scheme).map_err(|_| OptOutError::Unreadable)?;
        if identity.host.is_none() {
            return Err(OptOutError::Template);
        }
        let url = Url::parse(&identity.endpoint).map_err(|_| OptOutError::Template)?;
        if url.path() == "/" || url.path().contains('*') {
            self.0.insert(Digest::of(host_of(&url).unwrap_or_default()));
        } else {
            self.0.insert(endpoint_entry(&url));
        }
        Ok(())
    }

    /// In order.
    pub fn hashes(&self) -> Vec<Digest> {
        self.0.iter().copied().collect()
    }

    /// Whether an entry names `url`, its `host` or a parent domain of that.
    pub fn covers(&self, url: &Url, host: &str) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let mut domains = std::iter::successors(Some(host), |domain| Some(domain.split_once('.')?.1));
        domains.any(|domain| self.0.contains(&Digest::of(domain))) || self.0.contains(&endpoint_entry(url))
    }
}

/// An operator who names a URL means it under either scheme, and with or without a final slash.
fn endpoint_entry(url: &Url) -> Digest {
    let host = host_of(url).unwrap_or_default();
    let port_and_path = url[Position::AfterHost..Position::AfterPath].trim_end_matches('/');
    Digest::of(format!("{host}{port_and_path}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(entries: &[&str], url: &str) -> bool {
        let mut opt_outs = OptOuts::default();
        for entry in entries {
            opt_outs.add(entry).unwrap();
        }
        let url = url.parse().unwrap();
        opt_outs.covers(&url, &host_of(&url).unwrap())
    }

    #[test]
    fn a_wildcard_or_a_second_cell_does_not_void_an_opt_out() {
        let url = "https://x.a.example/mcp";
        for entry in [
            "a.example/*",
            "https://*.a.example",
            "https://b.example/x,a.example",
            &format!("{url},2026-09-01"),
            &format!("http://b.example/x;{url}"),
        ] {
            assert!(covers(&[entry], url), "{entry}");
        }
    }

    #[test]
    fn an_opt_out_covers_its_url_or_everything_under_its_domain() {
        let entries =
            ["*.Quiet.Example.", "https://a.example/mcp/?k=v", "b.example:8443/sse", "https://whole.example/"];
        for url in [
            "http://quiet.example:81/x",
            "https://x.y.quiet.example./",
            "http://a.example/mcp",
            "https://b.example:8443/sse/",
            "https://whole.example/any",
        ] {
            assert!(covers(&entries, url), "{url}");
        }
        for url in ["https://unquiet.example/", "https://a.example/mcp2", "https://b.example/sse"] {
            assert!(!covers(&entries, url), "{url}");
        }
    }

    #[test]
    fn a_line_that_names_nothing_is_an_error() {
        for entry in ["two words", "a.example,b.example", "ftp://a.example/x", "https://{host}/mcp"] {
            assert!(OptOuts::default().add(entry).is_err(), "{entry}");
        }
    }
}
