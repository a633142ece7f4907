//! Where each catalogue's and counter's API is in this invocation, and the client that asks it.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use census_catalogue::{Service, service::Access};
use census_net::{Network, ServiceClient};
use url::{Host, Url};

use crate::Error;

/// Where each service is, and how to reach it.
#[derive(Clone)]
pub struct Services {
    pub network: Arc<Network>,
    /// In place of the defaults, with no final slash.
    pub urls: BTreeMap<Service, String>,
    pub tokens: BTreeMap<Service, String>,
    /// The ids that go with some keys.
    pub tenants: BTreeMap<Service, String>,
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
        let url = Url::parse(self.url(service)).ok().filter(is_private_channel);
        let (Some(token), Some(url)) = (self.tokens.get(&service), url) else { return client };
        let Access::ApiKey { .. } = service.access else { return client.with_token(url.origin(), token.clone()) };
        let client = client.with_key(url.origin(), "x-api-key", token.clone());
        match self.tenants.get(&service) {
            Some(tenant) => client.with_header(url.origin(), "x-tenant-id", tenant.clone()),
            None => client,
        }
    }

    /// Fails if the service answers only those who have a key, and the user has none.
    pub fn check_key(&self, service: Service) -> Result<(), Error> {
        if service.access == Access::Open || self.has_token(service) {
            return Ok(());
        }
        let variables = service.token_variables.join(" or ");
        Err(Error::Input(format!("{service} needs a key; get one from its owner, and set {variables}")))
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
