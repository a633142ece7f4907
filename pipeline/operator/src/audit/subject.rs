//! What a server of a client's config is to a census: an endpoint, a package, or nothing that one measures.

use census_catalogue::user_files::{ConfiguredServer, Connection};
use census_model::{endpoint::identify, evidence::Ecosystem, text::one_line, token::looks_like_token};

use crate::direct::filled_url;

pub(super) enum Subject {
    Endpoint {
        /// `None` if a variable in its URL is not set.
        identity: Option<String>,
        /// With nothing that could be a secret.
        shown: Option<String>,
        has_query: bool,
    },
    /// `name` starts with its index, as in `npm:NAME`.
    Package {
        name: String,
        version: Option<String>,
    },
    Other,
}

impl Subject {
    pub fn of(server: &ConfiguredServer) -> Self {
        match &server.connection {
            Some(Connection::Remote(remote)) => {
                let identity = filled_url(&remote.url).and_then(|url| identify(&url).ok());
                let has_query = identity.as_ref().is_some_and(|identity| identity.had_query);
                let shown = identify(&remote.url).ok().map(|written| without_tokens(&written.endpoint));
                Self::Endpoint { identity: identity.map(|identity| identity.endpoint), shown, has_query }
            }
            Some(Connection::Command(command)) => match command.package() {
                Some(package) if package.ecosystem == Ecosystem::Pypi => {
                    let words: Vec<_> = package.name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
                    Self::Package { name: format!("pypi:{}", words.join("-").to_lowercase()), version: package.version }
                }
                Some(package) => Self::Package { name: format!("npm:{}", package.name), version: package.version },
                None => Self::Other,
            },
            None => Self::Other,
        }
    }

    /// Whether a row of this endpoint is of it. With no version named, any version of a package is.
    pub fn is(&self, endpoint: &str) -> bool {
        match self {
            Self::Endpoint { identity, .. } => identity.as_deref() == Some(endpoint),
            Self::Package { name, version: Some(version) } => {
                endpoint.strip_prefix(name).and_then(|rest| rest.strip_prefix('@'))
                    == Some(version.trim_start_matches('v'))
            }
            Self::Package { name, version: None } => {
                endpoint.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('@'))
            }
            Self::Other => false,
        }
    }

    pub fn shown(&self) -> Option<String> {
        match self {
            Self::Endpoint { shown, .. } => shown.clone(),
            Self::Package { name, version: Some(version) } => Some(one_line(&format!("{name}@{version}"), 300)),
            Self::Package { name, version: None } => Some(one_line(name, 300)),
            Self::Other => None,
        }
    }
}

fn without_tokens(endpoint: &str) -> String {
    // The scheme, an empty segment and the host come first.
    let segments = endpoint
        .split('/')
        .enumerate()
        .map(|(index, segment)| if index > 2 && looks_like_token(segment) { "TOKEN" } else { segment });
    segments.collect::<Vec<_>>().join("/")
}
