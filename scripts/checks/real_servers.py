"""Takes a census of real MCP servers on loopback, publishes and verifies it, checks every row, and runs `check`."""

import argparse
import contextlib
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scripts.lib import packages
from scripts.lib.census import Row, frame_and_plan, replay_step, result_rows
from scripts.lib.install import beside_node_modules
from scripts.lib.lab import serving_lab
from scripts.lib.loopback import enter_loopback_namespace
from scripts.lib.packages import NO_TELEMETRY
from scripts.lib.process import background, run, starts_listening
from scripts.lib.real_servers import PORT, Server, core_servers, go_and_rust_servers, other_servers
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

# The namespace is empty, so fixed ports are free; these lie below the range that clients draw from.
FIRST_PORT = 8101
# The row of a server that is asked under a name that its guard does not know.
HOST_REFUSED: Row = {"state": "UNREACHABLE", "reason": "host_refused", "n_tools": None}


@dataclass(frozen=True)
class Case:
    """An endpoint of the census, and the fields that its row must have."""

    name: str
    url: str
    expected: Row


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


def cases_of(servers: dict[str, Server], tools: Path) -> list[Case]:
    """Each server at its address, and each that guards its `Host` also under a name from the lab's fleet."""
    cases = []
    for number, (url, server) in enumerate(servers.items()):
        cases.append(Case(server.name, url, expected_row(url, server, tools)))
        if server.guards_host:
            named_url = url.replace("127.0.0.1", f"h{number}.test")
            cases.append(Case(f"{server.name}, by another name", named_url, HOST_REFUSED))
    return cases


def take_census(binary: Path, urls: Sequence[str], folder: Path) -> Path:
    """Frame, plan and probe; return the run folder."""
    url_list = folder / "servers.txt"
    run_folder = folder / "run"
    url_list.write_text("".join(f"{url}\n" for url in urls))
    frame_and_plan(binary, run_folder, url_list)
    pacing = ["--host-interval", "10ms", "--read-timeout", "60s"]  # A gateway starts a process for each request.
    # Only the fleet's name server is used: it gives 127.0.0.1 for h0.test, h1.test and so on.
    with serving_lab(binary, "fleet", "--dir", folder, "--endpoints", len(urls)) as (_, fleet):
        run([binary, "probe", run_folder, "--allow-net", "127.0.0.0/8", "--dns-server", fleet["dns_server"], *pacing])
    return run_folder


def report_rows(cases: Sequence[Case], run_folder: Path) -> list[bool]:
    rows = {row["endpoint"]: row for row in result_rows(run_folder)}
    shown = ("state", "reason", "era", "transport", "n_tools")
    table = []
    outcomes = []
    complaints = []
    for case in cases:
        row = rows.get(case.url, {})
        wrong = [f"{key} should be {value}" for key, value in case.expected.items() if row.get(key) != value]
        outcomes.append(not wrong)
        table.append([case.name, *(row.get(key) for key in shown), "FAILED" if wrong else "passed"])
        if wrong:
            complaints.append(f"{case.name}: {', '.join(wrong)}\n  {json.dumps(row) if row else 'no row'}")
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

    servers = core_servers(options.tools) + go_and_rust_servers(options.tools)
    if not options.core:
        servers += other_servers(options.tools)
    enter_loopback_namespace()
    with work_folder(options.keep) as folder:
        with contextlib.ExitStack() as running:
            progress(f"starting {len(servers)} servers")
            by_url = start_all(servers, folder, running)
            cases = cases_of(by_url, options.tools)
            run_folder = take_census(options.binary, [case.url for case in cases], folder)
            outcomes = report_checks(options.binary, by_url)
        outcomes += report_rows(cases, run_folder)
        outcomes.append(release_replays(options.binary, run_folder, folder))
    return report_tally(outcomes)


if __name__ == "__main__":
    run_script(main)
