"""Take a census of real packages from well-known publishers, and verify it.

Needs bubblewrap, npm and uv, and the indexes that they are set to. Nothing else is contacted.
"""

import argparse

from scripts.lib import packages
from scripts.lib.census import Row, result_rows
from scripts.lib.process import Argument, run
from scripts.lib.real_packages import OFFICIAL, probe_packages
from scripts.lib.report import report_check, report_tally
from scripts.lib.script import SCRIPTS, absolute_path, add_common_arguments, run_script, work_folder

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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "debug")
    parser.add_argument("--few", action="store_true", help="only four packages")
    parser.add_argument("--keep", type=absolute_path, help="a new folder in which to keep the run and the release")
    options = parser.parse_args()
    verifier = packages.CRYPTOGRAPHY.install(options.tools) / "bin/python"
    expected = FEW if options.few else FEW | MORE
    with work_folder(options.keep) as work:
        probe_packages(options.binary, work / "run", list(expected))
        run([options.binary, "keygen", work / "keys"])
        signing: list[Argument] = ["--key", work / "keys/signing-key.pem", "--with-evidence", "--publish-private"]
        run([options.binary, "publish", work / "run", "--out", work / "release", *signing])
        rows = {row["endpoint"]: row for row in result_rows(work / "release")}
        outcomes = []
        for line, fields in expected.items():
            row = rows[line.split()[0].replace("==", "@")]
            is_explained = row["state"] == "RUNS" or row["start"] == "not_judged" or bool(row["cause"])
            found = {name: row[name] for name in (*fields, "state", "reason", "cause")}
            outcomes.append(
                report_check(f"{line}: {row['state']}", fields.items() <= row.items() and is_explained, found)
            )
        verifiers: dict[str, list[Argument]] = {
            "verify": [options.binary, "verify"],
            "the second verifier": [verifier, SCRIPTS / "verify.py"],
        }
        for name, command in verifiers.items():
            verified = run([*command, work / "release"], check=False)
            outcomes.append(report_check(f"{name} accepts the release", verified.exit_code == 0, verified.stdout))
    return report_tally(outcomes)


if __name__ == "__main__":
    run_script(main)
