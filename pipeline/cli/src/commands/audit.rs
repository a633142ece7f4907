//! `audit`: sets the servers of a client's config beside a census.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use census_catalogue::{text::TextFile, user_files::configured_servers};
use census_contract::{diff::Class, snapshot};
use census_model::Timestamp;
use census_operator::audit::{AuditError, audit};
use census_release::verified::UnalteredRelease;

use super::{Outcome, trust::TrustOptions};
use crate::{config::Config, located::Located, options::NetworkOptions, output::Format, render, values::WordParser};

/// Say how the servers in a client's config stand in a census, without asking any of them
///
/// Exits with 1 if one gave no MCP answer and asked for no credential, if its tools differ from the lock file's from
/// --fail-on upward, or if a release is altered or withdrawn.
#[derive(clap::Args)]
pub struct Audit {
    /// An MCP client's config, such as .mcp.json
    #[arg(value_name = "CONFIG")]
    client_config: PathBuf,
    /// Censuses of remote servers or of packages, as folders or URLs
    #[arg(long, value_name = "RELEASE", required = true, num_args = 1..)]
    release: Vec<PathBuf>,
    /// The tools that you approved, from `snapshot`
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,
    /// Exit 1 on a difference of this class or a worse one
    #[arg(long, value_name = "CLASS", default_value = "wording", value_parser = WordParser(Class::ALL, Class::as_str))]
    fail_on: Class,
    #[command(flatten)]
    trust: TrustOptions,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    network: NetworkOptions,
}

impl Audit {
    pub fn run(self, config: &Config) -> Result<Outcome> {
        let path = self.client_config.display();
        let servers =
            configured_servers(&TextFile::read(&self.client_config)?.text).map_err(|why| anyhow!("{path}: {why}"))?;
        ensure!(servers.iter().any(|server| !server.is_disabled), "{path} has no enabled server");
        let lock = match &self.lock {
            Some(path) => {
                Some(snapshot::read(&TextFile::read(path)?.text).map_err(|why| anyhow!("{}: {why}", path.display()))?)
            }
            None => None,
        };
        let located = Located::all(&self.release, &self.network, config)?;
        let folders: Vec<_> = located.iter().map(|release| release.folder().to_owned()).collect();
        let releases = UnalteredRelease::open_all(&folders, &self.trust.trust()?)?;
        let report = match audit(&servers, releases, lock.as_deref(), self.fail_on, Timestamp::now()) {
            // Its own type decides the exit status.
            Err(AuditError::Release(error)) => return Err(error.into()),
            other => other?,
        };
        self.format.print(&report, render::audit)?;
        Ok(Outcome::of_check(report.passed))
    }
}
