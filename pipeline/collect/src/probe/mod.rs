//! The `probe` stage: schedules attempts, journals them, and seals the journal into rows and evidence.
//!
//! The way of one endpoint:
//!
//! 1. `state` replays the journal, and says that an attempt is due. If the journal was lost, `restore` makes it anew.
//! 2. `engine` queues it with the `scheduler`, which grants it the permit for its `host`.
//! 3. `attempt` picks its machine, and the `driver` meets that machine's needs from the network. If the host's
//!    `quota` is spent, the driver waits, or ends the attempt so that it is queued again.
//! 4. If the network failed, `outage` holds the attempt until it is clear that the failure was not ours.
//! 5. The `grader` replays its evidence into a row, and appends it to the journal.
//! 6. When nothing more is due, `seal` writes the rows and the evidence files.

mod attempt;
mod context;
mod driver;
mod engine;
mod file_limit;
mod grader;
mod grades;
mod host;
mod journal_reader;
mod merge;
mod outage;
mod quota;
mod restore;
mod scheduler;
mod seal;
mod settings;
mod shared_documents;
mod state;

use std::{sync::Arc, time::Duration};

use census_kinds::packages::ListedPackage;
use census_model::{
    Digest, Progress, TOOL_VERSION,
    evidence::{Invocation, Limits},
    figures::ProbeSummary,
    plan::PlanSummary,
    run::Run,
};
use census_net::Network;
use census_protocol::OptOuts;
use census_sandbox::Sandbox;
use engine::{End, Engine, Setup};
pub use file_limit::raise_file_limit;
pub use merge::merge;
pub use settings::{DEFAULT_CONCURRENCY, Settings, read_opt_outs};
use state::ProbeState;

use crate::Error;

/// Probes what is left of the plan, until it is done, the budget is spent or `interrupt` resolves.
pub async fn probe(
    run: &Run,
    settings: &Settings,
    progress: &dyn Progress,
    interrupt: impl Future<Output = ()>,
) -> Result<ProbeSummary, Error> {
    let plan = run.plan()?;
    let lookup_timeout = Duration::from_millis(settings.limits.connect_timeout_ms.into());
    let network = Arc::new(Network::for_census(&settings.network, lookup_timeout)?);
    let mut state = ProbeState::open(run, &plan, progress)?;
    check_shard(run, &state, settings)?;
    let conformance = applies_conformance(&state, settings)?;
    let sandbox = open_sandbox(&state, settings, progress).await?;
    let opt_outs = opt_outs_in_force(&state, &plan.summary, settings);
    let started = network.clock().now();
    let concurrency = file_limit::affordable_concurrency(settings.limits.concurrency, progress);
    let invocation = Invocation {
        id: Digest::of(format!("{started} {:?} {}", settings.shard, state.invocations.all().len())).short(),
        started,
        plan_sha256: plan.sha256,
        tool_version: TOOL_VERSION.to_owned(),
        method_version: state.rules.method.version,
        user_agent: network.user_agent().to_owned(),
        limits: Limits { concurrency, ..settings.limits },
        allowed_networks: network.allowed_networks().to_vec(),
        extra_roots: network.extra_roots().to_vec(),
        exclusions: Vec::new(),
        opt_outs: opt_outs.hashes(),
        lists_own_opt_outs: settings.opt_outs.is_some(),
        shard: settings.shard,
        redo: settings.redo.clone(),
        conformance,
        inventory: takes_inventory(&state, settings, progress),
        services: settings.services_of(state.rules.kind),
        sandbox: sandbox.as_ref().map(|sandbox| sandbox.facts().into()),
    };
    let jobs = state.begin(&invocation)?;
    let end = if jobs.is_empty() {
        End::Finished
    } else {
        let github_token = settings.github_token.clone();
        let setup = Setup { network, invocation, sandbox, github_token, outage_wait: settings.outage_wait };
        Engine::new(&mut state, setup, progress).run(jobs, interrupt).await?
    };
    state.journal.sync()?;
    match end {
        End::Finished | End::BudgetSpent => seal::seal(run, &state, &plan, settings.shard),
        End::OurFault(cause) => {
            seal::seal(run, &state, &plan, settings.shard)?;
            Err(Error::OurFault(cause))
        }
        End::Interrupted => Err(Error::Interrupted),
    }
}

/// Only a list of the publisher's own can lift an opt-out. Leaving a flag out never does.
fn opt_outs_in_force(state: &ProbeState, plan: &PlanSummary, settings: &Settings) -> OptOuts {
    if let Some(listed) = &settings.opt_outs {
        return listed.clone();
    }
    let invocations = state.invocations.all();
    let mut opt_outs = invocations.last().map(|last| OptOuts::of(last)).unwrap_or_default();
    if !invocations.iter().any(|invocation| invocation.lists_own_opt_outs) {
        opt_outs.add_hashes(plan.opt_outs.iter().copied());
        opt_outs.add_hashes(settings.previous_opt_outs.iter().copied());
    }
    opt_outs
}

/// A folder holds one shard.
fn check_shard(run: &Run, state: &ProbeState, settings: &Settings) -> Result<(), Error> {
    let Some(shard) = settings.shard else { return Ok(()) };
    let Some(other) = state.invocations.all().into_iter().find(|invocation| invocation.shard != Some(shard)) else {
        return Ok(());
    };
    let held = match other.shard {
        Some(other_shard) => format!("shard {other_shard}"),
        None => "the whole plan".to_owned(),
    };
    let folder = run.root().display();
    let advice = "give each shard its own copy of the planned folder";
    Err(Error::Input(format!("{folder} holds a probe of {held}, not of shard {shard}; {advice}")))
}

/// A probe goes on as it began, so that all of its rows have the same columns.
fn applies_conformance(state: &ProbeState, settings: &Settings) -> Result<bool, Error> {
    let began_with_rules = state.invocations.all().first().map(|invocation| invocation.conformance);
    if settings.conformance && began_with_rules == Some(false) {
        return Err(refusal("this probe began without --conformance; plan again in a new folder"));
    }
    if settings.conformance && !state.rules.kind.supports.conformance {
        return Err(refusal("only a remote census can apply the conformance rules; leave those out"));
    }
    Ok(began_with_rules.unwrap_or(settings.conformance))
}

/// A probe goes on as it began, so that a share of its rows has one denominator. One config serves every kind.
fn takes_inventory(state: &ProbeState, settings: &Settings, progress: &dyn Progress) -> bool {
    let is_wanted = settings.inventory && state.rules.kind.supports.inventory;
    let began_with_it = state.invocations.all().first().map(|invocation| invocation.inventory);
    let takes_it = began_with_it.unwrap_or(is_wanted && state.rules.method.conversation.inventory_pages > 0);
    if is_wanted && !takes_it {
        progress.notice("this census began without an inventory, and goes on without one");
    }
    takes_it
}

/// Rows that were run and rows that were not cannot stand in one census.
async fn open_sandbox(
    state: &ProbeState,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<Option<Sandbox>, Error> {
    let began_with_sandbox = state.invocations.all().first().map(|invocation| invocation.sandbox.is_some());
    let Some((supervisor, caps)) = &settings.run_packages else {
        if began_with_sandbox == Some(true) {
            return Err(refusal("this probe began with --run-packages; pass it again to go on"));
        }
        return Ok(None);
    };
    if !state.rules.kind.supports.packages {
        return Err(refusal("--run-packages is for a census of the kind packages"));
    }
    if began_with_sandbox == Some(false) {
        return Err(refusal("this probe began without --run-packages; plan again in a new folder"));
    }
    let ecosystems =
        state.plan.iter().filter_map(|planned| planned.subject_as::<ListedPackage>()?.registry_type.parse().ok());
    Ok(Some(Sandbox::open(supervisor, state.rules.method, *caps, &ecosystems.collect(), progress).await?))
}

fn refusal(why: &str) -> Error {
    Error::Input(why.to_owned())
}
