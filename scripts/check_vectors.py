#!/usr/bin/env python3
"""Runs mcp-census and verify.py over the test vectors. Each must first fail at the step that a vector names."""

import argparse
import json
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import harness
import packages
from harness import Argument, ScriptError

SECOND_VERIFIER_STEPS = {1, 2, 3, 4, 5, 7}


def assemble(base: Path, case: Path, remove: Sequence[str], copy: Path) -> None:
    shutil.copytree(base, copy)
    for name in remove:
        if not (path := copy / name).resolve().is_relative_to(copy.resolve()):
            raise ScriptError(f"{case.name} would remove {name}, which is outside the release")
        path.unlink()
    if (case / "files").is_dir():
        shutil.copytree(case / "files", copy, dirs_exist_ok=True)


def check_verdict(name: str, command: Sequence[Argument], expected: int | None) -> bool:
    finished = harness.run([*command, "--json"], check=False)
    if finished.exit_code not in (0, 1) or not finished.stdout:
        return harness.report_check(name, False, f"exit {finished.exit_code}: {finished.stderr}")
    failed = [step for step in json.loads(finished.stdout)["steps"] if step["status"] == "failed"]
    found = (failed[0]["step"] if failed else None, finished.exit_code)
    detail = f"expected step {expected}, got {failed[:1]} and exit {finished.exit_code}"
    return harness.report_check(name, found == (expected, int(expected is not None)), detail)


def check_cases(binary: Path, python: Path, vectors: Path, folder: Path) -> Iterator[bool]:
    for description in sorted(vectors.glob("cases/*/vector.json")):
        case, vector = description.parent, json.loads(description.read_text())
        if vector["schema"] != "mcp-census.vector/1":
            raise ScriptError(f"{description} has the unknown schema {vector['schema']}")
        copy, step = folder / case.name, vector["fails_at_step"]
        assemble(vectors / "base", case, vector["remove"], copy)
        trusted: list[Argument] = [copy, "--did", vectors / "did.json"]
        ours: list[Argument] = [binary, "verify", *trusted, "--headers", vectors / "headers.txt"]
        yield check_verdict(f"{case.name}, mcp-census", ours, step)
        # verify.py reads no Parquet, so a fault that is only there must pass it.
        seen = step if step in SECOND_VERIFIER_STEPS and "-parquet" not in case.name else None
        yield check_verdict(f"{case.name}, verify.py", [python, harness.SCRIPTS / "verify.py", *trusted], seen)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_common_arguments(parser, "debug")
    default = harness.SCRIPTS.parent / "records/vectors"
    parser.add_argument("--vectors", type=harness.absolute_path, default=default, help="(default: records/vectors)")
    options = parser.parse_args()
    if not (options.vectors / "base").is_dir():
        raise ScriptError(f"{options.vectors} has no base release")
    python = packages.CRYPTOGRAPHY.install(options.tools) / "bin/python"
    harness.enter_loopback_namespace()
    with harness.work_folder(None) as folder:
        return harness.report_tally(list(check_cases(options.binary, python, options.vectors, folder)))


if __name__ == "__main__":
    with harness.exit_on_script_error():
        sys.exit(main())
