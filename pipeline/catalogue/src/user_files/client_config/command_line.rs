//! Sees what a configured command starts: the URL behind `mcp-remote`, or the package behind npx or uvx.
//!
//! A census may install what is found here. So an option that we do not know, which could name another index, means
//! that no package is found.

use census_model::evidence::Ecosystem;

use super::{ConfiguredCommand, ConfiguredRemote};
use crate::user_files::looks_like_url;

const RUNNERS: [(&[&str], Ecosystem); 8] = [
    (&["npx"], Ecosystem::Npm),
    (&["bunx"], Ecosystem::Npm),
    (&["pnpx"], Ecosystem::Npm),
    (&["pnpm", "dlx"], Ecosystem::Npm),
    (&["yarn", "dlx"], Ecosystem::Npm),
    (&["uvx"], Ecosystem::Pypi),
    (&["uv", "tool", "run"], Ecosystem::Pypi),
    (&["pipx", "run"], Ecosystem::Pypi),
];
/// They have no value, and do not change which package is meant.
const IDLE_OPTIONS: [&str; 10] =
    ["-y", "--yes", "-q", "--quiet", "--silent", "--bun", "--refresh", "--no-cache", "--isolated", "--"];

#[derive(Debug, PartialEq, Eq)]
pub struct ConfiguredPackage {
    pub ecosystem: Ecosystem,
    pub name: String,
    /// `None` for the latest, and for a range.
    pub version: Option<String>,
    /// The command says more than the package's name, such as arguments or extras.
    pub has_arguments: bool,
}

pub(super) fn bridged_remote(command: &ConfiguredCommand) -> Option<ConfiguredRemote> {
    let words = words(command);
    let bridge = words.iter().position(|word| word == "mcp-remote" || word.starts_with("mcp-remote@"))?;
    let mut url = None;
    let mut transport = None;
    let mut headers = Vec::new();
    let mut rest = words[bridge + 1..].iter();
    while let Some(word) = rest.next() {
        match word.as_str() {
            "--header" => {
                let (name, value) = rest.next()?.split_once(':')?;
                headers.push((name.trim().to_owned(), value.trim().to_owned()));
            }
            "--transport" => transport = rest.next()?.split('-').next().map(String::from),
            // Its value is a URL too.
            "--resource" => {
                rest.next();
            }
            _ if url.is_none() && (looks_like_url(word) || word.starts_with("${")) => url = Some(word.clone()),
            _ => {}
        }
    }
    Some(ConfiguredRemote { url: url?, transport, headers })
}

pub(super) fn package(command: &ConfiguredCommand) -> Option<ConfiguredPackage> {
    let words = words(command);
    let is_used = |runner: &[&str]| words.iter().take(runner.len()).eq(runner);
    let (runner, ecosystem) = RUNNERS.into_iter().find(|(runner, _)| is_used(runner))?;
    let mut rest = words[runner.len()..].iter().map(String::as_str);
    let mut source = None;
    let first_word = loop {
        let word = rest.next()?;
        if !word.starts_with('-') {
            break word;
        }
        if IDLE_OPTIONS.contains(&word) {
            continue;
        }
        let (option, value) = match word.split_once('=') {
            Some(joined) => joined,
            None => (word, rest.next()?),
        };
        match (ecosystem, option) {
            (Ecosystem::Npm, "-p" | "--package") | (Ecosystem::Pypi, "--from" | "--spec") => source = Some(value),
            (Ecosystem::Pypi, "-p" | "--python" | "--with") => {}
            _ => return None,
        }
    };
    let requirement = source.unwrap_or(first_word);
    let (name, version) = name_and_version(requirement)?;
    let has_arguments = rest.next().is_some() || source.is_some() || requirement.contains('[');
    Some(ConfiguredPackage { ecosystem, name: name.to_owned(), version: version.map(String::from), has_arguments })
}

/// `None` for a file, a repository, a URL or an alias.
fn name_and_version(requirement: &str) -> Option<(&str, Option<&str>)> {
    // An `@` at the start begins an npm scope.
    let is_sign = |(at, sign): &(usize, char)| *at > 0 && "@=<>~[".contains(*sign);
    let name_end = requirement.char_indices().find(is_sign).map_or(requirement.len(), |(at, _)| at);
    let (name, rest) = requirement.split_at(name_end);
    let unscoped = match name.strip_prefix('@') {
        Some(scoped) => scoped.replacen('/', "-", 1),
        None => name.to_owned(),
    };
    let is_plain = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.+".contains(&byte));
    if !unscoped.starts_with(|first: char| first.is_ascii_alphanumeric()) || !is_plain(&unscoped) {
        return None;
    }
    if rest.contains([':', '/']) {
        return None;
    }
    let pin = rest.split_once("==").or_else(|| rest.split_once('@')).map(|(_, version)| version);
    Some((name, pin.filter(|version| is_plain(version) && !matches!(*version, "" | "latest"))))
}

/// The whole line, with the program's bare name first, and without the `cmd /c` that Windows needs.
fn words(command: &ConfiguredCommand) -> Vec<String> {
    let is_whole_line = command.arguments.is_empty();
    let split = if is_whole_line { shlex::split(&command.program) } else { None };
    let mut words = split.unwrap_or_else(|| vec![command.program.clone()]);
    words.extend_from_slice(&command.arguments);
    if let [shell, switch, ..] = &words[..]
        && bare_name(shell) == "cmd"
        && switch.eq_ignore_ascii_case("/c")
    {
        words.drain(..2);
    }
    if let Some(program) = words.first_mut() {
        *program = bare_name(program);
    }
    words
}

fn bare_name(program: &str) -> String {
    let file = program.rsplit(['/', '\\']).next().unwrap_or(program).to_lowercase();
    file.trim_end_matches(".exe").trim_end_matches(".cmd").to_owned()
}
