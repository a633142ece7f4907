//! Installs with uv, and reads what that left. Python is not asked, since a package can run code at its start.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use census_model::{
    evidence::{Dependency, Installed, Order},
    text::one_line,
};

use super::{
    Instructions,
    install::{as_readme, is_command, is_name_character, read_text},
};

const VIRTUAL_ENV: &str = "/work/app";
pub(super) const BIN_FOLDER: &str = "/work/app/bin";
const COMMON_OPTIONS: [&str; 4] = ["--no-config", "--no-progress", "--no-python-downloads", "--cache-dir=/work/cache"];

pub(super) fn commands(instructions: &Instructions) -> Vec<Command> {
    let installer = &instructions.installer;
    let mut create = instructions.limited_command(&installer.program);
    create.args(["venv", "--quiet", "--python", &installer.runtime, VIRTUAL_ENV]).args(COMMON_OPTIONS);

    let Order { name, version, extras, .. } = &instructions.order;
    let mut requirement = name.clone();
    if !extras.is_empty() {
        requirement += &format!("[{}]", extras.join(","));
    }
    if let Some(version) = version {
        requirement += &format!("=={version}");
    }
    let mut install = instructions.limited_command(&installer.program);
    // Building from source would run the package's code while the proxy is open.
    install.args(["pip", "install", "--only-binary=:all:", "--python", VIRTUAL_ENV]).args(COMMON_OPTIONS);
    install.args(&installer.index_options).args(["--", &requirement]);
    vec![create, install]
}

pub(super) fn installed(order: &Order) -> Option<Installed> {
    let mut distributions = distributions()?;
    let own = distributions.remove(&order.name)?;
    let metadata = read_text(own.folder.join("METADATA"))?.replace("\r\n", "\n");
    let (headers, readme) = metadata.split_once("\n\n").unwrap_or((&metadata, ""));
    let values_after = |prefix: &'static str| headers.lines().filter_map(move |line| line.strip_prefix(prefix));
    let requirements = values_after("Requires-Dist: ").filter(|requirement| is_wanted(requirement, &order.extras));
    let direct: BTreeSet<_> = requirements.map(normalized_name).collect();
    let dependencies = distributions.into_iter().map(|(name, distribution)| Dependency {
        direct: direct.contains(&name),
        name,
        version: distribution.version,
        has_install_script: false,
    });
    Some(Installed {
        version: own.version,
        description: values_after("Summary: ").next().map(|text| one_line(text, 1000)),
        readme: as_readme(readme),
        executables: executables(&own.folder)?,
        has_install_script: false,
        lacks_optional_part: false,
        dependencies: dependencies.collect(),
    })
}

/// Whether a line of `Requires-Dist` holds for the package as such, or for one of the extras that were ordered.
fn is_wanted(requirement: &str, extras: &[String]) -> bool {
    let Some((_, marker)) = requirement.split_once("extra ==") else { return true };
    let needed = normalized_name(marker.trim_start_matches([' ', '"', '\'']));
    extras.iter().any(|extra| normalized_name(extra) == needed)
}

struct Distribution {
    version: String,
    /// Its `NAME-VERSION.dist-info`.
    folder: PathBuf,
}

/// By normalized name.
fn distributions() -> Option<BTreeMap<String, Distribution>> {
    let pythons = fs::read_dir(format!("{VIRTUAL_ENV}/lib")).ok()?.flatten();
    let site_packages = pythons.map(|python| python.path().join("site-packages")).find(|path| path.is_dir())?;
    let named = fs::read_dir(site_packages).ok()?.flatten().filter_map(|entry| {
        let folder_name = entry.file_name().into_string().ok()?;
        let (name, version) = folder_name.strip_suffix(".dist-info")?.rsplit_once('-')?;
        Some((normalized_name(name), Distribution { version: one_line(version, 100), folder: entry.path() }))
    });
    Some(named.collect())
}

/// The name at the start of `text`, in the normal form of PEP 503.
fn normalized_name(text: &str) -> String {
    let name = text.split(|character| !is_name_character(character)).next().unwrap_or_default();
    let words: Vec<_> = name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    words.join("-").to_lowercase()
}

/// Each command that a distribution installed, with its entry point, or with its own name if it is a plain file.
fn executables(dist_info: &Path) -> Option<BTreeMap<String, String>> {
    let record = read_text(dist_info.join("RECORD"))?;
    let entry_points = read_text(dist_info.join("entry_points.txt")).unwrap_or_default();
    let commands = record.lines().filter_map(|line| line.strip_prefix("../../../bin/")?.split(',').next());
    let mut executables = BTreeMap::new();
    for command in commands.filter(|command| is_command(command)) {
        let mut assignments = entry_points.lines().filter_map(|line| line.split_once('='));
        let target = match assignments.find(|(name, _)| name.trim() == command) {
            Some((_, target)) => target.trim(),
            None => command,
        };
        executables.insert(command.to_owned(), one_line(target, 300));
    }
    Some(executables)
}
