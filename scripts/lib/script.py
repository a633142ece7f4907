"""What every script starts from: the repository's paths, the common flags, and how an error ends it."""

import argparse
import contextlib
import os
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / "scripts"
PROGRAMS = SCRIPTS / "programs"
TARGET = ROOT / "target"
# Resolved, so that checkouts which link to one folder of tools share what is installed there.
TOOLS = (TARGET / "tools").resolve()


class ScriptError(Exception):
    """A step failed in a way that its message explains, so no traceback is wanted."""


def run_script(main: Callable[[], int]) -> NoReturn:
    """Exit with the status of `main`, or with 2 after a `ScriptError`."""
    # Unwinding on SIGTERM stops the children too.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        sys.exit(main())
    except ScriptError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


def add_common_arguments(parser: argparse.ArgumentParser, profile: str) -> None:
    """Add `--binary`, which defaults to the build of this Cargo profile, and `--tools`."""
    parser.add_argument(
        "--binary",
        type=executable,
        # As text, since argparse checks no other default.
        default=os.environ.get("MCP_CENSUS") or str(TARGET / profile / "mcp-census"),
        help=f"the program under test (default: $MCP_CENSUS, else target/{profile}/mcp-census)",
    )
    add_tools_argument(parser)


def add_tools_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tools",
        type=absolute_path,
        default=TOOLS,
        help="where installed packages are kept between runs (default: target/tools)",
    )


def absolute_path(text: str) -> Path:
    return Path(text).resolve()


def executable(text: str) -> Path:
    binary = absolute_path(text)
    if not os.access(binary, os.X_OK):
        raise ScriptError(f"{binary} is not a program: build it with cargo, or name another")
    return binary


def positive_int(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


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
