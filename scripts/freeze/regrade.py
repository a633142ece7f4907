"""The recipe for a release that has a record of each of two methods."""

import json
import shutil

from scripts.freeze.census import KEY, STORED, Census
from scripts.lib.script import ScriptError


def regraded(census: Census) -> None:
    """The frozen `agent-cards/run` of the method before, published by the released binary and regraded to this
    method."""
    programs = census.programs
    shutil.copytree(STORED / f"method-{programs.released_method}/agent-cards/run", census.folder / "run")
    census.configure({})
    census.run(f"publish run --out release --with-evidence {KEY}", binary=programs.released)
    census.run(
        f"correct release --scope regrade --wrong 'The rows followed method {programs.released_method}.' "
        f"--right 'They follow method {programs.method}.' {KEY}"
    )
    record = json.loads((census.folder / "release/record.v1.0.1.json").read_text())
    if record["method_version"] != programs.method:
        raise ScriptError(f"the regrade gave rows of method {record['method_version']}, not {programs.method}")
    census.keep("release")
