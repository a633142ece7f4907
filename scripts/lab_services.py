"""Starts `mcp-census lab services`: two timestamp calendars and a data hub."""

import contextlib
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import harness
from harness import Row


@dataclass(frozen=True)
class Services:
    process: subprocess.Popen[bytes]
    calendars: list[str]
    hub: str
    hub_token: str

    def reach_block(self, height: int) -> Row:
        """Have the calendars anchor what they hold; return the report, which has `hub_violations`."""
        return harness.tell_lab(self.process, str(height))


@contextlib.contextmanager
def serving(binary: Path) -> Iterator[Services]:
    """Keep the services up for the length of a `with` block."""
    with harness.lab(binary, "services") as (process, ready):
        yield Services(process, ready["calendars"], ready["hub"], ready["hub_token"])
