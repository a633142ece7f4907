#!/usr/bin/env python3
"""Measures `trend` over two releases of a lab fleet that changes between them. Exits 1 if it misses its target."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import harness
from benchmark_probe import Figure, count, report, start_fleet
from benchmark_verify import TIMEOUT_S, publish_into, verified
from harness import ScriptError

MOST_SECONDS_BEYOND_VERIFYING = 20
CHANGED_PERCENT = 5
ROUNDS = ("before", "after")


def measure(options: argparse.Namespace, work: Path) -> Iterator[Figure]:
    with start_fleet(options, work, options.endpoints) as fleet:
        for name in ROUNDS:
            harness.progress(f"probing {options.endpoints:,} endpoints {name} the change")
            fleet.probe(work / f"run-{name}", "0s")
            fleet.change(CHANGED_PERCENT)
    harness.progress("publishing and verifying")
    for name in ROUNDS:
        publish_into(options.binary, work / f"run-{name}", work / name)
    verify_s = sum(verified(options.binary, work / name).wall_s for name in ROUNDS)
    releases = [work / name / "release" for name in ROUNDS]
    trend = harness.run([options.binary, "trend", *releases, "--out", work / "trend"], timeout_s=TIMEOUT_S)

    period = json.loads((work / "trend/trend.json").read_text())["periods"][0]
    classed = [changed for changed in period["changed"] if changed["class"] is not None]
    expected = options.endpoints * CHANGED_PERCENT // 100
    if len(classed) != expected:
        raise ScriptError(f"{expected:,} endpoints changed, but the trend gives a class to {len(classed):,}")
    changes = sum(len(changed["changes"]) for changed in classed)
    yield Figure(f"Changed, of {options.endpoints:,} endpoints", f"{expected:,}, with {changes:,} changes")
    yield Figure("Wall time, verifying both releases", f"{verify_s:.1f} s")
    yield Figure("Wall time, trend", f"{trend.wall_s:.1f} s")
    beyond_s, most_s = trend.wall_s - verify_s, MOST_SECONDS_BEYOND_VERIFYING
    yield Figure("Wall time beyond verifying", f"{beyond_s:.1f} s", f"at most {most_s} s", beyond_s <= most_s)
    yield Figure("Peak RSS, trend", f"{trend.peak_rss_mib:.0f} MiB")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_common_arguments(parser, "release")
    add, path = parser.add_argument, harness.absolute_path
    add("--shape", type=path, required=True, metavar="CSV", help="how many hosts have how many endpoints")
    add("--tool-lists", type=path, required=True, metavar="FOLDER", help="the tool lists that the fleet serves")
    add("--keep", type=path, metavar="DIR", help="leave the releases and their trend here")
    add("--endpoints", type=count, default=35_000, help="of each release, in whole hundreds (default: %(default)s)")
    options = parser.parse_args()
    if options.endpoints % 100:
        parser.error("give --endpoints in whole hundreds, so that the share that changes is exact")
    return options


def main() -> int:
    options = parse_options()
    harness.enter_loopback_namespace()
    with harness.work_folder(options.keep) as folder:
        return report(list(measure(options, folder)))


if __name__ == "__main__":
    with harness.exit_on_script_error():
        sys.exit(main())
