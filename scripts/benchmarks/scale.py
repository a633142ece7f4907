"""Measures `run`, `verify` and `site` on a fleet, and on one ten times as large. Exits 1 on a missed target."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from scripts.lib.figures import Figure, at_most, memory_under, report_figures
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import Finished
from scripts.lib.real_fleet import add_fleet_arguments, benchmark_fleet
from scripts.lib.release import MEMORY_LIMIT_MIB, Publisher, bytes_in, mean_tokens
from scripts.lib.script import absolute_path, add_common_arguments, positive_int, progress, run_script, work_folder

GROWTH = 10
MOST_CPU_GROWTH = 1.2


def costs(options: argparse.Namespace, folder: Path, endpoints: int) -> dict[str, Finished]:
    progress(f"{endpoints:,} endpoints")
    publisher = Publisher.create(options.binary, folder)
    with benchmark_fleet(options, folder, endpoints) as fleet:
        census = publisher.census(fleet, "release")
    site = publisher.run("site", "release", "--did", "did.json", "--no-cache", "--out", "site")
    return {"run": census, "verify": publisher.verify("release"), "site": site}


def measure(options: argparse.Namespace, work: Path) -> Iterator[Figure]:
    endpoints = GROWTH * options.endpoints
    smaller = costs(options, work / "smaller", options.endpoints)
    larger = costs(options, work / "larger", endpoints)
    yield mean_tokens(work / "larger/release")
    yield Figure(f"Release of {endpoints:,} endpoints", f"{bytes_in(work / 'larger/release') / 2**20:.0f} MiB")
    for command, cost in larger.items():
        yield Figure(f"Time, {command}", f"{cost.wall_s:.0f} s, and {cost.cpu_s:.0f} s of CPU")
        growth = cost.cpu_s / smaller[command].cpu_s / GROWTH
        yield at_most(f"CPU per endpoint, {command}, larger over smaller", growth, MOST_CPU_GROWTH)
        yield memory_under(f"Peak RSS, {command}", cost.peak_rss_mib, MEMORY_LIMIT_MIB)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "release")
    add_fleet_arguments(parser)
    parser.add_argument("--keep", type=absolute_path, metavar="DIR", help="leave the releases here")
    parser.add_argument(
        "--endpoints", type=positive_int, default=10_000, help="of the smaller fleet (default: %(default)s)"
    )
    options = parser.parse_args()
    enter_loopback_namespace()
    with work_folder(options.keep) as folder:
        return report_figures(list(measure(options, folder)))


if __name__ == "__main__":
    run_script(main)
