"""The probe in the shape of client that the conformance suite drives. Arguments: BINARY URL"""

import json
import sys
from pathlib import Path

from scripts.lib.census import frame_and_plan, result_rows
from scripts.lib.process import run
from scripts.lib.script import ScriptError, run_script, work_folder


def main() -> int:
    binary = Path(sys.argv[1])
    url = sys.argv[2]
    with work_folder(None) as folder:
        url_list = folder / "urls.txt"
        run_folder = folder / "run"
        url_list.write_text(f"{url}\n")
        frame_and_plan(binary, run_folder, url_list)
        # The suite's URLs name localhost, which may resolve in either family.
        loopback = ["--allow-net", "127.0.0.0/8", "--allow-net", "::1/128"]
        run([binary, "probe", run_folder, *loopback, "--host-interval", "1ms"])
        rows = list(result_rows(run_folder))
    # The suite sees only requests, so whether the answers were understood is judged here.
    if [row["state"] for row in rows] != ["RESPONDED"]:
        raise ScriptError(f"expected one RESPONDED row, got {json.dumps(rows)}")
    return 0


if __name__ == "__main__":
    run_script(main)
