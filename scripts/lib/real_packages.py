"""Runs real packages from the indexes that npm and uv are set to, in the census's sandbox."""

import socket
from pathlib import Path

from scripts.lib.process import Argument, Finished, run

OFFICIAL = "npm:@modelcontextprotocol/server-"


def probe_packages(binary: Path, folder: Path, lines: list[str], *more: Argument) -> Finished:
    """Frame, plan and run these packages. OSV is a closed loopback port and GitHub has no token: neither is asked."""
    folder.mkdir()
    (folder / "list.txt").write_text("\n".join(lines))
    run([binary, "frame", folder, "--kind", "packages", "--from", folder / "list.txt"])
    run([binary, "plan", folder])
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        osv = f"--service=osv=http://127.0.0.1:{closed.getsockname()[1]}"
        command: list[Argument] = [binary, "probe", folder, "--run-packages", osv, *more]
        return run(command, env={"GITHUB_TOKEN": "", "GH_TOKEN": ""}, timeout_s=1800)
