"""Starts `mcp-census lab`, which prints a line of JSON when it is ready and another for each line of input."""

import contextlib
import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from scripts.lib.census import Row
from scripts.lib.process import Argument, background
from scripts.lib.script import ScriptError


@contextlib.contextmanager
def serving_lab(binary: Path, *arguments: Argument) -> Iterator[tuple[subprocess.Popen[bytes], Row]]:
    """Keep `mcp-census lab` up for the length of a `with` block; yield it, and what it printed when it was ready."""
    with background([binary, "lab", *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield process, _read_report(process)


@contextlib.contextmanager
def serving_corpus(binary: Path) -> Iterator[Row]:
    """Keep the specimens and their catalogues up for the length of a `with` block; yield their description."""
    with background([binary, "lab", "--json"], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        # This report is indented, so it ends with the first brace at the start of a line.
        text = b""
        while not text.endswith(b"\n}\n"):
            if not (line := process.stdout.readline()):
                raise ScriptError(f"the lab exited with {process.wait()}")
            text += line
        yield json.loads(text)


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


@dataclass(frozen=True)
class Services:
    """Two timestamp calendars and a data hub that are serving."""

    process: subprocess.Popen[bytes]
    calendars: list[str]
    hub: str
    hub_token: str

    def reach_block(self, height: int) -> Row:
        """Have the calendars anchor what they hold; return the report, which has `hub_violations`."""
        return tell_lab(self.process, str(height))


@contextlib.contextmanager
def serving_services(binary: Path) -> Iterator[Services]:
    """Keep the services up for the length of a `with` block."""
    with serving_lab(binary, "services") as (process, ready):
        yield Services(process, ready["calendars"], ready["hub"], ready["hub_token"])
