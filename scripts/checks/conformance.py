"""Runs the probe through those client scenarios of the official MCP conformance suite that call no tool."""

import argparse
import json
import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from scripts.lib import packages
from scripts.lib.install import install_once
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import Argument, run
from scripts.lib.report import print_table, report_tally
from scripts.lib.script import ROOT, ScriptError, absolute_path, add_common_arguments, run_script, work_folder

SCENARIOS = ("initialize", "request-metadata", "http-standard-headers", "json-schema-ref-no-deref")
STATUSES = ("SUCCESS", "FAILURE", "WARNING", "SKIPPED")
NODE_MAJOR = 22


def recent_node(tools: Path) -> Path:
    """Find a Node.js that is new enough for the suite, installing one if need be."""
    if node := shutil.which("node"):
        version = run([node, "--version"]).stdout
        if int(version.removeprefix("v").partition(".")[0]) >= NODE_MAJOR:
            return Path(node)
    folder = tools / f"node-{NODE_MAJOR}"
    if not folder.exists() and shutil.which("micromamba") is None:
        raise ScriptError(f"the suite needs Node.js {NODE_MAJOR}: put it on PATH, or micromamba to install it with")
    create: list[Argument] = ["micromamba", "create", "--yes", "--prefix", folder, "--channel", "conda-forge"]
    return install_once(folder, [[*create, f"nodejs={NODE_MAJOR}"]]) / "bin/node"


def run_scenario(suite: Sequence[Argument], binary: Path, scenario: str, output: Path) -> tuple[bool, Counter[str]]:
    """Return whether the scenario passed, and how many of its checks had each status."""
    client = shlex.join([sys.executable, "-m", "scripts.checks.conformance_client", str(binary)])
    arguments: list[Argument] = ["--command", client, "--scenario", scenario, "--output-dir", output]
    finished = run([*suite, "client", *arguments, "--timeout", 120_000], cwd=ROOT, check=False)
    checks = [check for path in output.rglob("checks.json") for check in json.loads(path.read_text())]
    counts = Counter(check["status"] for check in checks)
    # A client that never reaches a check fails none, so at least one must have succeeded.
    passed = finished.exit_code == 0 and counts["SUCCESS"] > 0 and counts["FAILURE"] + counts["WARNING"] == 0
    if not passed:
        print(f"{scenario} failed:\n{finished.stdout}{finished.stderr}")
    return passed, counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "debug")
    parser.add_argument("--keep", type=absolute_path, metavar="DIR", help="leave the suite's reports here")
    options = parser.parse_args()

    suite = [recent_node(options.tools), packages.CONFORMANCE.install(options.tools) / "node_modules/.bin/conformance"]
    enter_loopback_namespace()
    table = []
    outcomes = []
    with work_folder(options.keep) as folder:
        for scenario in SCENARIOS:
            passed, counts = run_scenario(suite, options.binary, scenario, folder / scenario)
            outcomes.append(passed)
            table.append([scenario, *(counts[status] for status in STATUSES), "passed" if passed else "FAILED"])
    print_table(["scenario", *map(str.lower, STATUSES), "result"], table)
    return report_tally(outcomes)


if __name__ == "__main__":
    run_script(main)
