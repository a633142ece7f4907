"""Time building and searching the site of a large release."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from scripts.lib import packages
from scripts.lib.browser import in_browser
from scripts.lib.figures import Figure, report_figures, seconds_at_most
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import run
from scripts.lib.release import LONG_TIMEOUT_S
from scripts.lib.script import absolute_path, add_common_arguments, run_script, work_folder

MOST_SECONDS = 20
MOST_KB = 200
MOST_MS = 100
MOST_FILES = 20_000


def measure(options: argparse.Namespace, site: Path) -> Iterator[Figure]:
    verified = run([options.binary, "verify", options.release], timeout_s=LONG_TIMEOUT_S)
    built = run([options.binary, "site", options.release, "--out", site], timeout_s=LONG_TIMEOUT_S)
    yield seconds_at_most("Wall time beyond verifying", built.wall_s - verified.wall_s, MOST_SECONDS)
    yield Figure("Peak RSS", f"{built.peak_rss_mib:.0f} MiB")
    files = sum(path.is_file() for path in site.rglob("*"))
    yield Figure("Files", f"{files:,}", f"under {MOST_FILES:,}", files < MOST_FILES)
    kb = sum(path.stat().st_size for path in [site / "index.html", *(site / "assets").iterdir()]) / 1000
    yield Figure("Home page with its assets", f"{kb:.0f} kB", f"under {MOST_KB} kB", kb < MOST_KB)
    slowest_ms = in_browser(options.tools, site, "speed")[0]["detail"]
    yield Figure("Slowest of six searches", f"{slowest_ms:.0f} ms", f"under {MOST_MS} ms", slowest_ms < MOST_MS)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "release")
    parser.add_argument("release", type=absolute_path, help="such as the scale benchmark's --keep leaves")
    options = parser.parse_args()
    packages.BROWSER.install(options.tools)
    enter_loopback_namespace()
    with work_folder(None) as work:
        return report_figures(list(measure(options, work / "site")))


if __name__ == "__main__":
    run_script(main)
