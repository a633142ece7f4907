//! What the caller of a probe chooses.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use census_catalogue::{
    Service,
    providers::github,
    text::{TextFile, listed_lines},
};
use census_kinds::{AnyKind, ServiceOffer};
use census_model::{
    Digest,
    evidence::{Caps, Limits, Shard},
    files::FileError,
    text::one_line,
};
use census_net::NetworkSettings;
use census_protocol::OptOuts;

use crate::service::is_private_channel;

/// Fits within 1,024 open files.
pub const DEFAULT_CONCURRENCY: u32 = 384;

pub struct Settings {
    pub network: NetworkSettings,
    pub limits: Limits,
    /// The publisher's own list, which replaces all others.
    pub opt_outs: Option<OptOuts>,
    /// The hashes of the previous release's opt-outs.
    pub previous_opt_outs: Vec<Digest>,
    pub shard: Option<Shard>,
    /// Reasons whose rows are probed again.
    pub redo: Vec<String>,
    /// How long to wait for our own network to come back.
    pub outage_wait: Duration,
    /// Also apply the conformance rules. A probe that began with them goes on with them.
    pub conformance: bool,
    /// Also ask for prompts, resources and the documents of authorization.
    pub inventory: bool,
    /// In place of the default URLs of the services that a kind of census asks.
    pub services: BTreeMap<Service, String>,
    /// For the repositories of packages. It never enters a sandbox.
    pub github_token: Option<String>,
    /// Set only if the user has asked for packages to be run: the sandbox's supervisor, and its caps.
    pub run_packages: Option<(PathBuf, Caps)>,
}

impl Settings {
    /// The base URLs of the services that a census of `kind` will ask, by name.
    pub(super) fn services_of(&self, kind: AnyKind) -> BTreeMap<String, String> {
        let offer = ServiceOffer { has_sandbox: self.run_packages.is_some(), has_github_token: self.may_ask_github() };
        kind.services(offer).into_iter().map(|service| (service.to_string(), self.url_of(service).to_owned())).collect()
    }

    fn url_of(&self, service: Service) -> &str {
        self.services.get(&service).map_or(service.default_url, String::as_str)
    }

    /// Its GraphQL API needs a token, and a token must not travel in the clear.
    fn may_ask_github(&self) -> bool {
        self.github_token.is_some() && self.url_of(github::API).parse().is_ok_and(|url| is_private_channel(&url))
    }
}

/// Reads an exclusions file. One line that names nothing stops the run, since it may be somebody's opt-out.
pub fn read_opt_outs(path: &Path) -> Result<OptOuts, FileError> {
    let mut opt_outs = OptOuts::default();
    for (number, line) in listed_lines(&TextFile::read(path)?.text) {
        opt_outs.add(line).map_err(|why| {
            let advice = "write one domain or URL on each line, and start comments with #";
            FileError::invalid(path, format!("line {number} (\"{}\"): {why}; {advice}", one_line(line, 60)))
        })?;
    }
    Ok(opt_outs)
}
