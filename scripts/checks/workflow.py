"""Has actionlint and zizmor check the workflows and the action, since only GitHub can run them."""

import argparse
import os
import shutil

from scripts.lib import packages
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import Argument, run
from scripts.lib.report import report_exit, report_tally
from scripts.lib.script import ROOT, SCRIPTS, add_tools_argument, run_script

WORKFLOWS = [SCRIPTS / "monthly-census.yml", ROOT / ".github/workflows/release.yml"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_tools_argument(parser)
    options = parser.parse_args()
    if shutil.which("actionlint") is None:
        # On the path, because that is where actionlint looks for shellcheck.
        os.environ["PATH"] += f"{os.pathsep}{packages.ACTIONLINT.install(options.tools) / 'bin'}"
    zizmor = packages.ZIZMOR.install(options.tools) / "bin/zizmor"
    enter_loopback_namespace()

    linters: dict[str, list[Argument]] = {
        "actionlint": ["actionlint"],
        "zizmor": [zizmor, "--offline", "--strict-collection", "--persona", "pedantic", ROOT / "action.yml"],
    }
    outcomes = []
    for name, command in linters.items():
        finished = run([*command, *WORKFLOWS], check=False)
        outcomes.append(report_exit(name, finished))
    return report_tally(outcomes)


if __name__ == "__main__":
    run_script(main)
