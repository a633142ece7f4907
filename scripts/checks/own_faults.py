"""Checks that faults which need a real kernel stay ours: no network, a cut link, and sockets running out."""

import argparse
import os
import subprocess
import time
from pathlib import Path

from scripts.lib.census import Row, frame_and_plan, read_rows, result_rows
from scripts.lib.fleet import Fleet, serving_fleet
from scripts.lib.loopback import enter_loopback_namespace, set_loopback
from scripts.lib.process import Argument, background, run
from scripts.lib.report import report_check, report_tally
from scripts.lib.script import add_common_arguments, run_script, work_folder

BLAMING_STATES = {"UNREACHABLE", "TIMEOUT"}
TIMING_FIELDS = {"started", "finished", "handshake_ms"}


def verdicts(run_folder: Path) -> list[Row]:
    rows = result_rows(run_folder)
    return [{field: value for field, value in row.items() if field not in TIMING_FIELDS} for row in rows]


def blames_no_server(run_folder: Path) -> bool:
    return not any(row["state"] in BLAMING_STATES for row in verdicts(run_folder))


def probe_command(fleet: Fleet, run_folder: Path) -> list[Argument]:
    frame_and_plan(fleet.binary, run_folder, fleet.url_list)
    lab = ["--allow-net", "127.0.0.1", "--dns-server", fleet.dns_server, "--host-interval", "10ms"]
    return [fleet.binary, "probe", run_folder, *lab, "--connect-timeout", "2s", "--read-timeout", "2s"]


def with_no_network(binary: Path, folder: Path) -> list[bool]:
    urls = folder / "made-up.txt"
    run_folder = folder / "offline"
    urls.write_text("".join(f"https://mcp.host{number}.test/mcp\n" for number in range(50)))
    frame_and_plan(binary, run_folder, urls)
    probe = run([binary, "probe", run_folder], check=False)
    says_why = probe.exit_code == 2 and "network" in probe.stderr
    return [
        report_check("no network: stops, and says why", says_why, probe.stderr),
        report_check("no network: no server is blamed", blames_no_server(run_folder)),
    ]


def with_the_link_cut(fleet: Fleet, run_folder: Path, undisturbed: list[Row]) -> list[bool]:
    command = [*probe_command(fleet, run_folder), "--concurrency", "8"]
    journal = run_folder / "journal/probe.jsonl.gz"
    with background(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as probe:
        while probe.poll() is None and (not journal.exists() or journal.stat().st_size < 30_000):
            time.sleep(0.01)
        set_loopback(up=False)
        message = probe.communicate(timeout=120)[1].decode()
    set_loopback(up=True)
    stopped_midway = probe.returncode == 2 and "network" in message and 0 < len(verdicts(run_folder)) < len(undisturbed)
    outcomes = [
        report_check("cut link: stops midway, and says why", stopped_midway, message),
        report_check("cut link: no server is blamed", blames_no_server(run_folder)),
    ]
    run(command)
    return [*outcomes, report_check("cut link: ends as if undisturbed", verdicts(run_folder) == undisturbed)]


def with_sockets_running_out(fleet: Fleet, run_folder: Path, undisturbed: list[Row]) -> list[bool]:
    """The probe inherits most of its limit as open files, so it finds fewer than it plans for."""
    taken = [os.open(os.devnull, os.O_RDONLY) for _ in range(220)]
    command = map(str, ["prlimit", "--nofile=256:256", *probe_command(fleet, run_folder)])
    probe = subprocess.run(list(command), pass_fds=taken, capture_output=True, text=True, timeout=120, check=False)
    events = read_rows(run_folder / "journal/probe.jsonl.gz")
    ran_out = any("ran out of sockets" in str(event.get("set_aside")) for event in events)
    is_whole = probe.returncode == 0 and verdicts(run_folder) == undisturbed
    return [report_check("few sockets: runs out, and ends as if it had not", ran_out and is_whole, probe.stderr)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, "debug")
    binary = parser.parse_args().binary
    enter_loopback_namespace()
    with (
        work_folder(None) as folder,
        serving_fleet(binary, folder / "fleet", ["--endpoints", "300", "--plain", "--latency", "10ms"]) as fleet,
    ):
        run(probe_command(fleet, folder / "undisturbed"))
        undisturbed = verdicts(folder / "undisturbed")
        return report_tally(
            with_no_network(binary, folder)
            + with_the_link_cut(fleet, folder / "cut", undisturbed)
            + with_sockets_running_out(fleet, folder / "starved", undisturbed)
        )


if __name__ == "__main__":
    run_script(main)
