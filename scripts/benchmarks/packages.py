"""Time the census of real packages against installing and starting the same ones with no sandbox.

Both sides take one package at a time, from an empty cache. The census's time includes its start and its canaries.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from scripts.lib.census import result_rows
from scripts.lib.process import Argument, background, run
from scripts.lib.real_packages import OFFICIAL, probe_packages
from scripts.lib.report import print_table
from scripts.lib.script import ScriptError, add_common_arguments, run_script, work_folder

# Each with its command. These run outside any sandbox too, so they are only the protocol's own reference servers.
COMMANDS = {
    f"{OFFICIAL}everything@2026.8.31": "mcp-server-everything",
    f"{OFFICIAL}memory": "mcp-server-memory",
    f"{OFFICIAL}sequential-thinking": "mcp-server-sequential-thinking",
    f"{OFFICIAL}filesystem": "mcp-server-filesystem",
    "pypi:mcp-server-time==2026.10.19": "mcp-server-time",
    "pypi:mcp-server-fetch": "mcp-server-fetch",
    "pypi:mcp-server-git": "mcp-server-git",
}
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
TARGET_RATIO = 1.2


def install(line: str, folder: Path) -> Path:
    """Return the folder of its commands."""
    ecosystem, _, spec = line.partition(":")
    if ecosystem == "npm":
        flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
        run(["npm", "install", "--prefix", folder, "--cache", folder / "cache", *flags, spec])
        return folder / "node_modules/.bin"
    cache: list[Argument] = ["--cache-dir", folder / "cache"]
    run(["uv", "venv", "--python", "/usr/bin/python3", *cache, folder / "app"])
    run(["uv", "pip", "install", "--only-binary", ":all:", "--python", folder / "app", *cache, spec])
    return folder / "app/bin"


def bare_seconds(line: str, command: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        started = time.monotonic()
        program = install(line, Path(folder)) / command
        with background(
            [program], cwd=Path(folder), stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as server:
            assert server.stdin is not None
            assert server.stdout is not None
            request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}
            server.stdin.write(json.dumps(request).encode() + b"\n")
            server.stdin.flush()
            if b'"result"' not in server.stdout.readline():
                raise ScriptError(f"{line} did not start")
            return time.monotonic() - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "release")
    parser.add_argument("--rounds", type=int, default=3, help="how often to time each side, in turn (default: 3)")
    options = parser.parse_args()
    bare = []
    census = []
    with work_folder(None) as work:
        for number in range(options.rounds):
            bare.append(sum(bare_seconds(line, command) for line, command in COMMANDS.items()) / len(COMMANDS))
            folder = work / f"run-{number}"
            census.append(
                probe_packages(options.binary, folder, list(COMMANDS), "--concurrency", 1).wall_s / len(COMMANDS)
            )
            if any(row["state"] != "RUNS" for row in result_rows(folder)):
                raise ScriptError("a package did not run in the census")
    ratio = statistics.median(census) / statistics.median(bare)
    print_table(
        ["figure", "measured", "target"],
        [
            ["Bare install and start, per package", ", ".join(f"{seconds:.2f} s" for seconds in bare), ""],
            ["Census, per package", ", ".join(f"{seconds:.2f} s" for seconds in census), ""],
            ["Ratio of the medians", f"{ratio:.2f}", f"at most {TARGET_RATIO}"],
        ],
    )
    return 0 if ratio <= TARGET_RATIO else 1


if __name__ == "__main__":
    run_script(main)
