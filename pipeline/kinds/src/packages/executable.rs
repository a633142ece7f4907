//! Picks the command that starts an installed package.

use census_model::evidence::Installed;

use super::PackageReason;

/// The one named like the package, or else the only one, or else the only one named for MCP.
pub fn executable<'a>(installed: &'a Installed, package: &str) -> Result<&'a str, PackageReason> {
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
