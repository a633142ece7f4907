//! One file for each command, with its flags and what it does. The doc comment of its struct is its `--help`.

mod audit;
mod callers;
mod check;
mod compare;
mod completions;
mod correct;
mod cycle;
mod demo;
mod diff;
mod export;
mod frame;
mod init;
mod keygen;
mod lab;
mod life;
mod man;
mod merge;
mod plan;
mod probe;
mod prove;
mod publish;
mod read_back;
pub mod read_table;
mod recheck;
mod run;
mod series;
mod serve;
mod show;
mod site;
mod snapshot;
mod stamp;
mod trend;
mod trust;
mod upgrade;
mod upload;
mod verify;

use anyhow::Result;
use census_sandbox::supervisor;

use crate::config::Config;

/// How a command that ran to its end came out.
pub enum Outcome {
    Done,
    /// It found something wrong with what it was asked to check.
    Finding,
}

#[derive(clap::Subcommand)]
pub enum Command {
    Demo(demo::Demo),
    Init(init::Init),
    Keygen(keygen::Keygen),
    Run(Box<run::RunAll>),
    Frame(frame::Frame),
    Plan(plan::Plan),
    Probe(probe::Probe),
    Merge(merge::Merge),
    Publish(publish::Publish),
    Stamp(stamp::Stamp),
    Upgrade(upgrade::Upgrade),
    Correct(correct::Correct),
    Upload(upload::Upload),
    Cycle(Box<cycle::Cycle>),
    Verify(verify::Verify),
    Show(show::Show),
    Prove(prove::Prove),
    Recheck(Box<recheck::Recheck>),
    Compare(compare::Compare),
    Check(check::Check),
    Snapshot(snapshot::Snapshot),
    Diff(diff::Diff),
    Audit(audit::Audit),
    Trend(trend::Trend),
    Life(life::Life),
    Export(export::Export),
    Site(site::Site),
    Serve(serve::Serve),
    ReadBack(read_back::ReadBack),
    Callers(callers::Callers),
    Lab(lab::Lab),
    Completions(completions::Completions),
    Man(man::Man),
    #[command(hide = true)]
    ReadTable(read_table::ReadTable),
    #[command(hide = true, name = supervisor::COMMAND)]
    SandboxSupervisor {
        arguments: Vec<String>,
    },
}

impl Outcome {
    fn of_check(passed: bool) -> Self {
        if passed { Self::Done } else { Self::Finding }
    }
}

impl Command {
    /// Only commands that have settings call `config`, so a broken file cannot stop the others.
    pub fn run(self, config: impl FnOnce() -> Result<Config>) -> Result<Outcome> {
        match self {
            // These can end in a finding.
            Self::Demo(command) => return command.run(),
            Self::Verify(command) => return command.run(config),
            Self::Show(command) => return command.run(config),
            Self::Recheck(command) => return command.run(&config()?),
            Self::Compare(command) => return command.run(&config()?),
            Self::Audit(command) => return command.run(&config()?),
            Self::Check(command) => return command.run(config),
            Self::Diff(command) => return command.run(config),
            Self::ReadBack(command) => return command.run(&config()?),

            Self::Snapshot(command) => command.run(&config()?)?,
            Self::Prove(command) => command.run(config)?,
            Self::Callers(command) => command.run()?,
            Self::Init(command) => command.run()?,
            Self::Keygen(command) => command.run()?,
            Self::Run(command) => command.run(&config()?)?,
            Self::Frame(command) => command.run(&config()?)?,
            Self::Plan(command) => command.run(&config()?)?,
            Self::Probe(command) => command.run(&config()?)?,
            Self::Merge(command) => command.run()?,
            Self::Publish(command) => command.run(&config()?)?,
            Self::Stamp(command) => command.run(&config()?)?,
            Self::Upgrade(command) => command.run(&config()?)?,
            Self::Correct(command) => command.run(&config()?)?,
            Self::Upload(command) => command.run(&config()?)?,

            Self::Cycle(command) => command.run(&config()?)?,
            Self::Trend(command) => command.run(config)?,
            Self::Lab(command) => command.run()?,
            Self::Completions(command) => command.run()?,
            Self::Man(command) => command.run()?,
            Self::ReadTable(command) => command.run()?,
            Self::SandboxSupervisor { arguments } => supervisor::run(&arguments)?,
            Self::Life(command) => command.run()?,
            Self::Export(command) => command.run(&config()?)?,
            Self::Site(command) => command.run(config)?,
            Self::Serve(command) => command.run()?,
        }
        Ok(Outcome::Done)
    }
}

/// One thread does all I/O: it is never the bottleneck, and waking others would cost more than it saves.
pub fn block_on<T, E: Into<anyhow::Error>>(work: impl Future<Output = Result<T, E>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(work).map_err(Into::into)
}
