//! Stand-ins for the other catalogues and for the sources of reach signals, with faults on demand.

mod a2a_registry;
mod ask;
mod deps_dev;
mod docker_hub;
mod github;
mod github_archive;
mod github_search;
mod hf_spaces;
mod holdings;
mod npm_downloads;
mod pypi_stats;
mod smithery;
#[cfg(test)]
mod tests;

use std::{
    io,
    sync::{Arc, Mutex},
};

use tokio::task::JoinSet;

use self::ask::Ask;
pub use self::holdings::Holdings;
use crate::wire::{
    lock,
    reply::{Delivery, HTML, Reply, TEXT},
    request::{Request, Seen},
    server::{self, Site},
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
}

impl Provider {
    /// Every provider, in the order of declaration.
    pub const ALL: [Provider; 9] = [
        Provider::HfSpaces,
        Provider::A2aRegistry,
        Provider::GitHub,
        Provider::GitHubArchive,
        Provider::Smithery,
        Provider::NpmDownloads,
        Provider::PyPiStats,
        Provider::DockerHub,
        Provider::DepsDev,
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
        }
    }

    fn answer(self, ask: &Ask<'_>) -> Reply {
        match self {
            Provider::HfSpaces => hf_spaces::answer(ask),
            Provider::A2aRegistry => a2a_registry::answer(ask),
            Provider::GitHub => github::answer(ask),
            Provider::GitHubArchive => github_archive::answer(ask),
            Provider::Smithery => smithery::answer(ask),
            Provider::NpmDownloads => npm_downloads::answer(ask),
            Provider::PyPiStats => pypi_stats::answer(ask),
            Provider::DockerHub => docker_hub::answer(ask),
            Provider::DepsDev => deps_dev::answer(ask),
        }
    }

    fn throttled(self, ask: &Ask<'_>) -> Reply {
        match self {
            Provider::HfSpaces => hf_spaces::throttled(),
            Provider::GitHub => github::throttled(ask),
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
}

/// Serves each [`Provider`] on an origin of its own until dropped.
pub struct Providers {
    /// In the order of [`Provider::ALL`].
    stand_ins: Vec<Arc<StandIn>>,
    _tasks: JoinSet<()>,
}

impl Providers {
    /// Starts every provider.
    pub async fn start(holdings: Holdings) -> io::Result<Providers> {
        let listeners = Provider::ALL.iter().map(|_| server::listen()).collect::<io::Result<Vec<_>>>()?;
        let origin = |port: u16| format!("http://127.0.0.1:{port}");
        let foreign_origin = origin(listeners[Provider::DepsDev as usize].1);
        let holdings = Arc::new(holdings);
        let mut tasks = JoinSet::new();
        let mut stand_ins = Vec::new();
        for (provider, (listener, port)) in Provider::ALL.into_iter().zip(listeners) {
            let stand_in = Arc::new(StandIn {
                provider,
                holdings: holdings.clone(),
                origin: origin(port),
                foreign_origin: foreign_origin.clone(),
                trouble: Mutex::default(),
                log: Mutex::default(),
            });
            tasks.spawn(server::serve(listener, None, stand_in.clone()));
            stand_ins.push(stand_in);
        }
        Ok(Providers { stand_ins, _tasks: tasks })
    }

    /// `http://127.0.0.1:PORT`
    pub fn url(&self, provider: Provider) -> String {
        self.stand_in(provider).origin.clone()
    }

    /// Lets the next `after` requests go well, then makes `times` of them misbehave. This replaces any fault still
    /// set for that provider.
    pub fn fail(&self, provider: Provider, after: usize, times: usize, fault: ProviderFault) {
        *lock(&self.stand_in(provider).trouble) = Some(Trouble { after, times, fault });
    }

    /// Every request that the provider has received, oldest first.
    pub fn requests(&self, provider: Provider) -> Vec<Seen> {
        lock(&self.stand_in(provider).log).clone()
    }

    fn stand_in(&self, provider: Provider) -> &StandIn {
        &self.stand_ins[provider as usize]
    }
}

struct StandIn {
    provider: Provider,
    holdings: Arc<Holdings>,
    origin: String,
    foreign_origin: String,
    trouble: Mutex<Option<Trouble>>,
    log: Mutex<Vec<Seen>>,
}

struct Trouble {
    after: usize,
    times: usize,
    fault: ProviderFault,
}

impl Trouble {
    fn strike(&mut self) -> Option<ProviderFault> {
        if self.after > 0 {
            self.after -= 1;
            return None;
        }
        self.times = self.times.checked_sub(1)?;
        Some(self.fault)
    }
}

impl Site for StandIn {
    fn answer(&self, request: &Request) -> Reply {
        let seen = &request.seen;
        lock(&self.log).push(seen.clone());
        if seen.method != "GET" {
            return Reply::empty(405).header("allow", "GET");
        }
        let fault = lock(&self.trouble).as_mut().and_then(Trouble::strike);
        let ask =
            Ask { seen, fault, holdings: &self.holdings, origin: &self.origin, foreign_origin: &self.foreign_origin };
        match fault {
            Some(ProviderFault::Status500) => Reply::new(500, TEXT, "Internal Server Error"),
            Some(ProviderFault::RateLimited) => self.provider.throttled(&ask),
            Some(ProviderFault::HtmlWith200) => Reply::new(200, HTML, "<html><h1>Back soon</h1></html>"),
            Some(ProviderFault::CutBody) => self.provider.answer(&ask).delivered(Delivery::Cut),
            _ => self.provider.answer(&ask),
        }
    }
}
