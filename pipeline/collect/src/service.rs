//! Where each catalogue's and counter's API is in this invocation, and the client that asks it.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use census_catalogue::Service;
use census_net::{Network, ServiceClient};
use url::{Host, Url};

/// Where each service is, and how to reach it.
#[derive(Clone)]
pub struct Services {
    pub network: Arc<Network>,
    /// In place of the defaults, with no final slash.
    pub urls: BTreeMap<Service, String>,
    pub tokens: BTreeMap<Service, String>,
    pub timeout: Duration,
}

impl Services {
    pub fn url(&self, service: Service) -> &str {
        self.urls.get(&service).map_or(service.default_url, String::as_str)
    }

    pub fn has_token(&self, service: Service) -> bool {
        self.tokens.contains_key(&service)
    }

    /// It sends the service's token to the service's own origin, and only if nobody on the way can read it.
    pub fn client(&self, service: Service, interval: Duration) -> ServiceClient {
        let client = ServiceClient::new(service.name, self.network.clone(), interval, self.timeout);
        let client = client.with_accept(service.accept);
        match (self.tokens.get(&service), Url::parse(self.url(service))) {
            (Some(token), Ok(url)) if is_private_channel(&url) => client.with_token(url.origin(), token.clone()),
            _ => client,
        }
    }
}

/// Whether a request to this URL is encrypted, or stays on this machine.
pub fn is_private_channel(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost",
        None => false,
    };
    url.scheme() == "https" || is_loopback
}
