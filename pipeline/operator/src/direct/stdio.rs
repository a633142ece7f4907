//! Reads the tools of a command of the user's own. It runs as the user, in no sandbox.

use std::{io, time::Duration};

use census_model::{evidence::Ending, text::one_line};
use census_net::stdio::{Process, StdioClient};
use census_toolset::Tool;

use super::{Command, ListError, METHOD, whole_list};

const DISCOVERY_WAIT: Duration = Duration::from_secs(2);
const STDERR_LINES_SHOWN: usize = 5;

pub(super) fn tools(command: &Command, timeout: Duration) -> Result<Vec<Tool>, ListError> {
    let start = || start(command);
    let (client, conclusion) = StdioClient::converse(&start, METHOD, DISCOVERY_WAIT, timeout)?;
    let cause = match (whole_list(conclusion), client.failure()) {
        (Ok(tools), _) => return Ok(tools),
        (_, Some(Ending::ConnectionLost)) => ListError::Exited,
        (_, Some(Ending::ReadTimeout)) => ListError::TimedOut(timeout),
        (Err(cause), _) => cause,
    };
    // This waits for a command that is exiting to finish what it writes.
    let exit_code = client.process.exit_code();
    tracing::debug!(exit_code, "the command gave no tools");
    Err(ListError::WithStderr { cause: Box::new(cause), stderr: last_lines(&client.process.stderr().text()) })
}

fn last_lines(stderr: &str) -> String {
    let lines: Vec<_> = stderr.lines().filter(|line| !line.trim().is_empty()).collect();
    let shown = &lines[lines.len().saturating_sub(STDERR_LINES_SHOWN)..];
    shown.iter().map(|line| format!("\n    {}", one_line(line, 1000))).collect()
}

fn start(command: &Command) -> io::Result<Process> {
    let mut child = std::process::Command::new(&command.program);
    child.args(&command.arguments).envs(&command.environment);
    if let Some(folder) = &command.folder {
        child.current_dir(folder);
    }
    // What follows a space may be an argument, and so a secret.
    let (name, advice) = match command.program.split_once(' ') {
        Some((first_word, _)) => (first_word, "give the program and each argument as words of their own"),
        None => (command.program.as_str(), "check the name, the PATH and any working folder"),
    };
    Process::start(&mut child, METHOD)
        .map_err(|why| io::Error::other(format!("it could not be started: {name}: {why}; {advice}")))
}
