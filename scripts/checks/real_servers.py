"""Takes a census of real MCP servers on loopback, publishes and verifies it, checks every row, and runs `check`."""

import argparse
import contextlib
import hashlib
import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scripts.lib import packages
from scripts.lib.census import Row, frame_and_plan, replay_step, result_rows
from scripts.lib.install import beside_node_modules
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.packages import NO_TELEMETRY
from scripts.lib.process import Argument, background, run, starts_listening
from scripts.lib.report import print_table, report_tally
from scripts.lib.script import (
    PROGRAMS,
    ScriptError,
    absolute_path,
    add_common_arguments,
    progress,
    run_script,
    work_folder,
)

SERVERS = PROGRAMS / "servers"
# The namespace is empty, so fixed ports are free; these lie below the range that clients draw from.
FIRST_PORT = 8101
# Stands for the server's port in its command.
PORT = "{port}"

# Out of order and in mixed case, so that a hash of names sorted any other way than by bytes differs.
TOOL_NAMES = ("weather", "Zebra", "add_numbers", "add2")


@dataclass(frozen=True)
class Server:
    """How to start a server, and what the census should say of it."""

    name: str
    command: Sequence[Argument]
    era: str
    transport: str = "streamable-http"
    path: str = "/mcp"
    # None for a server that brings its own tools: the official SDK's client is asked for them.
    tool_names: Sequence[str] | None = TOOL_NAMES
    # Rules of `check` whose sentence of the specification it really breaks; docs/check.md has each.
    broken_musts: Sequence[str] = ()


def core_servers(tools: Path) -> list[Server]:
    """Install and describe both majors of the two official SDKs, and the reference server."""

    def node_program(package: packages.Package, name: str) -> list[Argument]:
        return ["node", beside_node_modules(SERVERS / name, package.install(tools)), PORT]

    typescript_v1 = node_program(packages.TYPESCRIPT_V1, "typescript_sdk_v1.mjs")
    typescript_v2 = node_program(packages.TYPESCRIPT_V2, "typescript_sdk_v2.mjs")
    python_v1 = python_program(tools, packages.PYTHON_V1, "python_sdk_v1.py")
    python_v2 = python_program(tools, packages.PYTHON_V2, "python_sdk_v2.py")
    everything: list[Argument] = ["env", f"PORT={PORT}", everything_program(tools)]
    return [
        Server("typescript-v1", [*typescript_v1, *TOOL_NAMES], "legacy"),
        Server("typescript-v2", [*typescript_v2, "stateless", *TOOL_NAMES], "modern"),
        Server("typescript-v2-modern-only", [*typescript_v2, "reject", *TOOL_NAMES], "modern"),
        Server("python-v1", [*python_v1, "streamable-http", *TOOL_NAMES], "legacy"),
        Server("python-v1-sse", [*python_v1, "sse", *TOOL_NAMES], "legacy", "sse", "/sse"),
        Server("python-v2", [*python_v2, *TOOL_NAMES], "modern"),
        Server("everything", [*everything, "streamableHttp"], "legacy", tool_names=None),
        Server("everything-sse", [*everything, "sse"], "legacy", "sse", "/sse", tool_names=None),
    ]


def other_servers(tools: Path) -> list[Server]:
    """Install and describe the frameworks, the gateways and a product."""
    fastmcp = python_program(tools, packages.FASTMCP, "fastmcp_server.py")
    gradio = python_program(tools, packages.GRADIO, "gradio_app.py")
    python_stdio = [*python_program(tools, packages.PYTHON_V1, "python_sdk_v1.py"), "stdio", *TOOL_NAMES]
    playwright: list[Argument] = [
        packages.PLAYWRIGHT.install(tools) / "node_modules/.bin/playwright-mcp",
        *("--host", "127.0.0.1", "--port", PORT, "--allowed-hosts", f"127.0.0.1:{PORT}"),
    ]
    mcp_proxy = [packages.MCP_PROXY.install(tools) / "bin/mcp-proxy", "--port", PORT, "--", *python_stdio]
    supergateway: list[Argument] = [
        packages.SUPERGATEWAY.install(tools) / "node_modules/.bin/supergateway",
        *("--port", PORT, "--outputTransport", "streamableHttp", "--stdio"),
    ]
    return [
        Server("fastmcp", [*fastmcp, *TOOL_NAMES], "modern"),
        Server("gradio", [*gradio, *TOOL_NAMES], "legacy", path="/gradio_api/mcp/"),
        Server("playwright", playwright, "legacy", tool_names=None),
        Server("mcp-proxy", mcp_proxy, "legacy"),
        # It passes on how the server behind it refuses discovery: with 404 for the first, 200 for the second.
        Server(
            "supergateway",
            [*supergateway, shlex.quote(str(everything_program(tools)))],
            "legacy",
            tool_names=None,
            broken_musts=["allow-header"],
        ),
        Server(
            "supergateway-python",
            [*supergateway, shlex.join(map(str, python_stdio))],
            "legacy",
            broken_musts=["allow-header"],
        ),
    ]


def python_program(tools: Path, package: packages.Package, name: str) -> list[Argument]:
    return [package.install(tools) / "bin/python", SERVERS / name, PORT]


def everything_program(tools: Path) -> Path:
    return packages.EVERYTHING.install(tools) / "node_modules/.bin/mcp-server-everything"


def start_all(servers: Sequence[Server], folder: Path, running: contextlib.ExitStack) -> dict[str, Server]:
    """Start the servers side by side and wait until each listens; return them by URL."""
    started = []
    for port, server in enumerate(servers, FIRST_PORT):
        command = [str(argument).replace(PORT, str(port)) for argument in server.command]
        log = folder / f"{server.name}.log"
        with log.open("wb") as output:
            process = background(command, env=NO_TELEMETRY, cwd=folder, stdout=output, stderr=output)
            started.append((server, port, running.enter_context(process), log))
    for server, port, child, log in started:
        if not starts_listening(child, port):
            raise ScriptError(f"{server.name} did not start\n{log.read_text(errors='replace')[-2000:]}")
    return {f"http://127.0.0.1:{port}{server.path}": server for server, port, _, _ in started}


def expected_row(url: str, server: Server, tools: Path) -> Row:
    names = server.tool_names
    if names is None:
        program = PROGRAMS / "sdk_clients/tool_names.mjs"
        client = beside_node_modules(program, packages.TYPESCRIPT_V2.install(tools))
        names = json.loads(run(["node", client, url, server.transport]).stdout)
    return {
        "state": "RESPONDED",
        "era": server.era,
        "transport": server.transport,
        "n_tools": len(names),
        "tool_names_sha256": hashlib.sha256(b"\n".join(sorted(name.encode() for name in names))).hexdigest(),
    }


def take_census(binary: Path, urls: Sequence[str], folder: Path) -> Path:
    """Frame, plan and probe; return the run folder."""
    url_list = folder / "urls.txt"
    run_folder = folder / "run"
    url_list.write_text("".join(f"{url}\n" for url in urls))
    frame_and_plan(binary, run_folder, url_list)
    pacing = ["--host-interval", "10ms", "--read-timeout", "60s"]  # A gateway starts a process for each request.
    run([binary, "probe", run_folder, "--allow-net", "127.0.0.0/8", *pacing])
    return run_folder


def report_rows(servers: dict[str, Server], expected: dict[str, Row], run_folder: Path) -> list[bool]:
    rows = {row["endpoint"]: row for row in result_rows(run_folder)}
    shown = ("state", "era", "transport", "n_tools")
    table = []
    outcomes = []
    complaints = []
    for url, server in servers.items():
        row = rows.get(url, {})
        wrong = [f"{key} should be {value}" for key, value in expected[url].items() if row.get(key) != value]
        outcomes.append(not wrong)
        table.append([server.name, *(row.get(key) for key in shown), "FAILED" if wrong else "passed"])
        if wrong:
            complaints.append(f"{server.name}: {', '.join(wrong)}\n  {json.dumps(row) if row else 'no row'}")
    print_table(["server", *shown, "result"], table)
    for complaint in complaints:
        print(complaint)
    return outcomes


def release_replays(binary: Path, run_folder: Path, folder: Path) -> bool:
    """Publish the run, and say whether the release verifies with its rows derived again from the evidence."""
    keys = folder / "keys"
    release = folder / "release"
    run([binary, "keygen", keys])
    key = keys / "signing-key.pem"
    run([binary, "publish", run_folder, "--out", release, "--key", key, "--with-evidence"])
    verified = run([binary, "verify", release, "--did", keys / "did.json", "--json"], check=False)
    passed = verified.exit_code == 0 and replay_step(json.loads(verified.stdout))["status"] == "passed"
    print(f"verify, with replay: {'passed' if passed else 'FAILED'}")
    if not passed:
        print(verified.stdout, verified.stderr)
    return passed


def report_checks(binary: Path, servers: dict[str, Server]) -> list[bool]:
    """Run `check` on each server, and hold its MUST failures against those that are known to be real."""
    table = []
    outcomes = []
    for url, server in servers.items():
        flags = ["--json", "--host-interval", "0s", "--timeout", "60s"]
        if server.transport == "sse":
            flags.append("--sse")
        report = json.loads(run([binary, "check", url, *flags], check=False).stdout)
        failed = [rule for rule in report["rules"] if rule["status"] == "fail"]
        musts = {rule["id"]: rule["detail"] for rule in failed if rule["level"] == "must"}
        passed = bool(report["rules"]) and musts.keys() == set(server.broken_musts)
        outcomes.append(passed)
        shown = "; ".join(f"{rule}: {detail}" for rule, detail in musts.items())
        table.append([server.name, len(failed) - len(musts), shown or "none", "passed" if passed else "FAILED"])
    print_table(["server", "lesser failures", "MUST failures", "result"], table)
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "debug")
    parser.add_argument("--core", action="store_true", help="only the official SDKs and server-everything")
    parser.add_argument("--keep", type=absolute_path, metavar="DIR", help="leave logs, run and release here")
    options = parser.parse_args()

    servers = core_servers(options.tools)
    if not options.core:
        servers += other_servers(options.tools)
    enter_loopback_namespace()
    with work_folder(options.keep) as folder:
        with contextlib.ExitStack() as running:
            progress(f"starting {len(servers)} servers")
            by_url = start_all(servers, folder, running)
            expected = {url: expected_row(url, server, options.tools) for url, server in by_url.items()}
            run_folder = take_census(options.binary, list(by_url), folder)
            outcomes = report_checks(options.binary, by_url)
        outcomes += report_rows(by_url, expected, run_folder)
        outcomes.append(release_replays(options.binary, run_folder, folder))
    return report_tally(outcomes)


if __name__ == "__main__":
    run_script(main)
