//! Installs and starts packages under bubblewrap. There is no way to run one outside it.
//!
//! A trial is one sandbox with no network, whose first process is this program again, as the [`supervisor`]. While that
//! installs, a Unix socket leads to a proxy that passes only the index. The supervisor reports what it installed, the
//! proxy is closed, and only then is it told to go on. From there on its word is no better than the package's.

mod error;
mod index_mask;
mod jail;
mod programs;
pub mod supervisor;
mod toolchain;

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::Path,
    time::Duration,
};

use census_model::{
    Method, Progress,
    evidence::{Cap, Caps, Ecosystem, Order, SandboxFacts, Trial},
    files::MAX_EVENT_BYTES,
    text::one_line,
};
use census_net::{Admission, Fault, Passage, Tunnel};
use error::SetupError;
pub use error::{ProgramError, Unavailable};
use index_mask::IndexMask;
use jail::Jail;
pub use programs::output_of;
use supervisor::{Instructions, Report};
use tokio::{
    io::{AsyncBufReadExt as _, AsyncReadExt as _, AsyncWriteExt as _, BufReader},
    process::ChildStdout,
    time::timeout,
};
use toolchain::Toolchain;

pub const DEFAULT_CAPS: Caps =
    Caps { install_ms: 300_000, answer_ms: 60_000, memory_mib: 2048, disk_mib: 2048, processes: 512 };
/// A server may be started twice and list several pages. The whole launch gets this many times the wait for an answer.
const ANSWER_WAITS_PER_LAUNCH: u32 = 6;

/// A toolchain that has installed its canary.
struct ProvenToolchain {
    toolchain: Toolchain,
    /// Where the canary came from, which is all that any later install may reach.
    destinations: BTreeSet<String>,
}

pub struct Sandbox {
    jail: Jail,
    method: &'static Method,
    caps: Caps,
    toolchains: BTreeMap<Ecosystem, ProvenToolchain>,
}

impl Sandbox {
    /// Proves the sandbox by installing a canary from each index, which also shows where that keeps its files.
    /// `supervisor` is a program that calls [`supervisor::run`] when it is given [`supervisor::COMMAND`].
    pub async fn open(
        supervisor: &Path,
        method: &'static Method,
        caps: Caps,
        ecosystems: &BTreeSet<Ecosystem>,
        progress: &dyn Progress,
    ) -> Result<Self, Unavailable> {
        let jail = Jail::new(supervisor).map_err(Unavailable)?;
        let mut sandbox = Self { jail, method, caps, toolchains: BTreeMap::new() };
        for ecosystem in ecosystems {
            let proven = sandbox.prove_toolchain(*ecosystem, progress).await.map_err(Unavailable)?;
            sandbox.toolchains.insert(*ecosystem, proven);
        }
        Ok(sandbox)
    }

    async fn prove_toolchain(
        &self,
        ecosystem: Ecosystem,
        progress: &dyn Progress,
    ) -> Result<ProvenToolchain, SetupError> {
        let toolchain = Toolchain::find(ecosystem, &self.jail)?;
        let canary = canary(ecosystem);
        progress.notice(&format!(
            "trying the sandbox by installing {} from your {} index",
            canary.name,
            ecosystem.meaning()
        ));
        let (trial, passage) = self.run(&toolchain, Admission::Learning, canary).await?;
        if is_installed(&trial) {
            return Ok(ProvenToolchain { toolchain, destinations: passage.destinations });
        }
        let stderr = trial.install.map(|install| install.stderr);
        let cap = trial.cap.map(|cap| format!("it went past the cap on {cap}"));
        let mut why = passage.failure.or(stderr).or(cap).unwrap_or_default();
        IndexMask::new(&toolchain.installer.index_options, &passage.destinations).hide_tokens(&mut why);
        Err(SetupError::Canary { name: trial.order.name, why: one_line(&why, 600) })
    }

    pub fn facts(&self) -> SandboxFacts {
        let mut programs = BTreeMap::from([("bubblewrap".to_owned(), self.jail.version.clone())]);
        for proven in self.toolchains.values() {
            programs.extend(proven.toolchain.versions.clone());
        }
        SandboxFacts { caps: self.caps, programs }
    }

    pub async fn trial(&self, order: Order) -> Result<Trial, Fault> {
        let Some(proven) = self.toolchains.get(&order.ecosystem) else {
            return Err(Fault::Bug("it has no installer".to_owned()));
        };
        let admission = Admission::Only(proven.destinations.clone());
        let (mut trial, passage) =
            self.run(&proven.toolchain, admission, order).await.map_err(|why| Fault::Bug(why.to_string()))?;
        if let Some(why) = passage.failure {
            return Err(Fault::Offline(format!("the index cannot be reached ({why})")));
        }
        IndexMask::new(&proven.toolchain.installer.index_options, &passage.destinations).hide_in_trial(&mut trial);
        trial.refused_connections = passage.refused;
        Ok(trial)
    }

    /// Runs one sandbox. A canary is only installed. However this ends, the sandbox and all in it end too.
    async fn run(&self, toolchain: &Toolchain, admission: Admission, order: Order) -> io::Result<(Trial, Passage)> {
        let is_canary = matches!(admission, Admission::Learning);
        let socket = self.jail.new_socket()?;
        let tunnel = Tunnel::open(&socket, admission)?;
        let mut child = self.jail.command(toolchain, &socket, self.caps).spawn()?;
        let (Some(mut input), Some(output)) = (child.stdin.take(), child.stdout.take()) else {
            return Err(io::Error::other("the sandbox has no pipes"));
        };
        let instructions = Instructions {
            order: order.clone(),
            method_version: self.method.version,
            caps: self.caps,
            installer: toolchain.installer.clone(),
        };
        // If the sandbox has failed already, its own words say more than a broken pipe.
        input.write_all((serde_json::to_string(&instructions)? + "\n").as_bytes()).await.ok();

        let mut output = BufReader::new(output);
        let mut trial = Trial { order, install: None, refused_connections: 0, launch: None, cap: None };
        let first_report = timeout(Duration::from_millis(self.caps.install_ms.into()), next_report(&mut output)).await;
        let passage = tunnel.close().await;
        match first_report {
            Ok(Some(Report::Installed(install))) => trial.install = Some(install),
            Ok(Some(Report::Capped(cap))) => trial.cap = Some(cap),
            Err(_) => trial.cap = Some(Cap::InstallTime),
            Ok(_) => return Err(jail::start_failure(&child.wait_with_output().await?.stderr)),
        }
        let install_ms = trial.install.as_ref().map(|install| install.ms);
        tracing::debug!(installed = is_installed(&trial), ms = install_ms, "the install has ended");

        if !is_canary && is_installed(&trial) {
            // The proxy is closed, so the package's own code may run.
            input.write_all(b"\n").await?;
            let launch_time = Duration::from_millis(self.caps.answer_ms.into()) * ANSWER_WAITS_PER_LAUNCH;
            let cap = timeout(launch_time, follow_launch(&mut output, &mut trial)).await;
            trial.cap = cap.unwrap_or(Some(Cap::Sandbox));
        }
        if let Some(cap) = trial.cap {
            tracing::info!(%cap, "the sandbox was ended at a cap");
        }
        child.kill().await?;
        Ok((trial, passage))
    }
}

/// Small, widely mirrored and with no dependency.
fn canary(ecosystem: Ecosystem) -> Order {
    let name = match ecosystem {
        Ecosystem::Npm => "ms",
        Ecosystem::Pypi => "six",
    };
    Order::latest(ecosystem, name)
}

fn is_installed(trial: &Trial) -> bool {
    trial.install.as_ref().is_some_and(|install| install.installed.is_some())
}

/// Keeps the latest report of the launch in `trial`, and gives the cap that ended it, if one did.
async fn follow_launch(output: &mut BufReader<ChildStdout>, trial: &mut Trial) -> Option<Cap> {
    loop {
        match next_report(output).await {
            Some(Report::Launched(launch)) => trial.launch = Some(launch),
            Some(Report::Capped(cap)) => return Some(cap),
            Some(Report::Done) => return None,
            Some(Report::Installed(_)) | None => return Some(Cap::Sandbox),
        }
    }
}

/// A report that would not fit in evidence is none.
async fn next_report(output: &mut BufReader<ChildStdout>) -> Option<Report> {
    let mut line = Vec::new();
    output.take(MAX_EVENT_BYTES / 2).read_until(b'\n', &mut line).await.ok()?;
    serde_json::from_slice(&line).ok()
}
