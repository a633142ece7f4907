//! Installs with npm, and reads what that left, mostly from npm's own lock file.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    process::Command,
};

use census_model::{
    evidence::{Dependency, Installed, Order},
    json::Json,
    text::one_line,
};

use super::{
    Instructions,
    install::{as_readme, is_command, read_text},
};

const MODULES: &str = "/work/app/node_modules";
pub(super) const BIN_FOLDER: &str = "/work/app/node_modules/.bin";

const INSTALL_ARGUMENTS: [&str; 12] = [
    "install",
    "--prefix=/work/app",
    "--cache=/work/cache",
    "--ignore-scripts",
    // npm builds a git dependency whatever it is told about scripts, so it gets no git.
    "--git=/bin/false",
    "--no-audit",
    "--no-fund",
    "--no-update-notifier",
    "--no-progress",
    "--logs-max=0",
    "--fetch-retry-mintimeout=1000",
    "--fetch-retry-maxtimeout=5000",
];

pub(super) fn commands(instructions: &Instructions) -> Vec<Command> {
    let Order { name, version, .. } = &instructions.order;
    let installer = &instructions.installer;
    let mut npm = instructions.limited_command(&installer.runtime);
    npm.arg(&installer.program).args(INSTALL_ARGUMENTS).args(&installer.index_options);
    npm.args(["--", &format!("{name}@{}", version.as_deref().unwrap_or("latest"))]);
    vec![npm]
}

pub(super) fn installed(order: &Order) -> Option<Installed> {
    let folder = format!("{MODULES}/{}", order.name);
    let lock_file = read_text(format!("{MODULES}/.package-lock.json"))?;
    let packages = Json::parse(&lock_file).ok()?.get("packages")?;
    let own_path = format!("node_modules/{}", order.name);
    let own = packages.get(&own_path)?;
    let manifest = read_text(format!("{folder}/package.json"))?;
    let tree = Tree { packages, own, own_path };
    let dependencies = tree.dependencies();
    Some(Installed {
        version: own.string("version")?.into_owned(),
        description: description(&manifest),
        readme: readme(&folder),
        executables: executables(own),
        has_install_script: has_install_script(own),
        lacks_optional_part: tree.lacks_optional_part(&dependencies),
        dependencies,
    })
}

/// The `packages` of a lock file, which are keyed by path, and the one that was ordered.
struct Tree<'a> {
    packages: Json<'a>,
    own: Json<'a>,
    own_path: String,
}

impl Tree<'_> {
    fn dependencies(&self) -> Vec<Dependency> {
        let others = self.packages.members().filter(|(path, _)| *path != self.own_path);
        let mut dependencies: Vec<_> = others.filter_map(|(path, package)| self.dependency(&path, package)).collect();
        dependencies.sort();
        dependencies.dedup();
        dependencies
    }

    fn dependency(&self, path: &str, package: Json<'_>) -> Option<Dependency> {
        let (_, alias) = path.rsplit_once("node_modules/")?;
        Some(Dependency {
            name: one_line(package.string("name").as_deref().unwrap_or(alias), 214),
            version: one_line(&package.string("version")?, 100),
            direct: self.is_direct(alias, path),
            has_install_script: has_install_script(package),
        })
    }

    /// Whether the ordered package names it, and this is the copy that Node would give it.
    fn is_direct(&self, name: &str, path: &str) -> bool {
        let lists = self.own.pick(["dependencies", "optionalDependencies", "peerDependencies"]);
        let is_named = lists.into_iter().flatten().any(|list| list.get(name).is_some());
        let nested_path = format!("{}/node_modules/{name}", self.own_path);
        let is_hoisted = path == format!("node_modules/{name}") && self.packages.get(&nested_path).is_none();
        is_named && (path == nested_path || is_hoisted)
    }

    /// Whether some package got none of its optional dependencies, which are mostly its binaries for each platform.
    fn lacks_optional_part(&self, dependencies: &[Dependency]) -> bool {
        let present: HashSet<_> = dependencies.iter().map(|dependency| dependency.name.as_str()).collect();
        let mut lists = self.packages.members().filter_map(|(_, package)| package.get("optionalDependencies"));
        lists.any(|list| {
            // That one is for macOS alone.
            let wanted: Vec<_> = list.members().map(|(name, _)| name).filter(|name| name != "fsevents").collect();
            !wanted.is_empty() && !wanted.iter().any(|name| present.contains(&**name))
        })
    }
}

fn has_install_script(package: Json<'_>) -> bool {
    package.get("hasInstallScript").and_then(Json::as_bool) == Some(true)
}

fn executables(package: Json<'_>) -> BTreeMap<String, String> {
    let Some(bin) = package.get("bin") else { return BTreeMap::new() };
    let commands = bin.members().filter(|(name, _)| is_command(name));
    commands.map(|(name, file)| (name.into_owned(), one_line(file.text(), 300))).collect()
}

fn description(manifest: &str) -> Option<String> {
    Some(one_line(&Json::parse(manifest).ok()?.string("description")?, 1000))
}

fn readme(folder: &str) -> Option<String> {
    let paths = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    let readmes = paths.filter(|path| path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme")));
    as_readme(&read_text(readmes.min()?)?)
}
