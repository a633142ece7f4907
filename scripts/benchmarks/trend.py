"""Measures `trend` over two releases of a lab fleet that changes between them. Exits 1 if it misses its target."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from scripts.lib.figures import Figure, report_figures, seconds_at_most
from scripts.lib.fleet import add_fleet_arguments, benchmark_fleet
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import run
from scripts.lib.release import LONG_TIMEOUT_S, publish_into, verify_with_replay
from scripts.lib.script import (
    ScriptError,
    absolute_path,
    add_common_arguments,
    positive_int,
    progress,
    run_script,
    work_folder,
)

MOST_SECONDS_BEYOND_VERIFYING = 20
CHANGED_PERCENT = 5
ROUNDS = ("before", "after")


def measure(options: argparse.Namespace, work: Path) -> Iterator[Figure]:
    with benchmark_fleet(options, work, options.endpoints) as fleet:
        for name in ROUNDS:
            progress(f"probing {options.endpoints:,} endpoints {name} the change")
            fleet.probe(work / f"run-{name}", "0s")
            fleet.change(CHANGED_PERCENT)
    progress("publishing and verifying")
    for name in ROUNDS:
        publish_into(options.binary, work / f"run-{name}", work / name)
    verify_s = sum(verify_with_replay(options.binary, work / name).wall_s for name in ROUNDS)
    releases = [work / name / "release" for name in ROUNDS]
    trend = run([options.binary, "trend", *releases, "--out", work / "trend"], timeout_s=LONG_TIMEOUT_S)

    period = json.loads((work / "trend/trend.json").read_text())["periods"][0]
    classed = [changed for changed in period["changed"] if changed["class"] is not None]
    expected = options.endpoints * CHANGED_PERCENT // 100
    if len(classed) != expected:
        raise ScriptError(f"{expected:,} endpoints changed, but the trend gives a class to {len(classed):,}")
    changes = sum(len(changed["changes"]) for changed in classed)
    yield Figure(f"Changed, of {options.endpoints:,} endpoints", f"{expected:,}, with {changes:,} changes")
    yield Figure("Wall time, verifying both releases", f"{verify_s:.1f} s")
    yield Figure("Wall time, trend", f"{trend.wall_s:.1f} s")
    yield seconds_at_most("Wall time beyond verifying", trend.wall_s - verify_s, MOST_SECONDS_BEYOND_VERIFYING)
    yield Figure("Peak RSS, trend", f"{trend.peak_rss_mib:.0f} MiB")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "release")
    add_fleet_arguments(parser)
    parser.add_argument("--keep", type=absolute_path, metavar="DIR", help="leave the releases and their trend here")
    parser.add_argument(
        "--endpoints",
        type=positive_int,
        default=35_000,
        help="of each release, in whole hundreds (default: %(default)s)",
    )
    options = parser.parse_args()
    if options.endpoints % 100:
        parser.error("give --endpoints in whole hundreds, so that the share that changes is exact")
    return options


def main() -> int:
    options = parse_options()
    enter_loopback_namespace()
    with work_folder(options.keep) as folder:
        return report_figures(list(measure(options, folder)))


if __name__ == "__main__":
    run_script(main)
