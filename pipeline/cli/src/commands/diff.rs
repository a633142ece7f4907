//! `diff`: compares two sets of tools. The rules and the gate are in `census_contract`.

use std::{
    cell::LazyCell,
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, anyhow, ensure};
use census_catalogue::{
    text::{TextFile, listed_lines},
    user_files::configured_servers,
};
use census_contract::{
    calls::{self, Call},
    diff::{Class, Rule},
    gate::{Policy, judge},
    snapshot::{self, Server},
};
use census_model::files::FileError;
use census_operator::direct::Target;
use census_toolset::clients::Client;

use super::{
    Outcome,
    snapshot::{Wanted, read_all, wanted_in_config},
};
use crate::{
    config::Config,
    live::{LiveOptions, command_of, is_url},
    output::{Style, StyleOptions, print_json, print_text},
    render::changes::{self, SourceFile},
    values::WordParser,
};

const FINGERPRINT_DIGITS: usize = 16;

/// Compare two tool contracts, and exit 1 on a change that matters
///
/// From mildest to worst, a change is cosmetic, compatible, wording, selection_risk, approval_risk, undecided or
/// breaking. A break in a schema comes with a value that proves it.
#[derive(clap::Args)]
pub struct Diff {
    /// A snapshot, a tools/list result, a URL, or a client's config, whose commands are run
    #[arg(required_unless_present = "explain")]
    old: Option<String>,
    /// The same
    #[arg(required_unless_present_any = ["explain", "command"], conflicts_with = "command")]
    new: Option<String>,
    /// In place of NEW: a server that speaks over its standard input and output, with its arguments
    #[arg(last = true)]
    command: Vec<String>,
    /// Fail if this client refuses a tool that it took before (repeatable)
    #[arg(long, value_name = "NAME", value_parser = WordParser(Client::ALL, Client::as_str))]
    client: Vec<Client>,
    /// Exit 1 on a change of this class or a worse one
    #[arg(long, value_name = "CLASS", default_value = "approval_risk", value_parser = WordParser(Class::ALL, Class::as_str))]
    fail_on: Class,
    /// Let the changes pass whose fingerprints start the lines of this file
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,
    /// Also check these recorded calls against the new tools: JSON Lines or a JSON array
    #[arg(long, value_name = "FILE")]
    calls: Option<PathBuf>,
    /// Compare only this server of a config's snapshot
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
    /// Say what a rule means, and compare nothing
    #[arg(long, value_name = "ID", conflicts_with = "old")]
    explain: Option<Rule>,
    #[command(flatten)]
    report: StyleOptions,
    #[command(flatten)]
    live: LiveOptions,
}

/// The old or the new tools.
struct Side {
    servers: Vec<Server>,
    /// `None` for servers that were asked.
    file: Option<SourceFile>,
}

impl Diff {
    pub fn run(self, config: impl FnOnce() -> Result<Config>) -> Result<Outcome> {
        let Some(old) = &self.old else {
            let rule = self.explain.context("give OLD and NEW, or --explain")?;
            print_text(&format!("{rule}: {}.\n\n{}", rule.meaning(), rule.explanation()))?;
            return Ok(Outcome::Done);
        };
        let policy = self.policy()?;
        // Comparing two files needs no settings, so a broken census.toml cannot stop it.
        let config = LazyCell::new(config);
        let config = || config.as_ref().map_err(|why| anyhow!("{why:#}"));
        let old = self.read_side(old, &config)?;
        let new = match command_of(&self.command) {
            Some(command) => self.ask(vec![Wanted::unnamed(Target::Command(command))], config()?)?,
            None => self.read_side(self.new.as_deref().context("give OLD and NEW")?, &config)?,
        };
        let new_name = new.servers.first().map(|server| server.target.clone()).unwrap_or_default();
        let report = judge(&old.servers, &new.servers, &policy).map_err(anyhow::Error::msg)?;
        match self.report.style() {
            Style::Text => print_text(&changes::text(&report))?,
            Style::Markdown => print_text(&changes::markdown(&report))?,
            Style::Json => print_json(&report)?,
            Style::Sarif => {
                // A finding can be shown only in a file of the repository, which the old side usually is.
                let file = old.file.or(new.file);
                print_json(&changes::sarif(&report, file.as_ref(), &new_name, self.calls.as_deref()))?;
            }
        }
        Ok(Outcome::of_check(report.passed))
    }

    fn policy(&self) -> Result<Policy> {
        let mut policy =
            Policy { fail_on: self.fail_on, accepted: BTreeSet::new(), calls: None, clients: self.client.clone() };
        if let Some(path) = &self.accept {
            policy.accepted = read_accepted(path)?;
        }
        if let Some(path) = &self.calls {
            policy.calls = Some(read_calls(path)?);
        }
        Ok(policy)
    }

    fn ask(&self, wanted: Vec<Wanted>, config: &Config) -> Result<Side> {
        Ok(Side { servers: read_all(wanted, &self.live, config)?, file: None })
    }

    fn read_side<'a>(&self, name: &str, config: &dyn Fn() -> Result<&'a Config>) -> Result<Side> {
        if is_url(name) {
            return self.ask(vec![Wanted::unnamed(Target::Remote(self.live.remote(name)?))], config()?);
        }
        let path = Path::new(name);
        ensure!(!path.is_dir(), "{name} is a folder; give a snapshot, or compare releases with `mcp-census trend`");
        // It may be a URL that lacks its scheme, with a secret in its query.
        let without_query = name.split('?').next().unwrap_or_default();
        ensure!(
            path.exists(),
            "{without_query}: there is no such file; give a URL with its https://, or a file that `mcp-census \
             snapshot` wrote"
        );
        let text = TextFile::read(path)?.text;
        // A snapshot has `servers` too, but as an array, which no config has.
        if configured_servers(&text).is_ok() && snapshot::read(&text).is_err() {
            return self.ask(wanted_in_config(path, self.server.as_slice())?, config()?);
        }
        let mut servers = snapshot::read(&text).map_err(|why| anyhow!("{name}: {why}"))?;
        if let Some(wanted) = &self.server {
            servers.retain(|server| server.name.as_ref().is_none_or(|name| name == wanted));
            ensure!(!servers.is_empty(), "{name} has no server {wanted}");
        }
        Ok(Side { servers, file: Some(SourceFile { path: name.to_owned(), text }) })
    }
}

fn read_calls(path: &Path) -> Result<Vec<Call>, FileError> {
    let file = TextFile::read(path)?;
    calls::read(&file.text).map_err(|why| FileError::invalid(path, why.to_string()))
}

/// The fingerprint that starts each line. The rest of a line is the user's own remark.
fn read_accepted(path: &Path) -> Result<BTreeSet<String>> {
    let file = TextFile::read(path)?;
    let path = path.display();
    let mut fingerprints = BTreeSet::new();
    for (number, line) in listed_lines(&file.text) {
        if line.eq_ignore_ascii_case("version 1") {
            continue;
        }
        let word = line.split(|character: char| !character.is_alphanumeric()).next().unwrap_or_default().to_lowercase();
        ensure!(word != "version", "{path}: a newer mcp-census wrote it; upgrade");
        let is_fingerprint = word.len() == FINGERPRINT_DIGITS && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        ensure!(is_fingerprint, "{path}, line {number}: start it with a fingerprint of 16 digits, or with #");
        fingerprints.insert(word);
    }
    Ok(fingerprints)
}
