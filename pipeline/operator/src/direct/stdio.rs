//! Reads the tools of a command of the user's own. It runs as the user, in no sandbox.

use std::{io, time::Duration};

use census_model::{evidence::Ending, text::one_line};
use census_net::stdio::{Extras, Process, StdioClient};
use census_protocol::{Conclusion, Finding};

use super::{Command, ListError, METHOD, with_whole_list};

const DISCOVERY_WAIT: Duration = Duration::from_secs(2);
const STDERR_LINES_SHOWN: usize = 5;

/// Gives `read` the command while it still runs, and what the conversation found.
pub(super) fn converse<T>(
    command: &Command,
    client_name: Option<&str>,
    timeout: Duration,
    read: impl FnOnce(StdioClient<'_>, Conclusion) -> Result<T, ListError>,
) -> Result<T, ListError> {
    let start = || start(command);
    let extras = Extras { takes_inventory: true, client_name };
    let (client, conclusion) = StdioClient::converse(&start, METHOD, DISCOVERY_WAIT, timeout, extras)?;
    read(client, conclusion)
}

pub(super) fn finding(command: &Command, client_name: Option<&str>, timeout: Duration) -> Result<Finding, ListError> {
    converse(command, client_name, timeout, |client, conclusion| explained(client, conclusion, timeout))
}

/// An error says how the command failed, with the last lines that it wrote.
pub(super) fn explained(
    client: StdioClient<'_>,
    conclusion: Conclusion,
    timeout: Duration,
) -> Result<Finding, ListError> {
    let cause = match (with_whole_list(conclusion), client.failure()) {
        (Ok(finding), _) => return Ok(finding),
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
