#!/usr/bin/env python3
"""Measures `verify`, with full replay, on releases of the lab fleet. Exits 1 if a figure misses its target."""

import argparse
import json
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

import harness
from benchmark_probe import Figure, at_most, count, memory_under, report, start_fleet
from harness import Argument, Finished, ScriptError

MOST_SECONDS = 30
# Twelve times as long for ten times the endpoints.
MOST_GROWTH_PER_ENDPOINT = 1.2
MEMORY_LIMIT_MIB = 1024
TIMEOUT_S = 3600
ROUNDS = 3

SETTINGS = """version = 1
[publisher]
name = "The mcp-census lab"
vantage_point = "loopback"
lab_data = true
[publish]
key = "signing-key.pem"
"""


def finished_run(options: argparse.Namespace, folder: Path, endpoints: int) -> Path:
    """Find the run of this size under `--runs`, or else probe a fleet."""
    if options.runs is None:
        with start_fleet(options, folder, endpoints) as fleet:
            fleet.probe(folder / "run", "0s")
        return folder / "run"
    run = Path(options.runs, "scale", str(endpoints), "run")
    if not (run / "probe/summary.json").is_file():
        raise ScriptError(f"{run} is not a finished run: make it with `benchmark_probe.py scale --keep DIR`")
    return run


def publish_into(binary: Path, run: Path, folder: Path) -> None:
    """Publish `run` as `folder`/release."""
    harness.run([binary, "init", folder])
    (folder / "census.toml").write_text(SETTINGS)
    publish: list[Argument] = [
        binary,
        "publish",
        run,
        "--out",
        "release",
        "--with-evidence",
        "--key",
        "signing-key.pem",
    ]
    harness.run(publish, cwd=folder, timeout_s=TIMEOUT_S)


def verified(binary: Path, folder: Path) -> Finished:
    """Return what verifying `folder`/release cost, provided that it replayed."""
    verify = harness.run([binary, "verify", "release", "--did", "did.json", "--json"], cwd=folder, timeout_s=TIMEOUT_S)
    replay = next(step for step in json.loads(verify.stdout)["steps"] if step["step"] == 6)
    if replay["status"] != "passed":
        raise ScriptError(f"the release was not replayed: {replay['detail']}")
    return verify


def measure(options: argparse.Namespace, work: Path) -> Iterator[Figure]:
    sizes = {work / "smaller": options.endpoints, work / "larger": options.large_endpoints}
    for folder, endpoints in sizes.items():
        harness.progress(f"publishing {endpoints:,} endpoints")
        publish_into(options.binary, finished_run(options, folder, endpoints), folder)
    harness.progress("verifying")
    # In turn, so that a slow minute of the machine does not fall on one size alone.
    rounds = [{folder: verified(options.binary, folder) for folder in sizes} for _ in range(ROUNDS)]
    times_s: list[float] = []
    for folder, endpoints in sizes.items():
        size = sum(path.stat().st_size for path in (folder / "release").rglob("*") if path.is_file())
        yield Figure(f"Release with evidence, {endpoints:,} endpoints", f"{size / 2**20:.1f} MiB")
        runs = [each[folder] for each in rounds]
        median_s, every = statistics.median(run.wall_s for run in runs), ", ".join(f"{run.wall_s:.1f}" for run in runs)
        target = () if times_s else (f"at most {MOST_SECONDS} s", median_s <= MOST_SECONDS)
        yield Figure(f"Wall time, {endpoints:,} endpoints", f"{median_s:.1f} s, the median of {every}", *target)
        yield memory_under(
            f"Peak RSS, {endpoints:,} endpoints", max(run.peak_rss_mib for run in runs), MEMORY_LIMIT_MIB
        )
        times_s.append(median_s)
    limit = round(MOST_GROWTH_PER_ENDPOINT * options.large_endpoints / options.endpoints, 3)
    yield at_most("Wall time, larger release over smaller", times_s[1] / times_s[0], limit)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_common_arguments(parser, "release")
    add, path = parser.add_argument, harness.absolute_path
    add("--shape", type=path, metavar="CSV", help="how many hosts have how many endpoints")
    add("--tool-lists", type=path, metavar="FOLDER", help="the tool lists that the fleet serves")
    add("--runs", type=path, metavar="DIR", help="take the runs that `benchmark_probe.py scale --keep DIR` left")
    add("--keep", type=path, metavar="DIR", help="leave the releases here")
    add("--endpoints", type=count, default=35_000, help="of the smaller release (default: %(default)s)")
    add("--large-endpoints", type=count, default=350_000, help="of the larger release (default: %(default)s)")
    options = parser.parse_args()
    if options.runs is None and None in (options.shape, options.tool_lists):
        parser.error("give --shape and --tool-lists, or --runs")
    return options


def main() -> int:
    options = parse_options()
    harness.enter_loopback_namespace()
    with harness.work_folder(options.keep) as folder:
        return report(list(measure(options, folder)))


if __name__ == "__main__":
    with harness.exit_on_script_error():
        sys.exit(main())
