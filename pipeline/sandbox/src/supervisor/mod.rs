//! The first process inside a sandbox. No process there can signal or trace it, and all of them end with it.
//!
//! It reads its instructions from standard input, installs the package, and reports on standard output. Given one more
//! line, it starts the package and holds the MCP conversation with it. All the while, `watch` enforces the caps.

mod install;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "not_linux.rs")]
mod kernel;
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

use census_kinds::{
    AnyKind, Rules,
    packages::{Packages, Start, load},
};
use census_model::evidence::{Cap, Caps, Ecosystem, Install, Launch, Load, Order};
use census_net::stdio::{Extras, Process, StdioClient};
use census_protocol::Conclusion;
use rustix::process::getpid;
use serde::{Deserialize, Serialize};

/// The argument on which a program must call [`run`], with the arguments that follow.
pub const COMMAND: &str = "sandbox-keeper";

// Paths inside the sandbox.
pub(crate) const PROGRAM: &str = "/tools/mcp-census";
pub(crate) const SOCKET: &str = "/run/proxy";
pub(crate) const WORK: &str = "/work";
pub(crate) const HOME: &str = "/work/home";

/// Long, since a package is slow on its first start, and one that is taken for silent starts twice.
const DISCOVERY_WAIT: Duration = Duration::from_secs(15);

/// What the supervisor is told. It comes on standard input, so that no name is ever an argument of bubblewrap.
#[derive(Serialize, Deserialize)]
pub(crate) struct Instructions {
    pub order: Order,
    pub method_version: u32,
    pub caps: Caps,
    pub installer: Installer,
}

/// With paths as the sandbox sees them.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Installer {
    /// node or python.
    pub runtime: String,
    /// npm's script, or uv.
    pub program: String,
    /// The options that name the index.
    pub index_options: Vec<String>,
    /// A file of extra root certificates.
    pub roots: Option<String>,
}

/// One line of the supervisor's output.
#[derive(Serialize, Deserialize)]
pub(crate) enum Report {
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
    let [caps, program, arguments @ ..] = arguments else { return supervise() };
    Err(limits::exec(serde_json::from_str(caps)?, Command::new(program).args(arguments)))
}

fn supervise() -> io::Result<()> {
    kernel::hide_this_process()?;
    // Whatever started the census may have left files open.
    close_fds::set_fds_cloexec(3, &[]);
    let mut input = io::stdin().lines();
    let first_line = input.next().transpose()?.unwrap_or_default();
    let instructions: Instructions = serde_json::from_str(&first_line)?;
    watch::start(instructions.caps);

    let install = install::install(&instructions)?;
    let start = install.installed.as_ref().and_then(|installed| Start::of(installed, &instructions.order).ok());
    watch::enforce(instructions.caps);
    Report::Installed(install).send()?;

    let is_proxy_closed = matches!(input.next(), Some(Ok(_)));
    if is_proxy_closed && let Some(start) = start {
        launch(&instructions, &start)?;
    }
    Report::Done.send()
}

impl Instructions {
    /// Where the installer puts a package's executables.
    fn bin_folder(&self) -> &'static str {
        match self.order.ecosystem {
            Ecosystem::Npm => npm::BIN_FOLDER,
            Ecosystem::Pypi => pypi::BIN_FOLDER,
        }
    }

    /// `program` under the hard limits, with the environment that everything in the sandbox gets.
    fn limited_command(&self, program: &str) -> Command {
        let caps = serde_json::to_string(&self.caps).unwrap_or_default();
        let runtime_folder = Path::new(&self.installer.runtime).parent().unwrap_or(Path::new("/")).display();
        let mut command = Command::new(PROGRAM);
        command.args([COMMAND, "--", &caps, program]).env_clear().process_group(0);
        command.env("PATH", format!("{}:{runtime_folder}:/usr/local/bin:/usr/bin:/bin", self.bin_folder()));
        command.env("HOME", HOME).env("LANG", "C.UTF-8").env("NO_COLOR", "1");
        command
    }

    /// The listing's environment is set only once the limits hold. On the process that applies them, a variable of the
    /// dynamic loader could run the package's code before they do.
    fn server_command(&self, start: &Start) -> Command {
        let program = format!("{}/{}", self.bin_folder(), start.command);
        let mut command = if self.order.environment.is_empty() {
            self.limited_command(&program)
        } else {
            let mut env = self.limited_command("/usr/bin/env");
            env.args(self.order.environment.iter().map(|(name, value)| format!("{name}={value}"))).arg(program);
            env
        };
        command.args(&start.arguments);
        command
    }
}

fn launch(instructions: &Instructions, start: &Start) -> io::Result<()> {
    let method = Rules::of(AnyKind::of(&Packages), instructions.method_version).map_err(io::Error::other)?.method;
    let start_server = || Process::start(&mut instructions.server_command(start), method);
    let timeout = Duration::from_millis(instructions.caps.answer_ms.into());
    let (mut client, conclusion) =
        StdioClient::converse(&start_server, method, DISCOVERY_WAIT, timeout, Extras::default())
            .map_err(io::Error::other)?;
    let batches = match &conclusion {
        Conclusion::Measured(finding) => load::batches(finding),
        Conclusion::Skipped(_) => Vec::new(),
    };
    // Reported before the load, so that a cap which that runs into does not take the conversation with it.
    report_launch(&client, None, batches.is_empty())?;
    if !batches.is_empty() {
        let load = client.load(batches);
        let has_failed = !load.ending.is_whole();
        report_launch(&client, Some(load), has_failed)?;
    }
    watch::enforce(instructions.caps);
    // The server ends with the sandbox. Asking it to would only take time.
    std::mem::forget(client);
    Ok(())
}

/// Waiting for an exit code takes time, so that is done only after a failure.
fn report_launch(client: &StdioClient<'_>, load: Option<Load>, has_failed: bool) -> io::Result<()> {
    let exit_code = if has_failed { client.process.exit_code() } else { None };
    let stderr = client.process.stderr();
    let launch = Launch {
        conversation: client.exchanges.clone(),
        load,
        noise: client.noise.clone(),
        exit_code,
        stderr: stderr.text(),
        has_flooded: stderr.has_flooded,
    };
    Report::Launched(launch).send()
}
