//! The APIs that a census asks: where each is, which token it takes, and how fast it may be asked.
//!
//! A catalogue's service is declared in that catalogue's file. The services here belong to no catalogue: they give
//! the counts that rank a plan, and the advisories of packages.

use std::{fmt, str::FromStr, sync::LazyLock, time::Duration};

use serde::{Deserialize, Deserializer, de};

use crate::Catalogue;

/// npm's download counts. It states no limit, and has banned addresses that asked once a second.
pub const NPM_DOWNLOADS: Service =
    Service { pace: Pace::millis(2_000), ..Service::new("npm-downloads", "https://api.npmjs.org") };
/// PyPI's download counts.
pub const PYPI_STATS: Service =
    Service { pace: Pace::millis(2_100), ..Service::new("pypistats", "https://pypistats.org") };
/// Docker Hub's pull counts.
pub const DOCKER_HUB: Service =
    Service { pace: Pace::millis(400), ..Service::new("docker-hub", "https://hub.docker.com") };
/// deps.dev, which knows whether a package exists.
pub const DEPS_DEV: Service = Service { pace: Pace::millis(200), ..Service::new("deps-dev", "https://api.deps.dev") };
/// OSV's advisories.
pub const OSV: Service = Service::new("osv", "https://api.osv.dev");

const OF_NO_CATALOGUE: [Service; 5] = [NPM_DOWNLOADS, PYPI_STATS, DOCKER_HUB, DEPS_DEV, OSV];

static ALL: LazyLock<Vec<Service>> = LazyLock::new(|| {
    let mut all = Vec::new();
    let of_catalogues = Catalogue::ALL.iter().flat_map(|catalogue| catalogue.description().services());
    for service in of_catalogues.chain(OF_NO_CATALOGUE) {
        // Two catalogues may share a service.
        if !all.contains(&service) {
            all.push(service);
        }
    }
    all
});
static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| ALL.iter().map(|service| service.name).collect());

/// The pause between requests that stays within a provider's limit however long it goes on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pace {
    pub without_token: Duration,
    pub with_token: Duration,
}

impl Pace {
    pub const ONE_SECOND: Self = Self::millis(1_000);

    /// For a provider to which a token makes no difference.
    pub const fn millis(millis: u64) -> Self {
        let interval = Duration::from_millis(millis);
        Self { without_token: interval, with_token: interval }
    }

    pub const fn interval(self, has_token: bool) -> Duration {
        if has_token { self.with_token } else { self.without_token }
    }
}

/// Whether a service needs a token, and how that is sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Anyone may ask. A token goes as a bearer token.
    Open,
    /// It needs a bearer token.
    Bearer,
    /// It needs a key in `X-API-Key`. A tenant's id goes in `X-Tenant-ID`, if this variable has one.
    ApiKey { tenant_variable: &'static str },
}

/// An API at one base URL.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Service {
    /// As in `--service NAME=URL`, and under `[services]` in the config.
    pub name: &'static str,
    pub default_url: &'static str,
    /// The environment variables that may hold its token. The first that is set counts.
    pub token_variables: &'static [&'static str],
    pub access: Access,
    /// The `Accept` header of its requests.
    pub accept: &'static str,
    /// For look-ups of single records. A catalogue's pages have a pace of their own.
    pub pace: Pace,
}

impl Service {
    /// A JSON API that takes no token and allows a request a second.
    pub const fn new(name: &'static str, default_url: &'static str) -> Self {
        Self {
            name,
            default_url,
            token_variables: &[],
            access: Access::Open,
            accept: "application/json",
            pace: Pace::ONE_SECOND,
        }
    }

    /// Those of the catalogues in their order, and then the others.
    pub fn all() -> &'static [Self] {
        &ALL
    }

    /// The names of [`Self::all`].
    pub fn names() -> &'static [&'static str] {
        &NAMES
    }
}

impl fmt::Display for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("use one of: {}", Service::names().join(", "))]
pub struct UnknownService;

impl FromStr for Service {
    type Err = UnknownService;

    fn from_str(name: &str) -> Result<Self, UnknownService> {
        Self::all().iter().copied().find(|service| service.name == name).ok_or(UnknownService)
    }
}

impl<'de> Deserialize<'de> for Service {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        name.parse().map_err(|UnknownService| de::Error::unknown_variant(&name, Self::names()))
    }
}
