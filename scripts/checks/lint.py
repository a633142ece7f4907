"""Runs the linters that do not come with Rust, installing them first."""

import argparse

from scripts.lib import packages
from scripts.lib.process import Argument, run
from scripts.lib.report import report_exit, report_tally
from scripts.lib.script import ROOT, add_tools_argument, run_script


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_tools_argument(parser)
    tools = parser.parse_args().tools
    programs = packages.LINTERS.install(tools) / "bin"
    for_cargo = packages.CARGO_LINTERS.install(tools) / "bin"
    shellcheck = packages.ACTIONLINT.install(tools) / "bin/shellcheck"
    commands: dict[str, list[Argument]] = {
        "ruff check": [programs / "ruff", "check", "scripts"],
        "ruff format": [programs / "ruff", "format", "--check", "scripts"],
        "mypy": [programs / "mypy", "--strict", "--config-file", "scripts/mypy.ini", "scripts"],
        "shellcheck": [shellcheck, ".ci/run", "scripts/cluster/slurm.sh", "scripts/gate.sh"],
        "licences and sources": [for_cargo / "cargo-deny", "--locked", "check", "licenses", "sources", "bans"],
        "unused dependencies": [for_cargo / "cargo-machete", "pipeline"],
    }
    outcomes = []
    for name, command in commands.items():
        finished = run(command, cwd=ROOT, check=False)
        outcomes.append(report_exit(name, finished))
    return report_tally(outcomes)


if __name__ == "__main__":
    run_script(main)
