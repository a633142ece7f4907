"""Starts `mcp-census lab services`: two timestamp calendars and a data hub."""

import contextlib
import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import harness
from harness import Row, ScriptError


@dataclass(frozen=True)
class Services:
    process: subprocess.Popen[bytes]
    calendars: list[str]
    hub: str
    hub_token: str

    def reach_block(self, height: int) -> Row:
        """Have the calendars anchor what they hold; return the report, which has `hub_violations`."""
        assert self.process.stdin is not None
        self.process.stdin.write(f"{height}\n".encode())
        self.process.stdin.flush()
        return _read_report(self.process)


@contextlib.contextmanager
def serving(binary: Path) -> Iterator[Services]:
    """Keep the services up for the length of a `with` block."""
    with harness.background([binary, "lab", "services"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        ready = _read_report(process)
        yield Services(process, ready["calendars"], ready["hub"], ready["hub_token"])


def _read_report(process: subprocess.Popen[bytes]) -> Row:
    assert process.stdout is not None
    if not (line := process.stdout.readline()):
        raise ScriptError(f"the lab's services exited with {process.wait()}")
    return dict(json.loads(line))
