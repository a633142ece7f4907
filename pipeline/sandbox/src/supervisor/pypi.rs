//! Installing with uv, and reading what that left. Python is not asked, since a package can run code at its start.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
    process::Command,
};

use census_model::{
    evidence::{Dependency, Installed, Order},
    text::one_line,
};

use super::{
    Brief,
    install::{as_readme, is_command, read_text},
};

const ENVIRONMENT: &str = "/work/app";
pub(super) const COMMANDS: &str = "/work/app/bin";
const ALWAYS: [&str; 4] = ["--no-config", "--no-progress", "--no-python-downloads", "--cache-dir=/work/cache"];

pub(super) fn commands(brief: &Brief) -> Vec<Command> {
    let [mut create, mut install] = [(); 2].map(|()| brief.limited(&brief.installer.program));
    let Order { name, version, .. } = &brief.order;
    create.args(["venv", "--quiet", "--python", &brief.installer.runtime, ENVIRONMENT]).args(ALWAYS);
    install
        .args(["pip", "install", "--only-binary=:all:", "--python", ENVIRONMENT])
        .args(ALWAYS)
        .args(&brief.installer.index);
    install.arg("--").arg(version.as_ref().map_or(name.clone(), |version| format!("{name}=={version}")));
    vec![create, install]
}

/// The name at the start of `text`, in the normal form of PEP 503.
fn normal_name(text: &str) -> String {
    let name = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next().unwrap_or_default();
    name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase()
}

/// Each distribution's version and folder, which is named `NAME-VERSION.dist-info`.
fn distributions() -> Option<BTreeMap<String, (String, PathBuf)>> {
    let python = fs::read_dir(format!("{ENVIRONMENT}/lib"))
        .ok()?
        .flatten()
        .map(|it| it.path().join("site-packages"))
        .find(|it| it.is_dir())?;
    let named = fs::read_dir(python).ok()?.flatten().filter_map(|entry| {
        let folder = entry.file_name().into_string().ok()?;
        let (name, version) = folder.strip_suffix(".dist-info")?.rsplit_once('-')?;
        Some((normal_name(name), (one_line(version, 100), entry.path())))
    });
    Some(named.collect())
}

pub(super) fn installed(order: &Order) -> Option<Installed> {
    let mut all = distributions()?;
    let (version, folder) = all.remove(&order.name)?;
    let metadata = read_text(folder.join("METADATA"))?.replace("\r\n", "\n");
    let (headers, readme) = metadata.split_once("\n\n").unwrap_or((&metadata, ""));
    let values = |name: &'static str| headers.lines().filter_map(move |line| line.strip_prefix(name));
    let direct: BTreeSet<_> =
        values("Requires-Dist: ").filter(|it| !it.contains("extra ==")).map(normal_name).collect();
    let files = read_text(folder.join("RECORD"))?;
    let entry_points = read_text(folder.join("entry_points.txt")).unwrap_or_default();
    let commands = files
        .lines()
        .filter_map(|line| line.strip_prefix("../../../bin/")?.split(',').next())
        .filter(|it| is_command(it));
    let target_of = |command: &str| {
        let mut pairs = entry_points.lines().filter_map(|line| line.split_once('='));
        one_line(pairs.find(|(name, _)| name.trim() == command).map_or(command, |(_, target)| target.trim()), 300)
    };
    let dependency =
        |(name, (version, _))| Dependency { direct: direct.contains(&name), name, version, has_install_script: false };
    Some(Installed {
        version,
        description: values("Summary: ").next().map(|text| one_line(text, 1000)),
        readme: as_readme(readme),
        executables: commands.map(|command| (command.to_owned(), target_of(command))).collect(),
        has_install_script: false,
        lacks_optional_part: false,
        dependencies: all.into_iter().map(dependency).collect(),
    })
}
