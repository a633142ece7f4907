"""Take the lab's censuses of Spaces, cards and parity, and one of a real Gradio app; read them with other tools."""

import argparse
import contextlib
import http.server
import json
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path

from scripts.lib import packages
from scripts.lib.census import result_rows
from scripts.lib.lab import serving_lab
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.packages import NO_TELEMETRY
from scripts.lib.process import Argument, background, run, starts_listening
from scripts.lib.report import report_check, report_tally
from scripts.lib.script import PROGRAMS, SCRIPTS, add_common_arguments, run_script, work_folder

GRADIO_PORT = 7860
SPACE = {"id": "lab/real", "sdk": "gradio", "subdomain": "real", "likes": 1, "runtime": {"stage": "RUNNING"}}
FAST: list[Argument] = ["--allow-net", "127.0.0.1", "--host-interval", "5ms", "--page-interval", "5ms"]
COUNT_ROWS = "import sys, pyarrow.parquet as p; print(len(p.read_table(sys.argv[1]).to_pandas()))"


class OneSpaceHub(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        body = json.dumps([SPACE] if self.path.startswith("/api/spaces?") else SPACE).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Stay quiet."""


@contextlib.contextmanager
def lab_flags(binary: Path, work: Path) -> Iterator[list[Argument]]:
    with serving_lab(binary, "siblings") as (_, served):
        (work / "ca.pem").write_text(served["ca_pem"])
        services = [f"--service={name}={url}" for name, url in served["services"].items()]
        yield ["--dns-server", served["dns_server"], "--ca-cert", work / "ca.pem", *services]


def take_census(binary: Path, work: Path, name: str, flags: list[Argument]) -> Path:
    signing: list[Argument] = ["--key", work / "keys/signing-key.pem", "--with-evidence"]
    run([binary, "run", work / f"run-{name}", "--out", work / name, *signing, *FAST, *flags], cwd=work)
    return work / name


def check_lab(binary: Path, work: Path, readers: Path, verifier: Path) -> Iterator[bool]:
    with lab_flags(binary, work) as flags:
        for kind in ("spaces", "agent-cards", "parity"):
            release = take_census(binary, work, kind, ["--kind", kind, *flags])
            second = run([verifier, SCRIPTS / "verify.py", release], check=False)
            yield report_check(f"{kind}: the second verifier agrees", second.exit_code == 0, second.stdout)
            rows = int(run([readers, "-c", COUNT_ROWS, release / "data/results.parquet"]).stdout)
            yield report_check(f"{kind}: pandas loads every row", rows == len(list(result_rows(release))), rows)


def check_gradio(binary: Path, work: Path, gradio: Path) -> bool:
    app: list[Argument] = [gradio, PROGRAMS / "servers/gradio_app.py", GRADIO_PORT, "echo", "repeat"]
    with (
        http.server.HTTPServer(("127.0.0.1", 0), OneSpaceHub) as hub,
        background(app, env=NO_TELEMETRY, cwd=work, stdout=subprocess.DEVNULL) as child,
    ):
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        if not starts_listening(child, GRADIO_PORT):
            return report_check("a real Gradio app starts", False)
        flags: list[Argument] = [
            "--kind=spaces",
            "--allow-net=::1",
            f"--service=hf-spaces=http://127.0.0.1:{hub.server_port}",
            f"--service=hf-apps=http://localhost:{GRADIO_PORT}",
        ]
        [row] = result_rows(take_census(binary, work, "gradio", flags))
    return report_check("a real Gradio app responds", (row["state"], row["n_tools"]) == ("RESPONDED", 2), row)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "debug")
    options = parser.parse_args()
    readers = packages.READERS.install(options.tools) / "bin/python"
    verifier = packages.CRYPTOGRAPHY.install(options.tools) / "bin/python"
    gradio = packages.GRADIO.install(options.tools) / "bin/python"
    enter_loopback_namespace()
    with work_folder(None) as work:
        run([options.binary, "keygen", work / "keys"])
        outcomes = list(check_lab(options.binary, work, readers, verifier))
        return report_tally([*outcomes, check_gradio(options.binary, work, gradio)])


if __name__ == "__main__":
    run_script(main)
