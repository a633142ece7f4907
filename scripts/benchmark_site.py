#!/usr/bin/env python3
"""Time building and searching the site of a large release."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import harness
import packages
from benchmark_probe import Figure, report
from benchmark_verify import TIMEOUT_S
from check_site import in_browser

MOST_SECONDS, MOST_KB, MOST_MS, MOST_FILES = 20, 200, 100, 20_000


def measure(options: argparse.Namespace, site: Path) -> Iterator[Figure]:
    verified = harness.run([options.binary, "verify", options.release], timeout_s=TIMEOUT_S)
    built = harness.run([options.binary, "site", options.release, "--out", site], timeout_s=TIMEOUT_S)
    beyond_s = built.wall_s - verified.wall_s
    yield Figure(
        "Wall time beyond verifying", f"{beyond_s:.1f} s", f"at most {MOST_SECONDS} s", beyond_s <= MOST_SECONDS
    )
    yield Figure("Peak RSS", f"{built.peak_rss_mib:.0f} MiB")
    files = sum(path.is_file() for path in site.rglob("*"))
    yield Figure("Files", f"{files:,}", f"under {MOST_FILES:,}", files < MOST_FILES)
    kb = sum(path.stat().st_size for path in [site / "index.html", *(site / "assets").iterdir()]) / 1000
    yield Figure("Home page with its assets", f"{kb:.0f} kB", f"under {MOST_KB} kB", kb < MOST_KB)
    slowest_ms = in_browser(options.tools, site, "speed")[0]["detail"]
    yield Figure("Slowest of six searches", f"{slowest_ms:.0f} ms", f"under {MOST_MS} ms", slowest_ms < MOST_MS)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_common_arguments(parser, "release")
    parser.add_argument("release", type=harness.absolute_path, help="such as `benchmark_trend.py --keep` leaves")
    options = parser.parse_args()
    packages.BROWSER.install(options.tools)
    harness.enter_loopback_namespace()
    with harness.work_folder(None) as work:
        return report(list(measure(options, work / "site")))


if __name__ == "__main__":
    with harness.exit_on_script_error():
        sys.exit(main())
