"""Runs mcp-census and verify.py over the test vectors, and verify.py over every frozen release.

On a vector, each must first fail at the step that the vector names. A frozen release must fail no step, and
neither may a frozen run once it is published anew and regraded from method 1 to the latest.
"""

import argparse
import json
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from scripts.lib import packages
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.process import Argument, run
from scripts.lib.report import report_check, report_tally
from scripts.lib.script import ROOT, SCRIPTS, ScriptError, absolute_path, add_common_arguments, run_script, work_folder

SECOND_VERIFIER_STEPS = {1, 2, 3, 4, 5, 7}
FROZEN = ROOT / "pipeline/cli/tests/stored"


def assemble(base: Path, case: Path, remove: Sequence[str], copy: Path) -> None:
    shutil.copytree(base, copy)
    for name in remove:
        if not (path := copy / name).resolve().is_relative_to(copy.resolve()):
            raise ScriptError(f"{case.name} would remove {name}, which is outside the release")
        path.unlink()
    if (case / "files").is_dir():
        shutil.copytree(case / "files", copy, dirs_exist_ok=True)


def check_verdict(name: str, command: Sequence[Argument], expected: int | None, withdrawn: bool = False) -> bool:
    finished = run([*command, "--json"], check=False)
    if finished.exit_code not in (0, 1) or not finished.stdout:
        return report_check(name, False, f"exit {finished.exit_code}: {finished.stderr}")
    failed = [step for step in json.loads(finished.stdout)["steps"] if step["status"] == "failed"]
    first_failed = failed[0]["step"] if failed else None
    expected_exit = 0 if expected is None and not withdrawn else 1
    detail = f"expected step {expected}, got {failed[:1]} and exit {finished.exit_code}"
    return report_check(name, first_failed == expected and finished.exit_code == expected_exit, detail)


def check_cases(binary: Path, python: Path, vectors: Path, folder: Path) -> Iterator[bool]:
    for description in sorted(vectors.glob("cases/*/vector.json")):
        case = description.parent
        vector = json.loads(description.read_text())
        if vector["schema"] != "mcp-census.vector/1":
            raise ScriptError(f"{description} has the unknown schema {vector['schema']}")
        copy = folder / case.name
        step = vector["fails_at_step"]
        assemble(vectors / "base", case, vector["remove"], copy)
        trusted: list[Argument] = [copy, "--did", vectors / "did.json"]
        ours: list[Argument] = [binary, "verify", *trusted, "--headers", vectors / "headers.txt"]
        yield check_verdict(f"{case.name}, mcp-census", ours, step)
        # verify.py reads no Parquet, so a fault that is only there must pass it.
        seen = step if step in SECOND_VERIFIER_STEPS and "-parquet" not in case.name else None
        yield check_verdict(f"{case.name}, verify.py", [python, SCRIPTS / "verify.py", *trusted], seen)


def check_proofs(binary: Path, python: Path, proofs: Path) -> Iterator[bool]:
    for proof in sorted(proofs.glob("[0-9]-*.json")):
        step = int(proof.name[0]) or None
        trusted: list[Argument] = [proof, "--did", proofs / "did.json"]
        yield check_verdict(f"proof {proof.stem}, mcp-census", [binary, "verify", *trusted], step)
        seen = step if step in SECOND_VERIFIER_STEPS else None
        yield check_verdict(f"proof {proof.stem}, verify.py", [python, SCRIPTS / "verify.py", *trusted], seen)


def is_withdrawn(release: Path) -> bool:
    corrections = (json.loads(path.read_text()).get("correction") or {} for path in release.glob("record.v*.json"))
    return any(correction.get("scope") == "withdrawn" for correction in corrections)


def check_frozen(python: Path) -> Iterator[bool]:
    """`cargo test` has mcp-census verify the same releases."""
    releases = sorted(FROZEN.glob("method-*/*/release"))
    if not releases:
        raise ScriptError(f"{FROZEN} has no frozen release")
    for release in [*releases, ROOT / "records/lab-example"]:
        command: list[Argument] = [python, SCRIPTS / "verify.py", release, "--did", release / "did.json"]
        yield check_verdict(f"{release.relative_to(ROOT)}, verify.py", command, None, is_withdrawn(release))


def check_regraded(binary: Path, python: Path, folder: Path) -> Iterator[bool]:
    """The frozen releases' private keys were not kept, so their runs are published with a new one."""
    keys = folder / "keys"
    run([binary, "keygen", keys])
    key: list[Argument] = ["--key", keys / "signing-key.pem"]
    despite_objections = ["--publish-private", "--allow-partial"]
    runs = sorted(FROZEN.glob("method-1/*/run"))
    if not runs:
        raise ScriptError(f"{FROZEN} has no frozen run")
    for frozen in runs:
        name = frozen.parent.name
        copy = shutil.copytree(frozen, folder / f"{name}-run")
        release = folder / f"{name}-regraded"
        run([binary, "publish", copy, "--out", release, "--with-evidence", *despite_objections, *key])
        run([binary, "correct", release, "--scope", "regrade", "--wrong", "Old rules.", "--right", "New rules.", *key])
        trusted: list[Argument] = [release, "--did", keys / "did.json"]
        yield check_verdict(f"{name}, regraded, mcp-census", [binary, "verify", *trusted], None)
        yield check_verdict(f"{name}, regraded, verify.py", [python, SCRIPTS / "verify.py", *trusted], None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "debug")
    default = ROOT / "records/vectors"
    parser.add_argument("--vectors", type=absolute_path, default=default, help="(default: records/vectors)")
    options = parser.parse_args()
    if not (options.vectors / "base").is_dir():
        raise ScriptError(f"{options.vectors} has no base release")
    python = packages.CRYPTOGRAPHY.install(options.tools) / "bin/python"
    enter_loopback_namespace()
    with work_folder(None) as folder:
        cases = check_cases(options.binary, python, options.vectors, folder)
        proofs = check_proofs(options.binary, python, options.vectors / "proofs")
        return report_tally([*cases, *proofs, *check_frozen(python), *check_regraded(options.binary, python, folder)])


if __name__ == "__main__":
    run_script(main)
