//! A child process that speaks in lines. Dropping it ends it, and whatever it started.

use std::{
    io::{self, BufRead as _, BufReader, Read as _, Take, Write as _},
    os::unix::process::CommandExt as _,
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio},
    sync::{
        Arc, Mutex, PoisonError,
        mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use census_model::{Method, evidence::Ending};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitIdStatus, kill_process_group, waitid};

const STDERR_TAIL_BYTES: usize = 4096;
/// For a server to end by itself once its input has closed, and again once it has been asked to.
const GRACE: Duration = Duration::from_millis(500);

pub struct Process {
    child: Child,
    max_line_bytes: usize,
    /// Taken away to close the child's input.
    input: Option<Sender<String>>,
    output: Receiver<Vec<u8>>,
    stderr: Arc<Mutex<StderrTail>>,
    stderr_reader: JoinHandle<()>,
}

/// The end of what a child has written to standard error.
#[derive(Default, Clone)]
pub struct StderrTail {
    bytes: Vec<u8>,
    /// There was too much, and the pipe was closed.
    pub has_flooded: bool,
}

impl StderrTail {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

impl Process {
    /// Each pipe has a thread, so that a child which neither reads nor writes cannot hold up a deadline.
    pub fn start(command: &mut Command, method: &Method) -> io::Result<Self> {
        let max_line_bytes = method.limits.answer_bytes;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.process_group(0).spawn()?;
        let no_pipes = || io::Error::other("it has no pipes");
        let stdin_pipe = child.stdin.take().ok_or_else(no_pipes)?;
        let stdout_pipe = child.stdout.take().ok_or_else(no_pipes)?;
        let stderr_pipe = child.stderr.take().ok_or_else(no_pipes)?.take(max_line_bytes as u64);

        let (input, lines_to_write) = mpsc::channel();
        thread::spawn(move || write_lines(stdin_pipe, lines_to_write));
        let (lines_read, output) = mpsc::sync_channel(1);
        thread::spawn(move || read_lines(stdout_pipe, &lines_read, max_line_bytes));
        let stderr = Arc::default();
        let tail = Arc::clone(&stderr);
        let stderr_reader = thread::spawn(move || keep_tail(stderr_pipe, &tail));
        Ok(Self { child, max_line_bytes, input: Some(input), output, stderr, stderr_reader })
    }

    pub fn send(&self, line: String) {
        if let Some(input) = &self.input {
            // A child that has gone shows when its answer is read.
            input.send(line).ok();
        }
    }

    pub fn read_line(&self, deadline: Instant) -> Result<String, Ending> {
        let time_left = deadline.checked_duration_since(Instant::now()).ok_or(Ending::ReadTimeout)?;
        match self.output.recv_timeout(time_left) {
            Ok(line) if line.len() > self.max_line_bytes => Err(Ending::TooLarge),
            Ok(line) => Ok(String::from_utf8_lossy(&line).into_owned()),
            Err(RecvTimeoutError::Timeout) => Err(Ending::ReadTimeout),
            Err(RecvTimeoutError::Disconnected) => Err(Ending::ConnectionLost),
        }
    }

    pub fn stderr(&self) -> StderrTail {
        self.stderr.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Gives a child that is exiting the time to finish its standard error. `None` if it goes on, or was killed.
    pub fn exit_code(&self) -> Option<i32> {
        wait_until(|| self.stderr_reader.is_finished() && self.exit_status().is_some());
        self.exit_status()?.exit_status()
    }

    /// Does not reap the child.
    fn exit_status(&self) -> Option<WaitIdStatus> {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        waitid(WaitId::Pid(Pid::from_child(&self.child)), peek).ok().flatten()
    }
}

impl Drop for Process {
    /// The child is reaped last, so that its group's id cannot have gone to another. A step fails only if there is
    /// nothing left for it to end.
    fn drop(&mut self) {
        self.input = None;
        let group = Pid::from_child(&self.child);
        for signal in [Signal::TERM, Signal::KILL] {
            wait_until(|| self.exit_status().is_some());
            kill_process_group(group, signal).ok();
        }
        if self.child.kill().is_ok() {
            self.child.wait().ok();
        }
    }
}

/// Waits at most for the grace period.
fn wait_until(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + GRACE;
    while !condition() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(2));
    }
}

fn write_lines(mut pipe: ChildStdin, lines: Receiver<String>) -> io::Result<()> {
    for line in lines {
        pipe.write_all((line + "\n").as_bytes())?;
    }
    Ok(())
}

/// A line that is too long is cut one byte past the limit, which is how its reader knows.
fn read_lines(pipe: ChildStdout, lines: &SyncSender<Vec<u8>>, max_line_bytes: usize) -> io::Result<()> {
    let mut pipe = BufReader::new(pipe);
    loop {
        let mut line = Vec::new();
        pipe.by_ref().take(max_line_bytes as u64 + 1).read_until(b'\n', &mut line)?;
        if line.is_empty() || lines.send(line).is_err() {
            return Ok(());
        }
    }
}

fn keep_tail(mut pipe: Take<ChildStderr>, tail: &Mutex<StderrTail>) {
    let mut chunk = [0; STDERR_TAIL_BYTES];
    while let Ok(length @ 1..) = pipe.read(&mut chunk) {
        let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
        tail.bytes.extend(&chunk[..length]);
        let excess = tail.bytes.len().saturating_sub(STDERR_TAIL_BYTES);
        tail.bytes.drain(..excess);
        tail.has_flooded = pipe.limit() == 0;
    }
}
