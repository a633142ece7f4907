#!/usr/bin/env python3
"""Runs `check` and mcpscore on each flawed server of the lab, and says what each finds and how long it takes."""

import argparse
import json
import statistics
import sys
from pathlib import Path

import harness
import packages

Findings = tuple[set[str], float]


def with_check(binary: Path, url: str) -> Findings:
    finished = harness.run([binary, "check", url, "--json"], check=False)
    return {rule["id"] for rule in json.loads(finished.stdout)["rules"] if rule["status"] == "fail"}, finished.wall_s


def with_mcpscore(program: Path, url: str) -> Findings:
    finished = harness.run([program, url, "--json", "--no-config"], check=False)
    try:
        report = json.loads(finished.stdout)
    except json.JSONDecodeError:
        return {"(no report)"}, finished.wall_s
    results = [*report.get("results", []), *(report.get("readiness") or {}).get("results", [])]
    return {result["rule_id"] for result in results if not result["passed"]}, finished.wall_s


def baseline_of(name: str) -> str:
    """The server that this one is a copy of."""
    if name.startswith("auth-"):
        return "sound-oauth"
    others = {
        "get-stream-modern": "sound-modern-only",
        "notification-refused": "modern-era",
        "version-token": "modern-era",
    }
    return others.get(name, "sound")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_common_arguments(parser, "release")
    options = parser.parse_args()
    mcpscore = packages.MCPSCORE.install(options.tools) / "bin/mcpscore"
    harness.enter_loopback_namespace()
    with harness.lab(options.binary, "flawed") as (_, served):
        urls = {name: url for name, url in served.items() if not name.startswith("odd-")}
        tools = {
            "check": {name: with_check(options.binary, url) for name, url in urls.items()},
            "mcpscore": {name: with_mcpscore(mcpscore, url) for name, url in urls.items()},
        }
    flawed = [name for name in urls if not name.startswith("sound")]
    news = {
        tool: {name: found[name][0] - found[baseline_of(name)][0] for name in flawed} for tool, found in tools.items()
    }
    rows = [[name, *(", ".join(sorted(news[tool][name])) or "-" for tool in tools)] for name in flawed]
    harness.print_table(["flaw", *(f"{tool}, beyond its original" for tool in tools)], rows)
    for tool, found in tools.items():
        median_s = statistics.median(seconds for _, seconds in found.values())
        noticed = sum(map(bool, news[tool].values()))
        print(f"\n{tool}: a new finding on {noticed} of {len(flawed)}; a median of {median_s:.2f} s for each server")
        print(f"  on the sound server: {', '.join(sorted(found['sound'][0])) or 'none'}")
    return 0


if __name__ == "__main__":
    with harness.exit_on_script_error():
        sys.exit(main())
