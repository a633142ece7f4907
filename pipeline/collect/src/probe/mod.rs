//! The `probe` stage: schedules attempts, journals them, and seals the journal into rows and evidence.

mod attempt;
mod control;
mod engine;
mod grader;
mod ledger;
mod merge;
mod scheduler;
mod seal;
mod sentinel;
mod turn;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use census_catalogue::{
    Service,
    text::{TextFile, listed_lines},
};
use census_model::{
    Digest, Kind, Progress, TOOL_VERSION,
    evidence::{Caps, Invocation, Limits, Shard},
    figures::ProbeSummary,
    files::FileError,
    run::Run,
    sibling::Subject,
    text::one_line,
};
use census_net::{Network, NetworkSettings};
use census_protocol::OptOuts;
use census_sandbox::Sandbox;
use engine::{End, Engine};
use ledger::Ledger;
pub use merge::merge;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::{Error, service::is_private_channel};

/// Fits within 1,024 open files.
pub const DEFAULT_CONCURRENCY: u32 = 384;
/// Kept free for the journal, the runtime and the standard streams.
const RESERVED_FILES: u64 = 32;

pub struct Settings {
    pub network: NetworkSettings,
    pub limits: Limits,
    pub opt_outs: OptOuts,
    pub shard: Option<Shard>,
    /// Reasons whose rows are probed again.
    pub redo: Vec<String>,
    /// How long to wait for our own network to come back.
    pub outage_wait: Duration,
    /// Also apply the conformance rules. A probe that began with them goes on with them.
    pub conformance: bool,
    /// In place of the default URLs of the services that a sibling census asks.
    pub services: BTreeMap<Service, String>,
    /// For the repositories of packages. It never enters a sandbox.
    pub github_token: Option<String>,
    /// Set only if the user has asked for packages to be run: the sandbox's supervisor, and its caps.
    pub run_packages: Option<(PathBuf, Caps)>,
}

impl Settings {
    fn services_of(&self, kind: Kind) -> BTreeMap<String, String> {
        let url = |service: Service| self.services.get(&service).map_or(service.default_url(), String::as_str);
        let may_ask_github =
            self.github_token.is_some() && url(Service::Github).parse().is_ok_and(|it| is_private_channel(&it));
        let wanted = [
            (Service::HfApps, kind == Kind::Spaces),
            (Service::Osv, self.run_packages.is_some()),
            (Service::Github, kind == Kind::Packages && may_ask_github),
        ];
        wanted
            .into_iter()
            .filter(|(_, is_asked)| *is_asked)
            .map(|(it, _)| (it.to_string(), url(it).to_owned()))
            .collect()
    }

    /// Rows that were run and rows that were not cannot stand in one census.
    async fn sandbox(&self, ledger: &Ledger, progress: &dyn Progress) -> Result<Option<Sandbox>, Error> {
        let refuse = |why: &str| Err(Error::Input(why.to_owned()));
        match (&self.run_packages, ledger.invocations.all().first().map(|invocation| invocation.sandbox.is_some())) {
            (None, Some(true)) => refuse("this probe began with --run-packages; pass it again to go on"),
            (None, _) => Ok(None),
            _ if ledger.kind != Kind::Packages => refuse("--run-packages is for a census of the kind packages"),
            (_, Some(false)) => refuse("this probe began without --run-packages; plan again in a new folder"),
            (Some((supervisor, caps)), _) => {
                let ecosystems = ledger.plan.iter().filter_map(|planned| match planned.subject.as_deref()? {
                    Subject::Package(package) => package.registry_type.parse().ok(),
                    _ => None,
                });
                Ok(Some(Sandbox::open(supervisor, ledger.method, *caps, &ecosystems.collect(), progress).await?))
            }
        }
    }
}

/// Reads an exclusions file. One line that names nothing stops the run, since it may be somebody's opt-out.
pub fn read_opt_outs(path: &Path) -> Result<OptOuts, FileError> {
    let mut opt_outs = OptOuts::default();
    for (number, line) in listed_lines(&TextFile::read(path)?.text) {
        opt_outs.add(line).map_err(|why| {
            let way_out = "write one domain or URL on each line, and start comments with #";
            FileError::invalid(path, format!("line {number} (\"{}\"): {why}; {way_out}", one_line(line, 60)))
        })?;
    }
    Ok(opt_outs)
}

/// Probes what is left of the plan, until it is done, the budget is spent or `interrupt` resolves.
pub async fn probe(
    run: &Run,
    settings: &Settings,
    progress: &dyn Progress,
    interrupt: impl Future<Output = ()>,
) -> Result<ProbeSummary, Error> {
    let plan = run.plan()?;
    let network =
        Arc::new(Network::new(&settings.network, Duration::from_millis(settings.limits.connect_timeout_ms.into()))?);
    let mut ledger = Ledger::open(run, &plan, progress)?;
    if let Some(shard) = settings.shard
        && let Some(other) = ledger.invocations.all().iter().find(|invocation| invocation.shard != Some(shard))
    {
        let held = other.shard.map_or("the whole plan".to_owned(), |shard| format!("shard {shard}"));
        let way_out = "give each shard its own copy of the planned folder";
        return Err(Error::Input(format!(
            "{} holds a probe of {held}, not of shard {shard}; {way_out}",
            run.root().display()
        )));
    }
    let began_with_rules = ledger.invocations.all().first().map(|invocation| invocation.conformance);
    if settings.conformance && began_with_rules == Some(false) {
        return Err(Error::Input("this probe began without --conformance; plan again in a new folder".to_owned()));
    }
    if settings.conformance && ledger.kind != Kind::Remote {
        return Err(Error::Input("only a remote census can apply the conformance rules; leave those out".to_owned()));
    }
    let sandbox = settings.sandbox(&ledger, progress).await?;
    let started = network.clock().now();
    let invocation = Invocation {
        id: Digest::of(format!("{started} {:?} {}", settings.shard, ledger.invocations.all().len())).short(),
        started,
        plan_sha256: plan.sha256,
        tool_version: TOOL_VERSION.to_owned(),
        user_agent: network.user_agent().to_owned(),
        limits: Limits { concurrency: affordable(settings.limits.concurrency, progress), ..settings.limits },
        allowed_networks: network.allowed_networks().to_vec(),
        extra_roots: network.extra_roots().to_vec(),
        exclusions: settings.opt_outs.entries(),
        shard: settings.shard,
        redo: settings.redo.clone(),
        conformance: began_with_rules.unwrap_or(settings.conformance),
        services: settings.services_of(ledger.kind),
        sandbox: sandbox.as_ref().map(|sandbox| sandbox.facts().into()),
    };
    let jobs = ledger.begin(&invocation)?;
    let mut end = End::Finished;
    if !jobs.is_empty() {
        end = Engine::new(&mut ledger, network, invocation, sandbox, settings, progress).run(jobs, interrupt).await?;
    }
    ledger.journal.sync()?;
    let seal = || seal::seal(run, &ledger, &plan, settings.shard);
    match end {
        End::Finished | End::BudgetSpent => seal(),
        End::OurFault(cause) => seal().and(Err(Error::OurFault(cause))),
        End::Interrupted => Err(Error::Interrupted),
    }
}

/// The concurrency that the limit on open files allows, once it is raised as far as it may be.
fn affordable(wanted: u32, progress: &dyn Progress) -> u32 {
    // A host can have two sockets open, and a closed one takes a moment to be released.
    let needed = u64::from(wanted) * 5 / 2 + RESERVED_FILES;
    let files = raise_file_limit(needed * 4);
    if files >= needed {
        return wanted;
    }
    let fewer = (files.saturating_sub(RESERVED_FILES) * 2 / 5).max(1) as u32;
    progress.notice(&format!("the limit of {files} open files allows {fewer} hosts at once, not {wanted}"));
    fewer
}

/// Raises the limit on open files to `wanted`, or as far as it may go, and returns the limit.
pub fn raise_file_limit(wanted: u64) -> u64 {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let current = current.unwrap_or(u64::MAX);
    let raised = maximum.unwrap_or(u64::MAX).min(wanted);
    if current < raised && setrlimit(Resource::Nofile, Rlimit { current: Some(raised), maximum }).is_ok() {
        raised
    } else {
        current
    }
}

#[cfg(test)]
mod tests;
