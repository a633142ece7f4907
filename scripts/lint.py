#!/usr/bin/env python3
"""Runs ruff and mypy on the scripts, installing them first."""

import sys

import harness
import packages
from harness import Argument


def main() -> int:
    programs = packages.LINTERS.install(harness.TARGET / "tools") / "bin"
    commands: dict[str, list[Argument]] = {
        "ruff check": [programs / "ruff", "check"],
        "ruff format": [programs / "ruff", "format", "--check"],
        "mypy": [programs / "mypy", "--strict", "--config-file", harness.SCRIPTS / "mypy.ini"],
    }
    outcomes = []
    for name, command in commands.items():
        finished = harness.run([*command, harness.SCRIPTS], check=False)
        outcomes.append(harness.report_check(name, finished.exit_code == 0, finished.stdout + finished.stderr))
    return harness.report_tally(outcomes)


if __name__ == "__main__":
    with harness.exit_on_script_error():
        sys.exit(main())
