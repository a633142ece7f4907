"""Measures the probe against the lab fleet on loopback. Exits 1 if a figure misses its target.

parts:
  floor   wall time against the least that politeness to the busiest host allows
  cpu     CPU per endpoint against the official TypeScript and Python SDK clients
  memory  peak memory with few file descriptors
  resume  the time until a probe that goes on sends its first request, against that of verifying
"""

import argparse
import contextlib
import json
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from scripts.lib import packages
from scripts.lib.baseline import add_baseline_arguments, compare_with_baseline
from scripts.lib.census import frame_and_plan, result_rows
from scripts.lib.figures import Figure, at_most, memory_under, report_figures
from scripts.lib.fleet import Fleet, kind_of
from scripts.lib.install import beside_node_modules
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import Argument, Finished, background, run, wait_until
from scripts.lib.real_fleet import add_fleet_arguments, benchmark_fleet
from scripts.lib.release import LONG_TIMEOUT_S, Publisher
from scripts.lib.script import (
    PROGRAMS,
    ScriptError,
    absolute_path,
    add_common_arguments,
    positive_int,
    progress,
    run_script,
    work_folder,
)

CLIENTS = PROGRAMS / "sdk_clients"
SDK_CONCURRENCY = 32
OPEN_FILES = 1024

MOST_OVER_FLOOR = 1.05
MOST_OF_SDK_CPU = 0.2
MEMORY_LIMIT_MIB = 400
MOST_OF_VERIFYING = 0.1
DONE_BEFORE_RESUMING = 19_000


def cpu_per_endpoint(name: str, seconds: float) -> Figure:
    return Figure(f"CPU per endpoint, {name}", f"{seconds * 1000:.3f} ms")


def measure_floor(options: argparse.Namespace, folder: Path) -> Iterator[Figure]:
    with benchmark_fleet(options, folder, options.endpoints, options.latency, has_quota=False) as fleet:
        probe = fleet.probe(folder / "run", f"{options.host_interval}ms")
        requests = fleet.busiest_host_requests()
    step_ms = max(options.host_interval, options.latency)
    floor_s = requests * step_ms / 1000
    yield Figure(f"Wall time, {fleet.endpoints:,} endpoints", f"{probe.wall_s:.1f} s")
    yield Figure(f"Floor: {requests:,} requests to the busiest host, {step_ms} ms each", f"{floor_s:.1f} s")
    yield at_most("Wall time over floor", probe.wall_s / floor_s, MOST_OVER_FLOOR)


def measure_cpu(options: argparse.Namespace, folder: Path) -> Iterator[Figure]:
    # The SDK clients do not wait out a quota.
    with benchmark_fleet(options, folder, options.endpoints, has_quota=False) as fleet:
        ours_s = fleet.probe(folder / "run", "0s").cpu_s / fleet.endpoints
        yield cpu_per_endpoint(f"probe ({fleet.endpoints:,} endpoints)", ours_s)
        tool_counts = {row["endpoint"]: row["n_tools"] for row in result_rows(folder / "run")}
        sample = spread_sample(tool_counts, options.sdk_sample)
        theirs_s = []
        with names_resolved_on_loopback(folder):
            for name, command in sdk_clients(options.tools).items():
                theirs_s.append(sdk_cpu_per_endpoint(name, command, fleet, sample))
                yield cpu_per_endpoint(f"{name} ({len(sample):,} endpoints)", theirs_s[-1])
    yield at_most("CPU per endpoint, probe over the faster SDK", ours_s / min(theirs_s), MOST_OF_SDK_CPU)


def sdk_clients(tools: Path) -> dict[str, list[Argument]]:
    """Install the SDKs; return the command of each one's client."""
    typescript = beside_node_modules(CLIENTS / "survey.mjs", packages.TYPESCRIPT_V2.install(tools))
    return {
        "TypeScript SDK v2": ["node", typescript],
        "Python SDK v2": [packages.PYTHON_V2.install(tools) / "bin/python", CLIENTS / "survey.py"],
    }


def spread_sample(tool_counts: dict[str, int | None], size: int) -> dict[str, int | None]:
    """Take endpoints at even steps through the kinds and list sizes, so that the sample has the fleet's mix."""
    ordered = sorted(tool_counts, key=lambda endpoint: (kind_of(endpoint), tool_counts[endpoint] or 0))
    chosen = {ordered[step * len(ordered) // size] for step in range(size)}
    return {endpoint: count for endpoint, count in tool_counts.items() if endpoint in chosen}


@contextlib.contextmanager
def names_resolved_on_loopback(folder: Path) -> Iterator[None]:
    """Point the system's resolver at the fleet, in this script's own mount namespace only."""
    # The usual nsswitch.conf may ask a resolver daemon outside the namespace first.
    settings = {"resolv.conf": "nameserver 127.0.0.1\n", "nsswitch.conf": "hosts: files dns\n"}
    with contextlib.ExitStack() as mounts:
        for name, text in settings.items():
            if (covered := Path("/etc", name)).exists():
                (folder / name).write_text(text)
                run(["mount", "--bind", folder / name, covered])
                mounts.callback(run, ["umount", covered])
        yield


def sdk_cpu_per_endpoint(name: str, command: Sequence[Argument], fleet: Fleet, sample: dict[str, int | None]) -> float:
    """Survey the sample with an SDK, check that it found what the probe found, and leave out its start-up."""
    trust = dict.fromkeys(["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"], str(fleet.ca_certificate))

    def survey(endpoints: Sequence[str]) -> Finished:
        url_list = fleet.folder / "sample.txt"
        url_list.write_text("".join(f"{endpoint}\n" for endpoint in endpoints))
        return run([*command, url_list, SDK_CONCURRENCY], env=trust, timeout_s=3600)

    full = survey(list(sample))
    empty = survey([])
    rows = [json.loads(line) for line in full.stdout.splitlines()]
    if sorted(row["endpoint"] for row in rows) != sorted(sample):
        raise ScriptError(f"{name} gave {len(rows):,} rows for {len(sample):,} endpoints")
    for row in rows:
        if row["http_status"] is None or row["n_tools"] != sample[row["endpoint"]]:
            raise ScriptError(f"the probe had an answer with n_tools {sample[row['endpoint']]}, but {name} got {row}")
    return (full.cpu_s - empty.cpu_s) / len(sample)


def measure_memory(options: argparse.Namespace, folder: Path) -> Iterator[Figure]:
    with benchmark_fleet(options, folder, options.large_endpoints, latency_ms=10) as fleet:
        probe = fleet.probe(folder / "run", "1ms", open_files=OPEN_FILES)
    name = f"Peak RSS, {fleet.endpoints:,} endpoints, {OPEN_FILES:,} open files"
    yield memory_under(name, probe.peak_rss_mib, MEMORY_LIMIT_MIB)


def measure_resume(options: argparse.Namespace, folder: Path) -> Iterator[Figure]:
    with benchmark_fleet(options, folder, DONE_BEFORE_RESUMING + 1000, has_quota=False) as fleet:
        frame_and_plan(options.binary, folder / "run", fleet.url_list)
        probe = [options.binary, "probe", folder / "run", *fleet.network_flags, "--host-interval", "0s"]
        grades = folder / "run/journal/probe.jsonl.grades"
        with background(probe, stdout=subprocess.DEVNULL):
            wait_until("enough are done", lambda: lines_in(grades) >= DONE_BEFORE_RESUMING, LONG_TIMEOUT_S)
        time.sleep(1)  # What was in flight must not count as the first request.
        requests = fleet.requests()
        started = time.monotonic()
        with background(probe, stdout=subprocess.DEVNULL) as resumed:
            while fleet.requests() == requests and resumed.poll() is None:
                time.sleep(0.005)
            waited_s = time.monotonic() - started
            resumed.wait()
        fleet.check_rows(folder / "run")
    publisher = Publisher.create(options.binary, folder / "publisher")
    publisher.run("publish", folder / "run", "--out", "release", "--without-tables")
    verify_s = publisher.verify("release").wall_s
    yield Figure("Wall time until the first request, and of verifying", f"{waited_s:.2f} s and {verify_s:.1f} s")
    yield at_most("Resuming over verifying", waited_s / verify_s, MOST_OF_VERIFYING)


def lines_in(path: Path) -> int:
    return path.read_bytes().count(b"\n") if path.exists() else 0


def measure_against_baseline(options: argparse.Namespace, folder: Path) -> Iterator[Figure]:
    with benchmark_fleet(options, folder, options.endpoints, has_quota=False) as fleet:

        def probe(binary: Path, name: str) -> Finished:
            return fleet.probed_by(binary).probe(folder / name, "0s")

        yield from compare_with_baseline(options, probe)


PARTS: dict[str, Callable[[argparse.Namespace, Path], Iterator[Figure]]] = {
    "floor": measure_floor,
    "cpu": measure_cpu,
    "memory": measure_memory,
    "resume": measure_resume,
}


def milliseconds(text: str) -> int:
    if not (duration := re.fullmatch(r"(\d+)(ms|s)", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a duration such as 40ms or 1s")
    return int(duration[1]) * (1000 if duration[2] == "s" else 1)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_common_arguments(parser, "release")
    add_fleet_arguments(parser)
    add_baseline_arguments(parser)
    parser.add_argument("parts", nargs="*", metavar="PART", help="which parts to run (default: all)")
    parser.add_argument("--keep", type=absolute_path, metavar="DIR", help="leave the run folders here")
    parser.add_argument(
        "--endpoints", type=positive_int, default=10_398, help="for floor, cpu and --baseline (default: %(default)s)"
    )
    parser.add_argument(
        "--large-endpoints", type=positive_int, default=35_000, help="for memory (default: %(default)s)"
    )
    parser.add_argument("--host-interval", type=milliseconds, default="40ms", help="for floor (default: %(default)s)")
    parser.add_argument("--latency", type=milliseconds, default="10ms", help="for floor (default: %(default)s)")
    parser.add_argument(
        "--sdk-sample", type=positive_int, default=1500, help="endpoints that each SDK visits (default: %(default)s)"
    )
    options = parser.parse_intermixed_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"no part is named {unknown[0]}: choose from {', '.join(PARTS)}")
    if options.host_interval == options.latency == 0:
        parser.error("there is no floor when --host-interval and --latency are both zero")
    if options.baseline and options.parts:
        parser.error("--baseline is a measurement of its own: name no part")
    options.parts = list(dict.fromkeys(options.parts or PARTS))
    return options


def main() -> int:
    options = parse_options()
    if options.baseline:
        enter_loopback_namespace()
        with work_folder(options.keep) as folder:
            return report_figures(list(measure_against_baseline(options, folder)))

    if "cpu" in options.parts:
        sdk_clients(options.tools)  # Installs them while there is still a network.
    enter_loopback_namespace(private_mounts=True)

    figures = []
    with work_folder(options.keep) as folder:
        for part in options.parts:
            progress(f"measuring {part}")
            for figure in PARTS[part](options, folder / part):
                progress(f"  {figure.name}: {figure.measured}")
                figures.append(figure)
    return report_figures(figures)


if __name__ == "__main__":
    run_script(main)
