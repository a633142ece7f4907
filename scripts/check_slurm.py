#!/usr/bin/env python3
"""Run cluster/slurm.sh on a Slurm of its own on loopback, kill a task, and verify the merged release.

It does so for a census of endpoints and for one of packages.
Needs root, bubblewrap, npm, and Debian's slurmctld, slurmd, slurm-client and munge.
"""

import argparse
import contextlib
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import harness
import lab_fleet
from harness import Argument, report_check, run

SHARDS, ENDPOINTS, PACKAGES, VICTIM = 3, 300, 24, 2
# It is slow to start, so that a task is killed with a sandbox open.
SERVER = r"""#!/bin/sh
sleep 1
while read -r line; do
  id=${line#*\"id\":}; reply() { echo '{"jsonrpc":"2.0","id":'"${id%%,*},$1}"; }
  case $line in
    *server/discover*) reply '"result":{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}' ;;
    *tools/list*) reply '"result":{"tools":[{"name":"t","inputSchema":{"type":"object"}}]}' ;;
  esac
done
"""
SETTINGS = """\
ClusterName=census
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=localhost NodeAddr=127.0.0.1 CPUs={cpus}
PartitionName=all Nodes=localhost Default=YES
"""


def listed(command: str) -> list[str]:
    return run(command.split(), check=False).stdout.split()


@contextlib.contextmanager
def slurm(folder: Path) -> Iterator[None]:
    """Keep a cluster of one node up, and have Slurm's commands use it."""
    folder.mkdir()
    (folder / "slurm.conf").write_text(SETTINGS.format(folder=folder, cpus=SHARDS))
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    run(["mungekey", "--keyfile", folder / "munge.key"])
    munge = [
        f"--{name}={folder}/munge.{name.removesuffix('-file')}"
        for name in ("socket", "key-file", "pid-file", "seed-file")
    ]
    with contextlib.ExitStack() as daemons:
        log = daemons.enter_context((folder / "daemons.log").open("wb"))
        daemons.enter_context(harness.background(["munged", "--foreground", "--force", *munge], stderr=log))
        harness.wait_until("munge listens", (folder / "munge.socket").exists)
        for command in (["slurmctld", "-D"], ["slurmd", "-D", "-N", "localhost"]):
            daemons.enter_context(harness.background(command, stdout=log, stderr=log))
        harness.wait_until("the node is idle", lambda: listed("sinfo --noheader --format=%T") == ["idle"])
        yield


def is_midway(shard: Path) -> bool:
    return any(path.stat().st_size > 1500 for path in shard.glob("journal/*"))


def survives_a_kill(binary: Path, work: Path, flags: Sequence[Argument]) -> Iterator[bool]:
    """`work/run` has a plan."""
    (work / "bin").mkdir()
    (work / "bin/mcp-census").symlink_to(binary)
    victim = work / f"run.shards-{SHARDS}/{VICTIM}"

    def submit(*, check: bool = True) -> harness.Finished:
        command: list[Argument] = [harness.SCRIPTS / "cluster/slurm.sh", "run", SHARDS, *flags]
        return run(command, cwd=work, env={"PATH": f"{work}/bin:{os.environ['PATH']}"}, check=check)

    def drain() -> None:
        harness.wait_until("the queue is empty", lambda: not listed("squeue --noheader"), timeout_s=600)

    with slurm(work / "slurm"):
        job = submit().stdout.split()[1]
        harness.wait_until("the task is midway", lambda: is_midway(victim))
        twice = submit(check=False)
        yield report_check("it is not submitted twice at once", "still in the queue" in twice.stderr, twice)
        run(["scancel", "--signal=KILL", "--full", f"{job}_{VICTIM}"])
        drain()
        ended = sorted(path.parts[-3] for path in victim.parent.glob("*/probe/summary.json"))
        yield report_check("the other tasks end when one is killed", ended == ["1", "3"], ended)
        yield report_check("nothing is merged without it", not (work / "run/probe").exists())
        submit()
        drain()
    run([binary, "keygen", "keys"], cwd=work)
    run([binary, "publish", "run", "--out", "release", "--key", "keys/signing-key.pem", "--with-evidence"], cwd=work)
    verified = run([binary, "verify", "release", "--did", "keys/did.json"], cwd=work, check=False)
    is_whole = verified.exit_code == 0 and "Not checked: timestamps." in verified.stdout
    yield report_check("submitted again, it merges into a release that verifies with replay", is_whole, verified.stdout)


def of_endpoints(binary: Path, work: Path) -> Iterator[bool]:
    with lab_fleet.serving(binary, work / "fleet", ["--endpoints", ENDPOINTS]) as fleet:
        harness.frame_and_plan(binary, work / "run", fleet.url_list)
        flags: list[Argument] = [*fleet.network_flags, "--host-interval", "100ms", "--concurrency", 4]
        yield from survives_a_kill(binary, work, flags)
        fleet.check_rows(work / "release")


def of_packages(binary: Path, work: Path) -> Iterator[bool]:
    work.mkdir()
    scripts = [work / f"server-{number}" for number in range(PACKAGES)]
    for script in scripts:
        script.write_text(SERVER)
    (work / "list.txt").write_text("\n".join(f"npm:{script.name}" for script in scripts))
    run([binary, "frame", "run", "--kind", "packages", "--from", "list.txt"], cwd=work)
    run([binary, "plan", "run"], cwd=work)
    with harness.lab(binary, "index", *scripts) as (_, served):
        os.environ.update(npm_config_registry=served["npm"], GITHUB_TOKEN="", GH_TOKEN="")
        flags = ["--run-packages", "--concurrency=1", "--allow-net=127.0.0.1", f"--service=osv={served['osv']}"]
        yield from survives_a_kill(binary, work, flags)
    states = [row["state"] for row in harness.result_rows(work / "release")]
    yield report_check("every package runs", states == ["RUNS"] * PACKAGES, states)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_common_arguments(parser, "debug")
    parser.add_argument("--keep", type=harness.absolute_path, help="a new folder for the run and Slurm's logs")
    options = parser.parse_args()
    if shutil.which("slurmctld") is None:
        raise harness.ScriptError("Slurm is missing: install slurmctld, slurmd, slurm-client and munge")
    harness.enter_loopback_namespace()
    # Slurm's look-ups find nothing on a host whose only address is 127.0.0.1.
    run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"])
    with harness.work_folder(options.keep) as work:
        outcomes = [*of_endpoints(options.binary, work / "endpoints"), *of_packages(options.binary, work / "packages")]
    return harness.report_tally(outcomes)


if __name__ == "__main__":
    with harness.exit_on_script_error():
        sys.exit(main())
