//! Installs and starts packages under bubblewrap. There is no way to run one outside it.
//!
//! A trial is one sandbox with no network, whose first process is this program again, as the [`supervisor`]. While that
//! installs, a Unix socket leads to a proxy that passes only the index. The supervisor reports what it installed, the
//! proxy is closed, and only then is it told to go on. From there on its word is no better than the package's.

mod jail;
mod programs;
pub mod supervisor;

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
use jail::Jail;
use programs::Toolchain;
pub use programs::output_of;
use supervisor::{Brief, Report};
use tokio::{
    io::{AsyncBufReadExt as _, AsyncReadExt as _, AsyncWriteExt as _, BufReader},
    process::ChildStdout,
    time::timeout,
};

/// No sandbox can be had on this machine. The text says why, and what to do.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(String);

pub const DEFAULT_CAPS: Caps =
    Caps { install_ms: 300_000, answer_ms: 60_000, memory_mib: 2048, disk_mib: 2048, processes: 512 };
/// A server may be started twice and list several pages. The whole launch gets this many times the wait for an answer.
const WAITS_IN_A_LAUNCH: u32 = 6;

pub struct Sandbox {
    jail: Jail,
    method: &'static Method,
    caps: Caps,
    toolchains: BTreeMap<Ecosystem, (Toolchain, Admission)>,
}

/// Small, widely mirrored and with no dependency.
fn canary(ecosystem: Ecosystem) -> Order {
    let name = if ecosystem == Ecosystem::Npm { "ms" } else { "six" }.to_owned();
    Order { ecosystem, name, version: None, arguments: Vec::new() }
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
        let refuse =
            |why: String| Unavailable(format!("packages cannot be run, and are never run without a sandbox: {why}"));
        let mut sandbox =
            Self { jail: Jail::new(supervisor).map_err(refuse)?, method, caps, toolchains: BTreeMap::new() };
        for ecosystem in ecosystems {
            let toolchain = Toolchain::find(*ecosystem, &sandbox.jail).map_err(refuse)?;
            let canary = canary(*ecosystem);
            progress.notice(&format!(
                "trying the sandbox by installing {} from your {} index",
                canary.name,
                ecosystem.meaning()
            ));
            let mut trial = blank(canary);
            let passage = sandbox
                .attend(&toolchain, Admission::Learning, &mut trial)
                .await
                .map_err(|why| refuse(why.to_string()))?;
            if trial.install.as_ref().is_none_or(|install| install.installed.is_none()) {
                let why = passage
                    .failure
                    .or(trial.install.map(|it| it.stderr))
                    .or(trial.cap.map(|cap| format!("it went past the cap on {cap}")));
                let way_out = "The index must serve it with no login, and be reachable with no proxy";
                return Err(refuse(format!(
                    "installing {} failed ({}). {way_out}",
                    trial.order.name,
                    one_line(&why.unwrap_or_default(), 600)
                )));
            }
            sandbox.toolchains.insert(*ecosystem, (toolchain, Admission::Only(passage.places)));
        }
        Ok(sandbox)
    }

    pub fn facts(&self) -> SandboxFacts {
        let versions = self.toolchains.values().flat_map(|(toolchain, _)| toolchain.versions.clone());
        SandboxFacts {
            caps: self.caps,
            programs: versions.chain([("bubblewrap".to_owned(), self.jail.version.clone())]).collect(),
        }
    }

    pub async fn trial(&self, order: Order) -> Result<Trial, Fault> {
        let (toolchain, admission) =
            self.toolchains.get(&order.ecosystem).ok_or(Fault::Bug("it has no installer".to_owned()))?;
        let mut trial = blank(order);
        let passage =
            self.attend(toolchain, admission.clone(), &mut trial).await.map_err(|why| Fault::Bug(why.to_string()))?;
        if let Some(why) = passage.failure {
            return Err(Fault::Offline(format!("the index cannot be reached ({why})")));
        }
        // A company's mirror is nobody else's business, and its path may be a token.
        let urls = toolchain
            .installer
            .index
            .iter()
            .filter_map(|option| Some(option.split_once("://")?.1.trim_end_matches('/')));
        let hosts = passage.places.iter().filter_map(|place| Some(place.rsplit_once(':')?.0));
        let secrets = urls.chain(hosts).collect::<Vec<_>>();
        let launch = trial.launch.iter_mut();
        for text in trial
            .install
            .iter_mut()
            .map(|it| &mut it.stderr)
            .chain(launch.flat_map(|it| [&mut it.stderr, &mut it.noise.end]))
        {
            *text = secrets.iter().fold(std::mem::take(text), |text, secret| text.replace(secret, "INDEX"));
        }
        Ok(Trial { refused_connections: passage.refused, ..trial })
    }

    /// Fills in `trial`. A canary is only installed. However this ends, the sandbox and all in it end too.
    async fn attend(&self, toolchain: &Toolchain, admission: Admission, trial: &mut Trial) -> io::Result<Passage> {
        let socket = self.jail.new_socket()?;
        let is_canary = matches!(admission, Admission::Learning);
        let tunnel = Tunnel::open(&socket, admission)?;
        let mut child = self.jail.command(toolchain, &socket, self.caps).spawn()?;
        let (Some(mut input), Some(output)) = (child.stdin.take(), child.stdout.take()) else {
            return Err(io::Error::other("the sandbox has no pipes"));
        };
        let brief = Brief {
            order: trial.order.clone(),
            method_version: self.method.version,
            caps: self.caps,
            installer: toolchain.installer.clone(),
        };
        // If the sandbox has failed already, its own words say more than a broken pipe.
        let _ = input.write_all((serde_json::to_string(&brief)? + "\n").as_bytes()).await;
        let mut output = BufReader::new(output);
        let after = |ms: u32| Duration::from_millis(ms.into());
        let first = timeout(after(self.caps.install_ms), next_report(&mut output)).await;
        let passage = tunnel.close().await;
        match first.unwrap_or(Some(Report::Capped(Cap::InstallTime))) {
            Some(Report::Installed(install)) => trial.install = Some(install),
            Some(Report::Capped(cap)) => trial.cap = Some(cap),
            _ => return Err(jail::explain(&child.wait_with_output().await?.stderr)),
        }
        if !is_canary && trial.install.as_ref().is_some_and(|install| install.installed.is_some()) {
            input.write_all(b"\n").await?;
            let rest = timeout(after(self.caps.answer_ms) * WAITS_IN_A_LAUNCH, follow_launch(&mut output, trial)).await;
            trial.cap = rest.unwrap_or(Some(Cap::Sandbox));
        }
        child.kill().await?;
        Ok(passage)
    }
}

fn blank(order: Order) -> Trial {
    Trial { order, install: None, refused_connections: 0, launch: None, cap: None }
}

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
