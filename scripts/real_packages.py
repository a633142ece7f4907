#!/usr/bin/env python3
"""Take a census of real packages from well-known publishers, and verify it.

Needs bubblewrap, npm and uv, and the indexes that they are set to. Nothing else is contacted.
"""

import argparse
import socket
import sys
from pathlib import Path

import harness
import packages
from harness import Argument, Row, report_check

OFFICIAL = "npm:@modelcontextprotocol/server-"
RUNS: Row = {"state": "RUNS", "schemas": "passed", "load": "passed"}
# Each line of the list, with what its row must hold.
FEW: dict[str, Row] = {
    "pypi:mcp-server-time==2026.7.10": {"state": "START_FAILED", "reason": "exited", "install": "passed"},
    "pypi:mcp-server-time==2026.10.19": RUNS,
    f"{OFFICIAL}filesystem@2025.8.21 /tmp": {"state": "RUNS", "schemas": "failed"},
    f"{OFFICIAL}everything@2026.8.31": RUNS,
}
MORE: dict[str, Row] = {
    f"{OFFICIAL}filesystem /tmp": RUNS,
    f"{OFFICIAL}memory": RUNS,
    f"{OFFICIAL}sequential-thinking": RUNS,
    f"{OFFICIAL}github@2025.4.8": {"state": "RUNS"},
    f"{OFFICIAL}slack@2025.4.25": {"state": "NEEDS_CREDENTIALS"},
    f"{OFFICIAL}brave-search@0.6.2": {"state": "NEEDS_CREDENTIALS"},
    f"{OFFICIAL}postgres@0.6.2": {"state": "NEEDS_ARGUMENTS"},
    "npm:@modelcontextprotocol/sdk@1.32.3": {"state": "INSUFFICIENT_COVERAGE", "reason": "no_executable"},
    "npm:@playwright/mcp@0.0.86": {"state": "RUNS"},
    "pypi:mcp-server-fetch": RUNS,
    "pypi:mcp-server-git": {"state": "RUNS"},
}


def probe(binary: Path, folder: Path, lines: list[str], *more: Argument) -> harness.Finished:
    """Frame, plan and run these packages. OSV is a closed loopback port and GitHub has no token: neither is asked."""
    folder.mkdir()
    (folder / "list.txt").write_text("\n".join(lines))
    harness.run([binary, "frame", folder, "--kind", "packages", "--from", folder / "list.txt"])
    harness.run([binary, "plan", folder])
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        osv = f"--service=osv=http://127.0.0.1:{closed.getsockname()[1]}"
        command: list[Argument] = [binary, "probe", folder, "--run-packages", osv, *more]
        return harness.run(command, env={"GITHUB_TOKEN": "", "GH_TOKEN": ""}, timeout_s=1800)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_common_arguments(parser, "debug")
    parser.add_argument("--few", action="store_true", help="only four packages")
    parser.add_argument(
        "--keep", type=harness.absolute_path, help="a new folder in which to keep the run and the release"
    )
    options = parser.parse_args()
    verifier = packages.CRYPTOGRAPHY.install(options.tools) / "bin/python"
    expected = FEW if options.few else FEW | MORE
    with harness.work_folder(options.keep) as work:
        probe(options.binary, work / "run", list(expected))
        harness.run([options.binary, "keygen", work / "keys"])
        signing: list[Argument] = ["--key", work / "keys/signing-key.pem", "--with-evidence"]
        harness.run([options.binary, "publish", work / "run", "--out", work / "release", *signing])
        rows = {row["endpoint"]: row for row in harness.result_rows(work / "release")}
        outcomes = []
        for line, fields in expected.items():
            row = rows[line.split()[0].replace("==", "@")]
            is_explained = row["state"] == "RUNS" or row["start"] == "not_judged" or bool(row["cause"])
            found = {name: row[name] for name in (*fields, "state", "reason", "cause")}
            outcomes.append(
                report_check(f"{line}: {row['state']}", fields.items() <= row.items() and is_explained, found)
            )
        verifiers: list[list[Argument]] = [[options.binary, "verify"], [verifier, harness.SCRIPTS / "verify.py"]]
        for name, command in zip(("verify", "the second verifier"), verifiers, strict=True):
            verified = harness.run([*command, work / "release"], check=False)
            outcomes.append(report_check(f"{name} accepts the release", verified.exit_code == 0, verified.stdout))
    return harness.report_tally(outcomes)


if __name__ == "__main__":
    with harness.exit_on_script_error():
        sys.exit(main())
