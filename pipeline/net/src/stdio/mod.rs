//! The census's conversation with a child process, for a user's own command and for a package in the sandbox.

mod process;

use std::time::{Duration, Instant};

use census_model::{
    Method, TOOL_VERSION, Timestamp,
    evidence::{Ending, Load, Noise, PipedExchange, Received},
};
use census_protocol::{Ask, Awaited, Conclusion, Input, Machine as _, Need, Piped, Step};
pub use process::Process;

const MOST_LINES: usize = 100_000;
const NOISE_BYTES: usize = 4096;

type Start<'a> = &'a dyn Fn() -> Result<Process, String>;

pub struct Talk<'a> {
    start: Start<'a>,
    method: &'static Method,
    timeout: Duration,
    pub process: Process,
    pub exchanges: Vec<PipedExchange>,
    pub noise: Noise,
    /// A discovery that met silence.
    unanswered: Option<Ask>,
    /// The bytes and the lines that have been read.
    read: (usize, usize),
}

impl<'a> Talk<'a> {
    /// `discovery_wait` is how long silence after `server/discover` takes to mean a legacy server, unless its answer
    /// then comes after all.
    pub fn hold(
        start: Start<'a>,
        method: &'static Method,
        discovery_wait: Duration,
        timeout: Duration,
    ) -> Result<(Self, Conclusion), String> {
        for wait in [discovery_wait.min(timeout), timeout] {
            let process = start()?;
            let (exchanges, noise, unanswered, read) = Default::default();
            let mut talk = Self { start, method, timeout, process, exchanges, noise, unanswered, read };
            if let Some(conclusion) = talk.converse(wait)? {
                return Ok((talk, conclusion));
            }
        }
        Err("it answers only after the time is up; allow it more".to_owned())
    }

    /// How the last request failed, if it did.
    pub fn failure(&self) -> Option<Ending> {
        self.exchanges.last().map(|last| last.received.ending).filter(|ending| !ending.is_whole())
    }

    /// `None` if the server was only slow to start. Its era must not depend on that, so it is to be asked anew.
    fn converse(&mut self, discovery_wait: Duration) -> Result<Option<Conclusion>, String> {
        let mut machine = Piped::new(self.method).map_err(|why| why.to_string())?;
        let mut step = machine.start();
        while let Step::Need(Need::Send(ask)) = &step {
            let sent = ask.request(TOOL_VERSION).body.unwrap_or_default();
            let started = Timestamp::now();
            self.process.send(sent.clone());
            let is_discovery = Piped::is_discovery(ask);
            let mut answer = self.answer(ask, if is_discovery { discovery_wait } else { self.timeout });
            // One that exits at a discovery may do so only after the wait for it is over.
            if answer == Some(Err(Ending::ConnectionLost)) && (self.unanswered.take().is_some() || is_discovery) {
                (self.process, self.noise) = ((self.start)()?, Noise::default());
                if !is_discovery {
                    self.process.send(sent.clone());
                    answer = self.answer(ask, self.timeout);
                }
            }
            let Some(answer) = answer else { return Ok(None) };
            let ending = answer.as_ref().err().copied().unwrap_or(Ending::Complete);
            self.unanswered = (is_discovery && ending == Ending::ReadTimeout).then(|| ask.clone());
            let ms = Timestamp::now().since(started).as_millis() as u32;
            let body = answer.unwrap_or_default().into_bytes().into();
            let received = Received { started, ms, body, ending, unlabelled_gzip: false, detail: None };
            step = machine.advance(Input::Stream(&received));
            self.exchanges.push(PipedExchange { sent, received });
        }
        Ok(Some(if let Step::Done(conclusion) = step { conclusion } else { machine.abandon() }))
    }

    /// `None` if a discovery that was given up on succeeds first.
    fn answer(&mut self, ask: &Ask, wait: Duration) -> Option<Result<String, Ending>> {
        let deadline = Instant::now() + wait;
        while ask.awaited() != Awaited::Nothing {
            let line = self.line(deadline);
            let is_late =
                |line: &str| self.unanswered.as_ref().is_some_and(|discovery| Piped::answers(discovery, line));
            match line {
                Ok(line) if is_late(&line) && line.contains("supportedVersions") => return None,
                Ok(line) if !Piped::answers(ask, &line) => {}
                answer => return Some(answer),
            }
        }
        Some(Ok(String::new()))
    }

    fn line(&mut self, deadline: Instant) -> Result<String, Ending> {
        let line = self.process.read_line(deadline)?;
        self.read = (self.read.0 + line.len(), self.read.1 + 1);
        if !line.contains("\"jsonrpc\"") && !line.trim().is_empty() {
            self.noise.lines += 1;
            let end = &mut self.noise.end;
            end.push_str(&line[line.ceil_char_boundary(line.len().saturating_sub(NOISE_BYTES))..]);
            end.drain(..end.ceil_char_boundary(end.len().saturating_sub(NOISE_BYTES)));
        }
        if self.read.0 > self.method.limits.attempt_bytes || self.read.1 > MOST_LINES {
            Err(Ending::TooLarge)
        } else {
            Ok(line)
        }
    }

    /// Sends each batch of requests at once, and waits for all of its answers before the next.
    pub fn load(&mut self, batches: Vec<Vec<(u32, String)>>) -> Load {
        let mut load = Load { sent: Vec::new(), answered: 0, ending: Ending::Complete };
        let deadline = Instant::now() + self.timeout;
        for batch in batches {
            let (mut open, lines): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
            lines.iter().for_each(|line| self.process.send(line.clone()));
            load.sent.extend(lines);
            while !open.is_empty() {
                match self.line(deadline) {
                    Ok(line) => load.answered += open.extract_if(.., |id| Piped::answers_id(*id, &line)).count() as u32,
                    Err(ending) => return Load { ending, ..load },
                }
            }
        }
        load
    }
}
