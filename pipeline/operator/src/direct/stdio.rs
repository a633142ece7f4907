//! The tools of a command of the user's own.

use std::time::Duration;

use census_model::{evidence::Ending, text::one_line};
use census_net::stdio::{Process, Talk};
use census_toolset::Tool;

use super::{Command, METHOD, whole_list};

const DISCOVERY_WAIT: Duration = Duration::from_secs(2);
const ERROR_LINES_SHOWN: usize = 5;

pub(super) fn tools(command: &Command, timeout: Duration) -> Result<Vec<Tool>, String> {
    let start = || start(command);
    let (talk, conclusion) = Talk::hold(&start, METHOD, DISCOVERY_WAIT, timeout)?;
    whole_list(conclusion).map_err(|why| {
        let why = match (talk.failure(), talk.process.exit_code()) {
            (Some(Ending::ConnectionLost), _) => "it exited before it answered".to_owned(),
            (Some(Ending::ReadTimeout), _) => {
                format!("it did not answer within {timeout:?}; raise --timeout if it is slow")
            }
            _ => why,
        };
        let words = talk.process.errors().text();
        let lines: Vec<_> = words.lines().filter(|line| !line.trim().is_empty()).collect();
        let shown = lines[lines.len().saturating_sub(ERROR_LINES_SHOWN)..].iter();
        shown.fold(why, |why, line| format!("{why}\n    {}", one_line(line, 1000)))
    })
}

fn start(Command { program, arguments, environment, folder, .. }: &Command) -> Result<Process, String> {
    let mut command = std::process::Command::new(program);
    command.args(arguments).envs(environment);
    folder.iter().for_each(|folder| _ = command.current_dir(folder));
    // What follows a space may be an argument, and so a secret.
    let (name, way_out) = match program.split_once(' ') {
        Some((first, _)) => (first, "give the program and each argument as words of their own"),
        None => (program.as_str(), "check the name, the PATH and any working folder"),
    };
    Process::start(&mut command, METHOD).map_err(|why| format!("it could not be started: {name}: {why}; {way_out}"))
}
