"""Publishes and verifies the large releases that benchmarks measure."""

import dataclasses
import json
import statistics
from dataclasses import dataclass
from pathlib import Path

from scripts.lib.census import replay_step, result_rows
from scripts.lib.figures import Figure
from scripts.lib.fleet import Fleet
from scripts.lib.process import Argument, Finished, run
from scripts.lib.script import ScriptError

LONG_TIMEOUT_S = 3600
MEMORY_LIMIT_MIB = 1024

SETTINGS = """version = 1
[publisher]
name = "The mcp-census lab"
vantage_point = "loopback"
lab_data = true
[publish]
key = "signing-key.pem"
with_evidence = true
"""


@dataclass(frozen=True)
class Publisher:
    """A folder with a key and a config, in which commands run."""

    binary: Path
    folder: Path

    @classmethod
    def create(cls, binary: Path, folder: Path) -> "Publisher":
        run([binary, "init", folder])
        (folder / "census.toml").write_text(SETTINGS)
        return cls(binary, folder)

    def run_by(self, binary: Path) -> "Publisher":
        return dataclasses.replace(self, binary=binary)

    def run(self, *arguments: Argument) -> Finished:
        return run([self.binary, *arguments], cwd=self.folder, timeout_s=LONG_TIMEOUT_S)

    def census(self, fleet: Fleet, release: str, *flags: Argument) -> Finished:
        """Return what `run` cost, provided that every row is right."""
        probing = ["--from", fleet.url_list, *fleet.network_flags, "--host-interval", "0s"]
        finished = self.run("run", f"run-{release}", *probing, "--out", release, "--id", release, *flags)
        fleet.check_rows(self.folder / release)
        return finished

    def verify(self, release: str) -> Finished:
        """Return what verifying cost, provided that it replayed."""
        verify = self.run("verify", release, "--did", "did.json", "--json")
        replay = replay_step(json.loads(verify.stdout))
        if replay["status"] != "passed":
            raise ScriptError(f"the release was not replayed: {replay['detail']}")
        return verify


def mean_tokens(release: Path) -> Figure:
    mean = statistics.fmean(row["tool_tokens"] for row in result_rows(release) if row["tools_complete"])
    return Figure("Tokens in a list, on average", f"{mean:,.0f}")


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
