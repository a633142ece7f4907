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

/// Each with its name in a config, or with why it cannot be reached.
pub type Targets = Vec<(Option<String>, Result<Target, String>)>;

impl Snapshot {
    pub fn run(self, config: &Config) -> Result<()> {
        self.out.as_deref().map(ensure_replaceable).transpose()?;
        let servers = read_all(self.targets()?, &self.live, config)?;
        let bytes = files::pretty_json(&snapshot::Snapshot::of(&servers));
        let Some(path) = &self.out else { return output::write(&bytes) };
        files::replace(path, &bytes)?;
        let tools = counted(servers.iter().map(|server| server.tools.len() as u64).sum(), "tool");
        print_error(&format!("Pinned {tools} of {} in {}.", counted(servers.len() as u64, "server"), path.display()));
        Ok(())
    }

    fn targets(&self) -> Result<Targets> {
        let url = self.target.as_deref().filter(|target| is_url(target));
        ensure!(url.is_some() || self.live.header.is_empty(), "--header is for a URL; a config has its own headers");
        let only = match (url, &self.target, &self.command[..]) {
            (Some(url), ..) => Target::Remote(self.live.remote(url)?),
            (None, Some(path), _) => return self.configured(Path::new(path)),
            (None, None, command) => {
                let (program, arguments) = command.split_first().context("give a URL, a config or a command")?;
                Target::Command(Command {
                    program: program.clone(),
                    arguments: arguments.to_vec(),
                    ..Command::default()
                })
            }
        };
        ensure!(self.server.is_empty(), "--server chooses among the servers of a config");
        Ok(vec![(None, Ok(only))])
    }

    fn configured(&self, path: &Path) -> Result<Targets> {
        let way_out = "give a URL with its https://, a client's config, or a command after --";
        ensure!(path.exists(), "there is no such file; {way_out}");
        let targets = configured_targets(&TextFile::read(path)?.text);
        let mut targets = targets.map_err(|why| anyhow!("{}: {why}; {way_out}", path.display()))?;
        for wanted in &self.server {
            ensure!(
                targets.iter().any(|(name, _)| name == wanted),
                "{} has no enabled server {wanted}",
                path.display()
            );
        }
        targets.retain(|(name, _)| self.server.is_empty() || self.server.contains(name));
        ensure!(!targets.is_empty(), "{} has no enabled server", path.display());
        Ok(targets.into_iter().map(|(name, target)| (Some(name), target)).collect())
    }
}

/// A lock file is replaced even if a merge has left it unreadable.
fn ensure_replaceable(path: &Path) -> Result<()> {
    ensure!(!path.is_dir(), "--out {} is a folder; name a file, such as mcp.lock.json", path.display());
    let text = if path.is_file() { TextFile::read(path)?.text } else { String::new() };
    ensure!(
        text.trim().is_empty() || text.contains("mcp-census.snapshot/") || snapshot::read(&text).is_ok(),
        "{} exists and is no snapshot; name another file with --out, or delete it",
        path.display()
    );
    Ok(())
}

/// A server that could not be read is an error, since a list without it would say that its tools are gone.
pub fn read_all(targets: Targets, live: &LiveOptions, config: &Config) -> Result<Vec<Server>> {
    let network = live.network.settings(config);
    let mut servers = Vec::new();
    let mut failures = String::new();
    for (name, target) in targets {
        let shown = target.as_ref().map(Target::public_name).unwrap_or_default();
        match block_on(async { anyhow::Ok(async { target?.tools(&network, live.timeout.0).await }.await) })? {
            Ok(tools) => servers.push(Server { name, target: shown, tools }),
            Err(why) => failures += &format!("\n  {}: {why}", name.unwrap_or(shown)),
        }
    }
    ensure!(failures.is_empty(), "could not read the tools of{failures}");
    Ok(servers)
}
