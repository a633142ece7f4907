"""Measures what tables add to `publish` and `verify`, or `verify` against another build. Exits 1 on a missed target."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from scripts.lib.baseline import add_baseline_arguments, compare_with_baseline
from scripts.lib.figures import Figure, at_most, memory_under, report_figures
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.real_fleet import add_fleet_arguments, benchmark_fleet
from scripts.lib.release import MEMORY_LIMIT_MIB, Publisher, mean_tokens
from scripts.lib.script import absolute_path, add_common_arguments, positive_int, progress, run_script, work_folder

MOST_WITH_TABLES = 1.5
MOST_OF_BASELINE = 0.5


def measure_tables(options: argparse.Namespace, work: Path) -> Iterator[Figure]:
    with benchmark_fleet(options, work, options.endpoints) as fleet:
        fleet.probe(work / "run", "0s")
    yield mean_tokens(work / "run")
    progress("publishing and verifying")
    publisher = Publisher.create(options.binary, work / "publisher")
    costs = {
        "publish": (
            publisher.run("publish", work / "run", "--out", "with"),
            publisher.run("publish", work / "run", "--out", "without", "--without-tables"),
        ),
        "verify": (publisher.verify("with"), publisher.verify("without")),
    }
    for command, (with_tables, without) in costs.items():
        yield Figure(f"CPU time, {command}", f"{with_tables.cpu_s:.1f} s with tables, {without.cpu_s:.1f} s without")
        yield at_most(f"CPU time, {command}, with over without", with_tables.cpu_s / without.cpu_s, MOST_WITH_TABLES)
        yield memory_under(f"Peak RSS, {command} with tables", with_tables.peak_rss_mib, MEMORY_LIMIT_MIB)


def measure_against_baseline(options: argparse.Namespace, work: Path) -> Iterator[Figure]:
    """Each build verifies its own release of one fleet, since an older one cannot read a newer format."""
    publishers = {side: Publisher.create(getattr(options, side), work / side) for side in ("binary", "baseline")}
    # Method 1 gives up at a quota.
    with benchmark_fleet(options, work, options.endpoints, has_quota=False) as fleet:
        for publisher in publishers.values():
            has_tables = "--without-tables" in publisher.run("run", "--help").stdout
            publisher.census(fleet, "release", *(["--without-tables"] if has_tables else []))
    yield mean_tokens(work / "binary/release")
    yield from compare_with_baseline(
        options, lambda copy, _name: publishers[copy.name].run_by(copy).verify("release"), MOST_OF_BASELINE
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "release")
    add_fleet_arguments(parser)
    add_baseline_arguments(parser)
    parser.add_argument("--keep", type=absolute_path, metavar="DIR", help="leave the releases here")
    parser.add_argument("--endpoints", type=positive_int, default=35_000, help="(default: %(default)s)")
    options = parser.parse_args()
    measure = measure_against_baseline if options.baseline else measure_tables
    enter_loopback_namespace()
    with work_folder(options.keep) as folder:
        return report_figures(list(measure(options, folder)))


if __name__ == "__main__":
    run_script(main)
