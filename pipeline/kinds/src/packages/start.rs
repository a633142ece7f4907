//! Picks the command that starts an installed package, and says whether a row's start was all that its listing gives.

use census_catalogue::packages::Declared;
use census_model::evidence::{EntryPoint, Installed, Order};

use super::{PackageReason, Packages};
use crate::{AnyKind, Job, Rules};

/// The interpreter of the package's own virtual environment.
const PYTHON: &str = "python";

#[derive(Debug, PartialEq, Eq)]
pub struct Start {
    /// A file in the folder where the installer puts executables.
    pub command: String,
    pub arguments: Vec<String>,
}

impl Start {
    pub fn of(installed: &Installed, order: &Order) -> Result<Self, PackageReason> {
        let (command, mut arguments) = match &order.entry_point {
            Some(EntryPoint::Module(module)) => (PYTHON, vec!["-m".to_owned(), module.clone()]),
            Some(EntryPoint::Command(word)) if installed.executables.contains_key(word) => (word.as_str(), Vec::new()),
            Some(EntryPoint::Command(subcommand)) => (executable(installed, &order.name)?, vec![subcommand.clone()]),
            None => (executable(installed, &order.name)?, Vec::new()),
        };
        arguments.extend_from_slice(&order.arguments);
        Ok(Self { command: command.to_owned(), arguments })
    }
}

/// Whether the frame took less from a registry's listing than the grading method would have. That is so in a regrade,
/// which keeps the frame, and with it the start that was tried.
pub(super) fn was_read_in_part(declared: &Declared, job: Job<'_>) -> bool {
    let gathered = Rules::of(AnyKind::of(&Packages), job.invocation.method_version);
    let was_read_whole = gathered.is_ok_and(|rules| rules.method.starts_packages_as_listed);
    job.method().starts_packages_as_listed && !was_read_whole && declared.is_from_registry()
}

/// The one named like the package, or else the only one, or else the only one named for MCP.
fn executable<'a>(installed: &'a Installed, package: &str) -> Result<&'a str, PackageReason> {
    if installed.executables.is_empty() {
        return Err(PackageReason::NoExecutable);
    }
    let own_name = package.rsplit('/').next().unwrap_or(package).replace('_', "-");
    only_one(installed, |name| name.replace('_', "-") == own_name)
        .or_else(|| only_one(installed, |_| true))
        .or_else(|| only_one(installed, |name| name.contains("mcp")))
        .ok_or(PackageReason::SeveralExecutables)
}

/// Several names for one file count as one command.
fn only_one(installed: &Installed, is_meant: impl Fn(&str) -> bool) -> Option<&str> {
    let mut commands = installed.executables.iter().filter(|(name, _)| is_meant(name));
    let (first, file) = commands.next()?;
    if commands.all(|(_, other_file)| other_file == file) { Some(first) } else { None }
}

#[cfg(test)]
mod tests {
    use census_model::evidence::Ecosystem;

    use super::*;

    #[test]
    fn a_listed_word_is_a_command_if_the_package_has_one_of_that_name() {
        let start = |commands: &[&str], entry_point: Option<EntryPoint>| {
            let executables = commands.iter().map(|name| (name.to_string(), name.to_string())).collect();
            let installed = Installed { executables, ..Installed::default() };
            let arguments = vec!["last".to_owned()];
            let order = Order { entry_point, arguments, ..Order::latest(Ecosystem::Pypi, "tool") };
            Start::of(&installed, &order).map(|start| format!("{} {}", start.command, start.arguments.join(" ")))
        };
        let word = |word: &str| Some(EntryPoint::Command(word.to_owned()));
        assert_eq!(start(&["tool", "server"], None).unwrap(), "tool last");
        assert_eq!(start(&["tool", "server"], word("server")).unwrap(), "server last");
        assert_eq!(start(&["tool", "server"], word("mcp")).unwrap(), "tool mcp last");
        assert_eq!(start(&[], Some(EntryPoint::Module("a.b".to_owned()))).unwrap(), "python -m a.b last");
        assert_eq!(start(&[], word("sh")), Err(PackageReason::NoExecutable));
        assert_eq!(start(&["a", "b"], word("mcp")), Err(PackageReason::SeveralExecutables));
    }
}
