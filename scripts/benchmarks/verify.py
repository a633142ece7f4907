"""Measures `verify`, with full replay, on releases of the lab fleet. Exits 1 if a figure misses its target."""

import argparse
import statistics
from collections.abc import Iterator
from pathlib import Path

from scripts.lib.baseline import add_baseline_arguments, compare_with_baseline
from scripts.lib.figures import Figure, at_most, memory_under, report_figures
from scripts.lib.fleet import add_fleet_arguments, benchmark_fleet
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import Finished
from scripts.lib.release import publish_into, verify_with_replay
from scripts.lib.script import (
    ScriptError,
    absolute_path,
    add_common_arguments,
    positive_int,
    progress,
    run_script,
    work_folder,
)

MOST_SECONDS = 30
# Twelve times as long for ten times the endpoints.
MOST_GROWTH_PER_ENDPOINT = 1.2
MEMORY_LIMIT_MIB = 1024


def finished_run(options: argparse.Namespace, binary: Path, folder: Path, endpoints: int) -> Path:
    """Find the run of this size under `--runs`, or else have `binary` probe a fleet."""
    if options.runs is None:
        with benchmark_fleet(options, folder, endpoints) as fleet:
            fleet.probed_by(binary).probe(folder / "run", "0s")
        return folder / "run"
    run_folder = Path(options.runs, "scale", str(endpoints), "run")
    if not (run_folder / "probe/summary.json").is_file():
        raise ScriptError(f"{run_folder} is not a finished run: make it with the probe benchmark's `scale --keep DIR`")
    return run_folder


def publish(options: argparse.Namespace, binary: Path, folder: Path, endpoints: int) -> None:
    progress(f"publishing {endpoints:,} endpoints")
    publish_into(binary, finished_run(options, binary, folder, endpoints), folder)


def median_seconds(runs: list[Finished]) -> float:
    return statistics.median(verify.wall_s for verify in runs)


def figures_of(folder: Path, endpoints: int, runs: list[Finished], most_seconds: int | None) -> Iterator[Figure]:
    size = sum(path.stat().st_size for path in (folder / "release").rglob("*") if path.is_file())
    yield Figure(f"Release with evidence, {endpoints:,} endpoints", f"{size / 2**20:.1f} MiB")

    name = f"Wall time, {endpoints:,} endpoints"
    median_s = median_seconds(runs)
    times = ", ".join(f"{verify.wall_s:.1f}" for verify in runs)
    measured = f"{median_s:.1f} s, the median of {times}"
    if most_seconds is None:
        yield Figure(name, measured)
    else:
        yield Figure(name, measured, f"at most {most_seconds} s", median_s <= most_seconds)

    peak_mib = max(verify.peak_rss_mib for verify in runs)
    yield memory_under(f"Peak RSS, {endpoints:,} endpoints", peak_mib, MEMORY_LIMIT_MIB)


def measure_two_sizes(options: argparse.Namespace, work: Path) -> Iterator[Figure]:
    publish(options, options.binary, work / "smaller", options.endpoints)
    publish(options, options.binary, work / "larger", options.large_endpoints)
    progress("verifying")
    smaller = []
    larger = []
    # In turn, so that a slow minute of the machine does not fall on one size alone.
    for _ in range(options.turns):
        smaller.append(verify_with_replay(options.binary, work / "smaller"))
        larger.append(verify_with_replay(options.binary, work / "larger"))
    yield from figures_of(work / "smaller", options.endpoints, smaller, MOST_SECONDS)
    yield from figures_of(work / "larger", options.large_endpoints, larger, None)
    limit = round(MOST_GROWTH_PER_ENDPOINT * options.large_endpoints / options.endpoints, 3)
    yield at_most("Wall time, larger release over smaller", median_seconds(larger) / median_seconds(smaller), limit)


def measure_against_baseline(options: argparse.Namespace, work: Path) -> Iterator[Figure]:
    # The baseline makes the release, since an older build may not know a newer one's method.
    publish(options, options.baseline, work, options.endpoints)
    yield from compare_with_baseline(options, lambda binary, _name: verify_with_replay(binary, work))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "release")
    add_fleet_arguments(parser)
    add_baseline_arguments(parser)
    parser.add_argument(
        "--runs", type=absolute_path, metavar="DIR", help="take the runs that the probe benchmark's `scale` kept"
    )
    parser.add_argument("--keep", type=absolute_path, metavar="DIR", help="leave the releases here")
    parser.add_argument(
        "--endpoints", type=positive_int, default=35_000, help="of the smaller release (default: %(default)s)"
    )
    parser.add_argument(
        "--large-endpoints", type=positive_int, default=350_000, help="of the larger release (default: %(default)s)"
    )
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    measure = measure_against_baseline if options.baseline else measure_two_sizes
    enter_loopback_namespace()
    with work_folder(options.keep) as folder:
        return report_figures(list(measure(options, folder)))


if __name__ == "__main__":
    run_script(main)
