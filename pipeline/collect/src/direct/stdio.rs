//! The census's conversation with a command of the user's own.

use std::time::{Duration, Instant};

use census_contract::Tool;
use census_model::{
    TOOL_VERSION, Timestamp,
    evidence::{Ending, Received},
    text::one_line,
};
use census_protocol::{Ask, Awaited, Conclusion, Input, Machine as _, Need, Piped, Step, limits};

use super::{Command, process::Process, whole_list};

/// How long silence after `server/discover` takes to mean a legacy server, unless its answer then comes after all.
const DISCOVERY_WAIT: Duration = Duration::from_secs(2);
const ERROR_LINES_SHOWN: usize = 5;

pub(super) fn tools(command: &Command, timeout: Duration) -> Result<Vec<Tool>, String> {
    let mut talk = Talk { command, timeout, process: start(command)?, unanswered: None, bytes: 0, failure: None };
    let conclusion = match talk.converse(DISCOVERY_WAIT.min(timeout))? {
        Some(conclusion) => conclusion,
        None => {
            (talk.process, talk.unanswered) = (start(command)?, None);
            talk.converse(timeout)?.ok_or("it answers only after the time is up; raise --timeout")?
        }
    };
    whole_list(conclusion).map_err(|why| {
        let why = match talk.failure {
            Some(Ending::ConnectionLost) => "it exited before it answered".to_owned(),
            Some(Ending::ReadTimeout) => format!("it did not answer within {timeout:?}; raise --timeout if it is slow"),
            _ => why,
        };
        let words = talk.process.last_words();
        let lines: Vec<_> = words.lines().filter(|line| !line.trim().is_empty()).collect();
        let shown = lines[lines.len().saturating_sub(ERROR_LINES_SHOWN)..].iter();
        shown.fold(why, |why, line| format!("{why}\n    {}", one_line(line, 1000)))
    })
}

fn start(Command { program, arguments, environment, folder, .. }: &Command) -> Result<Process, String> {
    let mut command = std::process::Command::new(program);
    command.args(arguments).envs(environment);
    folder.iter().for_each(|folder| _ = command.current_dir(folder));
    Process::start(&mut command).map_err(|why| format!("it could not be started: {why}"))
}

struct Talk<'a> {
    command: &'a Command,
    timeout: Duration,
    process: Process,
    /// A discovery that met silence.
    unanswered: Option<Ask>,
    bytes: usize,
    /// How the last request failed, if it did.
    failure: Option<Ending>,
}

impl Talk<'_> {
    /// `None` if the server was only slow to start. Its era must not depend on that, so it is to be asked anew.
    fn converse(&mut self, discovery_wait: Duration) -> Result<Option<Conclusion>, String> {
        let mut machine = Piped::new().map_err(|why| why.to_string())?;
        let mut step = machine.start();
        while let Step::Need(Need::Send(ask)) = &step {
            self.process.send(ask.request(TOOL_VERSION).body.unwrap_or_default());
            let is_discovery = Piped::is_discovery(ask);
            let mut answer = self.answer(ask, if is_discovery { discovery_wait } else { self.timeout });
            // One that exits at a discovery may do so only after the wait for it is over.
            if answer == Some(Err(Ending::ConnectionLost)) && (self.unanswered.take().is_some() || is_discovery) {
                self.process = start(self.command)?;
                if !is_discovery {
                    self.process.send(ask.request(TOOL_VERSION).body.unwrap_or_default());
                    answer = self.answer(ask, self.timeout);
                }
            }
            let Some(answer) = answer else { return Ok(None) };
            self.failure = answer.as_ref().err().copied();
            self.unanswered = (is_discovery && self.failure == Some(Ending::ReadTimeout)).then(|| ask.clone());
            step = machine.advance(Input::Stream(&Received {
                started: Timestamp::now(),
                ms: 0,
                body: answer.unwrap_or_default().into_bytes().into(),
                ending: self.failure.unwrap_or(Ending::Complete),
                unlabelled_gzip: false,
                detail: None,
            }));
        }
        Ok(Some(if let Step::Done(conclusion) = step { conclusion } else { machine.abandon() }))
    }

    /// `None` if a discovery that was given up on succeeds first.
    fn answer(&mut self, ask: &Ask, wait: Duration) -> Option<Result<String, Ending>> {
        let deadline = Instant::now() + wait;
        while ask.awaited() != Awaited::Nothing {
            let line = self.process.read_line(deadline);
            self.bytes += line.as_ref().map_or(0, String::len);
            let is_late =
                |line: &str| self.unanswered.as_ref().is_some_and(|discovery| Piped::answers(discovery, line));
            match line {
                _ if self.bytes > limits::ATTEMPT_BYTES => return Some(Err(Ending::TooLarge)),
                Ok(line) if is_late(&line) && line.contains("supportedVersions") => return None,
                Ok(line) if !Piped::answers(ask, &line) => {}
                answer => return Some(answer),
            }
        }
        Some(Ok(String::new()))
    }
}
