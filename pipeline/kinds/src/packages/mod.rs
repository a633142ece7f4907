//! The census of npm and PyPI packages. The sandbox only records; every verdict is made here, from that record.

mod causes;
pub mod load;
mod readme;
mod signals;
mod steps;

use census_model::{
    evidence::{Installed, Invocation, Order, Trial},
    plan::{Planned, RankedBy},
    row::{Reason, Skip, State},
    sibling::{Detail, ListedPackage, package::Package},
    text::one_line,
};
use census_protocol::{Finding, ScriptContext};
use census_toolset::Tool;
use signals::{Advisories, Repository};
use steps::Judged;

use crate::{
    remote::grade::served,
    sibling::{Found, Observed},
};

const MOST_NAMES: usize = 50;

pub(crate) struct Seen<'a> {
    listed: &'a ListedPackage,
    order: Order,
    trial: Option<Trial>,
    finding: Option<Finding>,
    advisories: Option<Advisories>,
    repository: Repository,
}

pub(crate) async fn observe<'a>(
    context: ScriptContext<'_>,
    listed: &'a ListedPackage,
    invocation: &Invocation,
) -> Result<Seen<'a>, Skip> {
    let order = Order {
        ecosystem: listed.registry_type.parse().map_err(|_| Skip::OtherPackageType)?,
        name: listed.name.clone().ok_or(if listed.declared.has_other_index {
            Skip::OtherIndex
        } else {
            Skip::UnusablePackageName
        })?,
        version: listed.version.clone(),
        arguments: listed.declared.arguments.clone(),
    };
    let mut seen =
        Seen { listed, order, trial: None, finding: None, advisories: None, repository: Repository::default() };
    if invocation.sandbox.is_some() {
        let trial = context.try_package(seen.order.clone()).await.ok_or(Skip::NotObserved)?;
        seen.finding =
            trial.launch.as_ref().map(|it| steps::replay(it, &invocation.tool_version, context.method)).transpose()?;
        seen.trial = Some(trial);
    }
    if let Some((osv, installed)) = invocation.service(Invocation::OSV).zip(seen.installed()) {
        seen.advisories = signals::advisories(&context, &osv, seen.order.ecosystem, &installed.dependencies).await;
    }
    if let Some((github, name)) = invocation.service(Invocation::GITHUB).zip(listed.github.as_deref()) {
        seen.repository = signals::repository(&context, &github, name).await.unwrap_or_default();
    }
    Ok(seen)
}

/// The command that starts the server: the only one, the one named like the package, or the only one named for MCP.
pub fn executable<'a>(installed: &'a Installed, package: &str) -> Result<&'a str, Reason> {
    let own_name = package.rsplit('/').next().unwrap_or(package);
    let among = |is_meant: &dyn Fn(&str) -> bool| {
        let mut commands = installed.executables.iter().filter(|(name, _)| is_meant(name));
        let (first, file) = commands.next()?;
        commands.all(|(_, other)| other == file).then_some(first.as_str())
    };
    let found = among(&|name| name.replace('_', "-") == own_name.replace('_', "-"));
    let why_not = if installed.executables.is_empty() { Reason::NoExecutable } else { Reason::SeveralExecutables };
    found.or_else(|| among(&|_| true)).or_else(|| among(&|name| name.contains("mcp"))).ok_or(why_not)
}

impl Seen<'_> {
    fn installed(&self) -> Option<&Installed> {
        self.trial.as_ref()?.install.as_ref()?.installed.as_ref()
    }

    fn is_hostile(&self) -> Option<bool> {
        let own = self.installed().into_iter().flat_map(|it| [&it.description, &it.readme]);
        let texts: Vec<_> = own.chain([&self.listed.description]).flatten().map(String::as_str).collect();
        let says_so = texts.iter().chain([&self.order.name.as_str()]).any(|text| readme::calls_itself_hostile(text));
        (says_so || !texts.is_empty()).then_some(says_so)
    }
}

impl Observed for Seen<'_> {
    fn grade(&self, planned: &Planned) -> Found {
        let installed = self.installed();
        let tools = self.whole_list();
        let judged = self
            .trial
            .as_ref()
            .map_or(Judged::NOT_RUN, |it| steps::judge(it, self.finding.as_ref(), &self.listed.declared));
        let launch = self.trial.as_ref().and_then(|trial| trial.launch.as_ref());
        let counted = |holds: fn(&Tool) -> bool| tools.map(|tools| tools.iter().filter(|it| holds(it)).count() as u32);
        let invalid_schemas = counted(|it| it.any_schema_fault().is_some());
        let hollow_schemas = counted(Tool::is_hollow);
        let documented =
            installed.and_then(|it| it.readme.as_deref()).zip(tools).map(|(text, tools)| readme::compare(text, tools));
        let framed = self.listed.repository_state.as_deref();
        let declared = &self.listed.declared;
        let [install, start, handshake, tools_list] = judged.steps;
        let row = Package {
            ecosystem: self.order.ecosystem,
            name: self.order.name.clone(),
            listed_version: self.order.version.clone(),
            pinned: self.listed.is_pinned,
            version: installed.map(|installed| one_line(&installed.version, 100)),
            install,
            start,
            handshake,
            tools_list,
            schemas: steps::passes_if(invalid_schemas.zip(hollow_schemas).map(|faults| faults == (0, 0))),
            load: self.trial.as_ref().map_or(steps::passes_if(None), |trial| steps::load(trial, tools)),
            cause: self.trial.as_ref().filter(|_| judged.state != State::Runs).and_then(causes::last_words),
            install_ms: self.trial.as_ref().and_then(|trial| Some(trial.install.as_ref()?.ms)),
            start_ms: launch.zip(self.finding.as_ref()).and_then(|(launch, finding)| steps::start_ms(launch, finding)),
            stdout_noise: launch.map(|launch| launch.noise.lines),
            served: self.finding.as_ref().map(served).unwrap_or_default(),
            invalid_schemas,
            hollow_schemas,
            load_tool: tools.and_then(load::callable).map(|tool| one_line(tool.name(), 128)),
            resolved: installed
                .iter()
                .flat_map(|it| &it.dependencies)
                .map(|it| format!("{}@{}", it.name, it.version))
                .collect(),
            readme_accurate: documented.as_ref().and_then(|it| it.is_accurate),
            readme_unnamed: documented.as_ref().map(|it| it.unnamed),
            readme_unserved: documented.into_iter().flat_map(|it| it.unserved).take(MOST_NAMES).collect(),
            secret_in_argument: declared.secret_in_argument,
            wildcard_scope: declared.wildcard_scope,
            self_described_hostile: self.is_hostile(),
            critical_advisories: self.advisories.as_ref().and_then(Advisories::count),
            advisory_ids: self.advisories.iter().flat_map(|it| it.critical.clone()).collect(),
            last_commit: self.repository.last_commit,
            issues_seen: self.repository.issues.map(|(seen, _)| seen),
            issues_answered: self.repository.issues.map(|(_, answered)| answered),
            weekly_downloads: planned.reach.filter(|_| planned.ranked_by != RankedBy::GithubStars).map(|it| it.value),
            stars: self.repository.stars.or(framed.and_then(|it| it.stars)),
            archived: self.repository.archived.or(framed.and_then(|it| it.archived)),
            last_push: framed.and_then(|it| it.pushed_at),
        };
        Found { state: judged.state, reason: judged.reason, complete: true, detail: Detail::Packages(row.into()) }
    }

    fn whole_list(&self) -> Option<&[Tool]> {
        self.finding.as_ref()?.whole_list()
    }

    /// A signal that could not be read is unknown, and not worth a second install.
    fn is_settled(&self) -> bool {
        true
    }
}
