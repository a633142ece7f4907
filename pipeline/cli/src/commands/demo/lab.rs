//! The servers that the demo measures, and the `census.toml` that points at them.

use std::{io, path::Path};

use anyhow::Result;
use census_lab::{Calendar, Changing, Corpus, Holdings, Provider, Providers, Registry, registry_rows};
use census_model::files;

use crate::config::{self, Config};

/// Everything that the demo's remote censuses talk to.
pub struct Lab {
    pub corpus: Corpus,
    pub changing: Changing,
    registry: Registry,
    providers: Providers,
    calendars: [Calendar; 2],
}

impl Lab {
    pub async fn start() -> io::Result<Self> {
        let corpus = Corpus::start_only(|specimen| !specimen.heavy).await?;
        let registry = Registry::start(registry_rows(&corpus)).await?;
        let calendars = [Calendar::start().await?, Calendar::start().await?];
        let changing = Changing::start().await?;
        let providers = Providers::start(Holdings::of(&corpus)).await?;
        Ok(Self { corpus, changing, registry, providers, calendars })
    }

    /// The demo is configured as any census is, so that its folder shows how.
    pub fn configure(&self, dir: &Path) -> Result<Config> {
        let path = dir.join(config::FILE_NAME);
        files::create(&dir.join("lab-ca.pem"), self.corpus.ca_pem().as_bytes())?;
        files::create(&path, self.config_text().as_bytes())?;
        Config::load(Some(&path))
    }

    fn config_text(&self) -> String {
        let dns_server = self.corpus.dns_server();
        let registry = self.registry.url();
        let changing_registry = self.changing.registry().url();
        let first_calendar = self.calendars[0].url();
        let second_calendar = self.calendars[1].url();
        let mut services = String::new();
        for provider in Provider::ALL {
            services += &format!("{} = \"{}\"\n", provider.name(), self.providers.url(provider));
        }
        format!(
            r#"version = 1

[publisher]
name = "The mcp-census lab"
vantage_point = "loopback"
lab_data = true
own_domains = ["https.test"]

[network]
allow_net = ["127.0.0.1/32"]
ca_cert = ["lab-ca.pem"]
dns_server = "{dns_server}"

[services]
{services}
[frame]
source = ["all", "{changing_registry}"]
registry_url = "{registry}"
page_interval = "10ms"

[plan]
signal = ["all"]
lookup_interval = "10ms"
cache = "cache"

[probe]
host_interval = "10ms"
connect_timeout = "1s"
read_timeout = "1s"
inventory = true

[publish]
key = "signing-key.pem"
with_evidence = true

[timestamps]
calendar = ["{first_calendar}", "{second_calendar}"]
"#
        )
    }

    /// An endpoint whose row is worth looking at with `show`.
    pub fn example_url(&self) -> &str {
        let locked = self.corpus.servers().iter().find(|server| server.specimen.expected.contains("AUTH_REQUIRED"));
        locked.map_or("URL", |server| &server.url)
    }
}
