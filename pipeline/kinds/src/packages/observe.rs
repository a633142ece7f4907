//! One attempt at a package: a trial in the sandbox if there is one, what public sources say of it, and its row.

use census_catalogue::{providers::github, service};
use census_model::{
    evidence::{Installed, Order, Trial},
    figures::Window,
    plan::RankedBy,
    row::Skip,
    text::one_line,
};
use census_protocol::{Finding, ScriptContext};
use census_toolset::Tool;

use super::{
    ListedPackage, Package, Reason, StartedWith, State, Step, causes, load,
    readme::{self, Documented},
    signals::{self, Advisories, Repository},
    start,
    steps::{self, Judged},
};
use crate::{Job, Served, row::Assessment};

const MOST_NAMES: usize = 50;

pub struct Seen {
    listed: ListedPackage,
    order: Order,
    trial: Option<Trial>,
    pub(super) finding: Option<Finding>,
    advisories: Option<Advisories>,
    repository: Repository,
    /// OSV or GitHub was asked, and gave no answer.
    lacks_answer: bool,
}

pub(super) async fn observe(context: ScriptContext<'_>, job: Job<'_>, listed: ListedPackage) -> Result<Seen, Skip> {
    let invocation = job.invocation;
    let order = order_for(&listed)?;
    let mut seen = Seen {
        listed,
        order,
        trial: None,
        finding: None,
        advisories: None,
        repository: Repository::default(),
        lacks_answer: false,
    };
    if invocation.sandbox.is_some() {
        // The frame did not keep these arguments, so the start that this method would judge is not in the evidence.
        if seen.listed.declared.has_runtime_arguments && start::was_read_in_part(&seen.listed.declared, job) {
            return Err(Skip::NotObserved);
        }
        let trial = context.try_package(seen.order.clone()).await.ok_or(Skip::NotObserved)?;
        if let Some(launch) = &trial.launch {
            seen.finding = Some(steps::replay(launch, &invocation.tool_version, job.method())?);
        }
        seen.trial = Some(trial);
    }
    if let (Some(osv), Some(installed)) = (job.service(service::OSV), seen.installed()) {
        seen.advisories = signals::advisories(&context, &osv, seen.order.ecosystem, &installed.dependencies).await;
        seen.lacks_answer |= seen.advisories.is_none();
    }
    if let (Some(github), Some(name)) = (job.service(github::API), &seen.listed.github) {
        let repository = signals::repository(&context, &github, name).await;
        seen.lacks_answer |= repository.is_none();
        seen.repository = repository.unwrap_or_default();
    }
    Ok(seen)
}

fn order_for(listed: &ListedPackage) -> Result<Order, Skip> {
    let ecosystem = listed.registry_type.parse().map_err(|_| Skip::OtherPackageType)?;
    let name = match &listed.name {
        Some(name) => name.clone(),
        None if listed.declared.has_other_index => return Err(Skip::OtherIndex),
        None => return Err(Skip::UnusablePackageName),
    };
    let declared = &listed.declared;
    Ok(Order {
        ecosystem,
        name,
        version: listed.version.clone(),
        arguments: declared.arguments.clone(),
        environment: declared.environment.clone(),
        extras: declared.extras.clone(),
        entry_point: declared.entry_point.clone(),
    })
}

impl Seen {
    fn installed(&self) -> Option<&Installed> {
        self.trial.as_ref()?.install.as_ref()?.installed.as_ref()
    }

    /// Unknown if it has no text but its name, and that says nothing.
    fn is_hostile(&self) -> Option<bool> {
        let own_texts = self.installed().into_iter().flat_map(|installed| [&installed.description, &installed.readme]);
        let texts: Vec<_> = own_texts.chain([&self.listed.description]).flatten().collect();
        if readme::calls_itself_hostile(&self.order.name) || texts.iter().any(|text| readme::calls_itself_hostile(text))
        {
            return Some(true);
        }
        if texts.is_empty() { None } else { Some(false) }
    }

    fn count_tools(&self, is_counted: fn(&Tool) -> bool) -> Option<u32> {
        Some(self.whole_list()?.iter().filter(|tool| is_counted(tool)).count() as u32)
    }

    fn documented(&self) -> Option<Documented> {
        Some(readme::compare(self.installed()?.readme.as_deref()?, self.whole_list()?))
    }

    pub(super) fn grade(&self, job: Job<'_>, window: Window) -> Assessment<State, Reason, Package> {
        let judged = match &self.trial {
            Some(trial) => steps::judge(trial, self.finding.as_ref(), &self.listed.declared),
            None => Judged::NOT_RUN,
        };
        Assessment {
            state: judged.state,
            reason: judged.reason,
            complete: !(self.lacks_answer && job.method().heeds_service_limits),
            started: window.started,
            finished: window.finished,
            details: self.details(&judged, job),
        }
    }

    fn details(&self, judged: &Judged, job: Job<'_>) -> Package {
        let planned = job.planned;
        let trial = self.trial.as_ref();
        let launch = trial.and_then(|trial| trial.launch.as_ref());
        let installed = self.installed();
        let dependencies = installed.map_or(&[][..], |installed| &installed.dependencies);
        let tools = self.whole_list();
        let invalid_schemas = self.count_tools(|tool| tool.any_schema_fault().is_some());
        let hollow_schemas = self.count_tools(Tool::is_hollow);
        let documented = self.documented();
        let framed = self.listed.repository_state.as_deref();
        let declared = &self.listed.declared;
        let [install, start, handshake, tools_list] = judged.steps;
        Package {
            ecosystem: self.order.ecosystem,
            name: self.order.name.clone(),
            listed_version: self.order.version.clone(),
            pinned: self.listed.is_pinned,
            version: installed.map(|installed| one_line(&installed.version, 100)),
            install,
            start,
            handshake,
            tools_list,
            schemas: match (invalid_schemas, hollow_schemas) {
                (Some(0), Some(0)) => Step::Passed,
                (Some(_), Some(_)) => Step::Failed,
                _ => Step::NotReached,
            },
            load: match (trial, tools, tools_list) {
                (Some(trial), Some(tools), Step::Passed) => steps::load(trial, tools),
                _ => Step::NotReached,
            },
            cause: if judged.state == State::Runs { None } else { trial.and_then(causes::last_words) },
            install_ms: trial.and_then(|trial| Some(trial.install.as_ref()?.ms)),
            start_ms: launch.zip(self.finding.as_ref()).and_then(|(launch, finding)| steps::start_ms(launch, finding)),
            stdout_noise: launch.map(|launch| launch.noise.lines),
            served: Served::of_any(self.finding.as_ref(), job.method()),
            invalid_schemas,
            hollow_schemas,
            load_tool: tools.and_then(load::callable).map(|tool| one_line(tool.name(), 128)),
            resolved: dependencies
                .iter()
                .map(|dependency| format!("{}@{}", dependency.name, dependency.version))
                .collect(),
            readme_accurate: documented.as_ref().and_then(|readme| readme.is_accurate),
            readme_unnamed: documented.as_ref().map(|readme| readme.unnamed),
            readme_unserved: documented.into_iter().flat_map(|readme| readme.unserved).take(MOST_NAMES).collect(),
            secret_in_argument: declared.secret_in_argument,
            wildcard_scope: declared.wildcard_scope,
            self_described_hostile: self.is_hostile(),
            critical_advisories: self.advisories.as_ref().and_then(Advisories::count),
            advisory_ids: self.advisories.iter().flat_map(|advisories| advisories.critical.clone()).collect(),
            last_commit: self.repository.last_commit,
            issues_seen: self.repository.issues.map(|issues| issues.seen),
            issues_answered: self.repository.issues.map(|issues| issues.answered),
            weekly_downloads: match planned.reach {
                Some(reach) if planned.ranked_by != RankedBy::GithubStars => Some(reach.value),
                _ => None,
            },
            stars: self.repository.stars.or(framed.and_then(|state| state.stars)),
            archived: self.repository.archived.or(framed.and_then(|state| state.archived)),
            last_push: framed.and_then(|state| state.pushed_at),
            started_with: self.started_with(job),
        }
    }

    fn started_with(&self, job: Job<'_>) -> Option<StartedWith> {
        if !job.method().starts_packages_as_listed {
            None
        } else if self.finding.is_none() {
            Some(StartedWith::NotStarted)
        } else if start::was_read_in_part(&self.listed.declared, job) {
            Some(StartedWith::FixedArguments)
        } else {
            Some(StartedWith::Listing)
        }
    }

    fn whole_list(&self) -> Option<&[Tool]> {
        self.finding.as_ref()?.whole_list()
    }
}
