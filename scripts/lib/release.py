"""Publishes and verifies the large releases that benchmarks measure."""

import json
from pathlib import Path

from scripts.lib.census import replay_step
from scripts.lib.process import Finished, run
from scripts.lib.script import ScriptError

LONG_TIMEOUT_S = 3600

SETTINGS = """version = 1
[publisher]
name = "The mcp-census lab"
vantage_point = "loopback"
lab_data = true
[publish]
key = "signing-key.pem"
"""


def publish_into(binary: Path, run_folder: Path, folder: Path) -> None:
    """Publish a run as `folder`/release."""
    run([binary, "init", folder])
    (folder / "census.toml").write_text(SETTINGS)
    run([binary, "publish", run_folder, "--out", "release", "--with-evidence"], cwd=folder, timeout_s=LONG_TIMEOUT_S)


def verify_with_replay(binary: Path, folder: Path) -> Finished:
    """Return what verifying `folder`/release cost, provided that it replayed."""
    verify = run([binary, "verify", "release", "--did", "did.json", "--json"], cwd=folder, timeout_s=LONG_TIMEOUT_S)
    replay = replay_step(json.loads(verify.stdout))
    if replay["status"] != "passed":
        raise ScriptError(f"the release was not replayed: {replay['detail']}")
    return verify
