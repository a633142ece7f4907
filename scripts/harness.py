"""What the scripts share: pinned tools, a loopback-only namespace, child processes, and a run folder's rows."""

import argparse
import contextlib
import fcntl
import gzip
import json
import os
import resource
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

SCRIPTS = Path(__file__).resolve().parent
TARGET = SCRIPTS.parent / "target"

Argument = str | int | Path
Row = dict[str, Any]

# Set across the re-execution, so that the script can tell that it has arrived.
_ISOLATED = "MCP_CENSUS_SCRIPT_ISOLATED"


class ScriptError(Exception):
    """A step failed in a way that its message explains, so no traceback is wanted."""


def add_common_arguments(parser: argparse.ArgumentParser, profile: str) -> None:
    """Add `--binary`, which defaults to the build of this Cargo profile, and `--tools`."""
    parser.add_argument(
        "--binary",
        type=_program,
        # As text, since argparse checks no other default.
        default=os.environ.get("MCP_CENSUS") or str(TARGET / profile / "mcp-census"),
        help=f"the program under test (default: $MCP_CENSUS, else target/{profile}/mcp-census)",
    )
    parser.add_argument(
        "--tools",
        type=absolute_path,
        default=TARGET / "tools",
        help="where installed packages are kept between runs (default: target/tools)",
    )


def absolute_path(text: str) -> Path:
    return Path(text).resolve()


def _program(text: str) -> Path:
    binary = absolute_path(text)
    if not os.access(binary, os.X_OK):
        raise ScriptError(f"{binary} is not a program: build it with cargo, or name another with --binary")
    return binary


@contextlib.contextmanager
def exit_on_script_error() -> Iterator[None]:
    """Report a `ScriptError` with exit 2, and unwind on SIGTERM so that children are stopped too."""
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        yield
    except ScriptError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def wait_until(what: str, holds: Callable[[], bool], timeout_s: float = 60) -> None:
    deadline = time.monotonic() + timeout_s
    while not holds():
        if time.monotonic() > deadline:
            raise ScriptError(f"waited {timeout_s:g} s in vain until {what}")
        time.sleep(0.1)


def install_once(folder: Path, commands: Sequence[Sequence[Argument]]) -> Path:
    """Fill `folder` by running `commands`, unless the very same commands filled it before."""
    stamp = folder / "installed-by.json"
    recipe = json.dumps([list(map(str, command)) for command in commands])
    if stamp.is_file() and stamp.read_text() == recipe:
        return folder
    progress(f"installing {folder.name}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    for command in commands:
        run(command, timeout_s=1800)
    stamp.write_text(recipe)
    return folder


def install_npm(folder: Path, pins: Sequence[str]) -> Path:
    """Install npm packages without running their install scripts; return `folder`."""
    flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock", "--no-update-notifier"]
    return install_once(folder, [["npm", "install", "--prefix", folder, *flags, *pins]])


def install_pip(folder: Path, pins: Sequence[str]) -> Path:
    """Install wheels, which run no code on the way in, into a virtual environment; return `folder`."""
    flags = ["--quiet", "--disable-pip-version-check", "--only-binary", ":all:"]
    create: list[Argument] = [Path(sys.executable).resolve(), "-m", "venv", folder]
    return install_once(folder, [create, [folder / "bin/python", "-m", "pip", "install", *flags, *pins]])


def install_conda(folder: Path, pins: Sequence[str]) -> Path:
    """Install programs from conda-forge, and from no other channel; return `folder`."""
    flags = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
    return install_once(folder, [["micromamba", "create", "--prefix", folder, *flags, *pins]])


def beside_node_modules(program: Path, folder: Path) -> Path:
    """Copy an ES module into an npm folder, since Node looks for its imports from where the file lies."""
    return Path(shutil.copy(program, folder))


def enter_loopback_namespace(*, private_mounts: bool = False) -> None:
    """Start this script again where loopback is the only network, and return once there.

    Whatever comes before the call runs twice, so it must be cheap to repeat, as the installers are.
    """
    if os.environ.get(_ISOLATED) != str(os.getpid()):
        command = ["unshare", "--net"]
        if private_mounts:
            command.append("--mount")
        if os.geteuid() != 0:
            command.append("--map-root-user")
        if shutil.which("unshare") is None:
            raise ScriptError("`unshare` is missing: these scripts need Linux with util-linux")
        # A proxy cannot be reached from in there, and some clients would send even loopback requests to it.
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        sys.stdout.flush()
        os.execvpe("unshare", [*command, *sys.orig_argv], {**environment, _ISOLATED: str(os.getpid())})
    set_loopback(up=True)
    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))


def set_loopback(*, up: bool) -> None:
    """Do what `ip link set lo up` or `down` does, without needing iproute2."""
    if os.environ.get(_ISOLATED) != str(os.getpid()):
        raise ScriptError("loopback is changed only inside a namespace of our own")
    siocgifflags, siocsifflags, iff_up = 0x8913, 0x8914, 0x1
    ifreq = struct.Struct("16sH22x")
    with socket.socket(type=socket.SOCK_DGRAM) as handle:
        name, flags = ifreq.unpack(fcntl.ioctl(handle, siocgifflags, ifreq.pack(b"lo", 0)))
        fcntl.ioctl(handle, siocsifflags, ifreq.pack(name, flags | iff_up if up else flags & ~iff_up))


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


@contextlib.contextmanager
def lab(binary: Path, *arguments: Argument) -> Iterator[tuple[subprocess.Popen[bytes], Row]]:
    """Keep `mcp-census lab` up for the length of a `with` block; yield it, and what it printed when it was ready."""
    with background([binary, "lab", *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield process, _read_report(process)


def tell_lab(process: subprocess.Popen[bytes], line: str) -> Row:
    """Give the lab a line of input; return its answer."""
    assert process.stdin is not None
    process.stdin.write(f"{line}\n".encode())
    process.stdin.flush()
    return _read_report(process)


def _read_report(process: subprocess.Popen[bytes]) -> Row:
    assert process.stdout is not None
    if not (line := process.stdout.readline()):
        raise ScriptError(f"the lab exited with {process.wait()}")
    return dict(json.loads(line))


@contextlib.contextmanager
def work_folder(keep: Path | None) -> Iterator[Path]:
    """Yield `keep`, or a temporary folder when there is nothing to keep."""
    if keep is None:
        with tempfile.TemporaryDirectory(prefix="mcp-census-") as temporary:
            yield Path(temporary)
        return
    keep.mkdir(parents=True, exist_ok=True)
    if any(keep.iterdir()):
        raise ScriptError(f"{keep} is not empty, and a probe would take up the run in it: name a new folder")
    yield keep


def frame_and_plan(binary: Path, run_folder: Path, url_list: Path) -> None:
    run([binary, "frame", run_folder, "--from", url_list])
    run([binary, "plan", run_folder])


def read_rows(path: Path) -> Iterator[Row]:
    """Stream a gzipped JSON Lines file."""
    with gzip.open(path) as lines:
        yield from map(json.loads, lines)


def result_rows(run_folder: Path) -> Iterator[Row]:
    return read_rows(run_folder / "probe/results.public.jsonl.gz")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown that also lines up in a terminal."""
    body = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    for cells in (header, ["-" * width for width in widths], *body):
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True)) + " |")


def report_check(name: str, passed: bool, detail: object = "") -> bool:
    """Print one check's line, with the detail only if it failed; return `passed`."""
    print(f"ok    {name}" if passed else f"FAIL  {name}: {detail}", flush=True)
    return passed


def report_tally(outcomes: Sequence[bool]) -> int:
    """Print the closing line; return the exit code."""
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    return 0 if outcomes and all(outcomes) else 1
