#!/usr/bin/env python3
"""Take each sibling census of the lab, and one of a real Gradio app as a Space; check them with outside readers."""

import argparse
import contextlib
import http.server
import json
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

import packages
from harness import (
    SCRIPTS,
    Argument,
    add_common_arguments,
    background,
    enter_loopback_namespace,
    exit_on_script_error,
    lab,
    report_check,
    report_tally,
    result_rows,
    run,
    work_folder,
)
from real_servers import NO_CALLS_HOME, starts_listening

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
    with lab(binary, "siblings") as (_, served):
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
    app: list[Argument] = [gradio, SCRIPTS / "servers/gradio_app.py", GRADIO_PORT, "echo", "repeat"]
    with (
        http.server.HTTPServer(("127.0.0.1", 0), OneSpaceHub) as hub,
        background(app, env=NO_CALLS_HOME, cwd=work, stdout=subprocess.DEVNULL) as child,
    ):
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        if not starts_listening(child, GRADIO_PORT):
            return report_check("a real Gradio app starts", False)
        places = [f"hf-spaces=http://127.0.0.1:{hub.server_port}", f"hf-apps=http://localhost:{GRADIO_PORT}"]
        flags: list[Argument] = ["--kind", "spaces", "--allow-net", "::1", *(f"--service={it}" for it in places)]
        [row] = result_rows(take_census(binary, work, "gradio", flags))
    return report_check("a real Gradio app responds", (row["state"], row["n_tools"]) == ("RESPONDED", 2), row)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "debug")
    options = parser.parse_args()
    needed = (packages.READERS, packages.CRYPTOGRAPHY, packages.GRADIO)
    readers, verifier, gradio = (package.install(options.tools) / "bin/python" for package in needed)
    enter_loopback_namespace()
    with work_folder(None) as work:
        run([options.binary, "keygen", work / "keys"])
        outcomes = list(check_lab(options.binary, work, readers, verifier))
        return report_tally([*outcomes, check_gradio(options.binary, work, gradio)])


if __name__ == "__main__":
    with exit_on_script_error():
        sys.exit(main())
