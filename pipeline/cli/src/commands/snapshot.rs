//! `snapshot`: reads the tools of live servers into a lock file, which `diff` compares.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, ensure};
use census_catalogue::text::TextFile;
use census_contract::snapshot::{self, Server};
use census_model::{files, text::counted};
use census_operator::direct::{Command, Target, configured_targets};

use super::block_on;
use crate::{
    config::Config,
    live::{LiveOptions, is_url},
    output::{self, print_error},
};

/// Pin the tools of a URL, a command or a client's config in a lock file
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
    /// Write the lock file here, and only if every server was read [default: standard output]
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
            Some(path) => return self.wanted_in_config(Path::new(path)),
            None => {
                let (program, arguments) = self.command.split_first().context("give a URL, a config or a command")?;
                let command = Command { program: program.clone(), arguments: arguments.to_vec(), ..Command::default() };
                Target::Command(command)
            }
        };
        ensure!(self.server.is_empty(), "--server chooses among the servers of a config");
        Ok(vec![Wanted::unnamed(target)])
    }

    fn wanted_in_config(&self, path: &Path) -> Result<Vec<Wanted>> {
        let hint = "give a URL with its https://, a client's config, or a command after --";
        // The name is not repeated: it may be a URL that lacks its scheme, with a secret in its query.
        ensure!(path.exists(), "there is no such file; {hint}");
        let file = TextFile::read(path)?;
        let folder = path.parent().unwrap_or(Path::new("."));
        let path = path.display();
        let configured = configured_targets(&file.text, folder).map_err(|why| anyhow!("{path}: {why}; {hint}"))?;
        let mut wanted = Vec::new();
        for (name, target) in configured {
            if self.server.is_empty() || self.server.contains(&name) {
                wanted.push(Wanted { name: Some(name), target: target.map_err(Into::into) });
            }
        }
        for name in &self.server {
            let is_found = wanted.iter().any(|server| server.name.as_ref() == Some(name));
            ensure!(is_found, "{path} has no enabled server {name}");
        }
        ensure!(!wanted.is_empty(), "{path} has no enabled server");
        Ok(wanted)
    }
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

/// A server that could not be read is an error, since a list without it would say that its tools are gone.
pub fn read_all(wanted: Vec<Wanted>, live: &LiveOptions, config: &Config) -> Result<Vec<Server>> {
    let network = live.network.settings(config);
    let mut servers = Vec::new();
    let mut failures = String::new();
    for Wanted { name, target } in wanted {
        let public_name = target.as_ref().map(Target::public_name).unwrap_or_default();
        let tools = block_on(async { anyhow::Ok(target?.tools(&network, live.timeout.0).await?) });
        match tools {
            Ok(tools) => servers.push(Server { name, target: public_name, tools }),
            Err(why) => failures += &format!("\n  {}: {why}", name.unwrap_or(public_name)),
        }
    }
    ensure!(failures.is_empty(), "could not read the tools of{failures}");
    Ok(servers)
}
