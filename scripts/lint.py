#!/usr/bin/env python3
"""Runs the linters that do not come with Rust, installing them first."""

import sys

import harness
import packages
from harness import Argument


def main() -> int:
    programs = packages.LINTERS.install(harness.TARGET / "tools") / "bin"
    for_cargo = packages.CARGO_LINTERS.install(harness.TARGET / "tools") / "bin"
    shellcheck = packages.ACTIONLINT.install(harness.TARGET / "tools") / "bin/shellcheck"
    commands: dict[str, list[Argument]] = {
        "ruff check": [programs / "ruff", "check", "scripts"],
        "ruff format": [programs / "ruff", "format", "--check", "scripts"],
        "mypy": [programs / "mypy", "--strict", "--config-file", "scripts/mypy.ini", "scripts"],
        "shellcheck": [shellcheck, ".ci/run", "scripts/cluster/slurm.sh"],
        "licences and sources": [for_cargo / "cargo-deny", "--locked", "check", "licenses", "sources", "bans"],
        "unused dependencies": [for_cargo / "cargo-machete", "pipeline"],
    }
    outcomes = []
    for name, command in commands.items():
        finished = harness.run(command, cwd=harness.SCRIPTS.parent, check=False)
        outcomes.append(harness.report_check(name, finished.exit_code == 0, finished.stdout + finished.stderr))
    return harness.report_tally(outcomes)


if __name__ == "__main__":
    with harness.exit_on_script_error():
        sys.exit(main())
