//! A child that speaks in lines. Dropping it ends it, and whatever it started.

use std::{
    io::{self, BufRead as _, BufReader, Read, Write as _},
    os::unix::process::CommandExt as _,
    process::{Child, Stdio},
    sync::{
        Arc, Mutex, PoisonError,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread,
    time::{Duration, Instant},
};

use census_model::{Method, evidence::Ending};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitIdStatus, kill_process_group, waitid};

const ERROR_TAIL_BYTES: usize = 4096;
/// For a server to end by itself once its input has closed, and again once it has been asked to.
const GRACE: Duration = Duration::from_millis(500);

pub struct Process {
    child: Child,
    max_line_bytes: usize,
    input: Option<Sender<String>>,
    output: Receiver<Vec<u8>>,
    errors: Arc<Mutex<Errors>>,
}

#[derive(Default, Clone)]
pub struct Errors {
    tail: Vec<u8>,
    /// There was too much, and the pipe was closed.
    pub has_flooded: bool,
}

impl Errors {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.tail).into_owned()
    }
}

impl Process {
    /// Each pipe has a thread, so that a child which neither reads nor writes cannot hold up a deadline.
    pub fn start(command: &mut std::process::Command, method: &Method) -> io::Result<Self> {
        let max_line_bytes = method.limits.answer_bytes;
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.process_group(0).spawn()?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::Error::other("it has no pipes"));
        };
        let (input, to_write) = mpsc::channel::<String>();
        let (read, output) = mpsc::sync_channel(1);
        thread::spawn(move || to_write.iter().try_for_each(|line| stdin.write_all((line + "\n").as_bytes())));
        thread::spawn(move || {
            let mut stdout = BufReader::new(stdout);
            let mut line = Vec::new();
            while stdout
                .by_ref()
                .take(max_line_bytes as u64 + 1)
                .read_until(b'\n', &mut line)
                .is_ok_and(|bytes| bytes > 0)
                && read.send(std::mem::take(&mut line)).is_ok()
            {}
        });
        let errors = Arc::default();
        let kept = Arc::clone(&errors);
        thread::spawn(move || keep_tail(stderr.take(max_line_bytes as u64), &kept));
        Ok(Self { child, max_line_bytes, input: Some(input), output, errors })
    }

    /// A child that has gone shows when its answer is read.
    pub fn send(&self, line: String) {
        self.input.iter().for_each(|input| _ = input.send(line.clone()));
    }

    pub fn read_line(&self, deadline: Instant) -> Result<String, Ending> {
        let left = deadline.checked_duration_since(Instant::now()).ok_or(Ending::ReadTimeout)?;
        match self.output.recv_timeout(left) {
            Ok(line) if line.len() > self.max_line_bytes => Err(Ending::TooLarge),
            Ok(line) => Ok(String::from_utf8_lossy(&line).into_owned()),
            Err(RecvTimeoutError::Timeout) => Err(Ending::ReadTimeout),
            Err(RecvTimeoutError::Disconnected) => Err(Ending::ConnectionLost),
        }
    }

    /// What it has written to standard error so far.
    pub fn errors(&self) -> Errors {
        self.errors.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Gives a child that is on its way out the time to finish its last words. `None` if it goes on, or was killed.
    pub fn exit_code(&self) -> Option<i32> {
        wait_until(|| Arc::strong_count(&self.errors) == 1 && self.ending().is_some());
        self.ending()?.exit_status()
    }

    fn ending(&self) -> Option<WaitIdStatus> {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        waitid(WaitId::Pid(Pid::from_child(&self.child)), peek).ok().flatten()
    }
}

impl Drop for Process {
    /// The child is reaped last, so that its group's id cannot have gone to another.
    fn drop(&mut self) {
        self.input = None;
        let id = Pid::from_child(&self.child);
        for signal in [Signal::TERM, Signal::KILL] {
            wait_until(|| self.ending().is_some());
            let _ = kill_process_group(id, signal);
        }
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn wait_until(holds: impl Fn() -> bool) {
    let deadline = Instant::now() + GRACE;
    while !holds() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(2));
    }
}

fn keep_tail(mut pipe: io::Take<impl Read>, errors: &Mutex<Errors>) {
    let mut chunk = [0; ERROR_TAIL_BYTES];
    while let Ok(bytes @ 1..) = pipe.read(&mut chunk) {
        let Errors { tail, has_flooded } = &mut *errors.lock().unwrap_or_else(PoisonError::into_inner);
        tail.extend(&chunk[..bytes]);
        tail.drain(..tail.len().saturating_sub(ERROR_TAIL_BYTES));
        *has_flooded = pipe.limit() == 0;
    }
}
