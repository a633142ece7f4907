//! What a listing's `runtimeArguments` say about the package itself.
//!
//! The registry's schema gives them to the runner, such as npx or uvx. Publishers also write there the rest of the line
//! that they would type: the package's name, a command, a subcommand and its options. So they are read as that line.
//! No word of it ever reaches an installer, and a line with a word that is not understood is not used at all.

use census_model::{
    evidence::{Ecosystem, EntryPoint},
    json::Json,
};

use super::{MOST_ARGUMENTS, input::Input};
use crate::row::text;

/// Runners whose line is options, the package or a module, and then what the package gets.
const RUNNERS: [&str; 5] = ["npx", "bunx", "uvx", "python", "python3"];
/// They change only what the runner asks or prints.
const IDLE_OPTIONS: [&str; 5] = ["-y", "--yes", "-q", "--quiet", "--"];
/// They name the package in which a command is looked for.
const SOURCE_OPTIONS: [&str; 3] = ["--from", "--package", "-p"];
const MOST_EXTRAS: usize = 16;
const LONGEST_NAME: usize = 128;

#[derive(Default)]
pub(super) struct CommandLine {
    pub extras: Vec<String>,
    pub entry_point: Option<EntryPoint>,
    /// All that follows the entry point, the listing's `packageArguments` included.
    pub arguments: Vec<String>,
}

/// `None` if the line is for another runner, gives the runner an option that matters, or names another package.
pub(super) fn read(package: Json<'_>, for_runner: &[Input<'_>], package_arguments: &[String]) -> Option<CommandLine> {
    let mut words = Vec::new();
    for input in for_runner.iter().take(MOST_ARGUMENTS) {
        words.extend(words_of(*input).unwrap_or_default());
    }
    if is_for_other_runner(package, &words) {
        return None;
    }
    let own = OwnName::of(package)?;

    let mut line = CommandLine::default();
    let mut has_source = false;
    let mut rest = words.as_slice();
    // The runner's options end at the first word that is none.
    while let [option, after @ ..] = rest
        && option.starts_with('-')
    {
        rest = after;
        if IDLE_OPTIONS.contains(&option.as_str()) {
            continue;
        }
        let (option, value) = match option.split_once('=') {
            Some(joined) => joined,
            None => (option.as_str(), rest.split_off_first()?.as_str()),
        };
        if option == "-m" && own.ecosystem == Ecosystem::Pypi && is_module(value) {
            line.entry_point = Some(EntryPoint::Module(value.to_owned()));
            line.arguments = [rest, package_arguments].concat();
            return Some(line);
        }
        if !SOURCE_OPTIONS.contains(&option) {
            return None;
        }
        line.extras.extend(own.extras_in(value)?);
        has_source = true;
    }

    if let Some(first) = rest.first() {
        if let Some(extras) = own.extras_in(first) {
            line.extras.extend(extras);
            rest = &rest[1..];
        } else if !is_command(first) {
            return None;
        }
    }
    line.arguments = [rest, package_arguments].concat();
    let may_name_a_command = has_source || !rest.is_empty();
    if may_name_a_command && line.arguments.first().is_some_and(|first| is_command(first)) {
        line.entry_point = Some(EntryPoint::Command(line.arguments.remove(0)));
    }
    if line.extras.len() > MOST_EXTRAS { None } else { Some(line) }
}

/// What one of the `runtimeArguments` adds to the line. `None` if only the user could say.
pub(super) fn words_of(input: Input<'_>) -> Option<Vec<String>> {
    if let Some(words) = input.words() {
        return Some(words);
    }
    if input.only_says_yes() && !input.has_fixed_value() {
        return Some(Vec::new());
    }
    Some(vec![input.bare_switch()?])
}

fn is_for_other_runner(package: Json<'_>, words: &[String]) -> bool {
    let Some(first) = words.iter().find(|word| !IDLE_OPTIONS.contains(&word.as_str())) else { return false };
    match package.pick(["runtimeHint", "runtime_hint"]).into_iter().find_map(text) {
        Some(runner) => !RUNNERS.contains(&runner.as_str()),
        // Docker, uv and pipx all start so, and with no hint it cannot be told from a subcommand.
        None => first == "run",
    }
}

/// The listed package, to know it where the line repeats it.
struct OwnName {
    ecosystem: Ecosystem,
    name: String,
}

impl OwnName {
    fn of(package: Json<'_>) -> Option<Self> {
        let listed_type =
            package.pick(["registryType", "registry_type", "registry_name"]).into_iter().find_map(text)?;
        let name = package.pick(["identifier", "name"]).into_iter().find_map(text)?;
        Some(Self { ecosystem: listed_type.to_lowercase().parse().ok()?, name })
    }

    /// The extras in `NAME[EXTRA,..]@VERSION`, or `None` if that is not this package. The version in the listing's own
    /// field is the one that is installed.
    fn extras_in(&self, requirement: &str) -> Option<Vec<String>> {
        let (name, rest) = requirement.split_at_checked(self.name.len())?;
        let is_same = match self.ecosystem {
            Ecosystem::Npm => name == self.name,
            Ecosystem::Pypi => name.replace(['_', '.'], "-").eq_ignore_ascii_case(&self.name.replace(['_', '.'], "-")),
        };
        let (extras, version) = match rest.strip_prefix('[') {
            Some(list) if self.ecosystem == Ecosystem::Pypi => list.split_once(']')?,
            _ => ("", rest),
        };
        let extras: Vec<_> = extras.split_terminator(',').map(|extra| extra.trim().to_owned()).collect();
        if is_same && is_version_or_nothing(version) && extras.iter().all(|extra| is_command(extra)) {
            return Some(extras);
        }
        None
    }
}

/// An alias or a URL after the `@` would be another package.
fn is_version_or_nothing(suffix: &str) -> bool {
    let Some(version) = ["@", "==", ">="].into_iter().find_map(|sign| suffix.strip_prefix(sign)) else {
        return suffix.is_empty();
    };
    version.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-+^~".contains(&byte))
}

/// A plain word, and so no option, file, URL or scoped package.
fn is_command(word: &str) -> bool {
    is_name(word, b"-_")
}

fn is_module(word: &str) -> bool {
    is_name(word, b"._")
}

fn is_name(word: &str, signs: &[u8]) -> bool {
    word.len() <= LONGEST_NAME
        && word.starts_with(|first: char| first.is_ascii_alphanumeric())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || signs.contains(&byte))
}
