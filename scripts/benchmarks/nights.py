"""Measures a nightly series of a fleet in which one list in twenty changes each night. Exits 1 on a missed target."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from scripts.lib.figures import Figure, at_most, report_figures
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import Finished
from scripts.lib.real_fleet import add_fleet_arguments, benchmark_fleet
from scripts.lib.release import Publisher, mean_tokens
from scripts.lib.script import absolute_path, add_common_arguments, positive_int, progress, run_script, work_folder

MOST_NEW_BYTES = 0.333
MOST_OVER_SECOND_NIGHT = 1.5
VIEWS = ("site", "trend")


def bytes_by_hash(release: Path) -> dict[str, int]:
    files = json.loads((release / "record.json").read_text())["published_files"]
    return {file["sha256"]: file["bytes"] for file in files.values()}


def new_bytes(work: Path, nights: list[str]) -> Iterator[Figure]:
    """A file is new unless an earlier night has one with its hash."""
    stored: dict[str, int] = {}
    added = []
    for night in nights:
        files = bytes_by_hash(work / night)
        added.append(sum(size for sha256, size in files.items() if sha256 not in stored))
        stored |= files
    yield Figure("Bytes of the first night", f"{added[0] / 2**20:.1f} MiB")
    yield at_most("New bytes, second night over first", added[1] / added[0], MOST_NEW_BYTES)
    yield Figure("New bytes, mean of later nights over first", f"{sum(added[1:]) / len(added[1:]) / added[0]:.3f}")


def view_on_last_night(publisher: Publisher, view: str, nights: list[str]) -> Finished:
    """The night before warms the cache."""
    flags = ["--did", "did.json", "--cache", f"cache-{len(nights)}", "--out", f"{view}-{len(nights)}"]
    if len(nights) > 2:
        publisher.run(view, *nights[:-1], *flags)
    return publisher.run(view, *nights, *flags)


def measure(options: argparse.Namespace, work: Path) -> Iterator[Figure]:
    nights = [f"night-{number:02}" for number in range(1, options.nights + 1)]
    publisher = Publisher.create(options.binary, work / "series")
    # Waiting out a quota would take most of each night.
    with benchmark_fleet(options, work, options.endpoints, has_quota=False) as fleet:
        previous: list[str] = []
        for night in nights:
            progress(night)
            publisher.census(fleet, night, "--without-tables", *previous)
            fleet.next_night()
            previous = ["--previous", night]
    yield mean_tokens(publisher.folder / nights[0])
    yield from new_bytes(publisher.folder, nights)
    for view in VIEWS:
        progress(view)
        second = view_on_last_night(publisher, view, nights[:2])
        last = view_on_last_night(publisher, view, nights)
        yield Figure(f"CPU time, {view}", f"{second.cpu_s:.1f} s on night 2, {last.cpu_s:.1f} s on the last")
        yield at_most(f"CPU time, {view}, last night over second", last.cpu_s / second.cpu_s, MOST_OVER_SECOND_NIGHT)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "release")
    add_fleet_arguments(parser)
    parser.add_argument("--keep", type=absolute_path, metavar="DIR", help="leave the releases and their views here")
    parser.add_argument("--endpoints", type=positive_int, default=2000, help="(default: %(default)s)")
    parser.add_argument("--nights", type=positive_int, default=30, help="(default: %(default)s)")
    options = parser.parse_args()
    if options.nights < 3:
        parser.error("give three nights or more")
    enter_loopback_namespace()
    with work_folder(options.keep) as folder:
        return report_figures(list(measure(options, folder)))


if __name__ == "__main__":
    run_script(main)
