//! Merges flags, `census.toml` and defaults, in that order, into the plain settings that a `Census` takes.
//!
//! This is the one place that does so for the three stages, with a file for each. It also reads the files that the
//! settings name, so that a mistake shows before hours are spent.

mod frame;
mod plan;
mod probe;

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use census_catalogue::{Service, service::Access};
use census_collect::census::{SERVICE_DNS_TIMEOUT, ServiceSettings, Settings};
use census_net::{Network, NetworkSettings, ServiceClient};
pub use frame::default_catalogue;
pub use plan::{default_cache, default_plan, old_addresses_in};
pub use probe::{configured_host_interval, opt_outs_of};

use crate::{
    config::Config,
    options::{FrameOptions, NetworkOptions, PlanOptions, ProbeOptions},
    services::{ServiceOptions, token, token_in},
};

/// The config, with the flags that all stages share. Each stage's method takes that stage's own flags.
pub struct Resolver<'a> {
    pub config: &'a Config,
    pub network: &'a NetworkOptions,
    pub services: &'a ServiceOptions,
}

impl Resolver<'_> {
    pub fn service_settings(&self) -> Result<ServiceSettings> {
        let mut settings = ServiceSettings {
            network: self.network.settings(self.config),
            urls: self.services.urls(self.config)?,
            ..ServiceSettings::default()
        };
        for &service in Service::all() {
            if let Some(token) = token(service) {
                settings.tokens.insert(service, token);
            }
            if let Access::ApiKey { tenant_variable } = service.access
                && let Some(tenant) = token_in(tenant_variable)
            {
                settings.tenants.insert(service, tenant);
            }
        }
        Ok(settings)
    }
}

/// The settings of a census that is given no flags.
pub fn from_config(config: &Config) -> Result<Settings> {
    let resolver = Resolver { config, network: &NetworkOptions::default(), services: &ServiceOptions::default() };
    Ok(Settings {
        frame: resolver.frame(&FrameOptions::default())?,
        plan: resolver.plan(&PlanOptions::default())?,
        probe: resolver.probe(&ProbeOptions::default())?,
    })
}

/// For calendars, block explorers, downloads and the hub, which get few requests and so no pace. `name` is for logs.
///
/// Its connections belong to the async runtime that first uses it, so each `block_on` needs a client of its own.
pub fn service_client(name: &'static str, settings: &NetworkSettings, timeout: Duration) -> Result<ServiceClient> {
    let network = Arc::new(Network::new(settings, SERVICE_DNS_TIMEOUT)?);
    Ok(ServiceClient::new(name, network, Duration::ZERO, timeout))
}
