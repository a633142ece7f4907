#!/usr/bin/env python3
"""Has actionlint and zizmor check monthly-census.yml, since only GitHub can run it."""

import argparse
import os
import shutil
import sys

import harness
import packages
from harness import Argument

WORKFLOW = harness.SCRIPTS / "monthly-census.yml"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--tools",
        type=harness.absolute_path,
        default=harness.TARGET / "tools",
        help="where installed packages are kept between runs (default: target/tools)",
    )
    options = parser.parse_args()
    if shutil.which("actionlint") is None:
        # On the path, because that is where actionlint looks for shellcheck.
        os.environ["PATH"] += f"{os.pathsep}{packages.ACTIONLINT.install(options.tools) / 'bin'}"
    zizmor = packages.ZIZMOR.install(options.tools) / "bin/zizmor"
    harness.enter_loopback_namespace()

    linters: dict[str, list[Argument]] = {
        "actionlint": ["actionlint"],
        "zizmor": [zizmor, "--offline", "--strict-collection", "--persona", "pedantic"],
    }
    outcomes = []
    for name, command in linters.items():
        finished = harness.run([*command, WORKFLOW], check=False)
        outcomes.append(harness.report_check(name, finished.exit_code == 0, finished.stdout + finished.stderr))
    return harness.report_tally(outcomes)


if __name__ == "__main__":
    with harness.exit_on_script_error():
        sys.exit(main())
