"""The probe in the shape of client that the conformance suite drives. Arguments: BINARY URL"""

import json
import sys
from pathlib import Path

import harness


def main() -> int:
    binary, url = Path(sys.argv[1]), sys.argv[2]
    with harness.work_folder(None) as folder:
        url_list, run_folder = folder / "urls.txt", folder / "run"
        url_list.write_text(f"{url}\n")
        harness.frame_and_plan(binary, run_folder, url_list)
        # The suite's URLs name localhost, which may resolve in either family.
        loopback = ["--allow-net", "127.0.0.0/8", "--allow-net", "::1/128"]
        harness.run([binary, "probe", run_folder, *loopback, "--host-interval", "1ms"])
        rows = list(harness.result_rows(run_folder))
    # The suite sees only requests, so whether the answers were understood is judged here.
    if [row["state"] for row in rows] != ["RESPONDED"]:
        raise harness.ScriptError(f"expected one RESPONDED row, got {json.dumps(rows)}")
    return 0


if __name__ == "__main__":
    with harness.exit_on_script_error():
        sys.exit(main())
