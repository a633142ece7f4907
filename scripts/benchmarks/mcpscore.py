"""Runs `check` and mcpscore on each flawed server of the lab, and says what each finds and how long it takes."""

import argparse
import json
import statistics
from dataclasses import dataclass
from pathlib import Path

from scripts.lib import packages
from scripts.lib.lab import serving_lab
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import run
from scripts.lib.report import print_table
from scripts.lib.script import add_common_arguments, run_script


@dataclass(frozen=True)
class Findings:
    """What one tool made of one server."""

    failed_rules: set[str]
    wall_s: float


def with_check(binary: Path, url: str) -> Findings:
    finished = run([binary, "check", url, "--json"], check=False)
    rules = json.loads(finished.stdout)["rules"]
    return Findings({rule["id"] for rule in rules if rule["status"] == "fail"}, finished.wall_s)


def with_mcpscore(program: Path, url: str) -> Findings:
    finished = run([program, url, "--json", "--no-config"], check=False)
    try:
        report = json.loads(finished.stdout)
    except json.JSONDecodeError:
        return Findings({"(no report)"}, finished.wall_s)
    results = [*report.get("results", []), *(report.get("readiness") or {}).get("results", [])]
    return Findings({result["rule_id"] for result in results if not result["passed"]}, finished.wall_s)


def original_of(name: str) -> str:
    """The server that this one is a copy of."""
    if name.startswith("auth-"):
        return "sound-oauth"
    others = {
        "get-stream-modern": "sound-modern-only",
        "notification-refused": "modern-era",
        "version-token": "modern-era",
    }
    return others.get(name, "sound")


def new_failures(found: dict[str, Findings], name: str) -> set[str]:
    return found[name].failed_rules - found[original_of(name)].failed_rules


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "release")
    options = parser.parse_args()
    mcpscore = packages.MCPSCORE.install(options.tools) / "bin/mcpscore"
    enter_loopback_namespace()
    with serving_lab(options.binary, "flawed") as (_, served):
        urls = {name: url for name, url in served.items() if not name.startswith("odd-")}
        tools = {
            "check": {name: with_check(options.binary, url) for name, url in urls.items()},
            "mcpscore": {name: with_mcpscore(mcpscore, url) for name, url in urls.items()},
        }
    flawed = [name for name in urls if not name.startswith("sound")]
    rows = []
    for name in flawed:
        cells = [", ".join(sorted(new_failures(found, name))) or "-" for found in tools.values()]
        rows.append([name, *cells])
    print_table(["flaw", *(f"{tool}, beyond its original" for tool in tools)], rows)
    for tool, found in tools.items():
        median_s = statistics.median(findings.wall_s for findings in found.values())
        noticed = len([name for name in flawed if new_failures(found, name)])
        print(f"\n{tool}: a new finding on {noticed} of {len(flawed)}; a median of {median_s:.2f} s for each server")
        print(f"  on the sound server: {', '.join(sorted(found['sound'].failed_rules)) or 'none'}")
    return 0


if __name__ == "__main__":
    run_script(main)
