//! Installing with npm, and reading what that left.

use std::{collections::HashSet, fs, process::Command};

use census_model::{
    evidence::{Dependency, Installed, Order},
    json::Json,
    text::one_line,
};

use super::{
    Brief,
    install::{as_readme, is_command, read_text},
};

const MODULES: &str = "/work/app/node_modules";
pub(super) const COMMANDS: &str = "/work/app/node_modules/.bin";
/// npm builds a git dependency whatever it is told about scripts, so it gets no git.
const INSTALL: &str = "install --prefix=/work/app --cache=/work/cache --ignore-scripts --git=/bin/false --no-audit \
                       --no-fund --no-update-notifier --no-progress --logs-max=0 --fetch-retry-mintimeout=1000 \
                       --fetch-retry-maxtimeout=5000";

pub(super) fn commands(brief: &Brief) -> Vec<Command> {
    let Order { name, version, .. } = &brief.order;
    let mut npm = brief.limited(&brief.installer.runtime);
    npm.arg(&brief.installer.program).args(INSTALL.split_whitespace()).args(&brief.installer.index);
    npm.args(["--", &format!("{name}@{}", version.as_deref().unwrap_or("latest"))]);
    vec![npm]
}

pub(super) fn installed(order: &Order) -> Option<Installed> {
    let folder = format!("{MODULES}/{}", order.name);
    let tree = read_text(format!("{MODULES}/.package-lock.json"))?;
    let packages = Json::parse(&tree).ok()?.get("packages")?;
    let own_place = format!("node_modules/{}", order.name);
    let own = packages.get(&own_place)?;
    let manifest = read_text(format!("{folder}/package.json"))?;
    let has_script = |package: Json<'_>| package.get("hasInstallScript").and_then(Json::as_bool) == Some(true);
    let is_direct = |name: &str, place: &str| {
        let nested = format!("{own_place}/node_modules/{name}");
        let is_the_one =
            place == nested || (place == format!("node_modules/{name}") && packages.get(&nested).is_none());
        let lists = own.pick(["dependencies", "optionalDependencies", "peerDependencies"]);
        lists.into_iter().flatten().any(|list| list.get(name).is_some()) && is_the_one
    };
    let dependencies = packages.members().filter(|(place, _)| *place != own_place).filter_map(|(place, package)| {
        let alias = place.rsplit_once("node_modules/")?.1;
        let name = package.string("name").unwrap_or(alias.into());
        let version = package.string("version")?;
        let direct = is_direct(alias, &place);
        let has_install_script = has_script(package);
        Some(Dependency { name: one_line(&name, 214), version: one_line(&version, 100), direct, has_install_script })
    });
    let mut dependencies: Vec<_> = dependencies.collect();
    dependencies.sort();
    dependencies.dedup();
    let present: HashSet<_> = dependencies.iter().map(|dependency| dependency.name.as_str()).collect();
    let lacks_optional_part =
        packages.members().filter_map(|(_, package)| package.get("optionalDependencies")).any(|list| {
            // That one is for macOS alone.
            let mut wanted = list.members().filter(|(name, _)| name != "fsevents").peekable();
            wanted.peek().is_some() && !wanted.any(|(name, _)| present.contains(&*name))
        });
    let commands = own.get("bin").into_iter().flat_map(Json::members).filter(|(name, _)| is_command(name));
    let files = fs::read_dir(&folder).ok()?.flatten().map(|file| file.path());
    let readme = files.filter(|path| path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"))).min();
    Some(Installed {
        version: own.string("version")?.into_owned(),
        description: Json::parse(&manifest).ok().and_then(|it| Some(one_line(&it.string("description")?, 1000))),
        readme: readme.and_then(read_text).and_then(|text| as_readme(&text)),
        executables: commands.map(|(name, file)| (name.into_owned(), one_line(file.text(), 300))).collect(),
        has_install_script: has_script(own),
        lacks_optional_part,
        dependencies,
    })
}
