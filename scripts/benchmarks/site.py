"""Measure the files of a large site, and a visitor's first search in it."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from scripts.lib import packages
from scripts.lib.browser import in_browser
from scripts.lib.figures import Figure, report_figures
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.script import absolute_path, add_tools_argument, run_script

MOST_FILES = 20_000
MOST_FILE_MB = 20
MOST_HOME_KB = 200
MOST_SEARCH_KB = 1000
MOST_MS = 200


def measure(site: Path, tools: Path) -> Iterator[Figure]:
    sizes = [path.stat().st_size for path in site.rglob("*") if path.is_file()]
    yield Figure("Files", f"{len(sizes):,}", f"under {MOST_FILES:,}", len(sizes) < MOST_FILES)
    mb = max(sizes) / 1e6
    yield Figure("Largest file", f"{mb:.1f} MB", f"at most {MOST_FILE_MB} MB", mb <= MOST_FILE_MB)
    kb = sum(path.stat().st_size for path in [site / "index.html", *(site / "assets").iterdir()]) / 1000
    yield Figure("Home page with its assets", f"{kb:.0f} kB", f"under {MOST_HOME_KB} kB", kb < MOST_HOME_KB)
    for search in in_browser(tools, site, "speed")[0]["detail"]:
        kb = search["bytes"] / 1000
        target = f"under {MOST_SEARCH_KB} kB and {MOST_MS} ms"
        is_met = kb < MOST_SEARCH_KB and search["ms"] < MOST_MS
        yield Figure(f"First search, {search['query']}", f"{kb:.0f} kB, {search['ms']:.0f} ms", target, is_met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_tools_argument(parser)
    parser.add_argument(
        "site", type=absolute_path, help="such as larger/site, which the scale benchmark's --keep leaves"
    )
    options = parser.parse_args()
    packages.BROWSER.install(options.tools)
    enter_loopback_namespace()
    return report_figures(list(measure(options.site, options.tools)))


if __name__ == "__main__":
    run_script(main)
