//! `snapshot`: reads the tools of live servers into a lock file, which `diff` compares.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, ensure};
use census_catalogue::text::TextFile;
use census_contract::snapshot::{self, Server};
use census_model::{
    files,
    text::{counted, one_line},
};
use census_operator::direct::{Target, ToolsError, configured_targets};

use super::block_on;
use crate::{
    config::Config,
    live::{LiveOptions, command_of, is_url},
    output::{self, print_error},
};

/// Pin the tools, instructions and prompts of a URL, a command or a client's config in a lock file
///
/// A URL keeps its query, and may be on localhost. Queries, headers, arguments and the environment are never written
/// down. The commands in a config are run as they stand, so give only a config that you trust.
#[derive(clap::Args)]
pub struct Snapshot {
    /// A URL, or an MCP client's config file
    #[arg(required_unless_present = "command", conflicts_with = "command")]
    target: Option<String>,
    /// A server that speaks over its standard input and output, with its arguments
    #[arg(last = true)]
    command: Vec<String>,
    /// Write the lock file here, unless a server fails for another cause than a login [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Take only this server of the config (repeatable)
    #[arg(long, value_name = "NAME")]
    server: Vec<String>,
    #[command(flatten)]
    live: LiveOptions,
}

/// A server whose tools are to be read.
pub struct Wanted {
    /// Its name in a client's config.
    name: Option<String>,
    /// An error if its entry in the config cannot be used.
    target: Result<Target>,
}

impl Wanted {
    pub fn unnamed(target: Target) -> Self {
        Self { name: None, target: Ok(target) }
    }
}

impl Snapshot {
    pub fn run(self, config: &Config) -> Result<()> {
        if let Some(path) = &self.out {
            ensure_replaceable(path)?;
        }
        let servers = read_all(self.wanted()?, &self.live, config)?;
        let bytes = files::pretty_json(&snapshot::Snapshot::of(&servers));
        let Some(path) = &self.out else {
            return output::write(&bytes);
        };
        files::replace(path, &bytes)?;
        let tools = counted(servers.iter().map(|server| server.tools.len() as u64).sum(), "tool");
        print_error(&format!("Pinned {tools} of {} in {}.", counted(servers.len() as u64, "server"), path.display()));
        Ok(())
    }

    fn wanted(&self) -> Result<Vec<Wanted>> {
        let names_url = self.target.as_deref().is_some_and(is_url);
        ensure!(names_url || self.live.header.is_empty(), "--header is for a URL; a config has its own headers");
        let target = match &self.target {
            Some(url) if names_url => Target::Remote(self.live.remote(url)?),
            Some(path) => return wanted_in_config(Path::new(path), &self.server),
            None => Target::Command(command_of(&self.command).context("give a URL, a config or a command")?),
        };
        ensure!(self.server.is_empty(), "--server chooses among the servers of a config");
        Ok(vec![Wanted::unnamed(target)])
    }
}

/// With no name in `chosen`, every enabled server.
pub fn wanted_in_config(path: &Path, chosen: &[String]) -> Result<Vec<Wanted>> {
    let hint = "give a URL with its https://, a client's config, or a command after --";
    // The name is not repeated: it may be a URL that lacks its scheme, with a secret in its query.
    ensure!(path.exists(), "there is no such file; {hint}");
    let file = TextFile::read(path)?;
    let folder = path.parent().unwrap_or(Path::new("."));
    let path = path.display();
    let configured = configured_targets(&file.text, folder).map_err(|why| anyhow!("{path}: {why}; {hint}"))?;
    let mut wanted = Vec::new();
    for (name, target) in configured {
        if chosen.is_empty() || chosen.contains(&name) {
            wanted.push(Wanted { name: Some(name), target: target.map_err(Into::into) });
        }
    }
    for name in chosen {
        let is_found = wanted.iter().any(|server| server.name.as_ref() == Some(name));
        ensure!(is_found, "{path} has no enabled server {name}");
    }
    ensure!(!wanted.is_empty(), "{path} has no enabled server");
    Ok(wanted)
}

/// A lock file is replaced even if a merge has left it unreadable.
fn ensure_replaceable(path: &Path) -> Result<()> {
    ensure!(!path.is_dir(), "--out {} is a folder; name a file, such as mcp.lock.json", path.display());
    if !path.is_file() {
        return Ok(());
    }
    let text = TextFile::read(path)?.text;
    ensure!(
        text.trim().is_empty() || text.contains("mcp-census.snapshot/") || snapshot::read(&text).is_ok(),
        "{} exists and is no snapshot; name another file with --out, or delete it",
        path.display()
    );
    Ok(())
}

/// A server that could not be read is an error, since a list without it would say that its tools are gone. One of several
/// that needs a login is marked as that instead.
pub fn read_all(wanted: Vec<Wanted>, live: &LiveOptions, config: &Config) -> Result<Vec<Server>> {
    let network = live.settings(config);
    let mut servers = Vec::new();
    let mut failures = Vec::new();
    for Wanted { name, target } in wanted {
        let public_name = target.as_ref().map(Target::public_name).unwrap_or_default();
        match block_on(async { anyhow::Ok(target?.contract(&network, live.timeout.0).await?) }) {
            Ok(server) => servers.push(Server { name, ..server }),
            Err(why) => {
                let needs_login = why.downcast_ref::<ToolsError>().is_some_and(|why| why.needs_login);
                failures.push((needs_login, format!("{}: {why}", name.as_ref().unwrap_or(&public_name))));
                servers.push(Server { name, target: public_name, needs_login, ..Server::default() });
            }
        }
    }
    let can_go_on = failures.len() < servers.len() && failures.iter().all(|(needs_login, _)| *needs_login);
    ensure!(
        can_go_on,
        "could not read the tools of{}",
        failures.iter().map(|(_, why)| format!("\n  {why}")).collect::<String>()
    );
    for server in &servers {
        let name = one_line(server.name.as_ref().unwrap_or(&server.target), 100);
        if server.needs_login {
            print_error(&format!("note: {name} needs a login, so nothing of it was read"));
        } else if server.prompts.is_none() {
            print_error(&format!("note: the prompts of {name} could not be read whole"));
        }
    }
    Ok(servers)
}
