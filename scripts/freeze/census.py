"""One census in the making: its work folder, its settings, and the commands that are run there."""

import json
import shlex
import shutil
import subprocess
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from scripts.lib.census import Row, read_rows
from scripts.lib.process import Argument, background, run, wait_until
from scripts.lib.script import ROOT, ScriptError

STORED = ROOT / "pipeline/cli/tests/stored"
KEY = "--key keys/signing-key.pem"
GZIP_WINDOW = 16 + zlib.MAX_WBITS

# The tables of census.toml, by name.
Settings = Mapping[str, Mapping[str, object]]

COMMON_SETTINGS: Settings = {
    "publisher": {"name": "The mcp-census lab", "vantage_point": "loopback", "lab_data": True},
    "network": {"allow_net": ["127.0.0.1/32"]},
    "frame": {"page_interval": "1ms"},
    "probe": {"host_interval": "5ms"},
}


@dataclass(frozen=True)
class Programs:
    """The binary whose method is frozen, the last released one, and the folder of uv."""

    binary: Path
    method: int
    released: Path
    released_method: int
    uv: Path


class Census:
    """Commands run in `folder` and name only relative paths. `keep` copies what is to be frozen into `frozen`."""

    def __init__(self, programs: Programs, folder: Path, frozen: Path) -> None:
        self.programs = programs
        self.folder = folder
        self.frozen = frozen
        # All that a command inherits, so that no token, cache or npm setting of the user's shapes the data.
        self.environment = {"PATH": f"{programs.uv}:/usr/local/bin:/usr/bin:/bin", "HOME": str(folder / "home")}
        (folder / "home").mkdir(parents=True)

    def write(self, name: str, content: str | bytes) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def write_json(self, name: str, value: object) -> None:
        self.write(name, json.dumps(value, indent=1) + "\n")

    def configure(self, settings: Settings, *, did_web: str | None = None) -> None:
        """Write census.toml with these settings over the common ones, and make a key."""
        lines = ["version = 1"]
        for table in {**COMMON_SETTINGS, **settings}:
            values = {**COMMON_SETTINGS.get(table, {}), **settings.get(table, {})}
            # TOML spells these strings, numbers, booleans and lists as JSON does.
            lines += ["", f"[{table}]", *(f"{name} = {json.dumps(value)}" for name, value in values.items())]
        self.write("census.toml", "\n".join(lines) + "\n")
        self.run("keygen keys" if did_web is None else f"keygen keys --did-web {did_web}")

    def network_flags(self, lab: Row) -> str:
        """The flags that lead a command to this lab's names and certificates."""
        self.write("ca.pem", lab["ca_pem"])
        return f"--dns-server {lab['dns_server']} --ca-cert ca.pem"

    def run(self, arguments: str, *, binary: Path | None = None) -> None:
        run(self._command(binary or self.programs.binary, arguments), cwd=self.folder)

    def publish(self, flags: str = "") -> None:
        self.run(f"publish run --out release --with-evidence {KEY} {flags}".strip())

    def kill_probe(self, flags: str, *, after_attempts: int) -> None:
        """Probe one host at a time, kill the probe part of the way, and copy its run folder to `unfinished`."""
        command = self._command(self.programs.binary, f"probe run --concurrency 1 {flags}")
        with background(command, cwd=self.folder, stdout=subprocess.DEVNULL) as probe:
            wait_until(
                f"the probe had made {after_attempts} attempts",
                lambda: probe.poll() is not None or self._journaled_attempts() >= after_attempts,
            )
            if probe.poll() is not None:
                raise ScriptError(f"the probe exited with {probe.returncode} before it could be killed")
        shutil.copytree(self.folder / "run", self.folder / "unfinished")

    def rows(self, parent: str = "run") -> list[Row]:
        """The results and the rows that were not attempted, of a run folder or a release."""
        probe = self.folder / parent / "probe"
        return [*read_rows(probe / "results.public.jsonl.gz"), *read_rows(probe / "not_attempted.jsonl.gz")]

    def keep(self, *names: str) -> None:
        self.frozen.mkdir(parents=True)
        for name in names:
            source = self.folder / name
            if source.is_dir():
                shutil.copytree(source, self.frozen / name)
            else:
                shutil.copy(source, self.frozen)

    def _command(self, binary: Path, arguments: str) -> list[Argument]:
        variables = [f"{name}={value}" for name, value in self.environment.items()]
        return ["env", "--ignore-environment", *variables, binary, *shlex.split(arguments)]

    def _journaled_attempts(self) -> int:
        """Each event of a journal is a gzip member of its own. The last may be half written."""
        journal = self.folder / "run/journal/probe.jsonl.gz"
        unread = journal.read_bytes() if journal.exists() else b""
        attempts = 0
        while unread:
            member = zlib.decompressobj(GZIP_WINDOW)
            event = member.decompress(unread)
            if member.eof and json.loads(event)["event"] == "attempt":
                attempts += 1
            unread = member.unused_data
        return attempts
