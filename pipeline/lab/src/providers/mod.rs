//! Stand-ins for the other catalogues and for the sources of reach signals, with faults on demand.
//!
//! Each provider has a module that copies the real API's paging, limits and oddities. All serve from one [`Holdings`].

mod a2a_registry;
mod deps_dev;
mod docker_hub;
mod github;
mod github_archive;
mod github_search;
mod glama;
mod hf_spaces;
mod holdings;
mod npm_downloads;
mod other_registries;
mod pypi_stats;
mod request;
mod smithery;
#[cfg(test)]
mod tests;

use std::{
    io,
    sync::{Arc, Mutex},
};

use tokio::task::JoinSet;

pub use self::holdings::Holdings;
use self::request::ApiRequest;
use crate::wire::{
    fault::ScheduledFault,
    lock,
    reply::{Delivery, HTML, Reply, TEXT},
    request::{Request, RequestLog, Seen},
    server::{self, Handler},
};

/// An API that the lab stands in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Provider {
    /// The Hugging Face Hub's list of Spaces.
    HfSpaces,
    /// A list of A2A agents.
    A2aRegistry,
    /// GitHub's REST API: search, repositories, and the head of Docker's catalogue.
    GitHub,
    /// The host of GitHub's tarballs.
    GitHubArchive,
    /// Smithery's list of servers.
    Smithery,
    /// Download counts of npm packages.
    NpmDownloads,
    /// Download counts of Python packages.
    PyPiStats,
    /// Pull counts of images.
    DockerHub,
    /// Whether a package exists.
    DepsDev,
    /// GitHub's MCP registry, which pages by number.
    GitHubRegistry,
    /// Anthropic's MCP registry.
    Anthropic,
    /// PulseMCP's registry, which needs [`Providers::KEY`].
    PulseMcp,
    /// Glama's lists, which need it too.
    Glama,
}

impl Provider {
    /// Every provider, in the order of declaration.
    pub const ALL: [Provider; 13] = [
        Provider::HfSpaces,
        Provider::A2aRegistry,
        Provider::GitHub,
        Provider::GitHubArchive,
        Provider::Smithery,
        Provider::NpmDownloads,
        Provider::PyPiStats,
        Provider::DockerHub,
        Provider::DepsDev,
        Provider::GitHubRegistry,
        Provider::Anthropic,
        Provider::PulseMcp,
        Provider::Glama,
    ];

    /// Stable, in kebab case.
    pub fn name(self) -> &'static str {
        match self {
            Provider::HfSpaces => "hf-spaces",
            Provider::A2aRegistry => "a2aregistry",
            Provider::GitHub => "github",
            Provider::GitHubArchive => "github-archive",
            Provider::Smithery => "smithery",
            Provider::NpmDownloads => "npm-downloads",
            Provider::PyPiStats => "pypistats",
            Provider::DockerHub => "docker-hub",
            Provider::DepsDev => "deps-dev",
            Provider::GitHubRegistry => "github-registry",
            Provider::Anthropic => "anthropic",
            Provider::PulseMcp => "pulsemcp",
            Provider::Glama => "glama",
        }
    }

    fn answer(self, request: &ApiRequest<'_>) -> Reply {
        match self {
            Provider::HfSpaces => hf_spaces::answer(request),
            Provider::A2aRegistry => a2a_registry::answer(request),
            Provider::GitHub => github::answer(request),
            Provider::GitHubArchive => github_archive::answer(request),
            Provider::Smithery => smithery::answer(request),
            Provider::NpmDownloads => npm_downloads::answer(request),
            Provider::PyPiStats => pypi_stats::answer(request),
            Provider::DockerHub => docker_hub::answer(request),
            Provider::DepsDev => deps_dev::answer(request),
            Provider::GitHubRegistry => other_registries::github(request),
            Provider::Anthropic => other_registries::anthropic(request),
            Provider::PulseMcp => other_registries::pulse_mcp(request),
            Provider::Glama => glama::answer(request),
        }
    }

    fn throttled(self, request: &ApiRequest<'_>) -> Reply {
        match self {
            Provider::HfSpaces => hf_spaces::throttled(),
            Provider::GitHub => github::throttled(request),
            Provider::DockerHub => docker_hub::throttled(),
            // The others promise no headers, so a client must manage without.
            _ => Reply::new(429, HTML, "<html><h1>429 Too Many Requests</h1></html>"),
        }
    }
}

/// A way for an answer to go wrong. A request that the fault cannot apply to is answered well, and still counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProviderFault {
    /// 500 with plain text.
    Status500,
    /// The provider's own refusal, with any wait that it states being a second. GitHub's is a 403.
    RateLimited,
    /// 200 with a web page.
    HtmlWith200,
    /// The connection closes halfway through the body.
    CutBody,
    /// The right envelope, around rows that have none of the fields.
    UnknownShape,
    /// Spaces link back to the same page. Other lists give the rows of their first page again.
    RepeatedPage,
    /// No rows, with a next link or a total that promises more.
    EmptyPage,
    /// A total of more than twice the rows. GitHub's tree is halved and marked `truncated`.
    InflatedTotal,
    /// Spaces link to a next page on the origin of [`Provider::DepsDev`].
    ForeignNextLink,
    /// GitHub's search says that it ran out of time.
    IncompleteResults,
    /// GitHub's search gives repositories with equal stars in another order for each page.
    ShuffledTies,
    /// 403 with a firewall's page, for the whole address.
    Banned,
    /// 429 with a Unix time, a second from now, in `Retry-After`.
    RetryAfterAsMoment,
}

/// Serves each [`Provider`] on an origin of its own until dropped.
pub struct Providers {
    /// In the order of [`Provider::ALL`].
    apis: Vec<Arc<ProviderApi>>,
    _tasks: JoinSet<()>,
}

impl Providers {
    /// For the providers that need one.
    pub const KEY: &str = "lab-key-5f0c2a9e71b4";

    /// Starts every provider.
    pub async fn start(holdings: Holdings) -> io::Result<Providers> {
        let listeners = Provider::ALL.iter().map(|_| server::listen()).collect::<io::Result<Vec<_>>>()?;
        let (_, foreign_port) = listeners[Provider::DepsDev as usize];
        let holdings = Arc::new(holdings);
        let mut tasks = JoinSet::new();
        let mut apis = Vec::new();
        for (provider, (listener, port)) in Provider::ALL.into_iter().zip(listeners) {
            let api = Arc::new(ProviderApi {
                provider,
                holdings: holdings.clone(),
                origin: server::origin(port),
                foreign_origin: server::origin(foreign_port),
                fault: Mutex::default(),
                log: RequestLog::default(),
            });
            tasks.spawn(server::serve(listener, None, api.clone()));
            apis.push(api);
        }
        Ok(Providers { apis, _tasks: tasks })
    }

    /// `http://127.0.0.1:PORT`
    pub fn url(&self, provider: Provider) -> String {
        self.api(provider).origin.clone()
    }

    /// Lets the next `after` requests go well, then makes `times` of them misbehave. This replaces any fault still
    /// set for that provider.
    pub fn fail(&self, provider: Provider, after: usize, times: usize, fault: ProviderFault) {
        *lock(&self.api(provider).fault) = Some(ScheduledFault::new(fault, after, times));
    }

    /// Every request that the provider has received, oldest first.
    pub fn requests(&self, provider: Provider) -> Vec<Seen> {
        self.api(provider).log.requests()
    }

    fn api(&self, provider: Provider) -> &ProviderApi {
        &self.apis[provider as usize]
    }
}

struct ProviderApi {
    provider: Provider,
    holdings: Arc<Holdings>,
    origin: String,
    foreign_origin: String,
    fault: Mutex<Option<ScheduledFault<ProviderFault>>>,
    log: RequestLog,
}

impl Handler for ProviderApi {
    fn answer(&self, request: &Request) -> Reply {
        let seen = &request.seen;
        self.log.record(seen);
        if seen.method != "GET" {
            return Reply::empty(405).header("allow", "GET");
        }
        let fault = lock(&self.fault).as_mut().and_then(ScheduledFault::take);
        let request = ApiRequest {
            seen,
            fault,
            holdings: &self.holdings,
            origin: &self.origin,
            foreign_origin: &self.foreign_origin,
        };
        match fault {
            Some(ProviderFault::Status500) => Reply::new(500, TEXT, "Internal Server Error"),
            Some(ProviderFault::RateLimited) => self.provider.throttled(&request),
            Some(ProviderFault::Banned) => request::firewall(),
            Some(ProviderFault::RetryAfterAsMoment) => {
                Reply::empty(429).header("retry-after", request::epoch_seconds_in(1))
            }
            Some(ProviderFault::HtmlWith200) => Reply::new(200, HTML, "<html><h1>Back soon</h1></html>"),
            Some(ProviderFault::CutBody) => self.provider.answer(&request).with_delivery(Delivery::Cut),
            _ => self.provider.answer(&request),
        }
    }
}
