"""Measures `run`, `verify`, `site` and `prove` on a fleet, and on one ten times as large."""

import argparse
import contextlib
import functools
import threading
from collections.abc import Iterator
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from scripts.lib.census import result_rows
from scripts.lib.figures import Figure, at_most, memory_under, report_figures
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import Finished
from scripts.lib.real_fleet import add_fleet_arguments, benchmark_fleet
from scripts.lib.release import MEMORY_LIMIT_MIB, Publisher, bytes_in, mean_tokens
from scripts.lib.script import absolute_path, add_common_arguments, positive_int, progress, run_script, work_folder

GROWTH = 10
MOST_CPU_GROWTH = 1.2
MOST_PROOF_KB = 100
MOST_DOWNLOADED = 0.1


def costs(options: argparse.Namespace, folder: Path, endpoints: int) -> dict[str, Finished]:
    progress(f"{endpoints:,} endpoints")
    publisher = Publisher.create(options.binary, folder)
    with benchmark_fleet(options, folder, endpoints) as fleet:
        census = publisher.census(fleet, "release")
    site = publisher.run("site", "release", "--did", "did.json", "--no-cache", "--out", "site")
    return {"run": census, "verify": publisher.verify("release"), "site": site}


def proof_figures(publisher: Publisher) -> Iterator[Figure]:
    """For the server whose tool list has the median size."""
    release = publisher.folder / "release"
    sizes = sorted((row["tool_tokens"], row["endpoint"]) for row in result_rows(release) if row["tools_complete"])
    _, endpoint = sizes[len(sizes) // 2]
    with serving_files(release) as (url, served):
        publisher.run("prove", url, endpoint, "--out", "claim.json", "--allow-net", "127.0.0.1")
    kb = (publisher.folder / "claim.json").stat().st_size / 1000
    yield Figure("Proof of a median server", f"{kb:.0f} kB", f"under {MOST_PROOF_KB} kB", kb < MOST_PROOF_KB)
    seconds = publisher.verify("claim.json").wall_s
    yield Figure("Wall time, verifying it", f"{seconds:.2f} s", "under 1 s", seconds < 1)
    downloaded = sum(path.stat().st_size for path in served)
    yield at_most("Downloaded to prove it, over the release", downloaded / bytes_in(release), MOST_DOWNLOADED)


@contextlib.contextmanager
def serving_files(folder: Path) -> Iterator[tuple[str, list[Path]]]:
    """Yield the URL, and a list that gains each file that is sent."""
    served: list[Path] = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, code: int | str = "-", _size: int | str = "-") -> None:
            if code == HTTPStatus.OK:
                served.append(Path(self.translate_path(self.path)))

        def log_error(self, *_arguments: object) -> None:
            """A client may look for files that a release need not have."""

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", served
        server.shutdown()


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
    yield from proof_figures(Publisher(options.binary, work / "larger"))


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
