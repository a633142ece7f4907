"""Hosts a built site as a plain static server would, and opens it in headless Chromium."""

import contextlib
import functools
import http.server
import json
import shutil
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scripts.lib import packages
from scripts.lib.install import beside_node_modules
from scripts.lib.process import Argument, run
from scripts.lib.script import PROGRAMS, ScriptError


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        """Stay quiet."""


@contextlib.contextmanager
def hosting(folder: Path, handler: type[QuietHandler] = QuietHandler) -> Iterator[str]:
    """Be a plain static host; yield its URL."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def in_browser(tools: Path, site: Path, mode: str, *more: Argument) -> list[dict[str, Any]]:
    """Serve the site from a sub-path; return the checks of programs/browser/site.mjs in this mode."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        raise ScriptError("there is no chromium on the PATH")
    program = beside_node_modules(PROGRAMS / "browser/site.mjs", packages.BROWSER.install(tools))
    with hosting(site.parent) as url:
        printed = run(["node", program, chromium, f"{url}{site.name}/", mode, *more]).stdout
    return [json.loads(line) for line in printed.splitlines()]
