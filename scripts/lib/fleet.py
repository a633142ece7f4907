"""Starts `mcp-census lab fleet`, probes it, and checks the rows against what each endpoint is."""

import contextlib
import dataclasses
import json
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from scripts.lib.census import Row, frame_and_plan, result_rows
from scripts.lib.lab import serving_lab, tell_lab
from scripts.lib.process import Argument, Finished, run
from scripts.lib.script import ScriptError

# By the first segment of an endpoint's path.
EXPECTED: dict[str, Row] = {
    "legacy": {"state": "RESPONDED", "era": "legacy", "tools_complete": True},
    "modern": {"state": "RESPONDED", "era": "modern", "tools_complete": True},
    "auth": {"state": "AUTH_REQUIRED"},
    "gone": {"state": "NOT_MCP"},
}
PROBE_TIMEOUT_S = 2 * 3600


def kind_of(endpoint: str) -> str:
    return urlsplit(endpoint).path.split("/")[1]


@dataclass(frozen=True)
class Fleet:
    """A fleet that is serving."""

    binary: Path
    folder: Path
    process: subprocess.Popen[bytes]
    dns_server: str
    endpoints: int

    @property
    def url_list(self) -> Path:
        return self.folder / "urls.txt"

    @property
    def ca_certificate(self) -> Path:
        return self.folder / "ca.pem"

    @property
    def network_flags(self) -> list[Argument]:
        return ["--allow-net", "127.0.0.0/8", "--dns-server", self.dns_server, "--ca-cert", self.ca_certificate]

    def busiest_host_requests(self) -> int:
        """The most requests that any one host has had since the fleet started."""
        return int(tell_lab(self.process, "")["busiest_host_requests"])

    def requests(self) -> int:
        return int(tell_lab(self.process, "")["requests"])

    def next_night(self) -> None:
        """Make one tool list in twenty change."""
        tell_lab(self.process, "night")

    def probed_by(self, binary: Path) -> "Fleet":
        """The same fleet, with another binary to take its census."""
        return dataclasses.replace(self, binary=binary)

    def probe(self, run_folder: Path, host_interval: str, *, open_files: int | None = None) -> Finished:
        """Take a census of the fleet; return what `probe` alone cost, provided that every row is right."""
        frame_and_plan(self.binary, run_folder, self.url_list)
        limit = [] if open_files is None else ["prlimit", f"--nofile={open_files}:{open_files}"]
        command = [*limit, self.binary, "probe", run_folder, *self.network_flags, "--host-interval", host_interval]
        finished = run(command, timeout_s=PROBE_TIMEOUT_S)
        self.check_rows(run_folder)
        return finished

    def check_rows(self, run_folder: Path) -> None:
        # Sums of hashes stand in for sets, which would swell this process and so the next child's peak memory.
        count = 0
        hash_sum = 0
        for row in result_rows(run_folder):
            expected = EXPECTED[kind_of(row["endpoint"])]
            if any(row.get(key) != value for key, value in expected.items()):
                raise ScriptError(f"expected {json.dumps(expected)}, got {json.dumps(row)}")
            count += 1
            hash_sum += hash(row["endpoint"])
        with self.url_list.open() as urls:
            if hash_sum != sum(hash(url.strip()) for url in urls):
                raise ScriptError(f"the {count:,} rows are not one for each of the {self.endpoints:,} endpoints")


@contextlib.contextmanager
def serving_fleet(binary: Path, folder: Path, flags: Sequence[Argument]) -> Iterator[Fleet]:
    """Keep a fleet up for the length of a `with` block."""
    folder.mkdir(parents=True)
    with serving_lab(binary, "fleet", "--dir", folder, *flags) as (process, ready):
        yield Fleet(binary, folder, process, ready["dns_server"], ready["endpoints"])
