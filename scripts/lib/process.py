"""Runs child processes, measures what they cost, and leaves none behind."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from scripts.lib.script import ScriptError

Argument = str | int | Path

START_TIMEOUT_S = 300


def wait_until(what: str, holds: Callable[[], bool], timeout_s: float = 60) -> None:
    deadline = time.monotonic() + timeout_s
    while not holds():
        if time.monotonic() > deadline:
            raise ScriptError(f"waited {timeout_s:g} s in vain until {what}")
        time.sleep(0.1)


@dataclass(frozen=True)
class Finished:
    """A command that has ended, and what it cost."""

    exit_code: int
    stdout: str
    stderr: str
    wall_s: float
    cpu_s: float
    # Linux starts a child's count at its parent's size, so a script that reports this must stay small.
    peak_rss_mib: float


def run(
    command: Sequence[Argument],
    *,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    timeout_s: float = 300,
    check: bool = True,
) -> Finished:
    """Run a command to its end with `env` added; with `check`, any exit but 0 is a `ScriptError`."""
    name = " ".join(map(str, command))
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        started = time.monotonic()
        with background(command, env=env, cwd=cwd, stdout=stdout, stderr=stderr) as child:
            # An interval timer, because waiting with a timeout would poll and would lose the resource usage.
            previous = signal.signal(signal.SIGALRM, lambda _number, _frame: os.killpg(child.pid, signal.SIGKILL))
            signal.setitimer(signal.ITIMER_REAL, timeout_s)
            try:
                _, status, usage = os.wait4(child.pid, 0)
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
                signal.signal(signal.SIGALRM, previous)
            wall_s = time.monotonic() - started
            child.returncode = os.waitstatus_to_exitcode(status)
        finished = Finished(
            exit_code=child.returncode,
            stdout=_read_back(stdout),
            stderr=_read_back(stderr),
            wall_s=wall_s,
            cpu_s=usage.ru_utime + usage.ru_stime,
            peak_rss_mib=usage.ru_maxrss / 1024,
        )
    if check and finished.exit_code != 0:
        ending = f"ran past {timeout_s:g} s" if wall_s >= timeout_s else f"exited with {finished.exit_code}"
        raise ScriptError(f"`{name}` {ending}\n{finished.stdout[-2000:]}{finished.stderr[-2000:]}")
    return finished


def _read_back(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


@contextlib.contextmanager
def background(
    command: Sequence[Argument],
    *,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    stdin: int = subprocess.DEVNULL,
    stdout: IO[bytes] | int | None = None,
    stderr: IO[bytes] | int | None = None,
) -> Iterator[subprocess.Popen[bytes]]:
    """Keep a command running for the length of a `with` block, then end it and whatever it started."""
    try:
        child = subprocess.Popen(
            list(map(str, command)),
            env={**os.environ, **(env or {})},
            cwd=cwd,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            process_group=0,
        )
    except OSError as error:
        raise ScriptError(f"cannot start {command[0]}: {error.strerror}") from error
    with child:
        try:
            yield child
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)


def starts_listening(child: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + START_TIMEOUT_S
    while child.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
            return True
        time.sleep(0.1)
    return False
