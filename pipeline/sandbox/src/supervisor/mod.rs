//! The first process inside a sandbox. No process there can signal or trace it, and all of them end with it.

mod install;
mod limits;
mod npm;
mod pypi;
mod watch;

use std::{
    io::{self, Write as _},
    os::unix::process::CommandExt as _,
    path::Path,
    process::Command,
    time::Duration,
};

use census_kinds::packages::{executable, load};
use census_model::{
    Method,
    evidence::{Cap, Caps, Ecosystem, Install, Launch, Order},
};
use census_net::stdio::{Process, Talk};
use census_protocol::Conclusion;
use rustix::process::getpid;
use serde::{Deserialize, Serialize};

/// The argument on which a program must call [`run`], with the arguments that follow.
pub const COMMAND: &str = "sandbox-keeper";
pub(super) const PROGRAM: &str = "/tools/mcp-census";
pub(super) const SOCKET: &str = "/run/proxy";
pub(super) const WORK: &str = "/work";
/// Long, since a package is slow on its first start, and one that is taken for silent starts twice.
const DISCOVERY_WAIT: Duration = Duration::from_secs(15);

/// What the supervisor is told. It comes on standard input, so that no name is ever an argument of bubblewrap.
#[derive(Serialize, Deserialize)]
pub(super) struct Brief {
    pub order: Order,
    pub method_version: u32,
    pub caps: Caps,
    pub installer: Installer,
}

/// With paths as the sandbox sees them.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Installer {
    pub runtime: String,
    pub program: String,
    /// The options that name the index.
    pub index: Vec<String>,
    pub roots: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    Installed(Install),
    /// A later one replaces it.
    Launched(Launch),
    Capped(Cap),
    Done,
}

impl Report {
    fn send(&self) -> io::Result<()> {
        io::stdout().lock().write_all((serde_json::to_string(self)? + "\n").as_bytes())
    }
}

/// With no arguments it is the supervisor. With caps and a command, it becomes that command under hard limits.
pub fn run(arguments: &[String]) -> io::Result<()> {
    if !Path::new(PROGRAM).exists() || (arguments.is_empty() && !getpid().is_init()) {
        return Err(io::Error::other("this command runs only inside the sandbox"));
    }
    match arguments {
        [caps, program, arguments @ ..] => {
            limits::exec(serde_json::from_str(caps)?, Command::new(program).args(arguments)).map(drop)
        }
        _ => keep(),
    }
}

fn keep() -> io::Result<()> {
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;
    // Whatever started the census may have left files open.
    close_fds::set_fds_cloexec(3, &[]);
    let mut input = io::stdin().lines();
    let brief: Brief = serde_json::from_str(&input.next().transpose()?.unwrap_or_default())?;
    watch::start(brief.caps);
    let install = install::install(&brief)?;
    let command = install.installed.as_ref().and_then(|it| executable(it, &brief.order.name).ok()).map(String::from);
    watch::look(brief.caps);
    Report::Installed(install).send()?;
    if let (Some(Ok(_)), Some(command)) = (input.next(), command) {
        launch(&brief, &command)?;
    }
    Report::Done.send()
}

impl Brief {
    fn commands(&self) -> &'static str {
        if self.order.ecosystem == Ecosystem::Npm { npm::COMMANDS } else { pypi::COMMANDS }
    }

    /// With all the environment that anything in the sandbox gets.
    fn limited(&self, program: &str) -> Command {
        let runtime = Path::new(&self.installer.runtime).parent().unwrap_or(Path::new("/")).display();
        let mut command = Command::new(PROGRAM);
        command
            .args([COMMAND, "--", &serde_json::to_string(&self.caps).unwrap_or_default(), program])
            .env_clear()
            .process_group(0);
        command.env("PATH", format!("{}:{runtime}:/usr/local/bin:/usr/bin:/bin", self.commands()));
        command.env("HOME", format!("{WORK}/home")).env("LANG", "C.UTF-8").env("NO_COLOR", "1");
        command
    }
}

/// The method of the packages census that has this number.
fn method_numbered(version: u32) -> io::Result<&'static Method> {
    let known = [Method::V1].into_iter().find(|method| method.version == version);
    known.ok_or_else(|| io::Error::other(format!("there is no method {version}")))
}

fn launch(brief: &Brief, command: &str) -> io::Result<()> {
    let method = method_numbered(brief.method_version)?;
    let start = || {
        let mut server = brief.limited(&format!("{}/{command}", brief.commands()));
        Process::start(server.args(&brief.order.arguments), method).map_err(|why| why.to_string())
    };
    let timeout = Duration::from_millis(brief.caps.answer_ms.into());
    let (mut talk, conclusion) = Talk::hold(&start, method, DISCOVERY_WAIT, timeout).map_err(io::Error::other)?;
    let report = |talk: &Talk<'_>, load, has_failed: bool| {
        let exit_code = has_failed.then(|| talk.process.exit_code()).flatten();
        let conversation = talk.exchanges.clone();
        let noise = talk.noise.clone();
        let errors = talk.process.errors();
        Report::Launched(Launch {
            conversation,
            load,
            noise,
            exit_code,
            stderr: errors.text(),
            has_flooded: errors.has_flooded,
        })
        .send()
    };
    let batches = if let Conclusion::Measured(finding) = &conclusion { load::batches(finding) } else { Vec::new() };
    // Told before the load, so that a cap which that runs into does not take the conversation with it.
    report(&talk, None, batches.is_empty())?;
    if !batches.is_empty() {
        let load = talk.load(batches);
        let has_failed = !load.ending.is_whole();
        report(&talk, Some(load), has_failed)?;
    }
    watch::look(brief.caps);
    // Asking it to end would only take time.
    std::mem::forget(talk);
    Ok(())
}
