//! The files that a publisher and a team would have: a `census.toml`, a client's config and its lock file.

use std::{path::Path, time::Duration};

use anyhow::Result;
use census_contract::snapshot::{Server, Snapshot};
use census_lab::{Calendar, Ecosystem};
use census_model::files;
use census_operator::direct::{Remote, Target};
use serde_json::{Map, json};

use crate::{
    commands::block_on,
    config::{self, Config},
    options::NetworkOptions,
};

const TEAMS_SERVERS: [&str; 4] = ["ferries", "invoices", "notes", "weather"];

/// The demo is configured as any census is, so that its folder shows how.
pub fn configure(dir: &Path, ecosystem: &Ecosystem, calendars: &[Calendar; 2]) -> Result<Config> {
    let dns_server = ecosystem.hosts.dns_server();
    let registry = ecosystem.registry.url();
    let index = ecosystem.index.url();
    let [first_calendar, second_calendar] = calendars.each_ref().map(Calendar::url);
    let text = format!(
        r#"version = 1

[publisher]
name = "The mcp-census lab"
contact = "https://census.example/contact"
vantage_point = "loopback"
lab_data = true

[network]
allow_net = ["127.0.0.1/32"]
dns_server = "{dns_server}"

[services]
osv = "{index}"
github = "{index}"

[frame]
registry_url = "{registry}"
page_interval = "10ms"

[probe]
host_interval = "10ms"
inventory = true

[publish]
key = "signing-key.pem"
with_evidence = true

[timestamps]
calendar = ["{first_calendar}", "{second_calendar}"]
"#
    );
    let path = dir.join(config::FILE_NAME);
    files::create(&path, text.as_bytes())?;
    Config::load(Some(&path))
}

/// Writes Claude Code's config for a team that uses four of the servers, and pins them as they are now.
pub fn approve_servers(dir: &Path, ecosystem: &Ecosystem, config: &Config) -> Result<()> {
    let network = NetworkOptions::default().settings(config);
    let mut entries = Map::new();
    let mut servers = Vec::new();
    for name in TEAMS_SERVERS {
        let url = ecosystem.hosts.url(name);
        entries.insert(name.to_owned(), json!({"type": "http", "url": url}));
        let target = Target::Remote(Remote::new(&url, Vec::new())?);
        let server = block_on(target.contract(&network, Duration::from_secs(30)))?;
        servers.push(Server { name: Some(name.to_owned()), ..server });
    }
    files::create(&dir.join("mcp.json"), &files::pretty_json(&json!({"mcpServers": entries})))?;
    files::create(&dir.join("mcp.lock.json"), &files::pretty_json(&Snapshot::of(&servers)))?;
    Ok(())
}
