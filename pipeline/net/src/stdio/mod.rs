//! The census's conversation with a child process, for a user's own command and for a package in the sandbox.
//!
//! This drives the [`Piped`] machine, and deals with what only processes do: a legacy server may meet
//! `server/discover` with silence or by exiting, and a slow start looks just like that silence.

mod process;

use std::{
    io,
    time::{Duration, Instant},
};

use census_model::{
    Method, TOOL_VERSION, Timestamp,
    evidence::{Ending, Load, Noise, PipedExchange, Received},
};
use census_protocol::{Awaited, Conclusion, Input, Machine as _, Need, Piped, ProbeRequest, Step};
pub use process::Process;

const MAX_LINES: usize = 100_000;
/// How much of the end of a server's stray output is kept.
const NOISE_BYTES: usize = 4096;

/// Why no conversation could be held.
#[derive(Debug, thiserror::Error)]
pub enum StdioError {
    #[error("{0}")]
    Start(io::Error),
    #[error("it answers only after the time is up; allow it more")]
    TooSlow,
    #[error(transparent)]
    Url(#[from] url::ParseError),
}

/// Starts the server. It may be called several times.
type Start<'a> = &'a dyn Fn() -> io::Result<Process>;

/// What a conversation with the user's own command may do beyond that of a census.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    pub takes_inventory: bool,
    pub client_name: Option<&'a str>,
}

/// What came of waiting for one answer.
enum Waited {
    /// Empty for a notification.
    Line(String),
    Failed(Ending),
    /// A discovery that was given up on has succeeded after all.
    LateDiscovery,
}

/// A running server, and all that has been said to it.
pub struct StdioClient<'a> {
    start: Start<'a>,
    method: &'static Method,
    timeout: Duration,
    pub process: Process,
    pub exchanges: Vec<PipedExchange>,
    /// That of each exchange.
    pub requests: Vec<ProbeRequest>,
    extras: Extras<'a>,
    pub noise: Noise,
    /// The previous request, if it was a discovery that met silence.
    silent_discovery: Option<ProbeRequest>,
    bytes_read: usize,
    lines_read: usize,
}

impl<'a> StdioClient<'a> {
    /// Starts the server and holds the conversation. `discovery_wait` is how long silence after `server/discover` takes
    /// to mean a legacy server. If the answer then comes after all, the server is started anew and given `timeout`.
    pub fn converse(
        start: Start<'a>,
        method: &'static Method,
        discovery_wait: Duration,
        timeout: Duration,
        extras: Extras<'a>,
    ) -> Result<(Self, Conclusion), StdioError> {
        for discovery_wait in [discovery_wait.min(timeout), timeout] {
            let mut client = Self {
                start,
                method,
                timeout,
                process: start().map_err(StdioError::Start)?,
                exchanges: Vec::new(),
                requests: Vec::new(),
                extras,
                noise: Noise::default(),
                silent_discovery: None,
                bytes_read: 0,
                lines_read: 0,
            };
            if let Some(conclusion) = client.drive(discovery_wait)? {
                return Ok((client, conclusion));
            }
            tracing::info!("the server answered the discovery late, so it is started again");
        }
        Err(StdioError::TooSlow)
    }

    /// How the last request failed, if it did.
    pub fn failure(&self) -> Option<Ending> {
        let ending = self.exchanges.last()?.received.ending;
        if ending.is_whole() { None } else { Some(ending) }
    }

    /// `None` if the server was only slow to start. Its era must not depend on that, so it is to be asked anew.
    fn drive(&mut self, discovery_wait: Duration) -> Result<Option<Conclusion>, StdioError> {
        let mut machine = Piped::new(self.method)?.with_inventory(self.extras.takes_inventory);
        let mut step = machine.start();
        loop {
            let request = match step {
                Step::Done(conclusion) => return Ok(Some(conclusion)),
                Step::Need(Need::Send(request)) => request,
                Step::Need(_) => return Ok(Some(machine.abandon())),
            };
            let Some(received) = self.ask(request, discovery_wait)? else { return Ok(None) };
            step = machine.advance(Input::Stream(received));
        }
    }

    /// Sends a ping after the conversation, and keeps it with the other exchanges.
    pub fn ping(&mut self) -> Result<(), StdioError> {
        if let Some(ping) = self.requests.last().map(Piped::ping) {
            self.ask(ping, self.timeout)?;
        }
        Ok(())
    }

    /// `None` if a discovery was answered late.
    fn ask(&mut self, request: ProbeRequest, discovery_wait: Duration) -> Result<Option<&Received>, StdioError> {
        let sent = request.as_client(self.extras.client_name).request(TOOL_VERSION).body.unwrap_or_default();
        let started = Timestamp::now();
        let (line, ending) = match self.exchange(&request, &sent, discovery_wait)? {
            Waited::Line(line) => (line, Ending::Complete),
            Waited::Failed(ending) => (String::new(), ending),
            Waited::LateDiscovery => return Ok(None),
        };
        let is_silent_discovery = Piped::is_discovery(&request) && ending == Ending::ReadTimeout;
        self.silent_discovery = is_silent_discovery.then(|| request.clone());
        let ms = Timestamp::now().since(started).as_millis() as u32;
        tracing::debug!(%ending, ms, "request over stdio");
        let body = line.into_bytes().into();
        let received = Received { started, ms, body, ending, unlabelled_gzip: false, detail: None };
        self.requests.push(request);
        self.exchanges.push(PipedExchange { sent, received });
        Ok(self.exchanges.last().map(|exchange| &exchange.received))
    }

    /// Sends one line and waits for its answer. A server that a discovery has made exit is started again.
    fn exchange(&mut self, request: &ProbeRequest, line: &str, discovery_wait: Duration) -> Result<Waited, StdioError> {
        let is_discovery = Piped::is_discovery(request);
        self.process.send(line.to_owned());
        let waited = self.wait_for(request, if is_discovery { discovery_wait } else { self.timeout });
        let has_exited = matches!(waited, Waited::Failed(Ending::ConnectionLost));
        // It may exit only after the wait for the discovery is over, and so during the next request.
        if !has_exited || !(is_discovery || self.silent_discovery.is_some()) {
            return Ok(waited);
        }
        tracing::info!("the server exited at the discovery, so it is started again");
        self.silent_discovery = None;
        self.process = (self.start)().map_err(StdioError::Start)?;
        self.noise = Noise::default();
        if is_discovery {
            return Ok(waited);
        }
        self.process.send(line.to_owned());
        Ok(self.wait_for(request, self.timeout))
    }

    fn wait_for(&mut self, request: &ProbeRequest, wait: Duration) -> Waited {
        if request.awaited() == Awaited::Nothing {
            return Waited::Line(String::new());
        }
        let deadline = Instant::now() + wait;
        let mut answers_left = self.method.conversation.server_requests;
        loop {
            let line = match self.read_line(deadline) {
                Ok(line) => line,
                Err(ending) => return Waited::Failed(ending),
            };
            if let Some(discovery) = &self.silent_discovery
                && Piped::answers(discovery, &line)
                && line.contains("supportedVersions")
            {
                return Waited::LateDiscovery;
            }
            if Piped::answers(request, &line) {
                return Waited::Line(line);
            }
            if answers_left > 0
                && let Some(answer) = Piped::answer_to_server(request, &line)
            {
                answers_left -= 1;
                self.process.send(answer);
            }
        }
    }

    fn read_line(&mut self, deadline: Instant) -> Result<String, Ending> {
        let line = self.process.read_line(deadline)?;
        self.bytes_read += line.len();
        self.lines_read += 1;
        if !line.contains("\"jsonrpc\"") && !line.trim().is_empty() {
            self.noise.lines += 1;
            let kept = &mut self.noise.end;
            kept.push_str(&line[noise_start(&line)..]);
            kept.drain(..noise_start(kept));
        }
        if self.bytes_read > self.method.limits.attempt_bytes || self.lines_read > MAX_LINES {
            return Err(Ending::TooLarge);
        }
        Ok(line)
    }

    /// Sends each batch of requests, as ids and lines, at once, and waits for all of its answers before the next.
    pub fn load(&mut self, batches: Vec<Vec<(u32, String)>>) -> Load {
        let mut load = Load { sent: Vec::new(), answered: 0, ending: Ending::Complete };
        let deadline = Instant::now() + self.timeout;
        for batch in batches {
            let mut unanswered = Vec::new();
            for (id, line) in batch {
                self.process.send(line.clone());
                unanswered.push(id);
                load.sent.push(line);
            }
            while !unanswered.is_empty() {
                let line = match self.read_line(deadline) {
                    Ok(line) => line,
                    Err(ending) => return Load { ending, ..load },
                };
                load.answered += unanswered.extract_if(.., |id| Piped::answers_id(*id, &line)).count() as u32;
            }
        }
        load
    }
}

/// Where the part of `text` begins that is kept as noise.
fn noise_start(text: &str) -> usize {
    text.ceil_char_boundary(text.len().saturating_sub(NOISE_BYTES))
}
