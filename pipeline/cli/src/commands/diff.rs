use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, anyhow, ensure};
use census_catalogue::text::{TextFile, listed_lines};
use census_contract::{
    calls,
    diff::{Class, Rule},
    gate::{Policy, judge},
    snapshot::{self, Server},
};
use census_model::files::{FileError, pretty_json};
use census_operator::direct::Target;

use super::{Outcome, snapshot::read_all};
use crate::{
    config::Config,
    live::{LiveOptions, is_url},
    output::{self, Style, StyleOptions, say},
    render::changes,
    written::Word,
};

const SIDES: &str = "give a URL with its https://, or a file that `mcp-census snapshot` wrote";

/// Compare two tool contracts, and exit 1 on a change that matters
///
/// From mildest to worst, a change is cosmetic, compatible, wording, selection_risk, approval_risk, undecided or
/// breaking. A break in a schema comes with a value that proves it.
#[derive(clap::Args)]
pub struct Diff {
    /// A snapshot, a tools/list result or a URL. For a command or a client's config, take a snapshot first
    #[arg(required_unless_present = "explain")]
    old: Option<String>,
    /// The same
    #[arg(required_unless_present = "explain")]
    new: Option<String>,
    /// Exit 1 on a change of this class or a worse one
    #[arg(long, value_name = "CLASS", default_value = "approval_risk", value_parser = Word(Class::ALL, Class::as_str))]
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

impl Diff {
    pub fn run(self, config: impl FnOnce() -> Result<Config>) -> Result<Outcome> {
        let (Some(old), Some(new)) = (&self.old, &self.new) else {
            let rule = self.explain.context("give OLD and NEW, or --explain")?;
            return say(&format!("{rule}: {}.\n\n{}", rule.meaning(), rule.explanation())).map(|()| Outcome::Done);
        };
        let read_calls =
            |path: &Path| calls::read(&TextFile::read(path)?.text).map_err(|why| FileError::invalid(path, why));
        let policy = Policy {
            fail_on: self.fail_on,
            accepted: self.accept.as_deref().map(read_accepted).transpose()?.unwrap_or_default(),
            calls: self.calls.as_deref().map(read_calls).transpose()?,
        };
        let config = if is_url(old) || is_url(new) { config()? } else { Config::default() };
        let (was, old_text) = self.side(old, &config)?;
        let (now, new_text) = self.side(new, &config)?;
        let report = judge(&was, &now, &policy).map_err(|why| anyhow!(why))?;
        match self.report.style() {
            Style::Text => say(&changes::text(&report))?,
            Style::Markdown => say(&changes::markdown(&report))?,
            Style::Json => output::write(&pretty_json(&report))?,
            Style::Sarif => {
                // A finding can be shown only in a file of the repository, which the old side usually is.
                let file = old_text.map(|text| (old, text)).or(new_text.map(|text| (new, text)));
                let file = file.as_ref().map(|(path, text)| (path.as_str(), text.as_str()));
                output::write(&pretty_json(&changes::sarif(&report, file, self.calls.as_deref())))?;
            }
        }
        Ok(if report.passed { Outcome::Done } else { Outcome::Finding })
    }

    /// With the text, if it is a file.
    fn side(&self, named: &str, config: &Config) -> Result<(Vec<Server>, Option<String>)> {
        if is_url(named) {
            return Ok((
                read_all(vec![(None, Ok(Target::Remote(self.live.remote(named)?)))], &self.live, config)?,
                None,
            ));
        }
        let path = Path::new(named);
        ensure!(!path.is_dir(), "{named} is a folder; give a snapshot, or compare releases with `mcp-census trend`");
        ensure!(path.exists(), "{}: there is no such file; {SIDES}", named.split('?').next().unwrap_or_default());
        let text = TextFile::read(path)?.text;
        let mut servers = snapshot::read(&text).map_err(|why| anyhow!("{named}: {why}"))?;
        if let Some(wanted) = &self.server {
            servers.retain(|server| server.name.as_ref().is_none_or(|name| name == wanted));
            ensure!(!servers.is_empty(), "{named} has no server {wanted}");
        }
        Ok((servers, Some(text)))
    }
}

fn read_accepted(path: &Path) -> Result<BTreeSet<String>> {
    let file = TextFile::read(path)?;
    let lines = listed_lines(&file.text).filter(|(_, line)| !line.eq_ignore_ascii_case("version 1"));
    let fingerprint = |(number, line): (usize, &str)| {
        let word = line.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default().to_lowercase();
        ensure!(word != "version", "{}: a newer mcp-census wrote it; upgrade", path.display());
        let is_fingerprint = word.len() == 16 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        ensure!(
            is_fingerprint,
            "{}, line {number}: start it with a fingerprint of 16 digits, or with #",
            path.display()
        );
        Ok(word)
    };
    lines.map(fingerprint).collect()
}
